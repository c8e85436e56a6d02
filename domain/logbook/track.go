package logbook

import (
	"math"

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
	// A step is on course from this pace, in millimetres a second, if it turns by under 45°.
	slowestPace = 500
	// So long a way that has led nowhere is jitter, and is forgotten.
	longestWander = 100 * metre
	// Of a longer silence nothing is known.
	longestGap = 10 * minute
)

// track measures the way along a source's fixes.
type track struct {
	tally
	last    fix // the last that was believed
	suspect fix // one since then that lay too far off
	anchor  fix // the way is counted up to here

	wander, onCourse int32           // from there to last, fix by fix: all steps, and those on course
	east, north      int16           // the direction of the step to last
	fields           events.Readings // those that came with last
}

// leg is a piece of the way that has just been counted.
type leg struct {
	moved    bool
	from     fix
	seen     int64 // the time of the fix before its end
	distance int64
}

// add takes a fix. A device that is not under way has to leave its jitter behind, or state a speed, to count as moving.
func (t *track) add(p *events.Point, drone, underWay bool) leg {
	here := fix{p.Time, Place{int32(p.Values[events.Lng]), int32(p.Values[events.Lat])}}
	t.readings++
	switch silence := p.Time - t.last.at; {
	case t.last.at == 0, p.Flags&(events.InAir|events.OnGround) != 0 && silence > longestGap:
		// A drone that turns up elsewhere after a silence was carried there.
		t.restart(here)
		t.believe(here, p)
		return leg{seen: p.Time}
	case p.Present != t.fields && silence < second:
		// It is a second recording of the same way. Its clock is a little off, so taking both would zigzag.
		return leg{seen: t.last.at}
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
	wander, onCourse := int64(t.wander)+step, int64(t.onCourse)
	if way.moved = p.Get(events.Speed) >= rolling; !way.moved {
		if t.steer(here) && step*second >= slowestPace*(p.Time-t.last.at) {
			onCourse += step
		}
		way.moved = way.distance >= jitter || underWay && onCourse >= jitter && steered(wander, onCourse)
	}
	if !way.moved {
		if t.wander, t.onCourse = int32(wander), int32(onCourse); wander > longestWander {
			t.wander, t.onCourse = int32(way.distance), 0
		}
		t.believe(here, p)
		return leg{seen: way.seen}
	}
	// A way that is nearly straight, or mostly on course, was travelled. Any other is the jitter of a stop.
	if wander-way.distance <= jitter/2 || steered(int64(t.wander), int64(t.onCourse)) {
		way.distance = wander
	}
	t.distance += way.distance
	t.restart(here)
	t.believe(here, p)
	return way
}

// steered reports whether enough of a way is on course. Of jitter, a quarter at most is.
func steered(wander, onCourse int64) bool { return 3*onCourse >= 2*wander }

// steer notes the direction to a fix, and reports whether it is within 45° of the one before.
func (t *track) steer(to fix) bool {
	short := func(from, to int32) int64 { return min(max(int64(to)-int64(from), -math.MaxInt16), math.MaxInt16) }
	east, north := short(t.last.Lng, to.Lng), short(t.last.Lat, to.Lat)
	ahead, aside := east*int64(t.east)+north*int64(t.north), east*int64(t.north)-north*int64(t.east)
	t.east, t.north = int16(east), int16(north)
	return ahead > max(aside, -aside)
}

func (t *track) believe(here fix, p *events.Point) {
	t.last, t.suspect, t.fields = here, fix{}, p.Present
	t.resume()
}

func (t *track) restart(at fix) { t.last, t.anchor, t.wander, t.onCourse = at, at, 0, 0 }

// settle counts the end of a trip, which is too short to tell from jitter by itself.
func (s *source) settle() {
	if t := &s.track; s.trip.distance > 0 {
		rest := t.anchor.distanceTo(t.last.Place)
		if steered(int64(t.wander), int64(t.onCourse)) {
			rest = int64(t.wander)
		}
		t.distance, s.trip.distance, s.trip.To = t.distance+rest, s.trip.distance+rest, t.last.Place
		t.restart(t.last)
	}
}
