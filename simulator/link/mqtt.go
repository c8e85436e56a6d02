package link

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"strings"

	"github.com/eclipse/paho.golang/paho"

	"github.com/skyledger/skyledger/commands/mqtt"
	"github.com/skyledger/skyledger/internal/mqttconn"
)

func init() {
	Protocols["mqtt"] = Protocol{Dial: publishing(ourJSON)}
	Protocols["dji"] = Protocol{
		Scheme: "dji", Dial: publishing(djiOSD),
		Identifier: func(run, device int) string { return fmt.Sprintf("SIM%06d%05d", run, device) },
	}
}

type publisher struct {
	ctx     context.Context
	client  *paho.Client
	devices []Device
	compose composer
}

type composer func(Device, Report) (topic string, payload []byte)

// publishing dials a broker, given by its URL or as HOST:PORT.
func publishing(compose composer) func(context.Context, string, []Device) (Link, error) {
	return func(ctx context.Context, address string, devices []Device) (Link, error) {
		if !strings.Contains(address, "://") {
			address = "mqtt://" + address
		}
		broker, err := mqttconn.Parse(address, mqttconn.Files{})
		if err != nil {
			return nil, err
		}
		client, err := broker.Connect(ctx, paho.ClientConfig{}, paho.Connect{ClientID: rand.Text(), CleanStart: true})
		if err != nil {
			return nil, err
		}
		return &publisher{ctx, client, devices, compose}, nil
	}
}

// Send implements Link. The acknowledgement is the broker's, and says nothing of the server.
func (p *publisher) Send(device int, r Report) error {
	topic, payload := p.compose(p.devices[device], r)
	_, err := p.client.Publish(p.ctx, &paho.Publish{Topic: topic, QoS: 1, Payload: payload})
	return err
}

// Close implements Link.
func (p *publisher) Close() error { return p.client.Disconnect(&paho.Disconnect{}) }

func ourJSON(d Device, r Report) (string, []byte) {
	return mqtt.Topic("skyledger", d.Tenant, d.ID), fmt.Appendf(nil,
		`{"ts":%d,"lng":%.7f,"lat":%.7f,"alt":%.1f,"speed":%.1f,"heading":%.0f,"battery":%.0f,"airborne":%t}`,
		r.Time.UnixMilli(), r.Lng, r.Lat, r.HeightM, r.Speed, r.Heading, r.Battery, r.Airborne)
}

func djiOSD(d Device, r Report) (string, []byte) {
	const onRoute = 5
	mode := 0
	if r.Airborne {
		mode = onRoute
	}
	return "thing/product/" + d.Identifier + "/osd", fmt.Appendf(nil, `{"timestamp":%d,"gateway":"SIMDOCK","data":{`+
		`"longitude":%.7f,"latitude":%.7f,"elevation":%.1f,"horizontal_speed":%.1f,"attitude_head":%.0f,"battery":{"capacity_percent":%.0f},"mode_code":%d}}`,
		r.Time.UnixMilli(), r.Lng, r.Lat, r.HeightM, r.Speed, math.Remainder(r.Heading, 360), r.Battery, mode)
}
