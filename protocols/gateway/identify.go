package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/registry"
)

// OwnName stands for a scheme in the list of unknown senders, when one gave its tenant and id, as TENANT/ID.
const OwnName events.Scheme = "id"

// maxSerialLength is the most characters that a device's DJI serial may have. Other identifiers are bounded by their frames.
const maxSerialLength = 64

// ErrNoIdentifier is for a sender whose name no device could have. Its frame is listed as a bad one, and it is not listed as a stranger.
var ErrNoIdentifier = errors.New("no device can have this sender's identifier")

// Known finds a sender's device in memory, or returns nil and lists nothing.
func (b *Batch) Known(scheme events.Scheme, value string) *Device {
	b.named = nil
	if device, by := b.gateway.lookUp(scheme, value); device != nil {
		b.named = b.gateway.device(device, by)
	}
	return b.named
}

// Identify finds a sender's device in memory. Failing that, it lists the sender for an operator and returns ErrUnknown.
// Call it for each frame, since an identifier can move to another device.
func (b *Batch) Identify(ctx context.Context, scheme events.Scheme, value string) (*Device, error) {
	return b.identify(ctx, scheme, value, "")
}

// Greet is Identify for a frame in which a sender introduces itself. What it says helps the operator to place a stranger.
func (b *Batch) Greet(ctx context.Context, scheme events.Scheme, value, about string) (*Device, error) {
	device, err := b.identify(ctx, scheme, value, about)
	if err == nil {
		device.heard.Store(time.Now().UnixMilli())
	}
	return device, err
}

// Find is Identify for a sender that gives its tenant and id.
func (b *Batch) Find(ctx context.Context, sender registry.Sender) (*Device, error) {
	if device := b.gateway.registry.Find(sender); device != nil {
		b.named = b.gateway.device(device, events.Identifier{})
		return b.gateway.unlessShut(b.named)
	}
	return b.identify(ctx, OwnName, sender.Tenant+"/"+sender.DeviceID, "")
}

func (b *Batch) identify(ctx context.Context, scheme events.Scheme, value, about string) (*Device, error) {
	g := b.gateway
	g.registry.Freshen(ctx)
	if device := b.Known(scheme, value); device != nil {
		return g.unlessShut(device)
	}
	listed := events.Identifier{Scheme: scheme, Value: value}
	if scheme != OwnName {
		listed = scheme.Identifier(value)
	}
	if err := checkRegistrable(listed); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoIdentifier, err)
	}
	// Another node may have registered it a moment ago. A stranger who keeps trying costs the log nothing.
	if g.registry.Staleness > 0 && !g.unknown.isPending(senderKey(listed)) && g.registry.Refresh(ctx, "") {
		if device := b.Known(scheme, value); device != nil {
			return g.unlessShut(device)
		}
	}
	g.unknown.note(senderKey(listed), UnknownSender{Scheme: scheme, Identifier: listed.Value, About: clip(about, maxTextBytes), Sighting: b.sighting()})
	return nil, ErrUnknown
}

// unlessShut denies the frames of a device that is blocked or retired.
func (g *Gateway) unlessShut(device *Device) (*Device, error) {
	if state := g.registry.Device(device.device); state.Shut() {
		return nil, fmt.Errorf("%w: %w", ErrDenied, state.ShutRefusal())
	}
	return device, nil
}

func checkRegistrable(id events.Identifier) error {
	switch {
	case id.Scheme == OwnName:
		tenant, deviceID, _ := strings.Cut(id.Value, "/")
		return cmp.Or(domain.CheckID("tenant", tenant), domain.CheckID("device", deviceID))
	case id.Value == "":
		return errors.New("it is blank")
	case id.Scheme == events.MAVLinkID && id.Value == "0":
		return errors.New("system id 0 is the broadcast address")
	case utf8.RuneCountInString(id.Value) > maxSerialLength:
		return fmt.Errorf("it is longer than %d characters", maxSerialLength)
	}
	return nil
}

func (g *Gateway) lookUp(scheme events.Scheme, value string) (_ *airspace.DeviceRef, by events.Identifier) {
	switch scheme {
	case OwnName:
		tenant, deviceID, _ := strings.Cut(value, "/")
		return g.registry.Find(registry.Sender{Tenant: tenant, DeviceID: deviceID}), by
	case events.DJISerial:
		return g.lookUpDJI(value), scheme.Identifier(value)
	case events.OsmAndID:
		value = domain.PhoneDigest(value)
	}
	by = scheme.Identifier(value)
	return g.registry.Identify(by), by
}

// lookUpDJI finds the device with a serial number as its identifier or else, in the default tenant, as its id.
// Another tenant cannot take the messages of an approved namesake by claiming the identifier.
func (g *Gateway) lookUpDJI(serial string) *airspace.DeviceRef {
	bearer := g.registry.Identify(events.DJISerial.Identifier(serial))
	namesake := g.registry.Find(registry.Sender{Tenant: domain.DefaultTenant, DeviceID: serial})
	switch {
	case bearer == nil:
		return namesake
	case namesake == nil || namesake.TenantID == bearer.TenantID || g.registry.Device(namesake).Status == domain.Pending:
		return bearer
	}
	return namesake
}
