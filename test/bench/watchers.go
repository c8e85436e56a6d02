package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/test/rig"
)

const (
	watcherCount = 200
	// One in so many keeps its events, to be parsed once the clock has stopped. Parsing all would take more than the two cores.
	witnessEvery = 100
)

// watchers holds ingest to its rate beside three kinds of live map.
func (b *bench) watchers(ctx context.Context) error {
	usual, err := b.measureBatched(ctx)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(b.Seed, 0))
	world := func() [4]float64 { return [4]float64{-180, -90, 180, 90} }
	someArea := func() [4]float64 {
		a, b := region.randomPlace(random).geoJSON(), region.randomPlace(random).geoJSON()
		return [4]float64{min(a[0], b[0]) - 0.5, min(a[1], b[1]) - 0.5, max(a[0], b[0]) + 0.5, max(a[1], b[1]) + 0.5}
	}
	for _, kind := range []audience{
		{"whole-fleet streams", "dispatcher", world},
		{"streams of different areas", "dispatcher", someArea},
		{"pilots' streams", "pilot", world},
	} {
		if err := b.measureWatched(ctx, kind, usual); err != nil {
			return fmt.Errorf("%s: %w", kind.name, err)
		}
	}
	return nil
}

// audience is one kind of watcher.
type audience struct {
	name, role string
	box        func() [4]float64
}

func (b *bench) measureWatched(ctx context.Context, kind audience, usual throughput) error {
	f := standardFleet(b.Seed, b.Drones)
	return b.withSkyledger(ctx, 0, func(s *skyledger) error {
		watchers, err := s.enrol(ctx, kind, len(f.drones))
		if err != nil {
			return err
		}
		watching, stop := context.WithCancel(ctx)
		defer stop()
		reading, watching := errgroup.WithContext(watching)
		for _, w := range watchers {
			reading.Go(func() error { return w.read(watching) })
		}
		// A stream that began under load would start from a picture of its own, and rightly get other changes next.
		if err := rig.Poll(watching, func() (bool, error) {
			return !slices.ContainsFunc(watchers, func(w *watcher) bool { return !w.mapped.Load() }), nil
		}); err != nil {
			stop()
			return errors.Join(err, reading.Wait())
		}
		run, err := b.sustainFleet(ctx, s, batchedTraffic.with(fmt.Sprint("beside ", watcherCount, " ", kind.name)), f)
		if err != nil {
			return err
		}
		// The last points are in an event that has yet to come.
		if err := rig.Sleep(ctx, 3*time.Second); err != nil {
			return err
		}
		stop()
		if err := reading.Wait(); err != nil {
			return err
		}

		whole, slowest := 0, math.Inf(1)
		for _, w := range watchers {
			slowest = min(slowest, float64(len(w.sums)-2)/w.last.Sub(w.first).Seconds())
			if !w.missedAny(watchers[0]) {
				whole++
			}
			if w.witness {
				if err := w.checkMap(f); err != nil {
					return err
				}
			}
		}
		b.reportRate(run, usual.rate(), "no streams", atLeast(0.7))
		b.report.add(figure{name: "  Streams that missed no event", value: float64(whole), unit: "streams", baseline: watcherCount, against: "all", target: atLeast(1)})
		b.report.add(figure{name: "  The slowest stream", value: slowest, unit: "events/s"})
		return nil
	})
}

// enrol makes a user for each watcher, and registers the drones. Pilots own an equal share each.
func (s *skyledger) enrol(ctx context.Context, kind audience, drones int) ([]*watcher, error) {
	watchers := make([]*watcher, watcherCount)
	userID := func(i int) string { return fmt.Sprint("watcher-", i%watcherCount) }
	for i := range watchers {
		var user struct{ Token string }
		if err := s.tenant.Post(ctx, "/api/v1/users", object{"id": userID(i), "roles": []string{kind.role}}, &user); err != nil {
			return nil, err
		}
		watchers[i] = &watcher{client: s.tenant.As(user.Token), box: kind.box(), witness: i%witnessEvery == 0, pilot: -1}
		if kind.role == "pilot" {
			watchers[i].pilot = i
		}
	}
	return watchers, s.createMany(ctx, "/api/v1/devices", drones, func(i int) object {
		drone := object{"id": droneID(i), "kind": "drone"}
		if kind.role == "pilot" {
			drone["ownerId"] = userID(i)
		}
		return drone
	})
}
