package commands

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// ConfirmReservations approves the plans that hold a reservation but do not show it yet, in the reservations' order.
// Displaced plans give way first, so that two conflicting plans are never both approved.
type ConfirmReservations struct{}

// Handle implements Command. The events are recorded in the name of whoever made each reservation.
func (ConfirmReservations) Handle(ctx context.Context, x *Executor, req Request) (result Result[struct{}], err error) {
	for _, r := range x.registry.State(req.tenant).Unconfirmed {
		approver := Request{tenant: req.tenant, actor: r.Origin.Actor, correlation: r.Origin.Correlation}
		cause := events.HigherPriority
		if r.Emergency {
			cause = events.OthersEmergency
		}
		var displacements []*change[domain.Plan]
		for _, loser := range r.Displaced {
			displacements = append(displacements, &change[domain.Plan]{id: loser.PlanID,
				decide: func(p *domain.Plan, a *airspace.State, _ time.Time) (events.Event, error) {
					if !a.Holds(p.ID, loser.Reservation) || !a.Holds(r.Plan.ID, r.Number) {
						return nil, nil
					}
					return p.GiveWay(events.Obstacle{Cause: cause, ID: r.Plan.ID}), nil
				}})
		}
		if _, err := plans.execute(ctx, x, approver, displacements...); err != nil {
			return result, err
		}
		plan, err := plans.apply(ctx, x, approver, r.Plan.ID, only(func(p *domain.Plan) (events.Event, error) {
			return p.Confirm(&r.AirspaceReserved, r.Number), nil
		}))
		if err != nil {
			return result, err
		}
		result.Position = result.Position.Max(plan.Position)
	}
	return result, nil
}
