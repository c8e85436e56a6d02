package authority

import (
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// Reserve decides to approve a plan, whose own rules the caller has checked. Waive names the conflicts
// that the approver accepts. The event belongs in the airspace stream, whose revision orders all approvals.
func (a *Authority) Reserve(plan *domain.Plan, waive []string, grounds events.Grounds, now time.Time) (*events.AirspaceReserved, error) {
	if a.Bookings[plan.ID] != nil {
		return nil, domain.Refuse(domain.Conflict, "plan_approved", "plan %q has just been approved", plan.ID)
	}
	applicant, err := a.Applicant(plan.ID, &plan.Flight, now)
	if err != nil {
		return nil, err
	}
	found := applicant.Check()
	if err := checkUnambiguous(waive, found.Conflicts); err != nil {
		return nil, err
	}
	e := &events.AirspaceReserved{
		Plan: events.Versioned{ID: plan.ID, Version: plan.Version}, Grounds: grounds,
		Clearance: events.Clearance{Warnings: found.Warnings, Basis: a.Basis},
	}
	found.Conflicts = slices.DeleteFunc(found.Conflicts, func(c Conflict) bool {
		waived := c.Waivable && (slices.Contains(waive, c.ID) || slices.Contains(waive, c.Kind+"/"+c.ID))
		switch {
		case !waived:
		case c.Kind == WithFence:
			e.Waived.Fences = append(e.Waived.Fences, events.Versioned{ID: c.ID, Version: c.Version})
		case c.Kind == WithCeiling:
			e.Waived.Ceiling = true
		default:
			e.Displaced = append(e.Displaced, events.Displaced{PlanID: c.ID, Reservation: a.Bookings[c.ID].Number})
		}
		return waived
	})

	switch {
	case len(found.Conflicts) > 0:
		return nil, applicant.Explain(found, plan.Volumes).refusal()
	case (len(e.Waived.Fences) > 0 || e.Waived.Ceiling) && strings.TrimSpace(grounds.Reason) == "":
		return nil, domain.InvalidField("reason", "is required to waive a fence or the ceiling")
	}
	return e, nil
}

// checkUnambiguous refuses an id that would waive more than its approver may have meant.
func checkUnambiguous(waive []string, conflicts []Conflict) error {
	kinds := map[string]string{}
	for _, c := range conflicts {
		if other := kinds[c.ID]; other != "" && slices.Contains(waive, c.ID) {
			return domain.InvalidField("waive", "%[1]q names two conflicts; write %[2]s/%[1]s or %[3]s/%[1]s", c.ID, other, c.Kind)
		}
		kinds[c.ID] = c.Kind
	}
	return nil
}

// ReserveByPolicy approves a plan that nobody need look at, and returns nil for any other.
func (a *Authority) ReserveByPolicy(plan *domain.Plan, now time.Time) *events.AirspaceReserved {
	if !a.Tenant.AutoApprove || plan.Status != domain.Pending || a.Crafts[plan.DeviceID].Status != domain.Active {
		return nil
	}
	e, err := a.Reserve(plan, nil, events.Grounds{}, now)
	if err != nil || len(e.Warnings) > 0 {
		return nil
	}
	e.ByPolicy = true
	return e
}

// Recheck returns what has come in the way of a booking since it was approved.
func (a *Authority) Recheck(b *Booking, now time.Time) Findings {
	found := a.ApplicantOf(b, now).Check()
	found.Conflicts = slices.DeleteFunc(found.Conflicts, func(c Conflict) bool {
		switch c.Kind {
		case WithFence:
			return b.Waives(c.ID)
		case WithCeiling:
			return b.Waived.Ceiling
		}
		return slices.Contains(b.Displaced, events.Displaced{PlanID: c.ID, Reservation: a.Bookings[c.ID].Number})
	})
	return found
}

// CheckStart refuses to start a plan whose airspace is no longer clear.
func (a *Authority) CheckStart(plan *domain.Plan, now time.Time) error {
	b := a.Bookings[plan.ID]
	if b == nil {
		return nil // the plan itself refuses
	}
	if found := a.Recheck(b, now); len(found.Conflicts) > 0 {
		return a.ApplicantOf(b, now).Explain(found, plan.Volumes).refusal()
	}
	return nil
}

// ObstacleTo returns what an approved flight must now give way to, if anything.
func (a *Authority) ObstacleTo(b *Booking, now time.Time) (obstacle events.Obstacle, found bool) {
	if !b.Holds() || !b.Confirmed || b.Contested() {
		return obstacle, false
	}
	if a.Crafts[b.DeviceID].Status == domain.Suspended {
		return events.Obstacle{Cause: events.Grounded, ID: b.DeviceID}, true
	}
	for _, c := range a.Recheck(b, now).Conflicts {
		switch {
		case c.Kind == WithFence:
			return events.Obstacle{Cause: events.NewFence, ID: c.ID}, true
		case c.Kind == WithPlan && a.yields(b, a.Bookings[c.ID]):
			return events.Obstacle{Cause: events.GroundMoved, ID: c.ID}, true
		}
	}
	return obstacle, false
}

// yields reports whether b is the one to give way, of two bookings that meet. Approval keeps plans apart,
// so only a corrected ground height can have brought them together, and the one that it moved yields.
func (a *Authority) yields(b, other *Booking) bool {
	moved := func(b *Booking) int64 { return max(b.confirmedAt, a.Crafts[b.DeviceID].groundMovedAt) }
	return other.Confirmed && !other.Contested() && moved(b) > moved(other)
}
