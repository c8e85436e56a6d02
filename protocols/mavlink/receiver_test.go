package mavlink

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/pebble"
	"github.com/skyledger/skyledger/internal/seal"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/registry"
)

// rig is a receiver whose points go nowhere.
type rig struct {
	*Receiver
	t       testing.TB
	store   store.Store
	pending []store.Append
	next    map[events.Stream]int64
	sent    int64
}

func newRig(t testing.TB) *rig {
	log, err := pebble.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	reg := registry.New(log, "")
	r := &rig{t: t, store: log, next: map[events.Stream]int64{}}
	r.Receiver = NewReceiver(gateway.New(log, reg, nil, gateway.Limits{}), reg, log, seal.FromText("the secret key"))
	for _, tenant := range []string{"north", "south"} {
		r.given(events.TenantKind.Stream(tenant, tenant), &events.TenantCreated{Policy: domain.DefaultPolicy}, nil)
	}
	return r
}

func (r *rig) given(stream events.Stream, e events.Event, secret []byte) {
	record, err := events.Encode(e, events.NewOrigin("admin", time.Now()))
	if err != nil {
		r.t.Fatal(err)
	}
	record.Secret = secret
	if last := len(r.pending) - 1; last >= 0 && r.pending[last].Stream == stream {
		r.pending[last].Records = append(r.pending[last].Records, record)
	} else {
		r.pending = append(r.pending, store.Append{Stream: stream, Expected: r.next[stream], Records: []events.Record{record}})
	}
	r.next[stream]++
}

// settle also lets the time pass that the keyring rests after a scan.
func (r *rig) settle() {
	for _, outcome := range r.store.Append(r.t.Context(), r.pending) {
		if err := errors.Join(outcome.Err, r.registry.CatchUp(r.t.Context())); err != nil {
			r.t.Fatal(err)
		}
	}
	r.pending, r.keyring.scannedAt = nil, time.Time{}
}

func keyOf(passphrase string) *Key {
	key, _ := KeyFrom("", passphrase)
	return key
}

func (r *rig) device(tenant, id string, ids events.Identifiers, passphrase string) {
	stream := events.DeviceKind.Stream(tenant, id)
	r.given(stream, &events.DeviceRegistered{Kind: events.Drone, Approved: true, DeviceProfile: events.DeviceProfile{Identifiers: ids}}, nil)
	if passphrase != "" {
		sealed, _ := r.secrets.Seal(keyOf(passphrase)[:], string(stream))
		r.given(stream, &events.DeviceSigningKeySet{}, sealed)
	}
}

func (r *rig) position(system byte, passphrase string) []byte {
	r.sent++
	p := point.Point{Stated: time.Now().UnixMilli() + r.sent}
	p.Set(point.Lat, 47)
	return (&Transmitter{System: system, BootedAt: p.Stated - r.sent, Key: keyOf(passphrase)}).Position(nil, &p)
}

// goesTo checks the device whose point a frame makes, or else its error.
func (r *rig) goesTo(remote string, port Port, frame []byte, want any) {
	r.t.Helper()
	from := r.gateway.NewBatch(point.MAVLink)
	from.Remote = remote
	device, err := r.hear(r.t.Context(), from, port, frame, new(point.Point))
	if fault, is := want.(error); is && !errors.Is(err, fault) || !is && (device == nil || device.Tenant+"/"+device.DeviceID != want) {
		r.t.Errorf("got %+v, %v; want %v", device, err, want)
	}
}

func TestVehiclesWithOneSystemIDAreToldApartByKey(t *testing.T) {
	r := newRig(t)
	const fleet = 300
	r.device("north", "plain", events.Identifiers{MAVLink: "1"}, "")
	for i := range fleet {
		r.device("south", fmt.Sprint(i), events.Identifiers{}, fmt.Sprint("key ", i))
	}
	r.settle()
	for _, remote := range []func(int) string{func(int) string { return "a router" }, func(i int) string { return fmt.Sprint("modem ", i) }} {
		for i := range 2 * fleet {
			r.goesTo(remote(i%fleet), SharedPort, r.position(1, fmt.Sprint("key ", i%fleet)), fmt.Sprint("south/", i%fleet))
		}
	}
	r.goesTo("a router", SharedPort, r.position(1, ""), "north/plain")
	r.goesTo("a router", SharedPort, r.position(1, "a key that was never set"), errUnknownKey)
	r.goesTo("a router", SharedPort, r.position(2, "a key that was never set"), gateway.ErrUnknown)
	r.goesTo("a router", SharedPort, r.position(2, "key 0"), errSecondVehicle)
	frame := r.position(1, "key 0")
	r.goesTo("a router", SharedPort, frame, "south/0")
	r.goesTo("elsewhere", SharedPort, frame, errReplayed)
}

func TestAKeyNamesADeviceOnlyWhileNothingElseDoes(t *testing.T) {
	r := newRig(t)
	r.device("north", "seven", events.Identifiers{MAVLink: "7"}, "ours")
	r.device("north", "a", events.Identifiers{}, "ours")
	r.settle()
	r.goesTo("x", SharedPort, r.position(7, "ours"), "north/seven")
	r.goesTo("x", SharedPort, r.position(1, "ours"), "north/a")

	r.device("south", "b", events.Identifiers{}, "ours")
	r.settle()
	r.goesTo("x", SharedPort, r.position(1, "ours"), errSharedKey)
	r.given(events.DeviceKind.Stream("north", "a"), &events.DeviceRetired{}, nil)
	r.settle()
	r.goesTo("x", SharedPort, r.position(1, "ours"), "south/b")

	r.given(events.DeviceKind.Stream("south", "b"), &events.DeviceSigningKeyRemoved{}, nil)
	r.settle()
	r.keyring.scannedAt = time.Now().Add(time.Hour)
	r.goesTo("x", SharedPort, r.position(1, "ours"), gateway.ErrUnknown)
}

func TestAChangeOfOwnerEndsTheKeyAndLetsNobodyIn(t *testing.T) {
	r := newRig(t)
	r.device("north", "plain", events.Identifiers{MAVLink: "1"}, "")
	sold := map[string]events.Identifiers{"by-key": {}, "by-id": {MAVLink: "7"}, "by-port": {MAVLinkPort: "14601"}}
	for id, ids := range sold {
		r.device("south", id, ids, id)
	}
	r.settle()
	r.goesTo("x", SharedPort, r.position(1, "by-key"), "south/by-key")
	for id, ids := range sold {
		d := r.registry.State("south").Device(id)
		e, err := d.Change(&domain.Caller{Roles: []events.Role{events.Admin}}, events.DeviceProfile{OwnerID: "buyer", Identifiers: ids}, domain.Backdating{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		r.given(events.DeviceKind.Stream("south", id), e, nil)
	}
	r.settle()
	r.goesTo("x", SharedPort, r.position(1, "by-key"), errUnknownKey)
	r.goesTo("x", SharedPort, r.position(7, "by-id"), errUnknownKey)
	r.goesTo("x", SharedPort, r.position(7, ""), errKeyEnded)
	r.goesTo("x", "14601", r.position(1, "by-port"), errKeyEnded)

	stream := events.DeviceKind.Stream("south", "by-key")
	sealed, _ := r.secrets.Seal(keyOf("new")[:], string(stream))
	r.given(stream, &events.DeviceSigningKeySet{}, sealed)
	r.given(events.DeviceKind.Stream("south", "by-port"), &events.DeviceSigningKeyRemoved{}, nil)
	r.settle()
	r.goesTo("x", SharedPort, r.position(1, "new"), "south/by-key")
	r.goesTo("x", "14601", r.position(1, "by-port"), "south/by-port")
}

func TestSearchesAreBoundedAndNeverGuess(t *testing.T) {
	r := newRig(t)
	for i := range 100 {
		r.device("north", fmt.Sprint(i), events.Identifiers{}, fmt.Sprint("key ", i))
	}
	r.settle()
	now := time.Now()
	find := func(remote, passphrase string) string {
		f, _ := Parse(r.position(1, passphrase))
		if s, err := r.keyring.find(remote, &f, now); s == nil {
			return fmt.Sprint(err)
		}
		return "found"
	}
	expect := func(got string, want any) {
		t.Helper()
		if got != fmt.Sprint(want) {
			t.Errorf("got %s; want %v", got, want)
		}
	}
	expect(find("router", "key 0"), "found")
	for range 300 {
		find("router", "wrong")
		find("stranger", "wrong")
	}
	expect(find("router", "key 1"), gateway.ErrLimited)
	expect(find("stranger", "wrong"), nil)
	expect(find("modem", "key 1"), "found")

	for i := range 5000 {
		find(fmt.Sprint(i), "wrong")
	}
	expect(find("new", "key 2"), gateway.ErrLimited)
	expect(find("router", "key 0"), "found")
	now = now.Add(time.Second)
	expect(find("new", "key 2"), "found")
}

func TestAPortOfItsOwnTellsAVehicleApart(t *testing.T) {
	r := newRig(t)
	r.device("north", "plain", events.Identifiers{MAVLink: "1"}, "")
	r.device("north", "a", events.Identifiers{MAVLinkPort: "14601"}, "")
	r.device("south", "b", events.Identifiers{MAVLinkPort: "14602"}, "its key")
	r.settle()
	station := (&Transmitter{System: 255}).frame(nil, heartbeat, &fields{4: 6, 5: noAutopilot}, 0)
	for range 2 {
		r.goesTo("x", "14601", station, gateway.ErrIgnored)
		r.goesTo("x", "14601", r.position(1, ""), "north/a")
		r.goesTo("x", "14602", r.position(2, ""), errUnsigned)
		r.goesTo("x", "14602", r.position(1, "its key"), "south/b")
		r.goesTo("x", SharedPort, r.position(1, ""), "north/plain")
	}
	r.goesTo("x", "14601", r.position(2, ""), errSecondVehicle)
	r.goesTo("x", "14603", r.position(1, ""), gateway.ErrUnknown)
	r.goesTo("x", "14603", station, gateway.ErrIgnored)

	r.systems[registry.Sender{Tenant: "north", DeviceID: "a"}].heldUntil -= trustFor
	r.goesTo("x", "14601", r.position(2, ""), "north/a")
}

func BenchmarkFindAmong10000Keys(b *testing.B) {
	r := newRig(b)
	for i := range 10_000 {
		r.device("north", fmt.Sprint(i), events.Identifiers{}, fmt.Sprint("key ", i))
	}
	r.settle()
	known, _ := Parse(r.position(1, "key 7"))
	wrong, _ := Parse(r.position(1, "wrong"))
	now := time.Now()
	b.Run("a known link", func(b *testing.B) {
		for b.Loop() {
			if s, _ := r.keyring.find("modem", &known, now); s == nil {
				b.Fatal("not found")
			}
		}
	})
	b.Run("every key", func(b *testing.B) {
		for b.Loop() {
			r.keyring.match(r.keyring.all, &wrong)
		}
	})
}
