package proximity

import (
	"math"

	"github.com/skyledger/skyledger/domain/geo"
)

const (
	lookaheadS = 20

	// A fix stands for its aircraft until a second next one is overdue, but within these bounds.
	shortestHold, firstHold, longestHold = 5_000, 10_000, 30_000

	// Over less than this, or more than longestHold, the way between two fixes says nothing of the speed.
	shortestBaseline = 1000
	// Slower than these, in metres a second, is a receiver's noise. Faster than that is a jump.
	leastSpeed, leastClimb = 1, 0.7
	topSpeed, topClimb     = 350, 50

	// highestGroundM bounds the ground under a drone whose height above sea level is not known.
	highestGroundM = 5500
)

// motion is an aircraft's last fix and its present course.
type motion struct {
	Fix
	east, north, up float64 // metres a second
	eastM, northM   float64 // in a degree
	hold            int64

	anchor     Fix // the course is measured from here
	measured   [2]float64
	hasMeasure bool
}

// takes reports whether a fix is the aircraft's latest. One that is on time outranks one that is ahead,
// or else a single wrong time, or a second sender with a fast clock, would hide all that follow.
func (m *motion) takes(f *Fix) bool {
	switch {
	case m.Time == 0 || f.ahead() == m.ahead():
	case f.ahead() && f.Time-m.Time > m.hold && f.Received-m.Received <= m.hold:
		return false
	case m.ahead() && m.Time-f.Time > shortestHold && f.Received-f.Time <= shortestHold && f.Received >= m.Received:
		*m = motion{}
	}
	return f.Time > m.Time
}

func (m *motion) advance(f *Fix) {
	if m.hold = firstHold; m.Time != 0 && f.Time-m.Time <= longestHold {
		m.hold = min(max((f.Time-m.Time)*5/2, shortestHold), longestHold)
	}
	if delay := f.Received - f.Time; delay > 0 && delay < longestHold {
		m.hold = min(m.hold+delay, longestHold) // the next fix takes as long to come
	}
	m.Fix = *f
	m.eastM, m.northM = geo.DegreeM(f.Lat)
	if elapsed := f.Time - m.anchor.Time; elapsed > longestHold {
		m.anchor, m.hasMeasure, m.up = *f, false, 0
	} else if elapsed >= shortestBaseline {
		m.measure(float64(elapsed) / 1000)
	}
	switch m.east, m.north = 0, 0; {
	case known(f.Speed) && (!f.Nose || !m.hasMeasure):
		sin, cos := math.Sincos(float64(f.Heading) * math.Pi / 180)
		speed := min(float64(f.Speed), topSpeed)
		m.east, m.north = speed*sin, speed*cos
	case m.hasMeasure:
		m.east, m.north = m.measured[0], m.measured[1]
	}
}

func (m *motion) measure(seconds float64) {
	east, north := degreesEast(m.anchor.Lng, m.Lng)*m.eastM/seconds, (m.Lat-m.anchor.Lat)*m.northM/seconds
	if squared := east*east + north*north; squared < leastSpeed*leastSpeed || squared > topSpeed*topSpeed {
		east, north = 0, 0
	}
	climb, _ := rise(&m.anchor, &m.Fix)
	if m.up = climb / seconds; !(math.Abs(m.up) >= leastClimb && math.Abs(m.up) <= topClimb) {
		m.up = 0
	}
	m.anchor, m.measured, m.hasMeasure = m.Fix, [2]float64{east, north}, true
}

func degreesEast(from, to float64) float64 {
	switch east := to - from; {
	case east > 180:
		return east - 360
	case east < -180:
		return east + 360
	default:
		return east
	}
}

// rise is how far b lies above a. Two that know only their heights above the ground are taken to share it.
func rise(a, b *Fix) (metres float64, comparable bool) {
	if metres := b.Sea - a.Sea; known(metres) {
		return float64(metres), true
	}
	return float64(b.Low - a.Low), known(b.Low - a.Low)
}

// threat is where one aircraft lies from another, at the time of the later of their fixes.
type threat struct {
	at, otherAt          int64 // by the clock of each
	lasts                int64
	east, north, up      float64
	rangeM               float64 // along the ground
	heightsCanBeCompared bool
}

func (t threat) reversed() threat {
	t.at, t.otherAt, t.east, t.north, t.up = t.otherAt, t.at, -t.east, -t.north, -t.up
	return t
}

// threatens reports whether b is within a separation of a, or will be within the lookahead on their present courses.
func threatens(a, b *motion, sidewaysM, verticalM float64) (t threat, found bool) {
	lead := b.Time - a.Time
	if a.ahead() != b.ahead() { // their clocks differ, and neither fix can be later than its receipt
		lead = min(b.Time, b.Received) - min(a.Time, a.Received)
	}
	if lead > a.hold || -lead > b.hold {
		return t, false
	}
	t.at, t.otherAt = a.Time+max(lead, 0), b.Time+max(-lead, 0)
	ageA, ageB := float64(t.at-a.Time)/1000, float64(t.otherAt-b.Time)/1000
	t.east = degreesEast(a.Lng, b.Lng)*(a.eastM+b.eastM)/2 + b.east*ageB - a.east*ageA
	t.north = (b.Lat-a.Lat)*(a.northM+b.northM)/2 + b.north*ageB - a.north*ageA
	east, north := b.east-a.east, b.north-a.north
	from, to := within(east*east+north*north, t.east*east+t.north*north, t.east*t.east+t.north*t.north, sidewaysM, 0, lookaheadS)
	if from > to {
		return t, false
	}
	if t.up, t.heightsCanBeCompared = rise(&a.Fix, &b.Fix); t.heightsCanBeCompared {
		up := b.up - a.up
		t.up += b.up*ageB - a.up*ageA
		from, to = within(up*up, t.up*up, t.up*t.up, verticalM, from, to)
	} else if float64(a.Sea-b.Low) > highestGroundM || float64(b.Sea-a.Low) > highestGroundM {
		return t, false
	}
	t.rangeM, t.lasts = math.Sqrt(t.east*t.east+t.north*t.north), max(firstHold, a.hold, b.hold)
	return t, from <= to
}

// within narrows a span of seconds to where a distance is under a limit. Its square is vv·t² + 2·pv·t + pp.
func within(vv, pv, pp, limit, from, to float64) (float64, float64) {
	if vv == 0 && pp < limit*limit {
		return from, to
	}
	discriminant := pv*pv - vv*(pp-limit*limit)
	if discriminant <= 0 {
		return 1, 0
	}
	root := math.Sqrt(discriminant)
	return max(from, (-pv-root)/vv), min(to, (-pv+root)/vv)
}

// reach bounds all that lies within some metres of the aircraft, for as long as its fix can count.
func (m *motion) reach(metres float64) geo.Box {
	seconds := float64(m.hold)/1000 + lookaheadS
	east, north, eastM := m.east*seconds, m.north*seconds, max(m.eastM, 1)
	return geo.Box{
		West: m.Lng + max((min(east, 0)-metres)/eastM, -180), East: m.Lng + min((max(east, 0)+metres)/eastM, 180),
		South: m.Lat + (min(north, 0)-metres)/m.northM, North: m.Lat + (max(north, 0)+metres)/m.northM,
	}
}
