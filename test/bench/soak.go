package main

import (
	"context"
	"errors"
	"time"
)

const (
	soakFleetSize = 200_000
	soakInterval  = 2 * time.Second

	soakLatencyLimitMs = 1000
	soakMemoryLimitMiB = 2048
)

// soak has a large fleet report in real time. The load counts as held if the server
// is less than one round of reports behind when it ends.
func (b *bench) soak(ctx context.Context) error {
	return b.withSkyledger(ctx, soakFleetSize, func(s *skyledger) error {
		// The lead is time to build the fleet, so that its first points are not late already.
		start := time.Now().Add(time.Second)
		rounds := int(b.Soak / soakInterval)
		fleet := newFleet(b.Seed, soakFleetSize, start, soakInterval)

		probe := &latencyProbe{client: s.tenant}
		load := newGenerator(batchedTraffic, s.gateway, fleet.drones)
		load.realTime = true
		load.acknowledged = func(p point) { probe.sample(ctx, p) }

		points, loadErr := s.ingest(ctx, load, rounds*soakFleetSize)
		rate := perSecondSince(start, points)
		backlogMs := max(0, millisSince(start.Add(time.Duration(rounds)*soakInterval)))
		latencies, probeErr := probe.wait()
		if err := errors.Join(loadErr, probeErr); err != nil {
			return err
		}
		peak, err := s.PeakRSS()
		if err != nil {
			return err
		}

		b.report.add(figure{name: "Soak, " + b.Soak.String(), value: rate, unit: "points/s"})
		b.reportLimit("Soak, backlog at the end", backlogMs, float64(soakInterval.Milliseconds()), "ms")
		b.reportLimit("Soak, point to latest state at p99", percentile(latencies, 99), soakLatencyLimitMs, "ms")
		b.reportLimit("Soak, peak RSS", float64(peak>>20), soakMemoryLimitMiB, "MiB")
		return spotCheck(ctx, s.tenant, fleet)
	})
}

func (b *bench) reportLimit(name string, value, limit float64, unit string) {
	b.report.add(figure{name: name, value: value, unit: unit, baseline: limit, against: "limit", target: atMost(1)})
}
