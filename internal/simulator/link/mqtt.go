package link

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"

	"github.com/skyledger/skyledger/internal/mqttconn"
	"github.com/skyledger/skyledger/protocols/mqtt"
)

func init() {
	Protocols["mqtt"] = Protocol{Dial: publishing(ourJSON)}
	Protocols["mqtt-listen"] = Protocol{SignsIn: true, Dial: publishing(ourJSON)}
	Protocols["dji"] = Protocol{
		Scheme: "dji", Dial: publishing(djiOSD),
		Identifier: func(run, device int) string { return fmt.Sprintf("SIM%06d%05d", run, device) },
	}
}

// publisher has one message under way at a time, so it needs none of a full client's goroutines.
type publisher struct {
	*socket
	prefix  string
	devices []Device
	compose composer
}

type composer func(prefix string, d Device, r Report) (topic string, payload []byte)

// publishing dials a broker, given by its URL or as HOST:PORT.
func publishing(compose composer) func(context.Context, Server, []Device) (Link, error) {
	return func(ctx context.Context, to Server, devices []Device) (Link, error) {
		address := to.Address
		if !strings.Contains(address, "://") {
			address = "mqtt://" + address
		}
		broker, err := mqttconn.Parse(address, mqttconn.Files{})
		if err != nil {
			return nil, err
		}
		hello := paho.Connect{ClientID: rand.Text(), CleanStart: true}
		conn, err := broker.Dial(ctx, &hello)
		if err != nil {
			return nil, err
		}
		if own := devices[0]; own.Token != "" {
			hello.Username, hello.UsernameFlag, hello.Password, hello.PasswordFlag = own.ID, true, []byte(own.Token), true
		}
		p := &publisher{newSocket(ctx, conn, splitPackets), to.Prefix, devices, compose}
		connect := hello.Packet()
		connect.ProtocolName, connect.ProtocolVersion = "MQTT", 5
		answer, err := p.ask(connect)
		if accepted, is := answer.(*packets.Connack); is && accepted.ReasonCode != 0 {
			err = broker.Refusal(accepted.ReasonCode)
		}
		if err != nil {
			return nil, errors.Join(err, p.Close())
		}
		return p, nil
	}
}

func splitPackets(data []byte, _ bool) (int, []byte, error) {
	length, size := binary.Uvarint(data[min(1, len(data)):])
	if end := 1 + size + int(length); size > 0 && end <= len(data) {
		return end, data[:end], nil
	}
	return 0, nil, nil
}

func (p *publisher) ask(request io.WriterTo) (packets.Packet, error) {
	frame := bytes.NewBuffer(p.frame)
	if _, err := request.WriteTo(frame); err != nil {
		return nil, err
	}
	reply, err := p.exchange(frame.Bytes())
	if err != nil {
		return nil, err
	}
	answer, err := packets.ReadPacket(bytes.NewReader(reply))
	if err != nil {
		return nil, err
	}
	return answer.Content, nil
}

// Send implements Link. An outside broker's acknowledgement says nothing of the server.
func (p *publisher) Send(device int, r Report) error {
	topic, payload := p.compose(p.prefix, p.devices[device], r)
	answer, err := p.ask(&packets.Publish{Topic: topic, QoS: 1, PacketID: 1, Payload: payload})
	if ack, is := answer.(*packets.Puback); err == nil && (!is || ack.ReasonCode >= packets.PubackUnspecifiedError) {
		return fmt.Errorf("the broker refused a message on %s: %v", topic, answer)
	}
	return err
}

func ourJSON(prefix string, d Device, r Report) (string, []byte) {
	return mqtt.Topic(prefix, d.Tenant, d.ID), fmt.Appendf(nil,
		`{"ts":%d,"lng":%.7f,"lat":%.7f,"alt":%.1f,"speed":%.1f,"heading":%.0f,"battery":%.0f,"airborne":%t}`,
		r.Time.UnixMilli(), r.Lng, r.Lat, r.HeightM, r.Speed, r.Heading, r.Battery, r.Airborne)
}

func djiOSD(_ string, d Device, r Report) (string, []byte) {
	const onRoute = 5
	mode := 0
	if r.Airborne {
		mode = onRoute
	}
	return "thing/product/" + d.Identifier + "/osd", fmt.Appendf(nil, `{"timestamp":%d,"gateway":"SIMDOCK","data":{`+
		`"longitude":%.7f,"latitude":%.7f,"elevation":%.1f,"horizontal_speed":%.1f,"attitude_head":%.0f,"battery":{"capacity_percent":%.0f},"mode_code":%d}}`,
		r.Time.UnixMilli(), r.Lng, r.Lat, r.HeightM, r.Speed, math.Remainder(r.Heading, 360), r.Battery, mode)
}
