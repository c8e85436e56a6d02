package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/test/rig"
)

const (
	meetings         = 20
	proximityLimitMs = 1000
)

// hills writes terrain of one arc second under the whole region, and returns the variable that names it.
// They are so low that they take no drone over the ceiling.
func (b *bench) hills() (variable string, err error) {
	const side = 3601
	tile := make([]byte, 0, 2*side*side)
	for i := range side * side {
		tile = binary.BigEndian.AppendUint16(tile, uint16(200+4*math.Sin(float64(i%side)/18)+4*math.Sin(float64(i/side)/18)))
	}
	dir, err := os.MkdirTemp(b.scratch, "terrain-")
	for i := 0; i < 4 && err == nil; i++ {
		name := fmt.Sprintf("N%02dE%03d.hgt", int(areaSouth/unitsPerDegree)+i/2, int(areaWest/unitsPerDegree)+i%2)
		err = os.WriteFile(filepath.Join(dir, name), tile, 0o600)
	}
	return "SKYLEDGER_TERRAIN=" + dir, err
}

// terrain holds single and batched to their targets with the ground looked up under each point.
func (b *bench) terrain(ctx context.Context) error {
	hills, err := b.hills()
	for _, load := range []struct {
		traffic
		goal target
	}{{singleTraffic, atLeast(12)}, {batchedTraffic, atLeast(130)}} {
		var run throughput
		if err == nil {
			err = b.withSkyledger(ctx, b.Drones, func(s *skyledger) (err error) {
				run, err = b.sustainFleet(ctx, s, load.with("over terrain"), standardFleet(b.Seed, b.Drones))
				return err
			}, hills)
		}
		if err == nil {
			err = b.reportIngest(ctx, run, load.goal)
		}
	}
	return err
}

// proximity times pairs of drones from the point that brings them together until both are told, while the fleet flies live around them.
func (b *bench) proximity(ctx context.Context) error {
	hills, err := b.hills()
	if err != nil {
		return err
	}
	return b.withSkyledger(ctx, b.Drones+2*meetings, func(s *skyledger) error {
		watching, stop := context.WithCancel(ctx)
		defer stop()
		stream, err := watchStream(watching, s.tenant)
		if err != nil {
			return err
		}
		length, slowestMs := b.shortened(sustained), 0.0
		var pairs errgroup.Group
		pairs.Go(func() (err error) {
			// The first half is left to the alerts of the drones that take off inside a fence.
			err = rig.Sleep(ctx, length/2)
			for i := 0; i < meetings && err == nil; i++ {
				var ms float64
				ms, err = s.timeMeeting(ctx, stream, droneID(b.Drones+2*i), droneID(b.Drones+2*i+1), areaWest/unitsPerDegree-1+float64(i)/50)
				slowestMs, err = max(slowestMs, ms), errors.Join(err, rig.Sleep(ctx, length/3/meetings))
			}
			return err
		})
		err = b.reportLive(ctx, s, "Live over terrain", b.Drones, length, pairs.Wait)
		b.reportLimit("  Slowest of two drones to be told of each other", slowestMs, proximityLimitMs, "ms")
		return err
	}, hills)
}

func (s *skyledger) timeMeeting(ctx context.Context, stream *alertWatcher, one, other string, lng float64) (ms float64, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var began time.Time
	for _, id := range []string{one, other} {
		began = time.Now()
		if err := s.tenant.Post(ctx, "/api/v1/telemetry", object{"deviceId": id, "ts": began.UnixMilli(), "lng": lng, "lat": 29, "alt": 50}, nil); err != nil {
			return 0, err
		}
	}
	for _, id := range []string{one, other} {
		told, err := stream.await(ctx, raisedAlert{id, "PROXIMITY"})
		if err != nil {
			return 0, err
		}
		ms = max(ms, told.Sub(began).Seconds()*1000)
	}
	return ms, nil
}
