package mixes

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/paho"

	"github.com/skyledger/skyledger/internal/mqttconn"
	"github.com/skyledger/skyledger/test/rig"
	"github.com/skyledger/skyledger/test/servers"
	"github.com/skyledger/skyledger/test/stack"
)

type mosquitto struct {
	*stack.Mosquitto
	t *testing.T
}

func startMosquitto(t *testing.T, acl string, users ...string) mosquitto {
	t.Helper()
	servers.URL(t, "STACK_DIR")
	tools, err := filepath.Abs("../../.tools")
	must(t, err)
	m, err := stack.StartMosquitto(patiently(t), tools, t.TempDir(), acl, users...)
	must(t, err)
	t.Cleanup(func() { must(t, m.Stop()) })
	return mosquitto{m, t}
}

// device is a client of the broker.
type device struct {
	*paho.Client
	t     *testing.T
	inbox chan string
}

func (m mosquitto) device(user string) device {
	m.t.Helper()
	if user != "" {
		user = strings.ReplaceAll(user+":"+user+"@", "/", "%2F")
	}
	broker, err := mqttconn.Parse("mqtt://"+user+m.Addr, mqttconn.Files{})
	must(m.t, err)
	d := device{t: m.t, inbox: make(chan string, 10)}
	config := paho.ClientConfig{OnPublishReceived: []func(paho.PublishReceived) (bool, error){func(r paho.PublishReceived) (bool, error) {
		d.inbox <- r.Packet.Topic + " " + string(r.Packet.Payload)
		return true, nil
	}}}
	d.Client, err = broker.Connect(m.t.Context(), config, paho.Connect{ClientID: rand.Text(), CleanStart: true})
	must(m.t, err)
	return d
}

func (d device) publish(topic, format string, args ...any) {
	d.t.Helper()
	_, err := d.Publish(patiently(d.t), &paho.Publish{Topic: topic, QoS: 1, Payload: fmt.Appendf(nil, format, args...)})
	must(d.t, err)
}

func (n *node) items(path string) []object {
	n.t.Helper()
	var page struct{ Items []object }
	must(n.t, n.Admin.Get(patiently(n.t), api+path, &page))
	return page.Items
}

func (n *node) tally(protocol string) object {
	n.t.Helper()
	tallies := n.items("/gateways")
	return tallies[slices.Index(column(tallies, "protocol"), any(protocol))]
}

func (n *node) subscribed() *node {
	n.t.Helper()
	eventually(n.t, "the node subscribes", func() bool { return n.tally("mqtt")["connections"] == 1.0 })
	return n
}

func (n *node) awaitTrack(deviceID string, points int) (track []object) {
	n.t.Helper()
	eventually(n.t, "the points of "+deviceID+" arrive", func() bool {
		track = n.list("/devices/" + deviceID + "/track")
		return len(track) >= points
	})
	same(n.t, "points of "+deviceID, len(track), points)
	return track
}

const fix = `{"ts":%d,"lng":113.94,"lat":22.54,"alt":30}`

func TestMQTTUnderTheManualsACL(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/mqtt.md")
	must(t, err)
	m := startMosquitto(t, string(regexp.MustCompile("(?s)```mosquitto\n(.*?)```").FindSubmatch(manual)[1]), "skyledger", "default/d1", "DOCK1")
	n := serve(t, "--mqtt", "mqtts://skyledger:skyledger@"+m.TLSAddr, "--mqtt-ca", m.CA).subscribed()
	n.drone("d1")
	n.drone("d2")
	n.post("/devices", object{"id": "m30", "kind": "drone", "identifiers": object{"dji": "aircraft1"}})
	ts := soon().UnixMilli()

	d1, own := m.device("default/d1"), "skyledger/default/d1/telemetry"
	if _, err := d1.Publish(patiently(t), &paho.Publish{Topic: "skyledger/default/d2/telemetry", QoS: 1, Payload: fmt.Appendf(nil, fix, ts)}); err == nil {
		t.Error("the broker let one device publish as another")
	}
	d1.publish(own, `{"deviceId":"d2","ts":%d,"lng":1,"lat":1}`, ts)
	d1.publish(own, "junk")
	d1.publish(own, fix+"%s", ts-1, strings.Repeat(" ", 256<<10))
	d1.publish(own, `[{"ts":%d,"lng":1,"lat":95},`+fix+`]`, ts, ts)
	same(t, "the point", drop(n.awaitTrack("d1", 1), "ts", "airborne")[0],
		object{"deviceId": "d1", "lng": 113.94, "lat": 22.54, "alt": 30.0, "altRef": "takeoff", "protocol": "mqtt"})
	n.awaitTrack("d2", 0)
	same(t, "bad frames", len(n.items("/gateways/bad-frames")), 4)

	d1.publish(own, "["+fix+", "+fix+"]", ts, ts+1)
	n.awaitTrack("d1", 2)
	if recorded := fmt.Sprint(n.items("/devices/d1/telemetry/events")); !strings.Contains(recorded, hex.EncodeToString(fmt.Appendf(nil, fix, ts+1))) {
		t.Errorf("the log lacks the frame of a point that came after a copy: %s", recorded)
	}

	d1.publish("owntracks/default/d1", `{"_type":"location","tst":%d,"lat":22.54,"lon":113.94}`, ts/1000+2)
	same(t, "a phone's point", n.awaitTrack("d1", 3)[2]["protocol"], "owntracks")

	dock := m.device("DOCK1")
	_, err = dock.Subscribe(patiently(t), &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: "sys/product/DOCK1/status_reply"}, {Topic: "thing/product/DOCK1/requests_reply"}}})
	must(t, err)
	dock.publish("sys/product/DOCK1/status", `{"tid":"t1","method":"update_topo","timestamp":%d,"data":{"sub_devices":[{"sn":"NEW"}]}}`, ts)
	eventually(t, "the dock is answered", func() bool { return len(dock.inbox) > 0 })
	if reply := <-dock.inbox; !strings.Contains(reply, `"tid":"t1"`) || !strings.Contains(reply, `"result":0`) {
		t.Errorf("the dock got %s", reply)
	}
	same(t, "unknown senders", len(n.items("/gateways/unknown-senders")), 2)
	n.post("/devices", object{"id": "DOCK1", "kind": "equipment"})
	same(t, "once the dock has its serial as its id", column(n.items("/gateways/unknown-senders"), "about"), []any{"behind DOCK1"})

	stranger := n.post("/tenants", object{"id": "other"})["token"].(string)
	n.postAs(stranger, "/devices", object{"id": "claim", "kind": "equipment", "identifiers": object{"dji": "DOCK1"}})
	dock.publish("thing/product/DOCK1/osd", `{"timestamp":%d,"gateway":"DOCK1","data":{"longitude":8.5,"latitude":47.5}}`, ts)
	n.awaitTrack("DOCK1", 1)

	// Without the tenant's app, requests are left to another service.
	const config = `{"tid":"%s","method":"config","data":{}}`
	dock.publish("thing/product/DOCK1/requests", config, "early")
	eventually(t, "the request is passed over", func() bool { return n.tally("dji")["frames"].(object)["ignored"] == 1.0 })
	_, err = n.Admin.Do(patiently(t), http.MethodPut, api+"/tenants/default/dji", object{"appId": "7", "appKey": "key", "license": "licence"})
	must(t, err)
	dock.publish("thing/product/DOCK1/requests", config, "t2")
	eventually(t, "the dock gets its licence", func() bool { return len(dock.inbox) > 0 })
	if reply := <-dock.inbox; !strings.Contains(reply, `"tid":"t2"`) || !strings.Contains(reply, `"app_license":"licence"`) {
		t.Errorf("the dock got %s", reply)
	}

	osd := fmt.Sprintf(`{"timestamp":%d,"gateway":"DOCK1","data":{"longitude":8.5,"latitude":47.5,"elevation":20}}`, ts)
	dock.publish("thing/product/AIRCRAFT1/osd", "%s", osd)
	same(t, "protocol", column(n.awaitTrack("m30", 1), "protocol"), []any{"dji"})
	if recorded := fmt.Sprint(n.items("/devices/m30/telemetry/events")); !strings.Contains(recorded, hex.EncodeToString([]byte(osd))) {
		t.Errorf("the log lacks the frame: %s", recorded)
	}
}

func TestMQTTKeepsEveryFixThatIsTheDevices(t *testing.T) {
	t.Parallel()
	m := startMosquitto(t, "")
	n := serve(t, "--mqtt", "mqtt://"+m.Addr).subscribed()
	phone, topic, ts := m.device(""), "skyledger/default/van/telemetry", soon().UnixMilli()
	phone.publish(topic, fix, ts)
	eventually(t, "the stranger is listed", func() bool { return len(n.items("/gateways/unknown-senders")) == 1 })
	stranger := n.items("/gateways/unknown-senders")[0]
	n.post("/gateways/unknown-senders/register", object{"scheme": stranger["scheme"], "identifier": stranger["identifier"], "kind": "vehicle"})

	for i, fields := range []string{`"tenantId":"rival"`, `"battery":120`, `"speed":-1,"heading":-1,"vehicleId":"van","deviceId":"box"`} {
		phone.publish(topic, `{"ts":%d,"lng":1,"lat":2,%s}`, ts+int64(i), fields)
	}
	same(t, "the points", drop(n.awaitTrack("van", 2), "ts", "deviceId", "protocol"),
		[]object{{"lng": 1.0, "lat": 2.0}, {"lng": 1.0, "lat": 2.0, "source": "box"}})
	same(t, "bad frames", len(n.items("/gateways/bad-frames")), 2)
}

func TestMQTTLosesNothingToARestart(t *testing.T) {
	t.Parallel()
	m := startMosquitto(t, "")
	n := serve(t, "--mqtt", "mqtt://"+m.Addr).subscribed()
	n.drone("d1")
	d1, ts := m.device(""), soon().UnixMilli()
	for i := range int64(3000) {
		switch d1.publish("skyledger/default/d1/telemetry", fix, ts+i); i {
		case 500, 2500:
			must(t, n.Kill())
		case 2000, 2999:
			must(t, n.Restart(patiently(t)))
		}
	}
	n.awaitTrack("d1", 3000)

	must(t, m.Stop())
	eventually(t, "the node misses the broker", func() bool { return n.tally("mqtt")["connections"] == 0.0 })
	must(t, m.Start(patiently(t)))
	n.subscribed()
	m.device("").publish("skyledger/default/d1/telemetry", fix, ts+3000)
	n.awaitTrack("d1", 3001)
}

func TestMQTTSubscribersShareTheMessages(t *testing.T) {
	t.Parallel()
	m, prefix := startMosquitto(t, ""), servers.Name()
	flags := []string{"--mqtt", "mqtt://" + m.Addr, "--prefix", prefix, "--kafka", servers.Kafka(t, prefix), "--log", servers.MySQL(t, "MYSQL")}
	first, second := serve(t, flags...).subscribed(), serve(t, append(flags, "--mqtt-subscriber", "2")...).subscribed()
	standby := serve(t, flags...)
	second.drone("d1")
	d1, ts := m.device(""), soon().UnixMilli()
	send := func(from, until int64) {
		for i := from; i < until; i++ {
			d1.publish(prefix+"/default/d1/telemetry", fix, ts+i)
		}
	}
	send(0, 100)
	for _, n := range []*node{first, second} {
		eventually(t, "each takes half", func() bool { return n.tally("mqtt")["frames"].(object)["accepted"] == 50.0 })
	}
	must(t, first.Stop())
	send(100, 200)
	standby.awaitTrack("d1", 200)
}

func TestTheSimulatorPublishesUnderTheServersPrefix(t *testing.T) {
	t.Parallel()
	m := startMosquitto(t, "")
	n := serve(t, "--mqtt", "mqtt://"+m.Addr, "--prefix", "staging").subscribed()
	cmd := exec.Command(binary(t), "simulate", "--drones=2", "--interval=50ms", "--protocol=mqtt", "--address", m.Addr, "--prefix=staging")
	cmd.Env = []string{"SKYLEDGER_URL=" + n.Admin.BaseURL, "SKYLEDGER_TOKEN=" + n.Admin.Token}
	simulator, err := rig.StartProcess(patiently(t), cmd, func() bool { return len(n.items("/latest")) == 2 })
	must(t, err)
	must(t, simulator.Stop())
}
