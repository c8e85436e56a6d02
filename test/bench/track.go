package main

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

// One query is too short to time by itself.
const queriesPerRun = 10

// track times the reading of a two-hour flight.
func (b *bench) track(ctx context.Context) error {
	base, err := b.measureBaselineHistory(ctx)
	if err != nil {
		return err
	}
	small, large, err := b.measureBoth(ctx, func(s *skyledger) (float64, error) { return b.timeTrack(ctx, s.tenant) })
	if err != nil {
		return err
	}
	b.report.add(figure{
		name: "Two-hour track", value: small, unit: "ms",
		baseline: base.trackMs, against: "MongoDB", target: atMost(0.5),
	})
	b.reportGrowth("Two-hour track", small, large)
	return nil
}

// timeTrack returns the milliseconds to the answer's last byte. Decoding it is the reader's cost, and is left out.
func (b *bench) timeTrack(ctx context.Context, client rig.Client) (float64, error) {
	return b.median("two-hour track, ms", func(int) (float64, error) {
		began := time.Now()
		for range queriesPerRun {
			if err := client.Get(ctx, trackPath(longFlightDrone), nil); err != nil {
				return 0, err
			}
		}
		return millisSince(began) / queriesPerRun, nil
	})
}
