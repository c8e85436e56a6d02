package authority

import (
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

// Zone is one version of a fence, for the time in which that version held.
type Zone struct {
	From, Until int64 // epoch milliseconds; Until is the first that is not included
	Shape       *geo.Shape
	Rule        events.FenceRule
	events.Band
	FenceID string
	Version int64

	classes []events.DeviceClass
	devices map[string]bool
}

// HoldsAt reports whether the zone was in force at a moment.
func (z *Zone) HoldsAt(at int64) bool { return z.From <= at && at < z.Until }

// Binds reports whether the zone applies to a device.
func (z *Zone) Binds(c *Craft) bool { return slices.Contains(z.classes, c.Kind) || z.devices[c.ID] }

// rezone ends the fence's last zone and begins its next. Only a fence's first version reaches into the past.
func (a *Authority) rezone(fence *domain.Fence) error {
	from, now := fence.Start.UnixMilli(), fence.UpdatedAt.UnixMilli()
	if earlier := a.versions[fence.ID]; len(earlier) > 0 {
		last := earlier[len(earlier)-1]
		last.Until, from = min(last.Until, now), max(from, now)
	}
	if fence.Status == domain.Retired {
		return nil
	}

	shape, err := geo.ShapeOf(fence.Footprint, *fence.MarginM)
	if err != nil {
		return err
	}
	zone := &Zone{
		From: from, Until: math.MaxInt64, Shape: shape, Rule: fence.Kind, Band: fence.Band,
		FenceID: fence.ID, Version: fence.Version, classes: fence.DeviceKinds,
	}
	if !fence.End.IsZero() {
		zone.Until = fence.End.UnixMilli()
	}
	if !geo.Raised(zone.Floor) {
		zone.Floor = nil
	}
	if len(fence.DeviceIDs) > 0 {
		zone.devices = map[string]bool{}
		for _, id := range fence.DeviceIDs {
			zone.devices[id] = true
		}
	}
	a.versions[fence.ID] = append(a.versions[fence.ID], zone)
	a.index(zone)
	return nil
}

// index files a zone by place, or by device when it is broken everywhere but in one place.
func (a *Authority) index(zone *Zone) {
	if zone.Rule != events.KeepIn {
		a.keepOut.Add(zone.Shape.Box(), zone)
		return
	}
	for _, class := range zone.classes {
		a.keepInByClass[class] = append(a.keepInByClass[class], zone)
	}
	for id := range zone.devices {
		a.keepInByID[id] = append(a.keepInByID[id], zone)
	}
}

// ZonesFor appends the zones, of any time, that the craft could break within a box.
func (c *Craft) ZonesFor(box geo.Box, zones []*Zone) []*Zone {
	a := c.Authority
	zones = a.keepOut.Search(box, zones)
	if len(a.keepInByClass)+len(a.keepInByID) > 0 {
		zones = append(append(zones, a.keepInByClass[c.Kind]...), a.keepInByID[c.ID]...)
	}
	return slices.DeleteFunc(zones, func(z *Zone) bool { return !z.Binds(c) })
}

// Lifted returns when a fence stopped binding the craft, if at a moment it no longer did.
func (c *Craft) Lifted(fenceID string, at int64) (since int64, lifted bool) {
	for _, zone := range c.Authority.versions[fenceID] {
		if zone.From > at || !zone.Binds(c) {
			continue
		}
		if at < zone.Until {
			return 0, false
		}
		since = max(since, zone.Until)
	}
	return since, since > 0
}
