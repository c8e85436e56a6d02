package e2e

import (
	"crypto/rand"
	"encoding/json"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/skyledger/skyledger/internal/mqttconn"
)

// mqttClient is a device on the built-in broker.
type mqttClient struct {
	*paho.Client
	t     *testing.T
	inbox chan *paho.Publish
}

func signInByMQTT(t *testing.T, scheme, address, token string, files mqttconn.Files) mqttClient {
	t.Helper()
	broker, err := mqttconn.Parse(scheme+"://any:"+token+"@"+address, files)
	must(t, err)
	c := mqttClient{t: t, inbox: make(chan *paho.Publish, 10)}
	config := paho.ClientConfig{OnPublishReceived: []func(paho.PublishReceived) (bool, error){func(r paho.PublishReceived) (bool, error) {
		c.inbox <- r.Packet
		return true, nil
	}}}
	c.Client, err = broker.Connect(t.Context(), config, paho.Connect{ClientID: rand.Text(), CleanStart: true})
	must(t, err)
	return c
}

func (c mqttClient) publish(topic string, payload any) error {
	_, err := c.Publish(patiently(c.t), &paho.Publish{Topic: topic, QoS: 1, Payload: encode(c.t, payload)})
	return err
}

// dock stands in for a DJI Dock. It follows the sequence in DJI's documentation, and was never compared with a real one.
type dock struct {
	mqttClient
	serial, aircraft string
	clock            time.Time // it starts in 1970, until the dock has a time server
}

func newDock(t *testing.T, address, token, serial, aircraft string) *dock {
	t.Helper()
	d := &dock{signInByMQTT(t, "mqtt", address, token, mqttconn.Files{}), serial, aircraft, time.UnixMilli(60_000)}
	var request paho.Subscribe
	for _, subject := range []string{"requests_reply", "events_reply", "services", "property/set", "status_reply"} {
		request.Subscriptions = append(request.Subscriptions, paho.SubscribeOptions{Topic: d.topic(subject), QoS: 1})
	}
	_, err := d.Subscribe(patiently(t), &request)
	must(t, err)
	return d
}

func (d *dock) topic(subject string) string {
	if subject == "status" || subject == "status_reply" {
		return "sys/product/" + d.serial + "/" + subject
	}
	return "thing/product/" + d.serial + "/" + subject
}

func (d *dock) envelope(method string, data object) object {
	d.clock = d.clock.Add(6 * time.Second)
	return object{"tid": rand.Text(), "bid": rand.Text(), "method": method, "timestamp": d.clock.UnixMilli(), "gateway": d.serial, "data": data}
}

// ask returns the data of the reply, which must echo the message.
func (d *dock) ask(subject, method string, data object) object {
	d.t.Helper()
	sent := merge(d.envelope(method, data), object{"need_reply": 1})
	must(d.t, d.publish(d.topic(subject), sent))
	eventually(d.t, method+" is answered", func() bool { return len(d.inbox) > 0 })
	message := <-d.inbox
	var reply object
	must(d.t, json.Unmarshal(message.Payload, &reply))
	same(d.t, "the reply to "+method, list{message.Topic, reply["tid"], reply["bid"], reply["method"]}, list{d.topic(subject + "_reply"), sent["tid"], sent["bid"], method})
	return field[object](d.t, reply, "data")
}

// bind goes through what the installer's screens ask, and returns DJI's code for the dock and for its aircraft.
func (d *dock) bind(organization string) []float64 {
	d.t.Helper()
	outputOf := func(data object, name string) (items []object) {
		same(d.t, "result", data["result"], 0)
		must(d.t, json.Unmarshal(encode(d.t, field[object](d.t, data, "output")[name]), &items))
		same(d.t, "serials", column[string](d.t, items, "sn"), list{d.serial, d.aircraft})
		return items
	}
	devices := list{object{"sn": d.serial}, object{"sn": d.aircraft}}
	bound := column[bool](d.t, outputOf(d.ask("requests", "airport_bind_status", object{"devices": devices}), "bind_status"), "is_device_bind_organization")
	if bound[0] && bound[1] {
		return []float64{0, 0}
	}
	typed := object{"device_binding_code": "any", "organization_id": organization}
	if result := field[float64](d.t, d.ask("requests", "airport_organization_get", typed), "result"); result != 0 {
		return []float64{result, result}
	}
	devices = list{merge(typed, object{"sn": d.serial, "device_model_key": "3-2-0"}), merge(typed, object{"sn": d.aircraft, "device_model_key": "0-91-0"})}
	return column[float64](d.t, outputOf(d.ask("requests", "airport_organization_bind", object{"bind_devices": devices}), "err_infos"), "err_code")
}

func (d *dock) osd(serial string, data object) error {
	return d.publish("thing/product/"+serial+"/osd", d.envelope("", data))
}
