package commands

import (
	"cmp"
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// SubmitPlan asks for approval of a flight, which the tenant's policy may give at once.
type SubmitPlan struct {
	ID     *string
	Flight events.Flight
}

// Handle implements Command.
func (c SubmitPlan) Handle(ctx context.Context, x *Executor, req Request) (Result[domain.Plan], error) {
	pending, err := plans.create(ctx, x, req, c.ID, func(p *domain.Plan, a *airspace.State, now time.Time) (events.Event, error) {
		return submit(p, a, req.caller, c.Flight, now)
	})
	if err != nil {
		return pending, err
	}
	return x.approveByPolicy(ctx, req, pending)
}

func submit(p *domain.Plan, a *airspace.State, by *domain.Caller, asked events.Flight, now time.Time) (events.Event, error) {
	flight, step, err := prepareFlight(by, a, asked, now)
	if err != nil {
		return nil, err
	}
	e, err := p.Submit(step, flight, a.Tenant.Policy)
	return e, cmp.Or(err, checkPilot(a, by, &flight))
}

// checkPilot refuses a plan for someone who could never start it.
func checkPilot(a *airspace.State, by *domain.Caller, flight *events.Flight) error {
	switch user := a.Users.Get(flight.PilotID); {
	case flight.PilotID == "":
	case user == nil || !by.SeesUser(user) || !user.Has(events.Pilot):
		return domain.InvalidField("pilotId", "there is no active user %q with the role pilot", flight.PilotID)
	case !user.Group.Contains(flight.Group):
		return outsideBranch("pilotId", user)
	}
	return nil
}
