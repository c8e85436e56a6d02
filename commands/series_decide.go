package commands

import (
	"context"
	"errors"
	"slices"

	"github.com/skyledger/skyledger/domain"
)

// DecideSeries gives the same command to each open plan of a series that is in one of some statuses. A plan that refuses it stops no other.
type DecideSeries struct {
	SeriesID string
	Statuses []domain.Status
	Command  func(planID string) Command[domain.Plan]
}

// SeriesDay is a plan as the command has left it, and why it refused, if it did.
type SeriesDay struct {
	Plan    domain.Plan
	Refusal *domain.Refusal
}

// Handle implements Command.
func (c DecideSeries) Handle(ctx context.Context, x *Executor, req Request) (result Result[[]SeriesDay], err error) {
	a, err := x.registry.CatchUpTenant(ctx, req.tenant)
	if err != nil {
		return result, err
	}
	for _, plan := range seriesIn(a, c.SeriesID) {
		if !req.caller.SeesPlan(plan) {
			continue
		}
		day := SeriesDay{Plan: *plan}
		if slices.Contains(c.Statuses, plan.Status) {
			done, err := c.Command(plan.ID).Handle(ctx, x, req.forPart(plan.ID))
			if refusal, refused := errors.AsType[*domain.Refusal](err); refused && refusal.Objection != domain.Forbidden {
				day.Refusal = refusal
			} else if err != nil {
				return result, err
			} else {
				day.Plan, result.Position = done.Value, result.Position.Max(done.Position)
			}
		}
		result.Value = append(result.Value, day)
	}
	if result.Value == nil {
		return result, domain.Missing("series", c.SeriesID)
	}
	return result, nil
}
