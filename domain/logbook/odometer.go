package logbook

import "github.com/skyledger/skyledger/domain/watch"

const (
	// An odometer may count in whole kilometres or miles.
	coarsestStep = 2000 * metre
	// Nothing keeps up its top speed around the clock.
	farthestDay = 2_500_000 * metre
	// A reading this little below the last is rounding, not a reset.
	backlash = 100 * metre
)

type reading struct{ at, value int64 }

// leadsTo reports whether the device can have driven from one reading to a later one.
func (r reading) leadsTo(next reading, drone bool) bool {
	step, elapsed := next.value-r.value, next.at-r.at
	return r.at != 0 && step >= 0 && float64(step-coarsestStep) <= watch.FarthestM(drone, elapsed)*metre && step <= farthestDay*(1+elapsed/day)
}

// odometer adds up the steps between a source's readings. While all are sound, that is the last less the first.
type odometer struct {
	tally
	good    reading // the last that was believed
	suspect reading // one since then that does not follow from it
}

func (o *odometer) add(now reading, drone bool) {
	o.readings++
	switch {
	case o.good.at == 0:
	case o.good.leadsTo(now, drone):
		o.distance += now.value - o.good.value
	case now.value < o.good.value && o.good.value-now.value <= backlash:
		return
	case now.value > o.suspect.value && o.suspect.leadsTo(now, drone):
		o.distance += now.value - o.suspect.value // it counts on from there, so it was reset or replaced
	default:
		o.suspect = now
		o.faults++
		return
	}
	o.good, o.suspect = now, reading{}
}
