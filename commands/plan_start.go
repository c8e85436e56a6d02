package commands

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// StartPlan starts an approved plan, if its airspace is still clear.
type StartPlan struct{ PlanID, Reason string }

// Handle implements Command.
func (c StartPlan) Handle(ctx context.Context, x *Executor, req Request) (Result[domain.Plan], error) {
	decide := func(p *domain.Plan, a *airspace.State, now time.Time) (events.Event, error) {
		e, err := p.Begin(stepOf(req, p, a, now, c.Reason))
		if err == nil {
			err = a.CheckStart(p, req.caller, now)
		}
		return e, err
	}
	if exchange := x.exchangeFor(req); exchange != nil {
		decide = exchange.activateFirst(ctx, c.PlanID, decide)
	}
	return plans.update(ctx, x, req, c.PlanID, decide)
}
