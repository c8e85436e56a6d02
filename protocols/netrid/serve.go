package netrid

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	lookEvery = time.Second
	// The standard asks for a report every second, a fifth of the time at least. That is first judged after rateWindow, and then each minute.
	rateWindow, promptGapMs, promptShare = 15 * time.Second, 1100, 0.2
)

// airborne returns, by id, the latest of each drone that is flying.
func (p *Provider) airborne(ctx context.Context) (map[string]point.Point, error) {
	drones, err := p.fleet.LiveDrones(ctx, p.tenant, time.Now().Add(-Recent), nil)
	maps.DeleteFunc(drones, func(_ string, latest point.Point) bool { return !flying(latest) })
	return drones, err
}

func squaresAround(drones map[string]point.Point, deg float64) map[square]bool {
	squares := map[square]bool{}
	for _, latest := range drones {
		if latest.Positioned() {
			addSquares(squares, placeOf(&latest).Widen(marginM), deg)
		}
	}
	return squares
}

// Serve keeps the DSS told of where the tenant's drones fly, until ctx ends.
func (p *Provider) Serve(ctx context.Context) {
	await.Forever(ctx, "announce Remote ID", func(ctx context.Context) error {
		await.Sleep(ctx, lookEvery)
		drones, err := p.airborne(ctx)
		if err != nil {
			return err
		}
		return p.announce(ctx, squaresAround(drones, areaDeg), false)
	})
}

// Vet raises an alert, once a flight, for each drone with a Remote ID whose reports fall short of the standard. It runs until ctx ends.
// Record takes from the map those that it has recorded.
func (p *Provider) Vet(ctx context.Context, record func(ctx context.Context, tenant string, found map[*airspace.DeviceRef][]alerting.Encounter)) {
	type flight struct {
		due      time.Time
		reported bool
	}
	flights := map[string]flight{}
	await.Forever(ctx, "vet Remote ID", func(ctx context.Context) error {
		await.Sleep(ctx, lookEvery)
		drones, err := p.airborne(ctx)
		if err != nil {
			return err
		}
		maps.DeleteFunc(flights, func(id string, _ flight) bool { return drones[id].Time == 0 })
		a, now := p.registry.State(p.tenant), time.Now()
		for id, latest := range drones {
			device, f := a.DeviceState(id), flights[id]
			if f.reported || device.Identifiers.RemoteID == "" && !has(&latest, status) {
				continue
			}
			found := alerting.Encounter{First: latest.Time, Last: latest.Time, Until: latest.Time, Fixes: 1, Stage: alerting.Past}
			found.Type, found.Alarm = events.RemoteIDDegraded, strings.Join(missingIn(&latest, device.Ground), ", ")
			switch {
			case found.Alarm != "":
				found.Cause = "fields_missing"
			case f.due.IsZero():
				f.due = now.Add(rateWindow)
			case now.After(f.due):
				points, err := p.fleet.PointsSince(ctx, p.tenant, id, now.Add(-rateWindow))
				if err != nil {
					return err
				} else if f.due = now.Add(Recent); slow(points) {
					found.Cause = "too_slow"
				}
			}
			if found.Cause != "" {
				left := map[*airspace.DeviceRef][]alerting.Encounter{device.Ref: {found}}
				record(ctx, p.tenant, left)
				f.reported = len(left) == 0
			}
			flights[id] = f
		}
		return nil
	})
}

// slow leaves a drone that has fallen silent to the rule for lost links.
func slow(points []point.Point) bool {
	var promptMs, allMs, last int64
	for i := range points {
		if !points[i].Positioned() {
			continue
		} else if gap := points[i].Time - last; last != 0 && gap <= promptGapMs {
			promptMs, allMs = promptMs+gap, allMs+gap
		} else if last != 0 {
			allMs += gap
		}
		last = points[i].Time
	}
	return float64(promptMs) < promptShare*float64(allMs)
}
