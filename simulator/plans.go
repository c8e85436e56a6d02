package simulator

import (
	"context"
	"slices"
	"time"
)

const (
	planWindow    = time.Hour
	planCorridorM = 30
)

// submitPlan asks, as the pilot, for a corridor along a drone's route.
func (s *simulation) submitPlan(ctx context.Context, id string, d *drone, route []spot, start time.Time) error {
	way := s.city.line(slices.Concat([]spot{d.pad}, route, []spot{d.pad})...)
	volume := object{"geometry": geometry{"LineString", way}, "radiusM": planCorridorM, "start": start, "end": start.Add(planWindow)}
	return s.pilot.post(ctx, "/plans", object{"id": id, "deviceId": d.id, "volumes": []object{volume}}, nil)
}

// openPlan takes a plan for a flight that leaves now through submission, approval and start.
func (s *simulation) openPlan(ctx context.Context, id string, d *drone, route []spot) error {
	if err := s.submitPlan(ctx, id, d, route, time.Now()); err != nil {
		return err
	}
	if err := s.approver.post(ctx, "/plans/"+id+"/approve", nil, nil); err != nil {
		return err
	}
	return s.pilot.post(ctx, "/plans/"+id+"/start", nil, nil)
}
