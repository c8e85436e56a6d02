package commands

import (
	"context"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// SubmitSeries asks for a flight on many days, as a plan for each. If one is refused, none is submitted.
type SubmitSeries struct {
	ID     *string
	Flight events.Flight
	Repeat domain.Repeat
}

// Handle implements Command.
func (c SubmitSeries) Handle(ctx context.Context, x *Executor, req Request) (result Result[[]domain.Plan], err error) {
	id, err := req.idFor(c.ID, 0)
	if err != nil {
		return result, err
	}
	tenant := x.registry.State(req.tenant)
	days, err := c.Repeat.Occurrences(id, c.Flight, tenant.Tenant.Policy)
	// Each day gets its own copy of the fences that it names, so those count towards the size. Submit reports any other fault.
	if drawn, _, fault := prepareFlight(req.caller, tenant, c.Flight, time.Now()); err == nil && fault == nil {
		_, err = c.Repeat.Occurrences(id, drawn, tenant.Tenant.Policy)
	}
	if err != nil {
		return result, err
	}
	result, err = createAll(ctx, x, req, plans, Batch[domain.Occurrence]{Items: days}, func(i int, day *domain.Occurrence) (*string, decision[domain.Plan]) {
		return &day.ID, func(p *domain.Plan, a *airspace.State, now time.Time) (events.Event, error) {
			// Or else an approver of the series would approve these days unseen.
			if i == 0 && slices.ContainsFunc(seriesIn(a, id), func(other *domain.Plan) bool {
				return !slices.ContainsFunc(days, func(own domain.Occurrence) bool { return own.ID == other.ID })
			}) {
				return nil, domain.Refuse(domain.Conflict, "series_exists", "there is a series %q already", id)
			}
			return submit(p, a, req.caller, day.Flight, now)
		}
	})
	result.Version = 0 // each plan has its own
	for i := 0; i < len(result.Value) && err == nil; i++ {
		var plan Result[domain.Plan]
		plan, err = x.approveByPolicy(ctx, req.forPart(days[i].ID), Result[domain.Plan]{Value: result.Value[i], Version: result.Value[i].Version})
		result.Value[i], result.Position = plan.Value, result.Position.Max(plan.Position)
	}
	return result, err
}

// seriesIn lists the open plans of a series, earliest first.
func seriesIn(a *airspace.State, id string) (series []*domain.Plan) {
	for plan := range a.Plans.Values() {
		if plan.SeriesID == id {
			series = append(series, plan)
		}
	}
	slices.SortFunc(series, func(a, b *domain.Plan) int { return a.Start.Compare(b.Start) })
	return series
}
