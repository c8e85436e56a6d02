package mqtt

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mochi-mqtt/server/v2/packets"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/pebble"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/registry"
	"github.com/skyledger/skyledger/test/wiretest"
)

var must = testkit.Must

// rig is a broker whose sink hands the test each delivery, and waits for its verdict.
// Tenant north has the devices a, b and dock, which relays a. Tenant south has c. A device's token is its id, and its serial SN-ID.
type rig struct {
	*Broker
	t          testing.TB
	log        store.Store
	address    string
	stop       func()
	deliveries chan []string
	verdicts   chan error
}

func (r *rig) Deliver(_ context.Context, d *recorder.Delivery) {
	var devices []string
	for _, device := range d.Devices {
		devices = append(devices, device.ID)
	}
	r.deliveries <- devices
	d.Err = <-r.verdicts
}

// newUnservedRig has no listener. Without a sink, it is its own.
func newUnservedRig(t testing.TB, sink intake.Sink) *rig {
	log, err := pebble.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, log.Close()) })
	r := &rig{t: t, log: log, deliveries: make(chan []string, 16), verdicts: make(chan error, 16)}
	if sink == nil {
		sink = r
	}
	reg := registry.New(log, "the admin's")
	limits := gateway.Limits{PointsPerSecond: 1000, Connections: 100, Idle: time.Hour}
	r.Broker = NewBroker(&Reader{Gateway: gateway.New(log, reg, intake.New(reg, sink), limits), Registry: reg, Prefix: "sky"}, time.Hour)
	for tenant, ids := range map[string][]string{"north": {"a", "b", "dock"}, "south": {"c"}} {
		r.given(events.TenantKind.Stream(tenant, tenant), 0, &events.TenantCreated{Policy: domain.DefaultPolicy}, nil)
		for _, id := range ids {
			profile := events.DeviceProfile{Identifiers: events.Identifiers{DJI: "SN-" + id}}
			if id == "a" || id == "c" {
				profile.GatewayIDs = []string{"dock"}
			}
			r.given(events.DeviceKind.Stream(tenant, id), 0, &events.DeviceRegistered{Kind: events.Drone, DeviceProfile: profile}, nil)
			r.given(events.DeviceKind.Stream(tenant, id), 1, &events.TokenIssued{TokenID: "t"}, registry.HashToken(id))
		}
	}
	return r
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := newUnservedRig(t, nil)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	r.address, r.stop = listener.Addr().String(), stop
	served := make(chan struct{})
	go func() {
		defer close(served)
		r.Run(ctx, listener)
	}()
	t.Cleanup(func() {
		close(r.verdicts)
		<-served
		if len(r.deliveries) > 0 {
			t.Errorf("also delivered %v", <-r.deliveries)
		}
		if left := r.server.Clients.Len() - 1 + len(r.signedIn); left != 0 {
			t.Errorf("%d clients are remembered after they have left", left)
		}
	})
	return r
}

func (r *rig) given(stream events.Stream, revision int64, e events.Event, secret []byte) {
	record, err := events.Encode(e, events.NewOrigin("admin", time.Now()))
	record.Secret = secret
	appended := r.log.Append(r.t.Context(), []store.Append{{Stream: stream, Expected: revision, Records: []events.Record{record}}})
	must(r.t, errors.Join(err, appended[0].Err, r.Registry.CatchUp(r.t.Context())))
}

// delivered awaits a delivery, and gives the verdict on it.
func (r *rig) delivered(verdict error, devices ...string) {
	r.t.Helper()
	r.awaits(devices...)
	r.verdicts <- verdict
}

func (r *rig) awaits(devices ...string) {
	r.t.Helper()
	select {
	case got := <-r.deliveries:
		if !slices.Equal(got, devices) {
			r.t.Fatalf("delivered %v; want %v", got, devices)
		}
	case <-time.After(time.Minute):
		r.t.Fatalf("nothing was delivered; want %v", devices)
	}
}

type client struct {
	*wiretest.Peer
	t       testing.TB
	version byte
}

var splitPackets bufio.SplitFunc = func(data []byte, _ bool) (int, []byte, error) {
	length, size := binary.Uvarint(data[min(1, len(data)):])
	if end := 1 + size + int(length); size > 0 && end <= len(data) {
		return end, data[:end], nil
	}
	return 0, nil, nil
}

func (c client) encode(p packets.Packet, encode func(*packets.Packet, *bytes.Buffer) error) []byte {
	var frame bytes.Buffer
	p.ProtocolVersion = c.version
	must(c.t, encode(&p, &frame))
	return frame.Bytes()
}

// hello asks for all that the broker does not keep: a lasting session, and a retained will on a topic of the dock's.
func (c client) hello(clientID, token string) []byte {
	return c.encode(packets.Packet{FixedHeader: packets.FixedHeader{Type: packets.Connect}, Connect: packets.ConnectParams{
		ProtocolName: []byte("MQTT"), ClientIdentifier: clientID,
		UsernameFlag: true, Username: []byte("any"), PasswordFlag: token != "", Password: []byte(token),
		WillFlag: true, WillRetain: true, WillTopic: "sys/product/SN-dock/status_reply", WillPayload: []byte("forged"),
	}}, (*packets.Packet).ConnectEncode)
}

func (r *rig) dial(version byte, clientID, token string) client {
	c := client{wiretest.Dial(r.t.(*testing.T), r.address, splitPackets), r.t, version}
	c.Send(c.hello(clientID, token))
	return c
}

func (r *rig) signIn(version byte, clientID, token string) client {
	r.t.Helper()
	c := r.dial(version, clientID, token)
	c.gets(packets.Connack, 0, 0)
	c.pings()
	return c
}

// gets reads a packet of a type, whose body must start with some bytes.
func (c client) gets(kind byte, start ...byte) []byte {
	c.t.Helper()
	got := c.Next()
	_, size := binary.Uvarint(got[1:])
	if got[0]>>4 != kind || !bytes.HasPrefix(got[1+size:], start) {
		c.t.Fatalf("got %q; want a %s that starts with %v", got, packets.PacketNames[kind], start)
	}
	return got
}

// pings shows that nothing else was on its way.
func (c client) pings() {
	c.t.Helper()
	c.Send([]byte{packets.Pingreq << 4, 0})
	c.gets(packets.Pingresp)
}

func (c client) message(qos, id byte, topic, payload string) []byte {
	header := packets.FixedHeader{Type: packets.Publish, Qos: qos, Retain: true}
	return c.encode(packets.Packet{FixedHeader: header, PacketID: uint16(id), TopicName: topic, Payload: []byte(payload)}, (*packets.Packet).PublishEncode)
}

func (c client) subscribes(filter string) bool {
	header := packets.FixedHeader{Type: packets.Subscribe, Qos: 1}
	c.Send(c.encode(packets.Packet{FixedHeader: header, PacketID: 9, Filters: packets.Subscriptions{{Filter: filter}}}, (*packets.Packet).SubscribeEncode))
	answer := c.gets(packets.Suback)
	return answer[len(answer)-1] == 0
}

const (
	topicOfA = "sky/north/a/telemetry"
	fix      = `{"ts":1800000000000,"lng":8,"lat":47}`
	osd      = `{"timestamp":1800000000000,"data":{"longitude":8,"latitude":47}}`
	topology = `{"tid":"t1","method":"update_topo","timestamp":1800000000000,"data":{"sub_devices":[]}}`
)

func TestOnlyADevicesTokenSignsIn(t *testing.T) {
	r := newRig(t)
	for _, token := range []string{"", "wrong", "the admin's"} {
		c := r.dial(5, "x", token)
		c.gets(packets.Connack, 0, packets.ErrBadUsernameOrPassword.Code)
		c.Ended()
	}
	bad, err := r.Gateway.BadFrames(t.Context())
	must(t, err)
	if i := slices.IndexFunc(bad, func(f gateway.BadFrame) bool { return f.Reason == errNoToken.Error() }); i < 0 || bad[i].Hex != "" {
		t.Errorf("listed %+v", bad)
	}
}

func TestMessagesShareACommitAndAreAcknowledgedAfterIt(t *testing.T) {
	r := newRig(t)
	c := r.signIn(4, "x", "a")
	c.Send(slices.Concat(c.message(1, 1, topicOfA, fix), c.message(0, 0, topicOfA, fix), c.message(2, 2, topicOfA, fix)))
	r.delivered(intake.ErrOverloaded, "a", "a", "a")
	r.delivered(nil, "a", "a", "a")
	c.gets(packets.Puback, 0, 1)
	c.gets(packets.Pubrec, 0, 2)

	c.Send(c.message(1, 3, topicOfA, fix))
	r.awaits("a")
	r.stop()
	r.verdicts <- errors.New("the disk is full")
	c.Ended()
}

func TestADeviceThatCannotBeLoadedIsNotAcknowledged(t *testing.T) {
	r := newRig(t)
	c := r.signIn(5, "x", "a")
	c.Send(c.message(1, 1, topicOfA, fix))
	r.awaits("a")
	r.stop()
	r.verdicts <- intake.ErrDeviceUnavailable
	r.delivered(intake.ErrDeviceUnavailable, "a")
	c.Ended()
}

func TestAMessageJustBeforeLeavingIsKept(t *testing.T) {
	r := newRig(t)
	c := r.signIn(4, "x", "a")
	c.Send(append(c.message(0, 0, topicOfA, fix), packets.Disconnect<<4, 0))
	r.delivered(nil, "a")
	c.Ended()
}

func TestADevicePublishesOnlyAsItself(t *testing.T) {
	r := newRig(t)
	c := r.signIn(5, "x", "dock")
	for _, topic := range []string{
		topicOfA, "sky/south/dock/telemetry", "sky/telemetry", "elsewhere",
		"thing/product/SN-b/osd", "thing/product/SN-c/osd", "thing/product/SN-nobody/osd",
	} {
		c.Send(c.message(1, 1, topic, osd))
		c.gets(packets.Puback, 0, 1, packets.ErrNotAuthorized.Code)
	}
	c.Send(c.message(2, 2, "sky/north/dock/telemetry", "{\x01"))
	c.gets(packets.Pubrec, 0, 2, packets.ErrPayloadFormatInvalid.Code)
	c.Send(c.message(1, 3, "thing/product/SN-a/osd", osd))
	r.delivered(nil, "a")
	c.gets(packets.Puback, 0, 3)

	// MQTT 3 cannot refuse. What came before the foreign topic is still recorded and acknowledged.
	old := r.signIn(4, "x", "a")
	old.Send(slices.Concat(old.message(1, 1, topicOfA, "junk"), old.message(1, 2, topicOfA, fix), old.message(1, 3, "sky/north/b/telemetry", fix)))
	r.delivered(nil, "a")
	old.gets(packets.Puback, 0, 1)
	old.gets(packets.Puback, 0, 2)
	old.Ended()
}

func TestADeviceHearsOnlyItsOwnReplies(t *testing.T) {
	r := newRig(t)
	dock, other := r.signIn(5, "x", "dock"), r.signIn(5, "x", "b")
	for filter, want := range map[string]bool{
		"sys/product/SN-dock/#": true, "thing/product/SN-a/state_reply": true, "sky/north/dock/#": true,
		"#": false, "+/product/SN-dock/#": false, "thing/product/+/osd": false, "thing/product/SN-b/#": false, "sky/north/+/telemetry": false,
		"sky/north/dock2/#": false, "$SYS/#": false, "$share/g/sys/product/SN-dock/#": false, "sky/north/dock/" + strings.Repeat("x", maxFilterBytes): false,
	} {
		if dock.subscribes(filter) != want {
			t.Errorf("%s: granted is not %t", filter, want)
		}
	}
	// Its will is on the dock's topic.
	other.Send([]byte{0xff, 0})
	other.Ended()
	dock.Send(dock.message(0, 0, "sys/product/SN-dock/status", topology))
	r.delivered(nil, "dock")
	if reply := dock.gets(packets.Publish); !bytes.Contains(reply, []byte(`status_reply`)) || !bytes.Contains(reply, []byte(`"tid":"t1"`)) {
		t.Errorf("the first message is %q", reply)
	}
	for i := 3; i <= maxSubscriptions; i++ {
		if granted := dock.subscribes(fmt.Sprint("sky/north/dock/", i)); granted != (i < maxSubscriptions) {
			t.Errorf("subscription %d: granted is %t", i+1, granted)
		}
	}
}

func TestARevokedTokenEndsItsConnections(t *testing.T) {
	r := newRig(t)
	silent, busy, other := r.signIn(5, "x", "a"), r.signIn(4, "y", "a"), r.signIn(5, "x", "b")
	r.given(events.DeviceKind.Stream("north", "a"), 2, &events.TokenRevoked{TokenID: "t"}, nil)
	busy.Send(busy.message(1, 1, topicOfA, fix))
	busy.Ended()
	silent.gets(packets.Disconnect, packets.ErrNotAuthorized.Code)
	silent.Ended()
	other.pings()
}

func TestADeviceOustsOnlyItsOwnConnections(t *testing.T) {
	r := newRig(t)
	other, former := r.signIn(4, "0", "b"), r.signIn(4, "0", "a")
	oldest := r.signIn(4, "0", "a")
	former.Ended()
	for i := 1; i < maxConnectionsPerDevice; i++ {
		r.signIn(4, fmt.Sprint(i), "a")
	}
	oldest.pings()
	r.signIn(4, "one more", "a")
	oldest.Ended()
	other.pings()
}

func TestAnOversizedPacketEndsTheConnection(t *testing.T) {
	r := newRig(t)
	c := r.signIn(5, "x", "a")
	c.Send(c.message(1, 1, topicOfA, strings.Repeat(" ", maxMessageBytes)+fix))
	c.gets(packets.Puback, 0, 1, packets.ErrPayloadFormatInvalid.Code)
	c.Send(binary.AppendUvarint([]byte{packets.Publish << 4}, maxPacketBytes))
	c.Ended()
	if got := r.Gateway.Tally(point.MQTT).Frames[gateway.Malformed].Load(); got != 2 {
		t.Errorf("%d frames were malformed; want 2", got)
	}
}
