package commands

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// ReportDeviation tells other providers where a flight that is off its plan may be. Without volumes, it is back on its plan.
type ReportDeviation struct {
	PlanID  string
	Volumes []events.Volume
}

// Handle implements Command.
func (c ReportDeviation) Handle(ctx context.Context, x *Executor, req Request) (result Result[struct{}], err error) {
	exchange := x.exchangeFor(req)
	exchange.req.actor = req.actor
	_, err = exchange.record(ctx, func(a *airspace.State, now time.Time) (events.Event, error) {
		plan := plans.current(a, c.PlanID)
		if !plan.Exists() || req.caller != nil && !req.caller.SeesPlan(&plan) {
			return nil, domain.Missing("plan", c.PlanID)
		}
		return a.Deviate(plan, c.Volumes, now)
	})
	return result, err
}
