package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events/point"
)

// Fix is as much of a point as a map needs to move a marker.
type Fix struct {
	Time           int64
	Lng, Lat, Alt  float64
	HasAlt, Crewed bool
}

// Replay is a fleet's tracks, thinned evenly in time.
type Replay struct {
	// StepMs cuts the period into steps. A track keeps its first fix of each, and its very last.
	StepMs int64
	Tracks map[string][]Fix
	// Truncated says that there were more devices than room for two fixes each. Those with the first ids are kept.
	Truncated bool
}

type thinned struct {
	fixes []Fix
	last  Fix
}

// Replay returns at most so many of the fixes within a box, which may be nil.
// The step doubles whenever they outgrow that, so the result does not depend on the order of arrival.
func (s *Sweep) Replay(ctx context.Context, within *geo.Box, most int) (Replay, error) {
	var (
		shift   uint // of the step
		count   int
		started []*thinned
	)
	stepOf := func(f Fix) int64 { return (f.Time - s.From) >> shift }
	tracks, err := sweep(ctx, s, func(_ string, t *thinned, p *point.Point) {
		fix := Fix{Time: p.Time, Lng: p.Get(point.Lng), Lat: p.Get(point.Lat), Crewed: p.Flags&point.Crewed != 0}
		if within != nil && !within.Overlaps(geo.Box{West: fix.Lng, South: fix.Lat, East: fix.Lng, North: fix.Lat}) {
			return
		}
		if p.Alt != 0 {
			fix.Alt, fix.HasAlt = p.Get(p.Alt), true
		}
		if t.fixes == nil {
			started, count = append(started, t), count+1 // for its last
		}
		count += t.add(fix, stepOf)
		for count > most && (s.To-s.From)>>shift > 0 {
			shift, count = shift+1, len(started)
			for _, t := range started {
				t.fixes = slices.CompactFunc(t.fixes, func(a, b Fix) bool { return stepOf(a) == stepOf(b) })
				count += len(t.fixes)
			}
		}
	})

	replay := Replay{StepMs: 1 << shift, Tracks: map[string][]Fix{}}
	for _, id := range slices.Sorted(maps.Keys(tracks)) {
		t := tracks[id]
		if t.fixes == nil {
			continue
		}
		if t.last.Time > t.fixes[len(t.fixes)-1].Time {
			t.fixes = append(t.fixes, t.last)
		}
		if most -= len(t.fixes); most < 0 {
			replay.Truncated = true
			break
		}
		replay.Tracks[id] = t.fixes
	}
	return replay, err
}

// add returns by how many fixes the track has grown.
func (t *thinned) add(fix Fix, stepOf func(Fix) int64) int {
	step, at, taken := stepOf(fix), len(t.fixes), false
	if fix.Time <= t.last.Time {
		at, taken = slices.BinarySearchFunc(t.fixes, step, func(f Fix, step int64) int { return cmp.Compare(stepOf(f), step) })
	} else if t.last = fix; at > 0 && stepOf(t.fixes[at-1]) == step {
		return 0
	}
	if !taken {
		t.fixes = slices.Insert(t.fixes, at, fix)
		return 1
	}
	if fix.Time < t.fixes[at].Time {
		t.fixes[at] = fix
	}
	return 0
}
