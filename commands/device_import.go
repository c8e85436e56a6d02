package commands

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/formats/devicefile"
)

// ImportDevices registers or changes a device for each row of a file.
type ImportDevices struct {
	File *devicefile.File
	Kind events.DeviceClass // of new devices whose rows state none
	// Read decodes a device's JSON, and holds it to the limits of a device that is registered alone.
	Read func([]byte) (NewDevice, error)
}

// Handle implements Command.
func (c ImportDevices) Handle(ctx context.Context, x *Executor, req Request) (Result[Counts], error) {
	padded, claimed, rowOf := c.paddedIDs(x, req), identifierClaims{}, map[string]int{}
	changes := make([]*change[domain.Device], len(c.File.Rows))
	for i, row := range c.File.Rows {
		id := row.ID()
		err := domain.CheckID("id", id)
		if err == nil && rowOf[id] != 0 {
			err = domain.InvalidField("id", "%q is in row %d too", id, rowOf[id])
		}
		if err != nil {
			return Result[Counts]{}, c.File.Locate(row, err)
		}
		rowOf[id] = row.Number
		changes[i] = &change[domain.Device]{id: id, decide: func(d *domain.Device, a *airspace.State, _ time.Time) (events.Event, error) {
			if !d.Exists() && padded[id] != "" {
				return nil, c.File.Locate(row, domain.InvalidField("id", "%s may be device %q without its leading zeros; format the column as text", id, padded[id]))
			}
			e, err := c.decide(x, req.caller, d, a, row, claimed)
			return e, c.File.Locate(row, err)
		}}
	}
	return devices.importAll(ctx, x, req, changes)
}

// paddedIDs finds the caller's devices whose ids a spreadsheet would strip of leading zeros, by the stripped id.
func (c ImportDevices) paddedIDs(x *Executor, req Request) map[string]string {
	allDigits := func(id string) bool { return strings.Trim(id, "0123456789") == "" }
	// Only a sheet with a number for an id is worth a look at the whole fleet.
	if !slices.ContainsFunc(c.File.Rows, func(row devicefile.Row) bool { return allDigits(row.ID()) }) {
		return nil
	}
	padded := map[string]string{}
	for device := range x.registry.State(req.tenant).Fleet.Values() {
		if device.ID[0] == '0' && allDigits(device.ID) && req.caller.SeesDevice(&device.Device) {
			padded[strings.TrimLeft(device.ID, "0")] = device.ID
		}
	}
	return padded
}

// decide applies to a row the rules of RegisterDevices or ChangeDevice.
func (c ImportDevices) decide(x *Executor, by *domain.Caller, d *domain.Device, a *airspace.State, row devicefile.Row, claimed identifierClaims) (e events.Event, err error) {
	known, base := by.SeesDevice(d), &domain.Device{Kind: c.Kind}
	if known {
		base = d
	} else if c.Kind == "" && !row.HasKind() {
		return nil, domain.InvalidField("kind", "device %q is new, so it needs a kind; add that column, or ?kind=", row.ID())
	}
	text, err := row.Over(base.Kind, base.DeviceProfile)
	if err != nil {
		return nil, err
	}
	stated, err := c.Read(text)
	if stated.Profile.Group.ID() == base.Group.ID() {
		stated.Profile.Group = base.Group
	}
	if stated.Profile.OwnerID != base.OwnerID {
		stated.Profile.GatewayIDs = nil
	}
	switch {
	case err != nil:
		return nil, err
	case !known:
		e, err = x.registerDevice(a, by, d, stated)
	case stated.Kind != d.Kind:
		return nil, domain.InvalidField("kind", "device %q is a %s, and that cannot change", d.ID, d.Kind)
	case reflect.DeepEqual(stated.Profile, d.DeviceProfile):
		return nil, nil
	default:
		e, err = x.changeProfile(a, by, d, stated.Profile, row.HasPilots(), domain.Backdating{})
	}
	return e, cmp.Or(err, claimed.add(row.Number, &stated.Profile.Identifiers))
}
