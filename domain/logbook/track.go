package logbook

import (
	"math"

	"github.com/skyledger/skyledger/events/point"
)

// Distances are whole millimetres, so that a sum is the same on every machine.
const (
	metre              = 1000
	millimetresPerStep = 10 // of a point's readings

	// The fixes of a device that stands still stay this close to one another.
	jitter = 30 * metre
	// From this speed, in metres a second, a device is moving however close its fixes are.
	rolling = 1
	// A receiver that stands among reflections may state speeds up to this.
	noisySpeed = 3
	// A step is on course from this pace, in millimetres a second, if it turns by under 45°.
	slowestPace, slowestFlight = 500, 100
	// It takes so many steps on course to show that a device has set off, if it stays within its jitter.
	stepsToSetOff = 8
	// So long a way that has led nowhere is jitter, and is forgotten.
	longestWander = 100 * metre
	// Of a longer silence nothing is known.
	longestGap = 10 * minute
	// Within a second, a device keeps this close to its course, but for what hardAcceleration allows.
	courseError = 2 * metre
)

// track measures the way along a source's fixes.
type track struct {
	tally
	last    fix // the last that was believed
	suspect fix // one since then that lay too far off
	anchor  fix // the way is counted up to here
	scatter scatter

	wander, onCourse int32          // from there to last, fix by fix: all steps, and those on course
	east, north      int16          // the step to last, cut short if it is long
	interval         int64          // the time of that step, or 0 for none
	fields           point.Readings // those that came with last
}

// leg is a piece of the way that has just been counted.
type leg struct {
	moved    bool
	seldom   bool // it spans a silence, as the step before it did
	from     fix
	seen     int64 // the time of the fix before its end
	distance int64
}

// admit counts a fix, and returns the step to it if the way goes on there.
func (t *track) admit(p *point.Point, here fix, drone bool) (step int64, valid bool) {
	t.readings++
	silence := p.Time - t.last.at
	if t.last.at == 0 || p.Flags&(point.InAir|point.OnGround) != 0 && silence > longestGap {
		// A drone that turns up elsewhere after a silence was carried there.
		t.restart(here)
		t.believe(here, p)
		return 0, false
	}
	step, possible := t.last.reach(here, drone)
	if silence < second && (p.Reported() != t.fields || possible && step > courseError && t.swerves(here)) {
		// It is a second recording of the same way. Its clock is a little off, so taking both would zigzag.
		return 0, false
	}
	if !possible {
		if step, possible = t.suspect.reach(here, drone); !possible {
			t.suspect = here
			t.faults++
			return 0, false
		}
		t.restart(t.suspect) // two fixes agree, so that is where it is
	}
	return step, true
}

// offCourse is how far a fix lies from where the last step would have led.
func (t *track) offCourse(here fix) int64 {
	behind := Place{t.last.Lng - int32(t.east), t.last.Lat - int32(t.north)}
	return t.last.towards(behind, -float64(here.at-t.last.at)/float64(max(t.interval, 1))).distanceTo(here.Place)
}

func (t *track) swerves(here fix) bool {
	elapsed := here.at - t.last.at
	return t.interval != 0 && t.offCourse(here) > courseError+hardAcceleration*metre*elapsed*elapsed/(2*second*second)
}

// advance takes a step. A device has to leave its jitter behind, keep a course or state a speed to count as moving.
func (t *track) advance(p *point.Point, here fix, step int64, underWay bool) leg {
	elapsed, flying := here.at-t.last.at, p.Flags&point.InAir != 0
	way := leg{from: t.anchor, seen: t.last.at, distance: step, seldom: elapsed > longestGap && (t.interval == 0 || t.interval > longestGap)}
	if t.wander > 0 {
		way.distance = t.anchor.distanceTo(here.Place)
	}
	wander, onCourse, straight := int64(t.wander)+step, int64(t.onCourse), t.steer(here)
	if way.moved = t.statesMotion(p, step, elapsed); !way.moved {
		if straight && (step*second >= slowestPace*elapsed || flying && step*second >= slowestFlight*elapsed) {
			onCourse += step
		}
		way.moved = way.distance >= jitter && !t.scatter.explains(t.anchor.Place, here.Place, straight, flying) ||
			onCourse >= jitter && steered(wander, onCourse) && !t.scatter.noisy() && (underWay || t.scatter.steps >= stepsToSetOff)
	}
	if !way.moved {
		if t.wander, t.onCourse = int32(wander), int32(onCourse); wander > longestWander {
			t.wander, t.onCourse = int32(way.distance), 0
		}
		t.scatter.add(t.anchor.Place, here.Place, step, straight)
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

// statesMotion reports whether a point's speed shows that the device moves. A low one on the ground must fit the fixes.
func (t *track) statesMotion(p *point.Point, step, elapsed int64) bool {
	speed := p.Get(point.Speed)
	if speed < rolling || speed >= noisySpeed || p.Flags&point.InAir != 0 {
		return speed >= rolling
	}
	return float64(step) <= metre+2*speed*metre*float64(elapsed)/second && (!t.scatter.noisy() || t.scatter.usualStep() < metre)
}

// steered reports whether enough of a way is on course. Of jitter, a quarter at most is.
func steered(wander, onCourse int64) bool { return 3*onCourse >= 2*wander }

// steer notes the step to a fix, and reports whether it is within 45° of the one before.
func (t *track) steer(to fix) bool {
	short := func(from, to int32) int64 { return min(max(int64(to)-int64(from), -math.MaxInt16), math.MaxInt16) }
	east, north := short(t.last.Lng, to.Lng), short(t.last.Lat, to.Lat)
	ahead, aside := east*int64(t.east)+north*int64(t.north), east*int64(t.north)-north*int64(t.east)
	t.east, t.north, t.interval = int16(east), int16(north), to.at-t.last.at
	return ahead > max(aside, -aside)
}

func (t *track) believe(here fix, p *point.Point) {
	t.last, t.suspect, t.fields = here, fix{}, p.Reported()
	t.resume()
}

func (t *track) restart(at fix) {
	t.last, t.anchor, t.wander, t.onCourse, t.scatter = at, at, 0, 0, scatter{}
}

// settle counts the end of a trip, which is too short to tell from jitter by itself.
func (s *source) settle() {
	t := &s.track
	onCourse := steered(int64(t.wander), int64(t.onCourse))
	if s.trip.distance == 0 && (!s.trip.flown || !onCourse || t.scatter.steps < stepsToSetOff || t.scatter.noisy()) {
		return
	}
	rest := t.anchor.distanceTo(t.last.Place)
	if onCourse {
		rest = int64(t.wander)
	}
	t.distance, s.trip.distance, s.trip.To = t.distance+rest, s.trip.distance+rest, t.last.Place
	t.restart(t.last)
}
