package airspace

import (
	"fmt"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// planHorizon is how far ahead ASTM F3548 lets a flight begin.
const planHorizon = 30 * 24 * time.Hour

// Every proposal covers all that its plan holds at the time. So whichever of them the DSS has taken, it protects what is approved.
// A proposal has no IntentID where it begins a new intent.

// wantedState is what a plan's intent should say. The standard lets no intent go back to Accepted, or on from Contingent.
func (a *State) wantedState(planID string, starting bool) events.IntentState {
	b, published := a.Reservations.Get(planID), events.IntentAccepted
	if intent := a.IntentOf(planID); intent.OVN() != "" {
		published = intent.Reference.State
	}
	switch {
	case b == nil:
		return events.IntentEnded
	case a.Plans.Get(planID).Emergency != nil || published == events.IntentContingent:
		return events.IntentContingent
	case a.Deviations.Get(planID) != nil:
		return events.IntentNonconforming
	case starting || b.UnderWay() || published != events.IntentAccepted:
		return events.IntentActivated
	}
	return events.IntentAccepted
}

// sourceOf sums up all that an intent's details are made from, which costs far less than making them.
func (a *State) sourceOf(plan events.Versioned, ground *events.Height, state events.IntentState) string {
	source := fmt.Sprintf("version %d, %s", plan.Version, state)
	if ground != nil {
		source += fmt.Sprintf(", ground %v m %s", ground.M, ground.Ref)
	}
	if deviation := a.Deviations.Get(plan.ID); deviation != nil {
		source += fmt.Sprintf(", deviation %d", deviation.Revision)
	}
	return source
}

func (a *State) proposal(planID string, state events.IntentState, priority int, volumes []events.Volume, now time.Time) *events.IntentProposed {
	e := &events.IntentProposed{OfPlan: events.OfPlan{PlanID: planID}, IntentDetails: events.IntentDetails{State: state, Priority: priority, Volumes: volumes}}
	intent := a.IntentOf(planID)
	if intent != nil {
		e.IntentID = intent.IntentID
	}
	if deviation := a.Deviations.Get(planID); deviation != nil {
		e.OffNominal = slices.DeleteFunc(slices.Clone(deviation.Volumes), func(v events.Volume) bool { return !v.End.After(now) })
	}
	if intent.OVN() == "" { // the DSS creates an intent in no other state
		e.State, e.Volumes, e.OffNominal = events.IntentAccepted, slices.Concat(e.Volumes, e.OffNominal), nil
	} else if state == events.IntentContingent {
		e.Volumes, e.OffNominal = nil, slices.Concat(e.Volumes, e.OffNominal)
	}
	return e
}

// ProposeApproval returns what the DSS must take before a plan is approved. A flight under way keeps its old route there for now.
func (a *State) ProposeApproval(plan domain.Plan, now time.Time) (*events.IntentProposed, error) {
	if plan = plan.AsRequested(); plan.Start.After(now.Add(planHorizon)) {
		return nil, domain.Refuse(domain.Conflict, "too_far_ahead", "other providers take a plan at most 30 days ahead; approve it from %s", plan.Start.Add(-planHorizon).Format(time.RFC3339))
	}
	check, err := a.NewCheck(plan.ID, &plan.Flight, nil, now)
	if err != nil {
		return nil, err
	}
	var e *events.IntentProposed
	if b := a.Reservations.Get(plan.ID); b != nil {
		e = a.proposal(plan.ID, a.wantedState(plan.ID, false), max(plan.Priority, b.Priority), append(check.Cover(), a.Recheck(b, nil, now).Cover()...), now)
	} else {
		e = a.proposal(plan.ID, events.IntentAccepted, plan.Priority, check.Cover(), now)
		e.Source = a.sourceOf(events.Versioned{ID: plan.ID, Version: plan.Version}, check.ground(), e.State)
	}
	e.Tentative = true
	return e, nil
}

// ProposeUpdate returns the next change that brings the DSS into line with a plan, or nil. Starting says that the flight is about to start.
func (a *State) ProposeUpdate(planID string, starting bool, now time.Time) *events.IntentProposed {
	if stray := a.strayIntent(planID); stray != nil {
		return &events.IntentProposed{OfPlan: stray.OfPlan, IntentDetails: events.IntentDetails{State: events.IntentEnded}}
	} else if !a.outdated(planID, starting, now) {
		return nil
	}
	b := a.Reservations.Get(planID)
	if _, blocked := a.ObstacleTo(planID, now); blocked && !b.UnderWay() && a.Deviations.Get(planID) == nil {
		return nil // it is about to lose its approval
	}
	e := a.proposal(planID, a.wantedState(planID, starting), b.Priority, a.Recheck(b, nil, now).Cover(), now)
	e.Source = a.sourceOf(b.Plan, a.groundOf(b), e.State)
	return e
}

// strayIntent returns an intent of a plan that the DSS holds and should not.
func (a *State) strayIntent(planID string) *Intent {
	b := a.Reservations.Get(planID)
	return firstOf(a.Intents.Get(planID), func(i *Intent) bool { return i.Reference != nil && (i.Ended || b == nil) })
}

func (a *State) outdated(planID string, starting bool, now time.Time) bool {
	b := a.Reservations.Get(planID)
	if b == nil || a.Reservations.Get(nextKey(planID)) != nil {
		return false
	}
	lasts := func(v events.Volume) bool { return v.End.After(now) }
	plan, deviation, intent := a.Plans.Get(planID), a.Deviations.Get(planID), a.IntentOf(planID)
	if plan.Start.After(now.Add(planHorizon)) || !plan.End.After(now) && (deviation == nil || !slices.ContainsFunc(deviation.Volumes, lasts)) {
		return false
	}
	return intent.OVN() == "" || intent.Source != a.sourceOf(b.Plan, a.groundOf(b), a.wantedState(planID, starting))
}

// InDSS reports whether the DSS holds what it should of a plan, as far as is known.
func (a *State) InDSS(planID string, starting bool, now time.Time) bool {
	return a.strayIntent(planID) == nil && !a.outdated(planID, starting, now) &&
		!slices.ContainsFunc(a.Intents.Get(planID), func(i *Intent) bool { return i.Unanswered })
}

// Deviate returns the event for a flight that is off its plan and within some volumes, or else back on it. It is nil if that is no change.
func (a *State) Deviate(plan domain.Plan, volumes []events.Volume, now time.Time) (events.Event, error) {
	e := &events.ConformanceChanged{OfPlan: events.OfPlan{PlanID: plan.ID}}
	switch {
	case volumes == nil && a.Deviations.Get(plan.ID) == nil:
		return nil, nil
	case volumes == nil:
		return e, nil
	case a.Reservations.Get(plan.ID) == nil:
		return nil, domain.Refuse(domain.Conflict, "plan_"+string(plan.Status), "plan %q is %s, so there is no route to leave", plan.ID, plan.Status)
	}
	plan.Volumes = volumes
	flight, err := domain.SettleFlight(plan.Flight, a.Tenant.Policy, now)
	if err != nil {
		return nil, err
	}
	check, err := a.NewCheck(plan.ID, &flight, nil, now)
	if check.volumes == nil {
		return nil, err // a crowd does not stop it
	}
	e.Volumes = check.coverWith(deviationCorners)
	return e, nil
}
