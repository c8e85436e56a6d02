package logbook

import (
	"math"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/events"
)

// Distances are whole millimetres, so that a sum is the same on every machine.
const (
	metre              = 1000
	millimetresPerStep = 10 // of a point's readings

	// The fixes of a device that stands still stay this close to one another.
	jitter = 30 * metre
	// From this speed, in metres a second, a device is moving however close its fixes are.
	rolling = 1
	// Of a longer silence nothing is known.
	longestGap = 10 * minute
)

// Place is a position in steps of 10⁻⁷ degrees.
type Place struct{ Lng, Lat int32 }

const stepsPerDegree = 1e7

// Degrees returns the longitude and the latitude.
func (p Place) Degrees() (lng, lat float64) {
	return float64(p.Lng) / stepsPerDegree, float64(p.Lat) / stepsPerDegree
}

var degreeM = geo.DistanceM(geo.At(0, 0), geo.At(0, 1))

func (p Place) distanceTo(q Place) int64 {
	lng, lat := p.Degrees()
	toLng, toLat := q.Degrees()
	east, north := toLng-lng, toLat-lat
	// Over the short way between most fixes the Earth is flat, which takes far less trigonometry.
	if math.Abs(east)+math.Abs(north) > 0.05 {
		return int64(geo.DistanceM(geo.At(lng, lat), geo.At(toLng, toLat))*metre + 0.5)
	}
	east *= math.Cos((lat + toLat) * math.Pi / 360)
	return int64(math.Sqrt(east*east+north*north)*degreeM*metre + 0.5)
}

type fix struct {
	at int64 // zero for none
	Place
}

// reach returns the distance to a later fix, and whether the device can have covered it.
func (f fix) reach(to fix, drone bool) (distance int64, possible bool) {
	distance = f.distanceTo(to.Place)
	return distance, f.at != 0 && float64(distance) <= watch.FarthestM(drone, to.at-f.at)*metre
}

// tally is what one way of measuring has come to in a day.
type tally struct {
	distance         int64
	readings, faults int32
}

// track measures the way along a source's fixes.
type track struct {
	tally
	last    fix   // the last that was believed
	suspect fix   // one since then that lay too far off
	anchor  fix   // the way is counted up to here
	wander  int64 // from there to last, fix by fix
}

// leg is a piece of the way that has just been counted.
type leg struct {
	moved    bool
	from     fix
	seen     int64 // the time of the fix before its end
	distance int64
}

func (t *track) add(p *events.Point, drone bool) leg {
	here := fix{p.Time, Place{int32(p.Values[events.Lng]), int32(p.Values[events.Lat])}}
	t.readings++
	// A drone that turns up elsewhere after a silence was carried there.
	if t.last.at == 0 || p.Flags&(events.InAir|events.OnGround) != 0 && p.Time-t.last.at > longestGap {
		t.restart(here)
		return leg{seen: p.Time}
	}
	step, possible := t.last.reach(here, drone)
	if !possible {
		if step, possible = t.suspect.reach(here, drone); !possible {
			t.suspect = here
			t.faults++
			return leg{seen: t.last.at}
		}
		t.restart(t.suspect) // two fixes agree, so that is where it is
	}

	way := leg{from: t.anchor, seen: t.last.at, distance: step}
	if t.wander > 0 {
		way.distance = t.anchor.distanceTo(here.Place)
	}
	t.last, t.suspect, t.wander = here, fix{}, t.wander+step
	if way.moved = way.distance >= jitter || p.Get(events.Speed) >= rolling; !way.moved {
		return leg{seen: way.seen}
	}
	// A way that is nearly straight was driven. A longer one is the jitter of a stop.
	if t.wander-way.distance <= jitter/2 {
		way.distance = t.wander
	}
	t.distance += way.distance
	t.restart(here)
	return way
}

func (t *track) restart(at fix) { t.last, t.anchor, t.suspect, t.wander = at, at, fix{}, 0 }

// settle counts the end of a trip, which is too short to tell from jitter by itself.
func (s *source) settle() {
	if t := &s.track; s.trip.distance > 0 {
		rest := t.anchor.distanceTo(t.last.Place)
		t.distance, s.trip.distance = t.distance+rest, s.trip.distance+rest
		t.anchor, t.wander, s.trip.To = t.last, 0, t.last.Place
	}
}
