package airspace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// Terms is what an approver says in approving.
type Terms struct {
	events.Grounds
	Waive      []string           `json:"waive,omitempty"`
	Restricted []events.Versioned `json:"restricted,omitzero"`
}

// Reserve decides to approve a plan, whose own rules the caller has checked. The event belongs in the airspace stream,
// whose revision orders all approvals. It names the version of the plan that was checked, and has no effect on a later one.
func (a *State) Reserve(plan domain.Plan, terms Terms, now time.Time) (*events.AirspaceReserved, error) {
	waive, grounds := terms.Waive, terms.Grounds
	if a.Reserved(&plan) {
		return nil, domain.Refuse(domain.Conflict, "plan_approved", "plan %q has just been approved", plan.ID)
	}
	if err := a.CheckFlightReadable(&plan); err != nil {
		return nil, err
	}
	check, err := a.NewCheck(plan.ID, plan.Requested(), nil, now)
	if err != nil {
		return nil, err
	}
	found := check.Run()
	if err := cmp.Or(a.CheckPilot(&plan), checkUnambiguous(waive, found.Conflicts), checkShown(terms.Restricted, found.Restricted)); err != nil {
		return nil, err
	}
	e := &events.AirspaceReserved{
		Plan: events.Versioned{ID: plan.ID, Version: plan.Version}, Grounds: grounds,
		Clearance: events.Clearance{Restricted: found.Restricted, Warnings: found.Warnings, Basis: a.Basis},
	}
	constrained := false
	found.Conflicts = slices.DeleteFunc(found.Conflicts, func(c Conflict) bool {
		waived := c.Waivable && (slices.Contains(waive, c.ID) || slices.Contains(waive, c.Kind+"/"+c.ID))
		switch {
		case !waived:
		case c.Kind == WithFence:
			e.Waived.Fences = append(e.Waived.Fences, events.Versioned{ID: c.ID, Version: c.Version})
		case c.Kind == WithCeiling:
			e.Waived.Ceiling = true
		case c.Kind == WithTerrain:
			e.Waived.Terrain = true
		case c.Kind == WithIntent || c.Kind == WithConstraint:
			e.Overridden, constrained = append(e.Overridden, events.Versioned{ID: c.ID, Version: c.Version}), constrained || c.Kind == WithConstraint
		default:
			e.Displaced = append(e.Displaced, a.displacing(c.ID)...)
		}
		return waived
	})

	switch {
	case len(found.Conflicts) > 0:
		return nil, check.Explain(found, plan.Requested().Volumes).refusal()
	case (len(e.Waived.Fences) > 0 || e.Waived.Ceiling || e.Waived.Terrain || constrained) && strings.TrimSpace(grounds.Reason) == "":
		return nil, domain.InvalidField("reason", "is required to waive a fence, a constraint, the ceiling or the terrain")
	}
	return e, nil
}

// Reserved reports whether the flight that a plan asks for has its airspace already.
func (a *State) Reserved(plan *domain.Plan) bool {
	if plan.Change != nil {
		return a.Reservations.Get(nextKey(plan.ID)) != nil
	}
	return a.Reservations.Get(plan.ID) != nil
}

// displacing names a plan's reservation, and the one that is about to take its place.
func (a *State) displacing(planID string) (all []events.Displaced) {
	for _, key := range []string{planID, nextKey(planID)} {
		if b := a.Reservations.Get(key); b != nil {
			all = append(all, events.Displaced{PlanID: planID, Reservation: b.Number})
		}
	}
	return all
}

// ReserveForEmergency takes the airspace that a plan has declared it needs, from every plan but another emergency. It waives no fence.
// It returns nil for a plan that needs none.
func (a *State) ReserveForEmergency(plan domain.Plan, now time.Time) (*events.AirspaceReserved, error) {
	if plan.Change == nil || !plan.Change.Emergency || a.Reserved(&plan) {
		return nil, nil
	}
	check, err := a.NewCheck(plan.ID, plan.Requested(), nil, now)
	if check.volumes == nil {
		return nil, err // a crowd does not stop it
	}
	found, former := check.checkObstacles(), a.Reservations.Get(plan.ID)
	e := &events.AirspaceReserved{
		Plan: events.Versioned{ID: plan.ID, Version: plan.Version}, Grounds: events.Grounds{Reason: plan.Emergency.Reason},
		Clearance: events.Clearance{Waived: former.Waived, Restricted: former.Restricted, ByPolicy: true, Basis: a.Basis, Emergency: true},
	}
	for _, c := range found.Conflicts {
		if c.Kind == WithPlan && !a.Reservations.Get(c.ID).inEmergency(now.UnixMilli()) {
			e.Displaced = append(e.Displaced, a.displacing(c.ID)...)
		}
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

// checkShown refuses an approver who has listed the restricted fences that they saw, when the flight enters another.
func checkShown(shown, entered []events.Versioned) error {
	for _, fence := range entered {
		if shown != nil && !slices.Contains(shown, fence) {
			return domain.Refuse(domain.Conflict, "fence_changed", "the flight enters version %d of the restricted fence %q, which you did not list; check it again", fence.Version, fence.ID)
		}
	}
	return nil
}

// ReserveByPolicy approves a plan that nobody need look at, and returns nil for any other.
func (a *State) ReserveByPolicy(plan domain.Plan, now time.Time) *events.AirspaceReserved {
	if !plan.AwaitsDecision() || !a.Tenant.AutoApprove || a.DeviceState(plan.DeviceID).Status != domain.Active {
		return nil
	}
	e, err := a.Reserve(plan, Terms{}, now)
	if err != nil || len(e.Warnings) > 0 {
		return nil
	}
	e.ByPolicy = true
	return e
}

// CheckStart refuses to start a plan whose pilot may no longer fly it, or whose airspace is no longer clear.
func (a *State) CheckStart(plan *domain.Plan, by *domain.Caller, now time.Time) error {
	b := a.Reservations.Get(plan.ID)
	if b == nil {
		return nil // the plan itself refuses
	}
	check := a.Recheck(b, by, now)
	if found := check.Run(); len(found.Conflicts) > 0 {
		return check.Explain(found, plan.Volumes).refusal()
	}
	return cmp.Or(a.CheckPilot(plan), a.CheckFlightReadable(plan))
}

// ObstacleTo returns what an approved plan must now give way to, if anything.
func (a *State) ObstacleTo(planID string, now time.Time) (obstacle events.Obstacle, found bool) {
	b := a.Reservations.Get(planID)
	if b == nil || !b.Confirmed || b.Contested() || b.inEmergency(now.UnixMilli()) {
		return obstacle, false
	}
	if a.DeviceState(b.DeviceID).Grounded() {
		return events.Obstacle{Cause: events.Grounded, ID: b.DeviceID}, true
	}
	if plan := a.Plans.Get(b.Plan.ID); a.CheckPilot(plan) != nil {
		return events.Obstacle{Cause: events.PilotUnauthorized, ID: plan.PilotID}, true
	}
	for _, c := range a.Recheck(b, nil, now).checkObstacles().Conflicts {
		switch {
		case c.unreadable:
			// It cannot start while the fence is parked. Taking the approval back would outlast that.
		case c.Kind == WithFence:
			return events.Obstacle{Cause: events.NewFence, ID: c.ID}, true
		case c.Kind == WithIntent:
			return events.Obstacle{Cause: events.PeerIntent, ID: c.ID}, true
		case c.Kind == WithConstraint:
			return events.Obstacle{Cause: events.PeerConstraint, ID: c.ID}, true
		case c.Kind == WithPlan && a.yields(b, a.Reservations.Get(c.ID)):
			return events.Obstacle{Cause: events.GroundMoved, ID: c.ID}, true
		}
	}
	return obstacle, false
}

// yields reports whether b is the one to give way, of two reservations that meet. Approval keeps plans apart,
// so only a corrected ground height can have brought them together, and the one that it moved yields.
func (a *State) yields(b, other *Reservation) bool {
	moved := func(b *Reservation) int64 { return max(b.ConfirmedAt, a.DeviceState(b.DeviceID).groundMovedAt) }
	return other.Confirmed && !other.Contested() && !other.Emergency && moved(b) > moved(other)
}
