package reports

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections"
)

const plansVersion = 1

// Plans is one generation of the view of plans.
type Plans struct {
	table[domain.Plan, *domain.Plan]
}

// Plans describes the view of plans.
func (db *DB) Plans() projections.View[*Plans] {
	on := shelf{db, []string{"plans"}}
	return viewOf(on, plansVersion, events.KindsOf(events.PlanKind), func(generation int) *Plans {
		return &Plans{table[domain.Plan, *domain.Plan]{
			shelf: on, generation: generation,
			columns: []string{"device_id", "pilot_id", "status", "start_ms", "end_ms"},
			values: func(p *domain.Plan) []any {
				return []any{
					p.DeviceID, p.PilotID, string(p.Status), p.Start.UnixMilli(), p.End.UnixMilli(),
				}
			},
		}}
	})
}

// PlanFilter narrows a list by the fields that are set.
type PlanFilter struct {
	DeviceID, PilotID string
	Status            domain.Status
	From, To          time.Time // its window overlaps these
}

// List returns a page of plans.
func (v *Plans) List(ctx context.Context, page Page, f PlanFilter) ([]domain.Plan, error) {
	return v.list(ctx, page, equal("device_id", f.DeviceID), equal("pilot_id", f.PilotID), equal("status", f.Status),
		compare("end_ms >", f.From), compare("start_ms <=", f.To))
}
