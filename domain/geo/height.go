package geo

import (
	"cmp"
	"math"

	"github.com/skyledger/skyledger/events"
)

// Level is the height of a surface above sea level. It is a range where the surface is uneven, or its place is not certain.
type Level struct {
	Low, High float64
	Known     bool
}

// LevelAt is a level of one height.
func LevelAt(metres float64) Level { return Level{metres, metres, true} }

func (l Level) end(side Side) float64 {
	if side == Floor {
		return l.Low
	}
	return l.High
}

// Side says which end of a band a height is. Its value is the direction in which the band grows there.
type Side float64

// The two ends of a band.
const (
	Floor   Side = -1
	Ceiling Side = 1
)

// Site relates the datums at one place, or across one area, for one flight. The zero Site knows nothing.
type Site struct {
	Ellipsoid Level
	// Where only one of these is known, it stands in for the other.
	Ground, Takeoff Level
}

// SiteAt knows the ellipsoid at a place, and the take-off point if that is not nil.
func SiteAt(lng, lat float64, takeoff *events.Height) Site {
	s := Site{Ellipsoid: LevelAt(-GeoidM(lng, lat))}
	s.Takeoff = s.LevelOf(takeoff)
	return s
}

// LevelOf returns the level of a height above the sea or the ellipsoid, which may be nil.
func (s Site) LevelOf(h *events.Height) Level {
	if h == nil || OverGround(h.Ref) || !s.level(h.Ref).Known {
		return Level{}
	}
	return LevelAt(h.M + s.level(h.Ref).Low)
}

func (s Site) level(d events.Datum) Level {
	switch d {
	case events.WGS84:
		return s.Ellipsoid
	case events.AGL:
		return cmp.Or(s.Ground, s.Takeoff)
	case events.Takeoff:
		return cmp.Or(s.Takeoff, s.Ground)
	}
	return LevelAt(0)
}

// OverGround reports whether d is the ground or the take-off point.
func OverGround(d events.Datum) bool { return d == events.AGL || d == events.Takeoff }

// Convert gives h above another datum, if it can be known. Where that varies, it gives the furthest towards a side.
func (s Site) Convert(h events.Height, to events.Datum, side Side) (metres float64, known bool) {
	return s.Restate(h, side, to, Level{})
}

// Tidy rounds a sum of heights to the micrometre, or 128.3 less 8.3 would break a ceiling of 120.
func Tidy(metres float64) float64 { return math.Round(metres*1e6) / 1e6 }

// Restate is Convert for one end of the band of another flight, which has its own take-off point.
// Where only one of the two is known, the flights are taken to share it.
func (s Site) Restate(theirs events.Height, side Side, to events.Datum, theirTakeoff Level) (metres float64, known bool) {
	mine, other := s, s
	mine.Takeoff, other.Takeoff = cmp.Or(s.Takeoff, theirTakeoff), cmp.Or(theirTakeoff, s.Takeoff)
	shared, bothLow := !s.Takeoff.Known || !theirTakeoff.Known, OverGround(theirs.Ref) && OverGround(to)
	if theirs.Ref == to && (shared || to == events.AGL && s.Ground.Known) || bothLow && shared && (!s.Ground.Known || !mine.Takeoff.Known) {
		return theirs.M, true
	}
	from, onto := other.level(theirs.Ref), mine.level(to)
	if !from.Known || !onto.Known {
		return 0, false
	}
	rise := from.end(side) - onto.end(-side)
	// Two flights that follow the terrain have the same ground where they meet, whatever they claim. Both readings must be clear.
	if theirs.Ref == events.AGL && to == events.AGL && rise*float64(side) < 0 {
		rise = 0
	}
	return Tidy(theirs.M + rise), true
}

// Grounded drops a floor that lies on the ground. It leaves no room beneath it, even for a drone
// that has flown down from its take-off point.
func Grounded(band events.Band) events.Band {
	if band.Floor != nil && band.Floor.M <= 0 && OverGround(band.Floor.Ref) {
		band.Floor = nil
	}
	return band
}

// Overlap returns the heights that a closed band of the site's flight shares with another's, in the first's datums. Bands that
// only touch share none. Where a floor and a ceiling cannot be compared, it takes them to overlap, and says so.
func (s Site) Overlap(a, b events.Band, takeoffB Level) (shared events.Band, met, uncertain bool) {
	clears := func(mine, theirs *events.Height, theirSide Side) bool {
		if mine == nil || theirs == nil {
			return false
		}
		metres, known := s.Restate(*theirs, theirSide, mine.Ref, takeoffB)
		uncertain = uncertain || !known
		return known && float64(theirSide)*(mine.M-metres) >= 0
	}
	if clears(Grounded(a).Floor, b.Ceiling, Ceiling) || clears(a.Ceiling, Grounded(b).Floor, Floor) {
		return shared, false, false
	}

	narrow := func(mine, theirs *events.Height, side Side) *events.Height {
		if theirs != nil {
			if metres, known := s.Restate(*theirs, side, mine.Ref, takeoffB); known && float64(side)*(mine.M-metres) > 0 {
				return &events.Height{M: metres, Ref: mine.Ref}
			}
		}
		return mine
	}
	shared = events.Band{Floor: narrow(a.Floor, b.Floor, Floor), Ceiling: narrow(a.Ceiling, b.Ceiling, Ceiling)}
	if floor, known := s.Convert(*shared.Floor, shared.Ceiling.Ref, Floor); known && floor >= shared.Ceiling.M {
		shared = a // they meet only beneath a floor on the ground, where a flight may descend from its take-off point
	}
	return shared, true, uncertain
}
