package airspace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
)

// The kinds of conflict. The id of the ceiling, and of the terrain, is its kind.
const (
	WithFence   = "fence"
	WithPlan    = "plan"
	WithCeiling = "ceiling"
	WithTerrain = "terrain"
)

const (
	// reasonRestricted is that of a conflict with a restricted fence which an approval does not cover.
	reasonRestricted = "restricted"
	entersRestricted = "it enters the restricted fence %q"
)

// Conflict is one thing in a flight's way, at the first of its volumes that meets it.
// One with a plan that its reader may not see says only which volume is affected.
type Conflict struct {
	Kind    string `json:"kind"`
	ID      string `json:"id,omitempty"`
	Version int64  `json:"version,omitempty"`
	Reason  string `json:"reason"`
	Detail  string `json:"detail"`

	Volume int         `json:"volume"`
	Place  *[2]float64 `json:"place,omitempty"`
	Start  time.Time   `json:"start"`
	End    time.Time   `json:"end"`
	events.Band
	HeightsUncertain bool `json:"heightsUncertain,omitempty"`

	Waivable bool `json:"waivable"`

	unreadable bool // it is with a parked fence
}

// Findings is what a check of a flight finds.
type Findings struct {
	Conflicts  []Conflict         `json:"conflicts"`
	Warnings   []string           `json:"warnings"`
	Restricted []events.Versioned `json:"restricted,omitempty"`
}

// Check is a flight that asks for airspace.
type Check struct {
	planID      string         // its own reservation is not in its way
	reservation *Reservation   // if the flight is approved already
	reader      *domain.Caller // whom the findings are for, or nil for the server itself
	tenant      *State
	device      *DeviceState
	priority    int
	ownGround   *events.Height
	volumes     []*Volume
	now         int64

	// What has been worked out so far. The checks of suggestions share it.
	meetings map[[2]*geo.Shape]*[2]float64
	weeks    map[fenceWeek][]timetable.Span
	surveys  *surveys
}

// NewCheck makes a valid flight of a known device ready to be checked. The findings will hold only what reader may know.
func (a *State) NewCheck(planID string, flight *events.Flight, reader *domain.Caller, now time.Time) (f *Check, err error) {
	f = &Check{
		planID: planID, reader: reader, tenant: a, device: a.DeviceState(flight.DeviceID), priority: flight.Priority, ownGround: flight.Ground,
		now: now.UnixMilli(), meetings: map[[2]*geo.Shape]*[2]float64{}, weeks: map[fenceWeek][]timetable.Span{}, surveys: newSurveys(),
	}
	if f.volumes, err = VolumesOf(flight.Volumes); err == nil && f.crowded(0) {
		err = errCrowded
	}
	return f, err
}

// Recheck is NewCheck for a flight that has its reservation. Its check finds what has come in the way since the approval.
func (a *State) Recheck(b *Reservation, reader *domain.Caller, now time.Time) *Check {
	return &Check{
		planID: b.Plan.ID, reservation: b, reader: reader, tenant: a, device: a.DeviceState(b.DeviceID), priority: b.Priority, ownGround: b.Ground,
		volumes: b.Volumes, now: now.UnixMilli(), meetings: map[[2]*geo.Shape]*[2]float64{}, weeks: map[fenceWeek][]timetable.Span{}, surveys: newSurveys(),
	}
}

// hides reports whether an obstacle is a plan that the reader may not see.
func (f *Check) hides(o obstacle) bool {
	return o.other != nil && f.reader != nil && !f.reader.SeesPlan(f.tenant.Plans.Get(o.other.reservation.Plan.ID))
}

// accepted reports whether the flight's approval has waived or displaced an obstacle.
func (f *Check) accepted(o obstacle) bool {
	switch {
	case f.reservation == nil:
		return false
	case o.fence != nil:
		return f.reservation.Waives(o.fence.FenceID)
	}
	return slices.Contains(f.reservation.Displaced, events.Displaced{PlanID: o.other.reservation.Plan.ID, Reservation: o.other.reservation.Number})
}

// gap is what the flight must keep from other plans. One that has been approved owes none, whatever the tenant asks since.
func (f *Check) gap() events.PlanGap {
	if f.reservation != nil {
		return events.PlanGap{}
	}
	return f.tenant.Tenant.PlanGap
}

func (found *Findings) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(found.Warnings, warning) {
		found.Warnings = append(found.Warnings, warning)
	}
}

// Run compares the flight, from now on, with the fences, the other reservations, the ground and the ceiling.
func (f *Check) Run() Findings {
	found := f.checkObstacles()
	if f.device.Kind == events.Drone {
		f.checkGround(&found)
	}
	sortConflicts(found.Conflicts)
	return found
}

func sortConflicts(conflicts []Conflict) {
	slices.SortFunc(conflicts, func(a, b Conflict) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID), a.Volume-b.Volume)
	})
}

func (f *Check) checkObstacles() Findings {
	found := Findings{Conflicts: []Conflict{}, Warnings: []string{}}
	warn := found.warn
	seen := map[[2]string]bool{}
	add := func(key [2]string, c Conflict) {
		if !seen[key] {
			seen[key], found.Conflicts = true, append(found.Conflicts, c)
		}
	}

	// The device's ground has been vetted, and the plan's is only its pilot's word.
	vetted := *f
	vetted.ownGround = nil

	entered, doubted := map[string]bool{}, map[[2]string]bool{}
	for o := range f.obstacles(0) {
		key, hidden := o.key(), f.hides(o)
		if hidden {
			key = [2]string{"volume", strconv.Itoa(o.volume)} // one conflict a volume, so that the other plans cannot be counted
		}
		if seen[key] || f.accepted(o) || f.busy(o, 0).Empty() {
			continue
		}
		if _, met, _ := f.heightsMet(f.volumes[o.volume], o); !met {
			if f.ownGround != nil && !doubted[o.key()] && vetted.meets(o) {
				doubted[o.key()] = true
				warn("%s", domain.ClearByOwnGround(o.key()[0], o.key()[1], hidden))
			}
			continue
		}
		if o.fence != nil && entered[o.fence.FenceID] || !f.meets(o) {
			continue
		}
		switch c := f.conflictWith(o); {
		case c.Reason == reasonRestricted && (f.reservation == nil || f.reservation.Covers(o.fence)):
			entered[c.ID], found.Restricted = true, append(found.Restricted, events.Versioned{ID: c.ID, Version: c.Version})
			warn(entersRestricted, c.ID)
		case hidden:
			add(key, f.concealed(c))
		default:
			add(key, c)
		}
	}
	if f.tenant.unplaced {
		warn("another approved plan has an event that this release cannot read, so the flight cannot be checked against it")
	}
	for _, id := range f.tenant.parkedFences() {
		if f.reservation == nil || !f.reservation.Waives(id) {
			add([2]string{WithFence, id}, Conflict{
				Kind: WithFence, ID: id, Reason: "no_fly", Waivable: true, unreadable: true,
				Start: events.Instant(f.volumes[0].From), End: events.Instant(f.volumes[0].Until),
				Detail: fmt.Sprintf("fence %q has an event that this release cannot read, so the flight cannot be checked against it", id),
			})
		}
	}
	f.checkPeers(&found)
	sortConflicts(found.Conflicts)
	return found
}

// meets reports whether an obstacle shares heights and ground with its volume, at whatever time.
func (f *Check) meets(o obstacle) bool {
	_, met, _ := f.heightsMet(f.volumes[o.volume], o)
	if met {
		_, met = f.meeting(o)
	}
	return met
}

// conflictWith describes an obstacle that is in the way.
func (f *Check) conflictWith(o obstacle) Conflict {
	volume, c := f.volumes[o.volume], Conflict{Volume: o.volume}
	c.Place, _ = f.meeting(o)
	c.Band, _, c.HeightsUncertain = f.heightsMet(volume, o)
	when := timetable.Span{From: max(volume.From, f.now), Until: volume.Until}
	if o.fence != nil {
		when = o.fence.FirstDuring(when)
		c.Kind, c.ID, c.Version, c.Reason, c.Waivable = WithFence, o.fence.FenceID, o.fence.Version, "no_fly", true
		if o.fence.Rule == events.Restricted {
			c.Reason, c.Waivable = reasonRestricted, false
		}
	} else {
		theirs := o.other.reservation
		when = when.Intersect(f.spanOf(o.other))
		c.Kind, c.ID, c.Version, c.Reason, c.Waivable = WithPlan, theirs.Plan.ID, theirs.Plan.Version, "same_airspace", f.priority > theirs.Priority && !theirs.inEmergency(f.now)
	}
	c.Start, c.End = events.Instant(when.From), events.Instant(when.Until)

	where := "with the same device"
	if c.Place == nil {
		c.Reason = "same_device"
	} else {
		where = fmt.Sprintf("at [%.5f, %.5f], from %v m %s up to %v m %s", c.Place[0], c.Place[1], c.Floor.M, c.Floor.Ref, c.Ceiling.M, c.Ceiling.Ref)
	}
	c.Detail = fmt.Sprintf("volume %d meets %s %q %s, from %s to %s", c.Volume, c.Kind, c.ID, where, c.Start.Format(time.RFC3339), c.End.Format(time.RFC3339))
	return c
}

// concealed keeps of a conflict with another plan only what is the checked flight's own.
func (f *Check) concealed(c Conflict) Conflict {
	volume := f.volumes[c.Volume]
	detail := fmt.Sprintf("volume %d meets another plan", c.Volume)
	if c.Place == nil {
		detail += " with the same device"
	}
	return Conflict{
		Kind: c.Kind, Reason: c.Reason, Detail: detail, Volume: c.Volume,
		Start: events.Instant(volume.From), End: events.Instant(volume.Until), HeightsUncertain: c.HeightsUncertain,
	}
}
