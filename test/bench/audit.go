package main

import (
	"context"
	"fmt"
	"time"
)

// auditQuery is one request, and whether its answer is the same size however long the history.
type auditQuery struct {
	name, path string
	steady     bool
}

// auditQueries asks about the fleet's first half minute, which both histories hold at their default sizes.
func auditQueries(f *fleet) []auditQuery {
	from, now := f.start.UnixMilli(), time.Now().UnixMilli()
	period := fmt.Sprintf("from=%d&to=%d", from, from+29_000)
	middle := place{areaWest + areaSide/2, areaSouth + areaSide/2}.geoJSON()
	return []auditQuery{
		{"Search events", "/events?type=PlanSubmitted", true},
		{"Export events", "/events/export?resource=device&format=csv", true},
		{"Devices as of a time", fmt.Sprint("/devices?asOf=", now), true},
		{"Fences as of a time", fmt.Sprint("/fences?asOf=", now), true},
		{"Plans as of a time", fmt.Sprint("/plans?asOf=", now), true},
		{"Plan's timeline", "/plans/plan-0001/timeline", true},
		{"Device's timeline", "/devices/" + droneID(1) + "/timeline?" + period, true},
		// These read all that arrived with the points of the minutes around, and the small history is shorter than that.
		{"Airspace at a moment", fmt.Sprint("/airspace?at=", from+29_000), false},
		{"All tracks of 30 s", "/airspace/tracks?" + period, false},
		{"Who was in an area", fmt.Sprintf("/airspace/presence?near=%v,%v&radiusM=2000&%s", middle[0], middle[1], period), false},
	}
}

// audit times each of the auditors' queries on both histories.
func (b *bench) audit(ctx context.Context) error {
	var millis [2][]float64
	var queries []auditQuery
	for size, fill := range []func(context.Context) (*history, error){b.small, b.large} {
		h, err := fill(ctx)
		if err != nil {
			return err
		}
		queries = auditQueries(h.fleet)
		_, err = h.measure(ctx, func(s *skyledger) (float64, error) {
			for _, q := range queries {
				ms, err := b.median(q.name+", ms", func(int) (float64, error) { return timeGet(ctx, s, q.path) })
				if err != nil {
					return 0, err
				}
				millis[size] = append(millis[size], ms)
			}
			return 0, nil
		})
		if err != nil {
			return err
		}
	}
	for i, q := range queries {
		b.report.add(figure{name: q.name, value: millis[0][i], unit: "ms"})
		if q.steady {
			b.reportGrowth(q.name, millis[0][i], millis[1][i])
		} else {
			b.report.add(figure{name: q.name + ", 10× the points", value: millis[1][i], unit: "ms"})
		}
	}
	return nil
}

// timeGet repeats a request until that has taken long enough to time, and returns the milliseconds of one.
func timeGet(ctx context.Context, s *skyledger, path string) (float64, error) {
	const enough = 200 * time.Millisecond
	began, requests := time.Now(), 0.0
	for ; time.Since(began) < enough; requests++ {
		if err := s.tenant.Get(ctx, "/api/v1"+path, nil); err != nil {
			return 0, err
		}
	}
	return millisSince(began) / requests, nil
}
