// Package airspace is what is live in one tenant, arranged for the questions that commands and telemetry ask of it.
// What has ended is listed in journals, and read through a Past when it is needed.
package airspace

import (
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/cow"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/journal"
	"github.com/skyledger/skyledger/events"
)

// Kinds are the streams that a State follows.
var Kinds = events.KindsOf(events.TenantKind, events.UserKind, events.DeviceKind, events.FenceKind, events.PlanKind, events.AirspaceKind, events.RuleKind,
	events.HoldKind, events.ErasureKind, events.ExpiryKind, events.GroupKind)

// basisKinds are the streams whose events count towards a tenant's basis.
var basisKinds = events.KindsOf(events.TenantKind, events.DeviceKind, events.FenceKind, events.PlanKind)

// State is one tenant's state. Once it is shared, neither it nor anything that it points to changes,
// so it can be read with no lock for as long as a decision takes. Events are applied to a Draft of it.
type State struct {
	Tenant   domain.Tenant
	Airspace domain.Airspace
	Users    cow.Map[*domain.User]
	Groups   cow.Map[*domain.Group]
	Rules    cow.Map[*domain.Rule]
	// Fences are those that are not retired, and Plans those that have yet to close.
	Fences cow.Map[*domain.Fence]
	Plans  cow.Map[*domain.Plan]
	// Fleet lists the devices in the order of their registration.
	Fleet cow.List[*DeviceState]

	// Reservations are those that have not lapsed, by plan.
	Reservations cow.Map[*Reservation]
	// Unconfirmed are those that their plans' streams have yet to take, oldest first.
	Unconfirmed []*Reservation
	// Doubts counts the times that something may have come in the way of a reservation. See ToRecheck.
	Doubts int64
	// LastSetback is where a plan last gave way.
	LastSetback events.Position
	// Basis counts the events that telemetry is checked against.
	Basis int64
	// Closures are the layers of the closed areas that had yet to end when the last was drawn. ClosureChanges counts their changes.
	Closures       []*FenceLayer
	ClosureChanges int64
	// Terrain is the installation's, or nil.
	Terrain geo.Terrain
	// ActiveRules counts the rules that are not retired.
	ActiveRules int

	removals
	exchange

	traffic  *DeviceState
	policies timeline[events.Policy]
	numbers  cow.Map[int32]          // each device's place in the fleet, from 1
	everHeld cow.Map[cow.Map[bool]]  // the devices that each user and group has had
	children cow.Map[[]events.Group] // by their parent's path
	assigned cow.Map[bool]           // open plans; see noteAssignment
	doubted  cow.Map[int64]          // by plan, the value of Doubts when its reservation was last doubted
	parked   cow.Map[int64]          // by stream, the time of its first event that could not be read
	unplaced bool                    // airspace was reserved for a plan that could not be read
	reserved geo.Index[*Volume]
	rulebook rulebook

	layers        cow.Map[[]*FenceLayer] // by fence
	keepOut       geo.Index[*FenceLayer]
	places        geo.Index[*FenceLayer]
	keepInByClass [len(classes)][]*FenceLayer
	keepInByID    cow.Map[[]*FenceLayer]

	ended ended

	owner cow.Owner
	pages []journal.Page // filled since the draft was made
}

// New returns the state of a tenant before its first event. It is a draft.
func New() *State { return new(State).Draft() }

// Draft returns a copy to apply events to. Drafts append to lists that they share with their originals,
// so only the newest state of a tenant may have one.
func (a *State) Draft() *State {
	draft := *a
	draft.owner, draft.pages = cow.NewOwner(), nil
	return &draft
}

// Finish ends a draft, which may then be shared. It returns the pages that a Past must be able to read from then on.
func (a *State) Finish() (pages []journal.Page) {
	pages, a.pages = a.pages, nil
	return pages
}

// Evolve applies the tenant's next event to a draft. It fails only for an event that makes no sense,
// such as a geometry that cannot be read, and the caller must then Park the event.
func (a *State) Evolve(e events.Event, r *events.Record) (err error) {
	_, id := r.Stream.Split()
	switch r.Stream.Kind() {
	case events.TenantKind:
		a.Tenant.Evolve(e, r)
		a.policies.note(r.RecordedAt, a.Tenant.Policy)
		a.addTraffic(id)
	case events.UserKind:
		a.evolveUser(id, e, r)
	case events.GroupKind:
		a.putGroup(evolved(a.Groups.Get(id), e, r))
	case events.RuleKind:
		a.addRule(evolved(a.Rules.Get(id), e, r))
	case events.AirspaceKind:
		if reserved, ok := e.(*events.AirspaceReserved); ok {
			err = a.reserve(reserved, r)
		} else {
			err = a.evolveExchange(e, r)
		}
	case events.HoldKind:
		a.evolveHold(id, e, r)
	case events.ErasureKind:
		a.evolveErasure(id, e, r)
	case events.ExpiryKind:
		a.Expiry.Evolve(e, r)
	case events.DeviceKind:
		a.evolveDevice(id, e, r)
	case events.PlanKind:
		err = a.evolvePlan(id, e, r)
	case events.FenceKind:
		err = a.evolveFence(id, e, r)
	}
	if err == nil {
		a.count(r)
	}
	return err
}

func (a *State) count(r *events.Record) {
	if basisKinds.Has(r.Stream.Kind()) {
		a.Basis++
		a.ended.Bases.Add(basis{r.Position}, &a.pages)
	}
}

// evolved returns a changed copy of an aggregate, which is nil before its first event.
func evolved[A any, P domain.Aggregate[A]](before P, e events.Event, r *events.Record) P {
	after := P(new(A))
	if before != nil {
		*after = *before
	}
	after.Evolve(e, r)
	return after
}

func (a *State) evolvePlan(id string, e events.Event, r *events.Record) error {
	plan := evolved(a.Plans.Get(id), e, r)
	if a.DeviceState(plan.DeviceID) == nil {
		return domain.Missing("device", plan.DeviceID)
	}
	switch e.(type) {
	case *events.PlanDisplaced, *events.PlanContested:
		a.LastSetback = r.Position
	}
	a.noteAssignment(plan, e, r.Actor)
	if plan.Closure == nil {
		a.Plans.Set(a.owner, id, plan)
	} else {
		a.Plans.Delete(a.owner, id)
		a.ended.Plans.Add(timesOf(plan), &a.pages)
	}
	if a.follow(plan, e); a.Deviations.Get(id) != nil && a.Reservations.Get(id) == nil {
		a.Deviations.Delete(a.owner, id)
	}
	return nil
}

// PolicyAt returns the policy at a moment. The first one also covers the time before the tenant.
func (a *State) PolicyAt(at int64) *events.Policy {
	if len(a.policies) == 0 { // the tenant's own stream is parked
		return &domain.DefaultPolicy
	}
	policy, _ := a.policies.at(at)
	return policy
}
