package commands

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// settleProfile completes who holds a device, which is zero if it is new, and refuses identifiers that another device has.
// The profile names its group by id. Pilots are kept through a change of owner only if the request has stated them.
func (x *Executor) settleProfile(a *airspace.State, by *domain.Caller, d *domain.Device, p *events.DeviceProfile, pilotsStated bool) error {
	p.OwnerID = cmp.Or(p.OwnerID, d.OwnerID, by.UserID)
	owner := a.Users.Get(p.OwnerID)
	if p.OwnerID != d.OwnerID && (owner == nil || !by.SeesUser(owner)) {
		return domain.InvalidField("ownerId", "there is no user %q", p.OwnerID)
	} else if err := settleGroup(a, by, d, p, copyOf(owner).Group); err != nil {
		return err
	}
	if d.Exists() && p.OwnerID != d.OwnerID && !pilotsStated {
		p.PilotIDs = nil
	}
	var pilots []string
	for i, id := range p.PilotIDs {
		field, kept := fmt.Sprintf("pilotIds[%d]", i), slices.Contains(d.PilotIDs, id)
		switch user := a.Users.Get(id); {
		case user == nil || !kept && !by.SeesUser(user):
			return domain.InvalidField(field, "there is no user %q", id)
		case user.Group.Contains(p.Group) || kept && p.Group == d.Group:
			pilots = append(pilots, id)
		case !kept || pilotsStated:
			return outsideBranch(field, user)
		}
	}
	p.PilotIDs = pilots
	return cmp.Or(checkGateways(a, by, d, p), x.registry.CheckIdentifiers(a, d.ID, &p.Identifiers))
}

// checkGateways looks only at the new ones, so that one which has been retired since stops no other change.
func checkGateways(a *airspace.State, by *domain.Caller, d *domain.Device, p *events.DeviceProfile) error {
	for i, id := range p.GatewayIDs {
		switch field, gateway := fmt.Sprintf("gatewayIds[%d]", i), a.Device(id); {
		case slices.Contains(d.GatewayIDs, id):
		case !by.SeesDevice(&gateway):
			return domain.InvalidField(field, "there is no device %q", id)
		case gateway.Kind != events.Equipment || gateway.Status == domain.Retired:
			return domain.InvalidField(field, "device %q is not equipment in service, as a dock or a controller is", id)
		case !(&domain.Device{DeviceProfile: *p}).RelayedBy(&gateway):
			return domain.InvalidField(field, "device %q belongs to another branch of groups", id)
		}
	}
	return nil
}

// settleGroup keeps a device within its owner's branch. It follows a new owner, and whoever moves it away from its owner takes it over.
func settleGroup(a *airspace.State, by *domain.Caller, d *domain.Device, p *events.DeviceProfile, owners events.Group) (err error) {
	if p.Group.ID() == d.Group.ID() {
		if p.Group = d.Group; p.OwnerID != d.OwnerID && !owners.Contains(p.Group) {
			p.Group = owners
		}
		return nil
	} else if d.Exists() && !by.Is(events.Admin) {
		return domain.Refuse(domain.Forbidden, "role_required", "only an admin may move a device to another group")
	}
	switch p.Group, err = a.OpenGroup(by, "groupId", p.Group.ID()); {
	case err != nil || owners.Contains(p.Group):
	case p.OwnerID == d.OwnerID:
		p.OwnerID = by.UserID
	default:
		err = outsideBranch("ownerId", a.Users.Get(p.OwnerID))
	}
	return err
}

func outsideBranch(field string, user *domain.User) error {
	return domain.InvalidField(field, "user %q belongs to group %q, and the device is not in that group or beneath it", user.ID, user.Group.ID())
}

// changeProfile decides on a device's new profile.
func (x *Executor) changeProfile(a *airspace.State, by *domain.Caller, d *domain.Device, p events.DeviceProfile, pilotsStated bool, back domain.Backdating) (events.Event, error) {
	unsettled := x.settleProfile(a, by, d, &p, pilotsStated)
	e, err := d.Change(by, p, back, func(userID string) bool {
		issuer := a.Users.Get(userID)
		return issuer != nil && issuer.Group.Contains(p.Group)
	})
	if since, _ := a.DeviceState(d.ID).HeldSince(by.Sight()); !back.From.IsZero() && max(0, back.From.UnixMilli()) < since {
		unsettled = cmp.Or[error](unsettled, domain.InvalidField("from", "lies before the device came to your group"))
	}
	return e, cmp.Or(err, unsettled)
}

// registerDevice decides on a new device.
func (x *Executor) registerDevice(a *airspace.State, by *domain.Caller, d *domain.Device, item NewDevice) (events.Event, error) {
	unsettled := x.settleProfile(a, by, new(domain.Device), &item.Profile, true)
	if item.ID != nil && x.registry.Bearer(a.Tenant.ID, events.PlatformID.Identifier(*item.ID)) != nil {
		unsettled = cmp.Or[error](unsettled, domain.InvalidField("id", "another device has %q as a platformId", *item.ID))
	}
	e, err := d.Register(by, item.Kind, item.Profile)
	return e, cmp.Or(err, unsettled)
}
