package mqtt

import (
	"context"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/skyledger/skyledger/commands/telemetry/recorder"
)

// onlyTheirs is a sink that fails the test on a point of any device but the dock and its aircraft.
type onlyTheirs struct{ t *testing.T }

func (s *onlyTheirs) Deliver(_ context.Context, d *recorder.Delivery) {
	for _, device := range d.Devices {
		if device.TenantID != "north" || device.ID != "dock" && device.ID != "a" {
			s.t.Errorf("the dock reported for %s/%s", device.TenantID, device.ID)
		}
	}
}

func FuzzConnection(f *testing.F) {
	sink := new(onlyTheirs)
	r := newUnservedRig(f, sink)
	for _, version := range []byte{4, 5} {
		c := client{t: f, version: version}
		f.Add(slices.Concat(c.hello("x", "dock"), c.message(1, 1, "sky/north/dock/telemetry", fix), c.message(2, 2, "thing/product/SN-a/osd", osd),
			c.message(0, 0, "sys/product/SN-dock/status", topology), c.message(1, 3, "thing/product/SN-b/osd", osd)))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		sink.t = t
		ours, theirs := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, theirs) }()
		go func() {
			_, _ = theirs.Write(stream)
			_ = theirs.Close()
		}()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second) // a connection over its rate is paused
		defer cancel()
		r.serve(ctx, ours)
		if _ = ours.Close(); r.server.Clients.Len() != 1 || len(r.signedIn) != 0 {
			t.Error("the client is remembered after it has left")
		}
	})
}
