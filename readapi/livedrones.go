package readapi

import (
	"context"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/projections/latest"
	"github.com/skyledger/skyledger/projections/resources"
	"github.com/skyledger/skyledger/projections/tracks"
)

// These queries have no route. The exchange with other providers asks them.

// mostDeviations bounds the open alerts that Deviations reads.
const mostDeviations = 10_000

// LiveDrones returns, by id, the latest of each drone in service that has reported since a time: anywhere, or else within a box.
func (r *Reads) LiveDrones(ctx context.Context, tenant string, since time.Time, within *geo.Box) (map[string]point.Point, error) {
	drones := map[string]point.Point{}
	for _, slice := range r.Views.Latest.Parts {
		if err := slice.Read(ctx, func(view latest.Generation) error {
			found, err := view.Store.Find(ctx, tenant, latest.Search{HeardSince: since.UnixMilli(), Within: within})
			if err != nil {
				return err
			}
			a := r.Registry.State(tenant)
			found = slices.DeleteFunc(found, func(seen latest.Sighting) bool {
				device := a.DeviceState(seen.DeviceID)
				return seen.Heard < since.UnixMilli() || device == nil || device.Kind != events.Drone || device.Status == domain.Retired
			})
			states, err := statesOf(ctx, view.Store, tenant, found, func(seen latest.Sighting) string { return seen.DeviceID })
			for i := range states {
				if merged, _ := states[i].Merged(); merged.Time >= since.UnixMilli() {
					drones[found[i].DeviceID] = merged
				}
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	return drones, nil
}

// PointsSince returns a device's points from a time until now, oldest first.
func (r *Reads) PointsSince(ctx context.Context, tenant, deviceID string, since time.Time) (points []point.Point, err error) {
	stream := events.TelemetryKind.Stream(tenant, deviceID)
	err = tracks.Read(ctx, r.Log, r.Views.Tracks.For(stream), stream, since.UnixMilli(), time.Now().Add(time.Minute).UnixMilli(), func(p *point.Point) bool {
		points = append(points, *p)
		return true
	})
	return points, err
}

// Deviations returns, by plan, the newest fix of each flight that is off its route.
func (r *Reads) Deviations(ctx context.Context, tenant string) (map[string]point.Point, error) {
	var alerts []domain.Alert
	for _, status := range []domain.Status{domain.Open, domain.Acknowledged} {
		found, err := query(ctx, r, r.Views.Alerts, Fresh{}, func(view *resources.Alerts) ([]domain.Alert, error) {
			return view.List(ctx, resources.Page{Tenant: tenant, Limit: mostDeviations}, 0, resources.AlertFilter{Type: events.RouteDeviation, Status: status})
		})
		if err != nil {
			return nil, err
		}
		alerts = append(alerts, found...)
	}
	fixes := map[string]point.Point{}
	for _, alert := range alerts {
		stream := events.TelemetryKind.Stream(tenant, alert.DeviceID)
		if err := r.Views.Latest.For(stream).Read(ctx, func(view latest.Generation) error {
			states, err := view.Store.Get(ctx, stream)
			if err == nil && states[0].Fix() != nil && alert.GoesOn() {
				fixes[alert.PlanID] = *states[0].Fix()
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	return fixes, nil
}
