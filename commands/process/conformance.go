package process

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/registry"
)

// A drone that is off its route may be within a minute's flight of its last fix, or leastReachM, and up to climbM above it.
const (
	leastReachM, climbM = 500, 100
	// The volume is kept for good, so it must not tell where the drone was: its centre lies on a grid, up to gridSlackM from the fix.
	perDegree, gridSlackM, heightStepM = 200, 400, 50
	deviationTerm, renewBefore         = 5 * time.Minute, 2 * time.Minute
)

// ConformanceMonitor tells other providers of one tenant's flights that are off their routes.
type ConformanceMonitor struct {
	Executor *commands.Executor
	Registry *registry.Registry
	Tenant   string
	// Deviations returns the newest fix of each, by plan.
	Deviations func(ctx context.Context, tenant string) (map[string]point.Point, error)
}

// Run watches until ctx ends.
func (m ConformanceMonitor) Run(ctx context.Context) {
	await.Forever(ctx, "watch conformance", func(ctx context.Context) error {
		await.Sleep(ctx, superviseEvery)
		a := m.Registry.State(m.Tenant)
		if a.Reservations.Len() == 0 {
			return nil
		}
		fixes, err := m.Deviations(ctx, m.Tenant)
		if err != nil {
			return err
		}
		report := func(planID string, volumes ...events.Volume) {
			_, failure := commands.ReportDeviation{PlanID: planID, Volumes: volumes}.Handle(ctx, m.Executor, commands.SystemRequest(m.Tenant))
			err = errors.Join(err, failure)
		}
		for planID, deviation := range a.Deviations.All() {
			if _, off := fixes[planID]; !off && !deviation.Declared {
				report(planID)
			}
		}
		for planID, fix := range fixes {
			if b := a.Reservations.Get(planID); b != nil && !holds(a.Deviations.Get(planID), &fix, cmp.Or(b.Ground, a.Device(b.DeviceID).Ground), time.Now()) {
				report(planID, volumeAround(&fix, a.Tenant.CeilingM, time.Now()))
			}
		}
		return err
	})
}

func volumeAround(fix *point.Point, ceilingM float64, now time.Time) events.Volume {
	snap := func(r point.Reading) float64 { return math.Round(fix.Get(r)*perDegree) / perDegree }
	v := events.Volume{
		Footprint: geo.CircleOf([2]float64{snap(point.Lng), snap(point.Lat)}, gridSlackM+max(leastReachM, math.Ceil(60*fix.Get(point.Speed)))),
		Band:      events.Band{Ceiling: &events.Height{M: ceilingM + climbM, Ref: events.AGL}}, Start: now, End: now.Add(deviationTerm),
	}
	for _, datum := range events.Datums { // the absolute ones come last
		if reading, _ := datum.Reading(); fix.Has(reading) {
			v.Ceiling = &events.Height{M: min(math.Ceil(fix.Get(reading)/heightStepM)*heightStepM+climbM, point.MaxHeightM), Ref: datum}
			if geo.OverGround(datum) {
				v.Ceiling.M = max(v.Ceiling.M, climbM)
			}
		}
	}
	return v
}

// holds reports whether what has been published will do for a while: the drone is well inside it, and it is not about to end.
func holds(deviation *airspace.Deviation, fix *point.Point, ground *events.Height, now time.Time) bool {
	if deviation == nil || deviation.Declared {
		return deviation != nil
	}
	v, place := deviation.Volumes[0], geo.At(fix.Get(point.Lng), fix.Get(point.Lat))
	inner, err := geo.ShapeOf(v.Footprint, -v.RadiusM/2)
	heightM, known := geo.HeightOf(fix, events.WGS84, ground)
	return err == nil && inner.Contains(place) && v.End.Sub(now) > renewBefore && (!known || heightM+climbM/2 < v.Ceiling.M)
}
