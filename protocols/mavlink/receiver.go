package mavlink

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/seal"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/registry"
)

// Receiver takes live MAVLink. A vehicle may come by several links at once, so its state is here and not in any of them.
type Receiver struct {
	Gateway  *gateway.Gateway
	Registry *registry.Registry
	Log      store.KV
	Secrets  *seal.Key

	systems [256]system

	unsaved       atomic.Bool // some guard's stamps are
	saving        sync.Mutex
	logRestsUntil time.Time
}

// system is what is known of the device that has a system id.
type system struct {
	mu        sync.Mutex
	device    *gateway.Device
	altRef    events.Datum
	sealedKey string
	guard     *guard // nil without a key
	vehicle   Vehicle
}

// Service is MAVLink over TCP.
func (r *Receiver) Service() gateway.Service {
	return gateway.Service{Protocol: point.MAVLink, Split: split, MaxFrame: MaxFrame, Open: func(c *gateway.Conn) gateway.Handler {
		c.BeforeSubmit, c.Shared = r.saveStamps, true
		var p point.Point
		return func(ctx context.Context, frame []byte) error {
			device, err := r.hear(ctx, &c.Batch, frame, &p)
			if device != nil {
				c.Pace(device, &p)
			}
			return err
		}
	}}
}

// hear takes what split has cut. It returns a device only if it has made p a point.
func (r *Receiver) hear(ctx context.Context, from *gateway.Batch, frame []byte, p *point.Point) (*gateway.Device, error) {
	f, err := Parse(frame)
	switch {
	case err != nil:
		return nil, err
	case len(f.Raw) != len(frame):
		return nil, errNoMagic
	case !f.Known():
		return nil, gateway.ErrIgnored
	case f.FromBystander() || f.Component == groundStationID:
		// A ground station is no stranger to be listed. But a vehicle must learn which of its components are not the autopilot.
		if device := from.Known(events.MAVLinkID, systemNames[f.System]); device != nil {
			if device, err := r.hearDevice(ctx, device, &f, p); err == nil && !f.FromBystander() {
				return device, nil
			}
		}
		return nil, gateway.ErrIgnored
	}
	device, err := from.Identify(ctx, events.MAVLinkID, systemNames[f.System])
	if err != nil {
		return nil, err
	}
	return r.hearDevice(ctx, device, &f, p)
}

func (r *Receiver) hearDevice(ctx context.Context, device *gateway.Device, f *Frame, p *point.Point) (*gateway.Device, error) {
	s := &r.systems[f.System]
	s.mu.Lock()
	defer s.mu.Unlock()
	r.follow(s, device)
	now := time.Now().UnixMilli()
	if s.guard != nil {
		if err := s.guard.admit(ctx, r.Log, f, now); err != nil {
			return nil, err
		}
		r.unsaved.Store(true)
	}
	if *p = (point.Point{}); !s.vehicle.Hear(f, now, p) {
		return nil, nil
	}
	s.altRef.ChooseAlt(p)
	return device, nil
}

var systemNames = func() (names [256]string) {
	for id := range names {
		names[id] = strconv.Itoa(id)
	}
	return names
}()

// follow starts afresh when the id has moved to another device, or the device's key has changed.
func (r *Receiver) follow(s *system, device *gateway.Device) {
	registered := r.Registry.State(device.Tenant).DeviceState(device.DeviceID)
	sealedKey := registered.SealedKey
	s.altRef = registered.AltRef
	if s.device == device && s.sealedKey == sealedKey {
		return
	}
	s.device, s.sealedKey, s.guard, s.vehicle = device, sealedKey, nil, Vehicle{}
	if sealedKey != "" {
		s.guard = newGuard(r.Secrets, events.DeviceKind.Stream(device.Tenant, device.DeviceID), sealedKey)
	}
}

// flush adds a point for each vehicle whose readings have had no position to carry them.
func (r *Receiver) flush(to *gateway.Batch, now int64) {
	var p point.Point
	for i := range r.systems {
		s := &r.systems[i]
		s.mu.Lock()
		if p = (point.Point{}); s.vehicle.Flush(now, &p) {
			s.altRef.ChooseAlt(&p)
			to.Add(s.device, &p)
		}
		s.mu.Unlock()
	}
}
