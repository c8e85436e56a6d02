package airspace

import (
	"cmp"
	"iter"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// Assignments returns who has held the device, and since when.
func (c *DeviceState) Assignments() domain.Assignments {
	if c.assignments == nil {
		return domain.Assignments{domain.AssignmentOf(&c.DeviceProfile)}
	}
	return c.assignments
}

// Reassigned reports whether the device has had more than one assignment.
func (c *DeviceState) Reassigned() bool { return c.assignments != nil }

// GroupAt returns the device's group at a moment.
func (c *DeviceState) GroupAt(at int64) events.Group {
	if c.assignments == nil {
		return c.Group
	}
	return c.assignments.At(at).Group
}

// leftGroups returns the first moment, from one time through another, at which the device was in none of some branches.
func (c *DeviceState) leftGroups(groups events.Groups, from, through int64) (at int64, left bool) {
	if len(groups) == 0 {
		return 0, false
	}
	outside := c.Assignments().Periods(func(a *domain.Assignment) bool { return !groups.Contain(a.Group) }).Within(events.Interval{From: from, To: through})
	if len(outside) == 0 {
		return 0, false
	}
	return outside[0].From, true
}

// reassign follows an event that has changed the profile from an earlier one.
func (c *DeviceState) reassign(before domain.Assignments, e events.Event, r *events.Record) {
	now, history := domain.AssignmentOf(&c.DeviceProfile), before
	if changed, ok := e.(*events.DeviceChanged); ok && len(changed.Backdated) > 0 {
		history = history.With(changed.Backdated, &now, max(0, changed.From.UnixMilli()))
	}
	if fields := history[len(history)-1].Differences(&now); fields != nil {
		history = history.With(fields, &now, r.RecordedAt.UnixMilli())
	}
	if c.assignments = history; len(history) == 1 {
		c.assignments = nil
	}
}

var allTime = events.Intervals{events.AllTime}

// PeriodsIn returns the times whose points are in a sight. There are none of a device that is nil. Callers must not change the result.
func (c *DeviceState) PeriodsIn(sight domain.Sight) events.Intervals {
	switch {
	case c == nil:
		return nil
	case c.assignments != nil && !sight.All():
		return c.assignments.Periods(sight.Saw)
	case sight.Sees(&c.Device):
		return allTime
	}
	return nil
}

// HeldSince reports whether the device is in a sight now, and since when without a break.
func (c *DeviceState) HeldSince(sight domain.Sight) (since int64, held bool) {
	if periods := c.PeriodsIn(sight); len(periods) > 0 && periods[len(periods)-1].To == events.AllTime.To {
		return periods[len(periods)-1].From, true
	}
	return 0, false
}

// groupHolder names a group among the holders of devices. No user's id has a slash.
func groupHolder(group events.Group) string { return "/" + string(group) }

// noteHolders files a device under each user and group that has held it.
func (a *State) noteHolders(device *DeviceState) {
	file := func(holder string) {
		if devices := a.everHeld.Get(holder); !devices.Get(device.ID) {
			devices.Set(a.owner, device.ID, true)
			a.everHeld.Set(a.owner, holder, devices)
		}
	}
	for _, assignment := range device.Assignments() {
		if file(assignment.OwnerID); assignment.Group != "" {
			file(groupHolder(assignment.Group))
		}
		for _, pilot := range assignment.PilotIDs {
			file(pilot)
		}
	}
}

// holdersIn lists those whose devices, past or present, include all that a sight short of the whole tenant has ever had.
func (a *State) holdersIn(sight domain.Sight) (holders []string) {
	if !sight.Overseer {
		return []string{sight.Pilot}
	}
	for _, group := range a.Branch(sight.Group) {
		holders = append(holders, groupHolder(group))
	}
	return holders
}

// EverInSight yields each device that has been in a sight, with the periods in which it was.
func (a *State) EverInSight(sight domain.Sight) iter.Seq2[*DeviceState, events.Intervals] {
	return func(yield func(*DeviceState, events.Intervals) bool) {
		if sight.All() {
			a.Fleet.Values()(func(device *DeviceState) bool { return yield(device, allTime) })
			return
		}
		moved := map[*DeviceRef]bool{} // only these can be under two holders
		for _, holder := range a.holdersIn(sight) {
			for id := range new(a.everHeld.Get(holder)).Keys() {
				device := a.DeviceState(id)
				if periods := device.PeriodsIn(sight); len(periods) > 0 && !moved[device.Ref] {
					if device.Version > 1 {
						moved[device.Ref] = true
					}
					if !yield(device, periods) {
						return
					}
				}
			}
		}
	}
}

// InSight lists the devices that are in a sight now. It is never nil.
func (a *State) InSight(sight domain.Sight) []string {
	ids := []string{}
	for device := range a.EverInSight(sight) {
		if sight.Sees(&device.Device) {
			ids = append(ids, device.ID)
		}
	}
	return ids
}

// MostInSight is at least the length of InSight, and costs no look at the devices.
func (a *State) MostInSight(sight domain.Sight) (count int) {
	if sight.All() {
		return a.Fleet.Len()
	}
	for _, holder := range a.holdersIn(sight) {
		count += new(a.everHeld.Get(holder)).Len()
	}
	return count
}

// SeesAlert reports whether any of an alert's breach fell in a period of a sight.
func (a *State) SeesAlert(sight domain.Sight, alert *domain.Alert) bool {
	return sight.All() || a.DeviceState(alert.DeviceID).PeriodsIn(sight).Overlaps(alert.Span())
}

// BoreAt returns since when the device had an identifier at a moment, if it did. That is 0 in its first assignment.
func (c *DeviceState) BoreAt(id events.Identifier, at int64) (since int64, bore bool) {
	for _, period := range c.Assignments().Periods(func(a *domain.Assignment) bool { return slices.Contains(slices.Collect(a.Identifiers.All()), id) }) {
		if period.Has(at) {
			return period.From, true
		}
	}
	return 0, false
}

// LaterBoxAt returns the number of the device's main box at a moment, unless that is the first box that it has had.
// A device may have a box of each sort, and byIMEI asks for the one that is known by its IMEI.
func (c *DeviceState) LaterBoxAt(at int64, byIMEI bool) string {
	boxOf := func(a *domain.Assignment) string {
		if byIMEI {
			return events.IMEI.Identifier(a.Identifiers.IMEI).Value
		}
		return events.JT808Number.Identifier(cmp.Or(a.Identifiers.JT808, a.Identifiers.IMEI)).Value
	}
	for i := range c.assignments {
		if first := boxOf(&c.assignments[i]); first != "" {
			if box := boxOf(c.assignments.At(at)); box != first {
				return box
			}
			break
		}
	}
	return ""
}

// HadOther reports whether a source is that of one of the device's other identifiers, past or present.
func (c *DeviceState) HadOther(source string) bool {
	return slices.ContainsFunc(c.Assignments(), func(a domain.Assignment) bool {
		return slices.ContainsFunc(a.Identifiers.Others, func(other events.Identifier) bool {
			return a.Identifiers.SourceOf(other.Scheme.Identifier(other.Value)) == source
		})
	})
}
