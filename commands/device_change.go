package commands

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// ChangeDevice changes a device that the caller owns. A nil field stays as it is.
type ChangeDevice struct {
	DeviceID    string
	Name, Model *string
	WeightKg    *float64
	Class       *string
	GroupID     *string
	OwnerID     *string
	PilotIDs    *[]string
	GatewayIDs  *[]string
	Identifiers *events.Identifiers
	AltRef      *events.Datum
	Ground      **events.Height // a pointer to nil removes it
	JT808, GT06 *events.Terminal
	// From, unless zero, is since when the stated group, owner, pilots and identifiers have held.
	From time.Time
}

// Handle implements Command.
func (c ChangeDevice) Handle(ctx context.Context, x *Executor, req Request) (Result[domain.Device], error) {
	return devices.update(ctx, x, req, c.DeviceID, func(d *domain.Device, a *airspace.State, now time.Time) (events.Event, error) {
		if c.From.After(now.Add(clockSlack)) {
			return nil, domain.InvalidField("from", "lies in the future")
		}
		profile := d.DeviceProfile
		overwrite(&profile.Name, c.Name)
		overwrite(&profile.WeightKg, c.WeightKg)
		overwrite(&profile.Class, c.Class)
		overwrite(&profile.Group, (*events.Group)(c.GroupID))
		overwrite(&profile.Model, c.Model)
		overwrite(&profile.OwnerID, c.OwnerID)
		overwrite(&profile.PilotIDs, c.PilotIDs)
		if profile.OwnerID != d.OwnerID {
			profile.GatewayIDs = nil // their tokens are in the hands of those who have lost the device
		}
		overwrite(&profile.GatewayIDs, c.GatewayIDs)
		overwrite(&profile.Identifiers, c.Identifiers)
		overwrite(&profile.AltRef, c.AltRef)
		overwrite(&profile.Ground, c.Ground)
		overwrite(&profile.JT808, c.JT808)
		overwrite(&profile.GT06, c.GT06)
		return x.changeProfile(a, req.caller, d, profile, c.PilotIDs != nil, c.backdating(now))
	})
}

// clockSlack lets a caller whose clock is a little fast say "from now".
const clockSlack = time.Minute

func (c ChangeDevice) backdating(now time.Time) (back domain.Backdating) {
	if c.From.Before(now) {
		back.From = c.From
	}
	for field, stated := range map[string]bool{
		domain.GroupField: c.GroupID != nil, domain.OwnerField: c.OwnerID != nil, domain.PilotsField: c.PilotIDs != nil, domain.IdentifiersField: c.Identifiers != nil,
	} {
		if stated {
			back.Fields = append(back.Fields, field)
		}
	}
	return back
}

// managedDevice returns a device, with an error unless the caller owns it or is an admin.
func (x *Executor) managedDevice(by *domain.Caller, id string) (domain.Device, error) {
	device := x.registry.State(by.Tenant).Device(id)
	if !by.SeesDevice(&device) {
		return device, domain.Missing("device", id)
	}
	return device, device.CheckManagedBy(by)
}
