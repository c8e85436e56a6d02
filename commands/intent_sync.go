package commands

import (
	"context"
	"slices"

	"github.com/skyledger/skyledger/domain/airspace"
)

// SyncIntent brings the DSS into line with a plan, and finds out what became of any request whose answer was lost.
type SyncIntent struct {
	PlanID string
	// Verify asks the DSS about the plan's intents even where nothing is in doubt.
	Verify bool
}

// Handle implements Command.
func (c SyncIntent) Handle(ctx context.Context, x *Executor, req Request) (result Result[struct{}], err error) {
	exchange := x.exchangeFor(req)
	unlock, err := exchange.lock(ctx, c.PlanID)
	if err != nil {
		return result, err
	}
	defer unlock()
	if err := exchange.settle(ctx, c.PlanID, func(i *airspace.Intent) bool { return c.Verify || i.Doubtful() }); err != nil {
		return result, err
	}
	return result, exchange.update(ctx, c.PlanID, false, nil)
}

// SurveyIntent looks around a plan's intent for changes that no peer has told us of.
type SurveyIntent struct{ PlanID string }

// Handle implements Command.
func (c SurveyIntent) Handle(ctx context.Context, x *Executor, req Request) (result Result[struct{}], err error) {
	exchange := x.exchangeFor(req)
	if intent := exchange.state().IntentOf(c.PlanID); intent != nil {
		_, err = exchange.survey(ctx, slices.Concat(intent.Details.Volumes, intent.Details.OffNominal))
	}
	return result, err
}
