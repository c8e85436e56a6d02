package flightlog

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

const (
	noiseM     = 3  // how far the height of a drone at rest wanders
	driftM     = 10 // how far it may have wandered by the end of a flight
	padM       = 50 // places this close are on the same ground
	movingRate = 3  // m/s

	// A silence in a log is a break between flights if it is the last of these, or the first and the drone had landed.
	shortBreakMs, longBreakMs = 30_000, 120_000
	// maxDropoutMs is the longest silence after which a flight can go on.
	maxDropoutMs = 600_000
	restMs       = 5000
)

// fix is a point that has only a height above the sea or the ellipsoid.
type fix struct {
	index    int // in the file
	time     int64
	lng, lat float64
	height   float64
}

func (f fix) distanceM(to fix) float64 {
	return geo.DistanceM(geo.At(f.lng, f.lat), geo.At(to.lng, to.lat))
}

// worked is what has been worked out for a point.
type worked struct {
	known   bool
	state   point.Flags // InAir or OnGround, where the height alone would mislead
	takeoff float32
}

// findTakeoffs gives a drone's points a height above take-off where they have only absolute ones, and the device has no ground.
// Without it no rule could tell a hover from a landing, or check the ceiling.
func (r *reader) findTakeoffs() {
	if r.Device.Kind != events.Drone || !r.absolute || r.knowsTakeoff {
		return
	}
	byDatum := map[point.Reading][]fix{}
	for index, p := range r.all() {
		if heights := p.Present & point.Heights; hasPlace(p) && r.lacksGround(p) {
			datum := heights.Next()
			byDatum[datum] = append(byDatum[datum], fix{index, p.Time, p.Get(point.Lng), p.Get(point.Lat), p.Get(datum)})
		}
	}
	found := make([]worked, r.Points)
	for _, datum := range []point.Reading{point.HeightAMSL, point.HeightWGS84} {
		slices.SortStableFunc(byDatum[datum], func(a, b fix) int { return cmp.Compare(a.time, b.time) })
		var before sortie
		for _, fixes := range r.outings(r.withoutUnset(byDatum[datum])) {
			o := sortie{fixes: fixes}
			began := events.Instant(fixes[0].time).Format("2006-01-02T15:04:05Z")
			if o.findGround(&before); o.known {
				o.fill(found)
				r.note("the log has no height above take-off, so that was worked out from the track, with the ground at", fmt.Sprintf("%.1f m %s from %s", o.ground, datum, began))
			} else {
				r.note("the log has no height above take-off, and shows no climb to tell it by; give the device a ground, for the points from", began)
			}
			before = o
		}
	}
	r.rewrite(func(index int, p *point.Point) {
		w := found[index]
		if w.known {
			p.Set(point.HeightTakeoff, max(point.MinHeightM, min(float64(w.takeoff), point.MaxHeightM)))
		}
		if w.state == point.InAir && !p.Has(point.SaysAirborne) {
			p.SetExact(point.SaysAirborne, 1)
		} else if w.state == point.OnGround && !p.Has(point.SaysAirborne) {
			p.SetExact(point.SaysAirborne, 0)
		}
	})
}

func (r *reader) lacksGround(p *point.Point) bool {
	_, known := geo.HeightOf(p, events.Takeoff, r.Device.Ground)
	return !known && p.Present&point.Heights != 0
}

// outings cuts fixes where the logger was off for long enough to have been carried elsewhere.
func (r *reader) outings(fixes []fix) (outings [][]fix) {
	if len(fixes) == 0 {
		return nil
	}
	gaps := make([]int64, len(fixes))
	for i := 1; i < len(fixes); i++ {
		gaps[i] = fixes[i].time - fixes[i-1].time
	}
	usual, start := slices.Sorted(slices.Values(gaps))[len(gaps)/2], 0
	for i, gap := range gaps {
		if gap <= shortBreakMs {
			continue
		}
		_, newTrack := slices.BinarySearch(r.trackStarts, fixes[i].index)
		landed := math.Abs(fixes[i-1].height-fixes[start].height) <= driftM
		if newTrack || gap > 5*usual && (landed || gap > longBreakMs) {
			outings, start = append(outings, fixes[start:i]), i
		}
	}
	return append(outings, fixes[start:])
}

// withoutUnset drops the heights near 0 that a receiver gives while it does not know its own.
// They show by a leap that no drone makes, across heights that the log never has.
func (r *reader) withoutUnset(fixes []fix) []fix {
	const leapRate, leapM = 100, 30 // m/s, m
	unset := func(f fix) bool { return math.Abs(f.height) <= driftM }
	leaps := false
	for i := 1; i < len(fixes) && !leaps; i++ {
		a, b := fixes[i-1], fixes[i]
		leaps = unset(a) != unset(b) && math.Abs(a.height-b.height) > leapRate*float64(b.time-a.time)/1000
	}
	if !leaps {
		return fixes
	}
	set := slices.DeleteFunc(slices.Clone(fixes), unset)
	if low, high := span(set); low < leapM || high-low <= noiseM {
		return fixes
	}
	r.warn("%d heights near 0 are from a receiver that did not know its height, and give none above take-off", len(fixes)-len(set))
	return set
}

func span(fixes []fix) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, f := range fixes {
		low, high = min(low, f.height), max(high, f.height)
	}
	return low, high
}
