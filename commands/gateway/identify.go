package gateway

import (
	"context"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/registry"
)

// OwnName stands for a scheme in the list of unknown senders, when one gave its tenant and id, as TENANT/ID.
const OwnName events.Scheme = "id"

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
	if craft := b.gateway.registry.Find(sender); craft != nil {
		return b.gateway.device(craft), nil
	}
	return b.identify(ctx, OwnName, sender.Tenant+"/"+sender.DeviceID, "")
}

func (b *Batch) identify(ctx context.Context, scheme events.Scheme, value, about string) (*Device, error) {
	g := b.gateway
	g.registry.Freshen(ctx)
	if craft := g.lookUp(scheme, value); craft != nil {
		return g.device(craft), nil
	}
	listed := events.Identifier{Scheme: scheme, Value: value}
	if scheme != OwnName {
		listed = scheme.Identifier(value)
	}
	listed.Value = clip(listed.Value, maxIdentifierBytes)
	// Another node may have registered it a moment ago. A stranger who keeps trying costs the log nothing.
	if g.registry.Staleness > 0 && !g.unknown.pends(senderKey(listed)) && g.registry.Refresh(ctx) {
		if craft := g.lookUp(scheme, value); craft != nil {
			return g.device(craft), nil
		}
	}
	g.unknown.note(senderKey(listed), UnknownSender{Scheme: scheme, Identifier: listed.Value, About: clip(about, maxTextBytes), Sighting: b.sighting()})
	return nil, ErrUnknown
}

func (g *Gateway) lookUp(scheme events.Scheme, value string) *authority.Craft {
	switch scheme {
	case OwnName:
		tenant, deviceID, _ := strings.Cut(value, "/")
		return g.registry.Find(registry.Sender{Tenant: tenant, DeviceID: deviceID})
	case events.DJISerial:
		return g.lookUpDJI(value)
	}
	return g.registry.Identify(scheme.Identifier(value))
}

// lookUpDJI finds the device with a serial number as its identifier or else, in the default tenant, as its id.
// Another tenant cannot take the messages of an approved namesake by claiming the identifier.
func (g *Gateway) lookUpDJI(serial string) *authority.Craft {
	bearer := g.registry.Identify(events.DJISerial.Identifier(serial))
	namesake := g.registry.Find(registry.Sender{Tenant: domain.DefaultTenant, DeviceID: serial})
	switch {
	case bearer == nil:
		return namesake
	case namesake == nil || namesake.Authority == bearer.Authority:
		return bearer
	}
	found := namesake
	g.registry.Read(domain.DefaultTenant, func(*authority.Authority) {
		if namesake.Status == domain.Pending {
			found = bearer
		}
	})
	return found
}
