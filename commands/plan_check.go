package commands

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// CheckPlan asks what stands in the way of a flight. It records nothing but what it learns of other providers.
type CheckPlan struct {
	PlanID string // if the flight would amend a plan, which then does not conflict with it
	Flight events.Flight
}

// Handle implements Command.
func (c CheckPlan) Handle(ctx context.Context, x *Executor, req Request) (result Result[*airspace.Explanation], err error) {
	warnings := x.surveyFor(ctx, req, c.Flight)
	if result.Value, err = c.explain(req.caller, x.registry.State(req.tenant), time.Now()); err == nil {
		result.Value.Warnings = append(result.Value.Warnings, warnings...)
	}
	return result, err
}

func (c CheckPlan) explain(caller *domain.Caller, a *airspace.State, now time.Time) (*airspace.Explanation, error) {
	flight, _, err := prepareFlight(caller, a, c.Flight, now)
	if err == nil {
		flight, err = domain.SettleFlight(flight, a.Tenant.Policy, now)
	}
	if err != nil {
		return nil, err
	}
	if amended := plans.current(a, c.PlanID); !caller.SeesPlan(&amended) {
		c.PlanID = ""
	}
	check, err := a.NewCheck(c.PlanID, &flight, caller, now)
	if err != nil {
		return nil, err
	}
	return check.Explain(check.Run(), flight.Volumes), nil
}
