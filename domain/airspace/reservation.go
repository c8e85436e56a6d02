package airspace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
)

// GroundToleranceM is how far outside its volumes a flight may be seen, and still be on its plan.
const GroundToleranceM = 30

const never = math.MaxInt64

// Reservation is one reservation of airspace: a version of a plan, and what became of it.
type Reservation struct {
	Number int64 // its revision in the airspace stream
	events.AirspaceReserved
	Origin *events.Origin

	DeviceID, PilotID string
	Priority          int
	Ground            *events.Height
	From              int64     // the start of its earliest volume
	Volumes           []*Volume `json:"-"`

	// Absolute means that some of its heights are above the sea or the ellipsoid.
	Absolute bool `json:",omitempty"`
	// Change means that it was made for a flight under way. Until it is confirmed, the flight holds its former one as well.
	Change bool `json:",omitempty"`

	// Confirmed means that the plan's own stream has taken the approval.
	Confirmed   bool
	ConfirmedAt int64 // the tenant's basis
	// Times are epoch milliseconds, and lie in the far future until they have happened.
	StartedAt, ContestedAt, ParkedAt, ReleasedAt int64
	Contest                                      events.Obstacle
}

// Volume is one volume of a flight.
type Volume struct {
	timetable.Span
	events.Band
	Shape *geo.Shape
	// Leeway is the shape with its tolerance. Only a flight needs it, so it is made on demand.
	Leeway func() *geo.Shape

	reservation *Reservation // as it was made, so only what never changes may be read from it
}

// key is the reservation's in State.Reservations.
func (b *Reservation) key() string {
	if b.Change && !b.Confirmed {
		return nextKey(b.Plan.ID)
	}
	return b.Plan.ID
}

func nextKey(planID string) string { return planID + "/next" }

// Holds reports whether the reservation keeps others out.
func (b *Reservation) Holds() bool { return b.ReleasedAt == never }

// Holds reports whether a plan still has the reservation with some number.
func (a *State) Holds(planID string, number int64) bool {
	return slices.Contains(a.displacing(planID), events.Displaced{PlanID: planID, Reservation: number})
}

// UnderWay reports whether the flight has started, and not ended.
func (b *Reservation) UnderWay() bool { return b.StartedAt != never && b.Holds() }

// Contested reports whether the flight lost its airspace while under way.
func (b *Reservation) Contested() bool { return b.ContestedAt != never }

// inEmergency reports whether nothing may take the flight's airspace. The rest of its route is an ordinary one afterwards.
func (b *Reservation) inEmergency(now int64) bool {
	return b.Emergency && now < b.Origin.RecordedAt.Add(domain.EmergencyLength).UnixMilli()
}

// Waives reports whether the flight may enter a fence.
func (b *Reservation) Waives(fenceID string) bool {
	return slices.ContainsFunc(b.Waived.Fences, func(f events.Versioned) bool { return f.ID == fenceID })
}

// Covers reports whether the flight may enter a fence layer: its approver has waived the fence, or was shown that version of a restricted one.
func (b *Reservation) Covers(fence *FenceLayer) bool {
	return slices.Contains(b.Restricted, events.Versioned{ID: fence.FenceID, Version: fence.Version}) || b.Waives(fence.FenceID)
}

// governs reports whether a flight at a moment is one of this plan: within its windows,
// give or take slack, or at any time since it was started.
func (b *Reservation) governs(at, slack int64) bool {
	return at < min(b.ReleasedAt, b.ParkedAt) && (at >= b.StartedAt || !b.Change &&
		slices.ContainsFunc(b.Volumes, func(volume *Volume) bool { return volume.From-slack <= at && at < volume.Until+slack }))
}

// ReservationsAt appends the approved plans that a flight at a moment is to be judged by, newest first.
func (c *Device) ReservationsAt(at, slack int64, reservations []*Reservation) []*Reservation {
	known := len(reservations)
	for _, b := range c.ReservationsDuring(timetable.Span{From: at, Until: at + slack + 1}) {
		if b.Confirmed && b.governs(at, slack) {
			reservations = append(reservations, b)
		}
	}
	if found := reservations[known:]; len(found) > 1 {
		slices.SortFunc(found, func(a, b *Reservation) int { return cmp.Compare(b.Number, a.Number) })
	}
	return reservations
}

// Held lists the device's reservations that have not lapsed.
func (c *DeviceState) Held() []*Reservation { return c.held }

// VolumesOf makes the volumes of a flight ready to be compared.
func VolumesOf(volumes []events.Volume) ([]*Volume, error) {
	parts := make([]*Volume, len(volumes))
	for i, v := range volumes {
		shape, err := geo.ShapeOf(v.Footprint, 0)
		if err != nil {
			return nil, fmt.Errorf("volume %d: %w", i, err)
		}
		parts[i] = &Volume{Span: timetable.Between(v.Start, v.End), Band: v.Band, Shape: shape, Leeway: sync.OnceValue(func() *geo.Shape {
			leeway, _ := geo.ShapeOf(v.Footprint, GroundToleranceM) // it was read a moment ago
			return leeway
		})}
	}
	return parts, nil
}

// reserve takes the plan's airspace, unless the plan moved on before the reservation was written.
func (a *State) reserve(e *events.AirspaceReserved, r *events.Record) error {
	if a.Parked(events.PlanKind.Stream(a.Tenant.ID, e.Plan.ID)) {
		a.unplaced = true
	} else if plan := a.Plans.Get(e.Plan.ID); plan != nil && plan.Version == e.Plan.Version {
		plan := plan.AsRequested()
		b := &Reservation{
			Number: r.Revision, AirspaceReserved: *e, Origin: r.Origin, Change: plan.Change != nil,
			Absolute: slices.ContainsFunc(plan.Volumes, func(v events.Volume) bool { return absolute(v.Band) }),
			DeviceID: plan.DeviceID, PilotID: plan.PilotID, Priority: plan.Priority, Ground: plan.Ground, From: plan.Start.UnixMilli(),
			StartedAt: never, ContestedAt: never, ParkedAt: never, ReleasedAt: never,
		}
		if b.Restricted == nil {
			b.Restricted = a.restrictedIn(&e.Clearance)
		}
		if err := a.addReservation(b); err != nil {
			return err
		}
		a.confirmIntent(plan.ID)
	}
	a.Airspace.Evolve(e, r)
	return nil
}

func (a *State) addReservation(b *Reservation) (err error) {
	plan := a.Plans.Get(b.Plan.ID)
	flight := &plan.Flight
	if !b.Confirmed {
		flight = plan.Requested()
	}
	if b.Volumes, err = VolumesOf(flight.Volumes); err != nil {
		return err
	}
	for _, volume := range b.Volumes {
		volume.reservation = b
		a.reserved.Add(a.owner, volume.Shape.Box(), volume)
	}
	a.Reservations.Set(a.owner, b.key(), b)
	if !b.Confirmed && b.ParkedAt == never {
		a.Unconfirmed = append(a.Unconfirmed, b)
	}
	a.editDevice(b.DeviceID, func(d *DeviceState) { d.held = append(slices.Clip(d.held), b) })
	return nil
}

// restrictedIn reads an approval of release 0.1.0, which named restricted fences only in its warnings.
// Its basis tells whether a fence was changed between the check and the reservation.
func (a *State) restrictedIn(approval *events.Clearance) (fences []events.Versioned) {
	for _, warning := range approval.Warnings {
		var shown events.Versioned
		if _, err := fmt.Sscanf(warning, entersRestricted, &shown.ID); err != nil {
			continue
		}
		if layers := a.layers.Get(shown.ID); len(layers) > 0 {
			if shown.Version = layers[0].Version; layers[0].basis >= approval.Basis {
				shown.Version--
			}
		}
		fences = append(fences, shown)
	}
	return fences
}

// follow brings a plan's reservation up with the plan's stream.
func (a *State) follow(plan *domain.Plan, e events.Event) {
	before, at := a.Reservations.Get(plan.ID), plan.UpdatedAt.UnixMilli()
	if next := a.Reservations.Get(nextKey(plan.ID)); next != nil {
		if _, approved := e.(*events.PlanApproved); approved {
			before, next = next, before
		}
		a.release(next, at)
	}
	if before == nil {
		return
	}
	b := *before
	switch e := e.(type) {
	case *events.PlanChangeRequested, *events.PlanChangeRejected, *events.PlanEmergencyDeclared:
		return
	case *events.PlanApproved:
		if b.Confirmed, b.ConfirmedAt = true, a.Basis; b.Change {
			b.StartedAt = at
		}
		a.doubt(&b) // a fence may have come between the check and the reservation
	case *events.PlanStarted:
		b.StartedAt = at
	case *events.PlanContested:
		b.ContestedAt, b.Contest = at, e.Obstacle
	default:
		a.release(before, at)
		return
	}
	a.replace(before, &b)
}

func (a *State) replace(before, after *Reservation) {
	a.Unconfirmed = without(a.Unconfirmed, before)
	a.Reservations.Delete(a.owner, before.key())
	a.Reservations.Set(a.owner, after.key(), after)
	a.editDevice(after.DeviceID, func(d *DeviceState) {
		d.held = slices.Clone(d.held)
		d.held[slices.Index(d.held, before)] = after
	})
}

// release moves a reservation into the past, which keeps only what a point or a trip is judged by.
func (a *State) release(b *Reservation, at int64) {
	a.Unconfirmed = without(a.Unconfirmed, b)
	a.Reservations.Delete(a.owner, b.key())
	a.doubted.Delete(a.owner, b.key())
	for _, volume := range b.Volumes {
		a.reserved.Remove(a.owner, volume.Shape.Box(), volume)
	}
	a.editDevice(b.DeviceID, func(d *DeviceState) { d.held, d.lastRelease = without(d.held, b), max(d.lastRelease, at) })
	if b.Confirmed {
		lapsed := *b
		lapsed.ReleasedAt, lapsed.Origin = at, &events.Origin{RecordedAt: b.Origin.RecordedAt}
		lapsed.Grounds, lapsed.Warnings, lapsed.Displaced = events.Grounds{}, nil, nil
		a.ended.Reservations.Add(&lapsed, &a.pages)
	}
}

func (a *State) doubt(b *Reservation) {
	a.Doubts++
	a.doubted.Set(a.owner, b.Plan.ID, a.Doubts)
}

// ToRecheck lists the reservations that something may have come in the way of since Doubts had some value, oldest first.
func (a *State) ToRecheck(since int64) (doubted []*Reservation) {
	if since == a.Doubts {
		return nil
	}
	for id, at := range a.doubted.All() {
		if at > since {
			doubted = append(doubted, a.Reservations.Get(id))
		}
	}
	slices.SortFunc(doubted, byNumber)
	return doubted
}

func byNumber(a, b *Reservation) int { return cmp.Compare(a.Number, b.Number) }
