package gateway

import (
	"context"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/registry"
)

// OwnName stands for a scheme in the list of unknown senders, when one gave its tenant and id, as TENANT/ID.
const OwnName events.Scheme = "id"

// Find is Identify for a sender that gives its tenant and id.
func (b *Batch) Find(ctx context.Context, sender registry.Sender) (*Device, error) {
	g := b.gateway
	if g.exists(sender) {
		return g.Device(sender), nil
	}
	id := events.Identifier{Scheme: OwnName, Value: clip(sender.Tenant+"/"+sender.DeviceID, 2*maxIdentifierBytes+1)}
	if g.registry.Staleness > 0 && !g.unknown.pends(senderKey(id)) && g.registry.Refresh(ctx) && g.exists(sender) {
		return g.Device(sender), nil
	}
	g.unknown.note(senderKey(id), UnknownSender{Scheme: id.Scheme, Identifier: id.Value, Sighting: b.sighting()})
	return nil, ErrUnknown
}

// FindDJI finds the device with a serial number as its identifier or else, in the default tenant, as its id.
// Another tenant cannot take the messages of an approved namesake by claiming the identifier.
func (b *Batch) FindDJI(ctx context.Context, serial, about string) (*Device, error) {
	namesake := registry.Sender{Tenant: domain.DefaultTenant, DeviceID: serial}
	bearer, borne := b.gateway.registry.Identify(events.DJISerial, serial)
	if bearer.Tenant != namesake.Tenant {
		if status, known := b.gateway.status(namesake); known && (!borne || status != domain.Pending) {
			return b.gateway.Device(namesake), nil
		}
	}
	return b.identify(ctx, events.DJISerial, serial, about)
}

// namesake is the device that an unknown sender would be, if one had that id.
func (u *UnknownSender) namesake() registry.Sender {
	if u.Scheme == events.DJISerial {
		return registry.Sender{Tenant: domain.DefaultTenant, DeviceID: u.Identifier}
	} else if tenant, id, _ := strings.Cut(u.Identifier, "/"); u.Scheme == OwnName {
		return registry.Sender{Tenant: tenant, DeviceID: id}
	}
	return registry.Sender{}
}

func (g *Gateway) exists(sender registry.Sender) bool {
	_, known := g.status(sender)
	return known
}

func (g *Gateway) status(sender registry.Sender) (status domain.Status, known bool) {
	g.registry.ReadAll(func(tenants map[string]*authority.Authority) {
		if a := tenants[sender.Tenant]; a != nil && a.Tenant.Status == domain.Active && a.Crafts[sender.DeviceID] != nil {
			status, known = a.Crafts[sender.DeviceID].Status, true
		}
	})
	return status, known
}
