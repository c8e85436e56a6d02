package commands

import (
	"cmp"
	"context"
	"time"

	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// recentFix is how old a drone's last position may be for an emergency to take the airspace around it.
const recentFix = 5 * time.Minute

// DeclareEmergency gives a flight the airspace that it needs, at once. Other plans give way.
type DeclareEmergency struct {
	PlanID, Reason string
	Volumes        []events.Volume // or nil, for the airspace around the drone
}

// Handle implements Command.
func (c DeclareEmergency) Handle(ctx context.Context, x *Executor, req Request) (Result[domain.Plan], error) {
	need, err := c.prepare(ctx, x, req)
	if err != nil {
		return Result[domain.Plan]{}, err
	}
	declared, err := plans.update(ctx, x, req, c.PlanID, func(p *domain.Plan, a *airspace.State, now time.Time) (events.Event, error) {
		return p.DeclareEmergency(stepOf(req, p, a, now, c.Reason), need, a.Tenant.Policy)
	})
	if err != nil || declared.Value.Change == nil {
		return declared, err
	}
	// If this fails, the plan supervisor does it a moment later.
	ctx = context.WithoutCancel(ctx)
	plan, taken, err := x.takeAirspace(ctx, req.correlation, req.tenant, c.PlanID)
	if taken || err != nil {
		return plan, err
	}
	confirmed, err := ConfirmReservations{}.Handle(ctx, x, req)
	current := plans.current(x.registry.State(req.tenant), c.PlanID)
	return Result[domain.Plan]{Value: current, Version: current.Version, Position: confirmed.Position.Max(declared.Position)}, err
}

// prepare finds the drone, and starts a plan whose pilot took off without saying so.
func (c DeclareEmergency) prepare(ctx context.Context, x *Executor, req Request) (need domain.Distress, err error) {
	a, err := x.registry.CatchUpTenant(ctx, req.tenant)
	if err != nil {
		return need, err
	}
	if need.Volumes = c.Volumes; a.Plans.Get(c.PlanID) != nil {
		// An emergency does not wait for telemetry that cannot be read.
		fix, _ := recorder.LastFix(ctx, x.log, events.TelemetryKind.Stream(req.tenant, a.Plans.Get(c.PlanID).DeviceID))
		if fix.Positioned() && time.Since(events.Instant(fix.Time)) < recentFix {
			need.Place = &[2]float64{fix.Get(point.Lng), fix.Get(point.Lat)}
		}
	}
	starting := Request{caller: req.caller, tenant: req.tenant, actor: req.actor, correlation: req.correlation}
	_, err = plans.update(ctx, x, starting, c.PlanID, func(p *domain.Plan, a *airspace.State, now time.Time) (events.Event, error) {
		if req.IfMatch != "" {
			return nil, nil
		}
		return p.BeginInDistress(stepOf(req, p, a, now, c.Reason), need, a.Tenant.Policy)
	})
	return need, err
}

func (x *Executor) takeAirspace(ctx context.Context, correlation events.ID, tenant, planID string) (Result[domain.Plan], bool, error) {
	return x.reserve(ctx, Request{tenant: tenant, actor: events.PolicyActor, correlation: correlation}, planID,
		func(plan domain.Plan, a *airspace.State, now time.Time) (*events.AirspaceReserved, error) {
			return a.ReserveForEmergency(plan, now)
		})
}

// FinishEmergencies takes the airspace of those whose declaration a crash has cut short.
type FinishEmergencies struct{}

// Handle implements Command.
func (FinishEmergencies) Handle(ctx context.Context, x *Executor, req Request) (result Result[struct{}], err error) {
	for id, plan := range x.registry.State(req.tenant).Plans.All() {
		if plan.Change != nil && plan.Change.Emergency {
			_, _, failure := x.takeAirspace(ctx, req.correlation, req.tenant, id)
			err = cmp.Or(err, failure)
		}
	}
	return result, err
}
