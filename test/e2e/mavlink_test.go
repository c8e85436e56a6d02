package e2e

import (
	"encoding/hex"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/internal/simulator/link"
	"github.com/skyledger/skyledger/protocols/mavlink"
	"github.com/skyledger/skyledger/test/wiretest"
)

func init() {
	allow(map[string]string{
		"PUT /devices/{id}/signing-key":         "admin pilot",
		"POST /devices/{id}/signing-key/remove": "admin pilot",
	})
}

func TestMAVLink(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{flags: []string{"--secret-key=" + strings.Repeat("k", 32)}, nodeFlags: []string{"--mavlink=127.0.0.1:0"}})
	w := d.tenant(t)
	w.create("/devices", merge(drone("d1"), object{"identifiers": object{"mavlink": "7"}}))

	sender := &mavlink.Transmitter{System: 7, BootedAt: w.now.Add(-time.Hour).UnixMilli()}
	// Each report is told by its height. Its clock is minutes ahead, so that only a kept timestamp shows a replay.
	report := func(from *mavlink.Transmitter, height int) []byte {
		p := link.Report{Time: w.now.Add(5*time.Minute + time.Duration(height)*time.Second), Lng: 8, Lat: 47, HeightM: float64(height), Battery: 80}.Point()
		return from.Report(nil, &p, true)
	}
	heights := func(want ...int) {
		t.Helper()
		same(t, "heights", column[float64](t, w.trackOfLength("d1", len(want)), "alt"), want)
	}
	address := d.listeners(t, "mavlink")[0]

	udp, err := net.Dial("udp", address)
	must(t, err)
	_, err = udp.Write(slices.Concat([]byte("noise"), report(sender, 1)))
	must(t, err)
	must(t, udp.Close())
	heights(1)
	tcp := wiretest.Dial(t, address, nil)
	tcp.Trickle(report(sender, 2))
	heights(1, 2)
	same(t, "sources", column[string](t, w.trackOfLength("d1", 2), "source"), list{"mavlink", "mavlink"})

	key, err := mavlink.KeyFrom("", "open sesame")
	must(t, err)
	w.do(http.MethodPut, "/devices/d1/signing-key", object{"key": "abc"}).blames("key")
	same(t, "signing", w.do(http.MethodPut, "/devices/d1/signing-key", object{"passphrase": "open sesame"}).is(http.StatusOK)["mavlinkSigning"], true)
	for _, path := range []string{"/devices/d1", "/devices/d1/events"} {
		if shown := w.get(path); strings.Contains(string(shown.Body), hex.EncodeToString(key[:])) || strings.Contains(string(shown.Body), "sesame") {
			t.Errorf("%s; want no key in it", shown)
		}
	}
	signer, forger := *sender, *sender
	signer.Key, forger.Key = key, new(mavlink.Key)
	withheld, signed := report(&signer, 5), report(&signer, 6)
	tcp.Send(report(sender, 3), report(&forger, 4), signed)
	heights(1, 2, 6)

	// Had the replayed frames been heard before, they would only make copies.
	d.crash(t)
	tcp = wiretest.Dial(t, d.listeners(t, "mavlink")[0], nil)
	tcp.Send(withheld, report(sender, 7), report(&signer, 8))
	heights(1, 2, 6, 8)

	w.command("/devices/d1/signing-key/remove", nil)
	p := link.Report{Time: w.now.Add(6 * time.Minute), Battery: 55}.Point()
	tcp.Send(sender.Time(nil, &p), sender.Battery(nil, &p))
	eventually(t, "a battery without a position is recorded", func() bool { return w.read("/devices/d1/latest")["battery"] == 55.0 })
}

func TestMAVLinkVehiclesShareASystemID(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{flags: []string{"--secret-key=" + strings.Repeat("k", 32)}, nodeFlags: []string{"--mavlink=127.0.0.1:0", "--mavlink-ports=127.0.0.1:0"}})
	w, other := d.tenant(t), d.tenant(t)
	shared, own := d.listeners(t, "mavlink")[0], d.listeners(t, "mavlink-ports")[0]
	send := func(network, address, passphrase string, height int) {
		t.Helper()
		key, _ := mavlink.KeyFrom("", passphrase)
		p := link.Report{Time: time.Now().Add(time.Duration(height) * time.Second), Lng: 8, Lat: 47, HeightM: float64(height)}.Point()
		socket, err := net.Dial(network, address)
		must(t, err)
		_, err = socket.Write((&mavlink.Transmitter{System: 1, BootedAt: w.now.Add(-time.Hour).UnixMilli(), Key: key}).Report(nil, &p, true))
		must(t, errors.Join(err, socket.Close()))
	}

	w.create("/devices", merge(drone("by-id"), object{"identifiers": object{"mavlink": 1}}))
	other.post("/devices", merge(drone("by-id"), object{"identifiers": object{"mavlink": 1}})).refused(http.StatusConflict, "identifier_taken")
	for _, holder := range []tenant{w, other} {
		holder.drones("by-key")
		holder.do(http.MethodPut, "/devices/by-key/signing-key", object{"passphrase": holder.id}).is(http.StatusOK)
	}
	send("udp", own, "", 1)
	host := d.host(t)
	eventually(t, "the port is listed", func() bool { return len(host.list("/gateways/unknown-senders")) == 1 })
	stranger := pick(host.list("/gateways/unknown-senders"), "scheme", "identifier")[0]
	host.create("/gateways/unknown-senders/register", merge(stranger, object{"kind": "drone", "id": "by-port"}))

	for i, network := range []string{"udp", "tcp"} {
		send(network, shared, "", 10+i)
		send(network, shared, w.id, 20+i)
		send(network, shared, other.id, 30+i)
		send(network, own, "", 40+i)
		// A signed frame that is overtaken would count as a replay.
		for base, got := range map[int][]object{
			10: w.trackOfLength("by-id", i+1), 20: w.trackOfLength("by-key", i+1), 30: other.trackOfLength("by-key", i+1), 40: host.trackOfLength("by-port", i+1),
		} {
			same(t, "heights", column[float64](t, got, "alt"), []int{base, base + 1}[:i+1])
		}
	}
}
