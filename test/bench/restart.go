package main

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

const pauseBeforeKill = 3 * time.Second

// restartTimes are milliseconds from the start of the process until it is ready and every view has caught up.
type restartTimes struct {
	afterKill, afterStop float64
}

func (b *bench) restart(ctx context.Context) error {
	small, err := b.timeRestarts(ctx, b.Points)
	if err != nil {
		return err
	}
	large, err := b.timeRestarts(ctx, growth*b.Points)
	if err != nil {
		return err
	}
	b.reportGrowth("Restart after a clean stop", small.afterStop, large.afterStop)
	b.reportGrowth("Restart after kill -9", small.afterKill, large.afterKill)
	return nil
}

// timeRestarts cannot use a shared history: that has been stopped cleanly, and has nothing to recover.
// It sends the points in one instalment a run instead, with a kill after each and no clean stop between.
func (b *bench) timeRestarts(ctx context.Context, points int) (times restartTimes, err error) {
	err = b.withSkyledger(ctx, fleetSize, func(s *skyledger) error {
		fleet := standardFleet(b.Seed)
		load := newGenerator(batchedTraffic, s.gateway, fleet.drones)
		times.afterKill, err = b.median("restart after kill -9, ms", func(int) (float64, error) {
			if _, err := s.ingest(ctx, load, points/b.Runs); err != nil {
				return 0, err
			}
			if err := rig.Sleep(ctx, pauseBeforeKill); err != nil {
				return 0, err
			}
			return s.timeRestart(ctx, s.Kill, fleet)
		})
		if err != nil {
			return err
		}
		times.afterStop, err = b.median("restart after a clean stop, ms", func(int) (float64, error) {
			return s.timeRestart(ctx, s.Stop, fleet)
		})
		return err
	})
	return times, err
}

func (s *skyledger) timeRestart(ctx context.Context, end func() error, f *fleet) (float64, error) {
	if err := end(); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := s.resume(ctx); err != nil {
		return 0, err
	}
	ms := millisSince(began)
	return ms, spotCheck(ctx, s.tenant, f)
}
