package main

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// warmUp fills pools and caches, and raises the alerts of the drones that take off inside a fence.
const warmUp = time.Second

func (b *bench) direct(ctx context.Context) error {
	rate, err := b.measureDirect(ctx)
	if err != nil {
		return err
	}
	b.report.add(figure{name: "Direct writes", value: rate, unit: "points/s"})
	return nil
}

func (b *bench) single(ctx context.Context) error {
	rate, err := b.measureSingle(ctx)
	if err != nil {
		return err
	}
	return b.reportIngest(ctx, singleTraffic, rate, atLeast(10))
}

func (b *bench) batched(ctx context.Context) error {
	rate, err := b.measureBatched(ctx)
	if err != nil {
		return err
	}
	return b.reportIngest(ctx, batchedTraffic, rate, atLeast(85))
}

// areas crowds the same fleet into one city block, and scatters it over a continent.
func (b *bench) areas(ctx context.Context) error {
	for _, load := range []struct {
		traffic
		usual func(context.Context) (float64, error)
	}{{singleTraffic, b.measureSingle}, {batchedTraffic, b.measureBatched}} {
		usual, err := load.usual(ctx)
		if err != nil {
			return err
		}
		for _, name := range b.Areas {
			t := load.traffic
			t.name, t.area = t.name+", "+name, otherAreas[name]
			rate, err := b.measureIngest(ctx, t, b.Duration/2)
			if err != nil {
				return err
			}
			b.report.add(figure{name: "Ingest, " + t.name, value: rate, unit: "points/s", baseline: usual, against: "2° × 2°", target: atLeast(0.5)})
		}
	}
	return nil
}

func (b *bench) reportIngest(ctx context.Context, t traffic, rate float64, goal target) error {
	direct, err := b.measureDirect(ctx)
	if err != nil {
		return err
	}
	b.report.add(figure{
		name: "Ingest, " + t.name, value: rate, unit: "points/s",
		baseline: direct, against: "direct writes", target: goal,
	})
	return nil
}

func (b *bench) measureDirect(ctx context.Context) (float64, error) {
	return b.directRate.get(func() (rate float64, err error) {
		err = b.withBaseline(ctx, func(base baseline) error {
			fleet := standardFleet(b.Seed)
			load := newGenerator(singleTraffic, base.endpoint, fleet.drones)
			if _, err := load.sendFor(ctx, warmUp); err != nil {
				return err
			}
			rate, err = b.median("direct writes, points/s", func(int) (float64, error) {
				began := time.Now()
				points, err := load.sendFor(ctx, b.Duration)
				return perSecondSince(began, points), err
			})
			if err != nil {
				return err
			}
			return spotCheck(ctx, base.client, fleet)
		})
		return rate, err
	})
}

func (b *bench) measureSingle(ctx context.Context) (float64, error) {
	return b.singleRate.get(func() (float64, error) { return b.measureIngest(ctx, singleTraffic, b.Duration) })
}

func (b *bench) measureBatched(ctx context.Context) (float64, error) {
	return b.batchedRate.get(func() (float64, error) { return b.measureIngest(ctx, batchedTraffic, b.Duration) })
}

func (b *bench) measureIngest(ctx context.Context, t traffic, length time.Duration) (rate float64, err error) {
	err = b.withSkyledgerIn(ctx, t.area, fleetSize, func(s *skyledger) error {
		rate, err = b.ingestRuns(ctx, s, t, warmUp, length)
		return err
	})
	return rate, err
}

// ingestRuns makes all its runs on one server, so that each pays for work the one before put off.
func (b *bench) ingestRuns(ctx context.Context, s *skyledger, t traffic, warmUp, length time.Duration) (float64, error) {
	fleet := standardFleet(b.Seed).over(t.area)
	load := newGenerator(t, s.gateway, fleet.drones)
	if _, err := s.ingestRate(ctx, load, warmUp); err != nil {
		return 0, err
	}
	return b.median(t.name+", points/s", func(run int) (rate float64, err error) {
		defer cleanUp(&err, b.startProfile(ctx, s, fmt.Sprintf("%s-%d.pprof", strings.NewReplacer(",", "", " ", "-").Replace(t.name), run)))
		if rate, err = s.ingestRate(ctx, load, length); err != nil {
			return 0, err
		}
		return rate, spotCheck(ctx, s.tenant, fleet)
	})
}

// ingestRate sends for the given time. Its clock stops when every view has caught up.
func (s *skyledger) ingestRate(ctx context.Context, load *generator, d time.Duration) (float64, error) {
	began := time.Now()
	points, err := load.sendFor(ctx, d)
	if err != nil {
		return 0, err
	}
	err = s.caughtUp(ctx)
	return perSecondSince(began, points), err
}
