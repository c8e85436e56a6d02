package commands

import (
	"context"
	"sync"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
)

// ApprovePlan approves someone else's plan.
//
// The decision is a reservation in the tenant's airspace stream, so that two conflicting approvals cannot both be written.
// ConfirmReservations then writes what follows to the plans' own streams, here or, after a crash, in the plan supervisor.
type ApprovePlan struct {
	PlanID string
	Terms  airspace.Terms
}

// Handle implements Command.
func (c ApprovePlan) Handle(ctx context.Context, x *Executor, req Request) (Result[domain.Plan], error) {
	reserving := req
	reserving.IfMatch = "" // it names the plan's version, not the airspace stream's
	plan, approved, err := x.reserve(ctx, reserving, c.PlanID, func(plan domain.Plan, a *airspace.State, now time.Time) (*events.AirspaceReserved, error) {
		if !plan.Exists() {
			return nil, domain.Missing("plan", c.PlanID)
		}
		if err := req.precondition(plan.Version, plan.CheckApprovable(stepOf(req, &plan, a, now, ""), req.namesVersion())); err != nil {
			return nil, err
		}
		return a.Reserve(plan, c.Terms, now)
	})
	if err == nil && !approved {
		err = domain.Refuse(domain.Conflict, "plan_changed", "plan %q was changed while it was being approved, and is now %s", c.PlanID, plan.Value.Status)
	}
	return plan, err
}

// approveByPolicy returns the plan as approved if the tenant's policy allows that, and otherwise as it was submitted.
func (x *Executor) approveByPolicy(ctx context.Context, submission Request, pending Result[domain.Plan]) (Result[domain.Plan], error) {
	req := Request{tenant: submission.tenant, actor: events.PolicyActor, correlation: submission.correlation, hash: submission.hash}
	if submission.key != "" {
		req.key = submission.actor + "/" + submission.key
	}
	plan, approved, err := x.reserve(ctx, req, pending.Value.ID, func(plan domain.Plan, a *airspace.State, now time.Time) (*events.AirspaceReserved, error) {
		if plan.Version != pending.Version {
			return nil, nil
		}
		return a.ReserveByPolicy(plan, now), nil
	})
	if !approved {
		plan = pending
	}
	return plan, err
}

// reserve writes the reservation that decide makes, if any, and confirms it. It reports whether that approved the plan.
func (x *Executor) reserve(ctx context.Context, req Request, planID string, decide reservation) (plan Result[domain.Plan], approved bool, err error) {
	if exchange := x.exchangeFor(req); exchange != nil {
		shared := &sharedApproval{exchange: exchange, planID: planID, byPolicy: req.caller == nil, decide: decide}
		defer shared.finish(ctx)
		shared.prepare(ctx)
		decide = shared.reserve
	}
	// Approvals of one tenant run one at a time, since together they would only make each other retry.
	lock := &x.workOf(req.tenant).reserving
	lock.Lock()
	unlock := sync.OnceFunc(lock.Unlock)
	defer unlock() // the server outlives a panic, and so must the tenant's approvals
	reserved, err := airspaces.apply(ctx, x, req, events.AirspaceID, func(_ *domain.Airspace, a *airspace.State, now time.Time) (events.Event, error) {
		plan, err := plans.get(ctx, x, a, planID)
		if err != nil {
			return nil, err
		}
		e, err := decide(plan, a, now)
		if e == nil {
			return nil, err
		}
		// The airspace stream's revision does not cover these, and the check may have taken a while.
		// What else has come meanwhile is met by the recheck that follows every approval.
		latest := x.registry.State(req.tenant)
		if plans.current(latest, planID).Version != plan.Version || latest.Tenant.Version != a.Tenant.Version ||
			latest.Device(plan.DeviceID).Version != a.Device(plan.DeviceID).Version {
			return nil, store.ErrConflict
		}
		return e, nil
	})
	unlock()
	if err != nil || reserved.Position == (events.Position{}) {
		return plan, false, err
	}

	ctx = context.WithoutCancel(ctx)
	if _, err := x.registry.CatchUpTenant(ctx, req.tenant); err != nil {
		return plan, false, err
	}
	if _, err := (ConfirmReservations{}).Handle(ctx, x, req); err != nil {
		return plan, false, err
	}
	return x.planAtApproval(ctx, events.PlanKind.Stream(req.tenant, planID), reserved.Version)
}

// planAtApproval returns a plan as a reservation left it. If that never approved it, it returns the plan as it is now.
func (x *Executor) planAtApproval(ctx context.Context, stream events.Stream, reservation int64) (plan Result[domain.Plan], approved bool, err error) {
	records, err := x.log.ReadStream(ctx, stream, 1, store.NoLimit)
	for i := range records {
		e, err := events.Decode(&records[i])
		if err != nil {
			return plan, false, err
		}
		plan.Value.Evolve(e, &records[i])
		plan.Version, plan.Position = records[i].Revision, records[i].Position
		if approval, ok := e.(*events.PlanApproved); ok && approval.Reservation == reservation {
			return plan, true, nil
		}
	}
	return plan, false, err
}
