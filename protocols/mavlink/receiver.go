package mavlink

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/seal"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/registry"
)

var (
	errSecondVehicle = fmt.Errorf("%w: a vehicle with another system id is using this device's port or key", gateway.ErrDenied)
	errUnknownKey    = fmt.Errorf("%w: no device has the key that signed the frame; set it on the vehicle's device, or give that a mavlinkPort", gateway.ErrDenied)
	errKeyEnded      = fmt.Errorf("%w: the signing key ended when the device changed its owner; set a new one", gateway.ErrDenied)
)

// Port is the number of a port that is one device's own, as its identifier has it.
type Port string

// SharedPort is where all other devices send.
const SharedPort Port = ""

// Receiver takes live MAVLink. A vehicle may come by several links at once, so its state is here and not in any of them.
type Receiver struct {
	gateway  *gateway.Gateway
	registry *registry.Registry
	log      store.KV
	secrets  *seal.Key
	keyring  *keyring

	mu      sync.RWMutex // taken after a system's
	systems map[registry.Sender]*system
	unsaved []*system // whose guards have new stamps

	saving        sync.Mutex
	logRestsUntil time.Time
}

// NewReceiver returns a receiver that opens signing keys with the secret key, and keeps their timestamps beside the log.
func NewReceiver(g *gateway.Gateway, reg *registry.Registry, log store.KV, secrets *seal.Key) *Receiver {
	return &Receiver{gateway: g, registry: reg, log: log, secrets: secrets, keyring: newKeyring(reg, secrets), systems: map[registry.Sender]*system{}}
}

// system is what is known of one device.
type system struct {
	mu        sync.Mutex
	device    *gateway.Device
	altRef    events.Datum
	ownID     string // the device's identifier, if it has one
	sealedKey string
	keyEnded  bool
	guard     *guard // nil without a key
	unsaved   bool

	id        byte  // that of the vehicle
	heldUntil int64 // until when no other system can take its place
	vehicle   Vehicle
}

// Service is MAVLink over TCP.
func (r *Receiver) Service(port Port) gateway.Service {
	return gateway.Service{Protocol: point.MAVLink, Split: split, MaxFrame: MaxFrame, Open: func(c *gateway.Conn) gateway.Handler {
		c.BeforeSubmit, c.Shared = r.saveStamps, true
		var p point.Point
		return func(ctx context.Context, frame []byte) error {
			device, err := r.hear(ctx, &c.Batch, port, frame, &p)
			if device != nil {
				c.Pace(device, &p)
			}
			return err
		}
	}}
}

// hear takes what split has cut. It returns a device only if it has made p a point.
func (r *Receiver) hear(ctx context.Context, from *gateway.Batch, port Port, frame []byte, p *point.Point) (*gateway.Device, error) {
	f, err := Parse(frame)
	switch {
	case err != nil:
		return nil, err
	case len(f.Raw) != len(frame):
		return nil, errNoMagic
	case !f.Known():
		return nil, gateway.ErrIgnored
	}
	scheme, value, err := r.identifierOf(ctx, from, port, &f)
	if f.FromBystander() || f.Component == groundStationID {
		// A ground station is no stranger to be listed. But a vehicle must learn which of its components are not the autopilot.
		if device := from.Known(scheme, value); err == nil && device != nil {
			if device, err := r.hearDevice(ctx, device, &f, p); err == nil && !f.FromBystander() {
				return device, nil
			}
		}
		return nil, gateway.ErrIgnored
	} else if err != nil {
		return nil, err
	}
	device, err := from.Identify(ctx, scheme, value)
	if err != nil {
		return nil, err
	}
	return r.hearDevice(ctx, device, &f, p)
}

// identifierOf says whose a frame is: by the port that it came to, or else by its key, or else by its system id.
// A signed frame never goes by its system id alone: its vehicle may be another tenant's, whose key is not set yet or has ended.
func (r *Receiver) identifierOf(ctx context.Context, from *gateway.Batch, port Port, f *Frame) (events.Scheme, string, error) {
	if port != SharedPort {
		return events.MAVLinkPort, string(port), nil
	}
	id := systemNames[f.System]
	if !f.signed {
		return events.MAVLinkID, id, nil
	}
	r.registry.Freshen(ctx)
	bearer := from.Known(events.MAVLinkID, id)
	if bearer != nil && r.signedBy(bearer, f) {
		return events.MAVLinkID, id, nil
	}
	signer, err := r.keyring.find(from.Remote, f, time.Now())
	if signer != nil {
		return gateway.OwnName, signer.name, nil
	} else if err == nil && bearer != nil {
		err = errUnknownKey
	}
	return events.MAVLinkID, id, err
}

func (r *Receiver) signedBy(device *gateway.Device, f *Frame) bool {
	s := r.lock(device)
	defer s.mu.Unlock()
	return s.guard != nil && s.guard.key != nil && s.guard.key.verify(f) == nil
}

func (r *Receiver) hearDevice(ctx context.Context, device *gateway.Device, f *Frame, p *point.Point) (*gateway.Device, error) {
	s := r.lock(device)
	defer s.mu.Unlock()
	now := time.Now().UnixMilli()
	if s.keyEnded {
		return nil, errKeyEnded
	} else if s.guard != nil {
		if err := s.guard.admit(ctx, r.log, f, now); err != nil {
			return nil, err
		}
		r.markUnsaved(s)
	}
	if err := s.admit(f, now); err != nil {
		return nil, err
	}
	if s.device, *p = device, (point.Point{}); !s.vehicle.Hear(f, now, p) {
		return nil, nil
	}
	s.altRef.ChooseAlt(p)
	return device, nil
}

// admit keeps one vehicle to a device. Its link may also carry a ground station, or what other vehicles send.
func (s *system) admit(f *Frame, now int64) error {
	if f.System != s.id {
		if now < s.heldUntil && systemNames[f.System] != s.ownID {
			return errSecondVehicle
		}
		s.id, s.vehicle = f.System, Vehicle{}
	}
	if f.FromVehicle() {
		s.heldUntil = now + trustFor
	}
	return nil
}

var systemNames = func() (names [256]string) {
	for id := range names {
		names[id] = strconv.Itoa(id)
	}
	return names
}()

// lock returns a device's system, locked. It starts afresh when the device's key has changed.
func (r *Receiver) lock(device *gateway.Device) *system {
	r.mu.RLock()
	s := r.systems[device.Sender]
	r.mu.RUnlock()
	if s == nil {
		r.mu.Lock()
		if s = r.systems[device.Sender]; s == nil {
			s = new(system)
			r.systems[device.Sender] = s
		}
		r.mu.Unlock()
	}

	s.mu.Lock()
	registered := r.registry.State(device.Tenant).DeviceState(device.DeviceID)
	s.altRef, s.ownID = registered.AltRef, events.MAVLinkID.Identifier(registered.Identifiers.MAVLink).Value
	s.keyEnded = registered.KeyEnded
	if s.sealedKey != registered.SealedKey {
		s.sealedKey, s.guard, s.vehicle, s.heldUntil = registered.SealedKey, nil, Vehicle{}, 0
		if s.sealedKey != "" {
			s.guard = newGuard(r.secrets, events.DeviceKind.Stream(device.Tenant, device.DeviceID), s.sealedKey)
		}
	}
	return s
}

// flush adds a point for each vehicle whose readings have had no position to carry them.
func (r *Receiver) flush(to *gateway.Batch, now int64) {
	r.mu.RLock()
	systems := slices.Collect(maps.Values(r.systems))
	r.mu.RUnlock()
	var p point.Point
	for _, s := range systems {
		s.mu.Lock()
		if s.vehicle.Flush(now, &p) {
			s.altRef.ChooseAlt(&p)
			to.Add(s.device, &p)
			p = point.Point{}
		}
		s.mu.Unlock()
	}
}
