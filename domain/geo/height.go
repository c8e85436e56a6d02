package geo

import (
	"math"

	"github.com/skyledger/skyledger/events"
)

// overGround reports whether d is the ground, for which the take-off point stands in.
func overGround(d events.Datum) bool { return d == events.AGL || d == events.Takeoff }

// Convert gives h above another datum, if it can be known. Ground, which may be nil,
// is the height of the ground above the sea or the ellipsoid.
func Convert(h events.Height, to events.Datum, ground *events.Height) (metres float64, known bool) {
	switch {
	case h.Ref == to || overGround(h.Ref) && overGround(to):
		return h.M, true
	case ground == nil:
		return 0, false
	case h.Ref == ground.Ref && overGround(to):
		return Tidy(h.M - ground.M), true
	case overGround(h.Ref) && to == ground.Ref:
		return Tidy(h.M + ground.M), true
	}
	return 0, false
}

// Tidy rounds a sum of heights to the micrometre, or 128.3 less 8.3 would break a ceiling of 120.
func Tidy(metres float64) float64 { return math.Round(metres*1e6) / 1e6 }

// Restate is Convert for a height of another's, where each of the two may know the ground. Both lie over
// the same ground, so either's height of it will do. That of the one above ground is the better.
func Restate(theirs events.Height, to events.Datum, myGround, theirGround *events.Height) (metres float64, known bool) {
	first, second := myGround, theirGround
	if overGround(theirs.Ref) {
		first, second = second, first
	}
	if metres, known = Convert(theirs, to, first); !known {
		metres, known = Convert(theirs, to, second)
	}
	return metres, known
}

// HeightOf gives a point's height above a datum, from the best of the heights that it carries.
func HeightOf(p *events.Point, above events.Datum, ground *events.Height) (metres float64, known bool) {
	if exact, _ := above.Reading(); p.Has(exact) {
		return p.Get(exact), true
	}
	for left := p.Present & events.Heights; left != 0 && !known; {
		r := left.Next()
		metres, known = Convert(events.Height{M: p.Get(r), Ref: events.Datums[r-events.HeightTakeoff]}, above, ground)
	}
	return metres, known
}

// Grounded drops a floor that lies on the ground. It leaves no room beneath it, even for a drone
// that has flown down from its take-off point.
func Grounded(band events.Band) events.Band {
	if band.Floor != nil && band.Floor.M <= 0 && overGround(band.Floor.Ref) {
		band.Floor = nil
	}
	return band
}

// Overlap returns the heights that a closed band shares with another, in the first's datums. Bands that only
// touch share none. Where a floor and a ceiling cannot be compared, it takes them to overlap, and says so.
func Overlap(a, b events.Band, groundA, groundB *events.Height) (shared events.Band, met, uncertain bool) {
	clears := func(mine, theirs *events.Height, sign float64) bool {
		if mine == nil || theirs == nil {
			return false
		}
		metres, known := Restate(*theirs, mine.Ref, groundA, groundB)
		uncertain = uncertain || !known
		return known && sign*(mine.M-metres) >= 0
	}
	if clears(Grounded(a).Floor, b.Ceiling, 1) || clears(a.Ceiling, Grounded(b).Floor, -1) {
		return shared, false, false
	}

	narrow := func(mine, theirs *events.Height, sign float64) *events.Height {
		if theirs != nil {
			if metres, known := Restate(*theirs, mine.Ref, groundA, groundB); known && sign*(metres-mine.M) > 0 {
				return &events.Height{M: metres, Ref: mine.Ref}
			}
		}
		return mine
	}
	return events.Band{Floor: narrow(a.Floor, b.Floor, 1), Ceiling: narrow(a.Ceiling, b.Ceiling, -1)}, true, uncertain
}
