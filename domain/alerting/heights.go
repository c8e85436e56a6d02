package alerting

import (
	"math"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

const (
	// driftM is how far the height that a standing receiver gives may wander.
	driftM = 15
	// aloftM is more than the errors of the terrain and of a receiver together.
	aloftM = geo.TerrainToleranceM + driftM + 5
	// stepM is more than a standing receiver usually moves from one fix to the next.
	stepM = 8
)

// derive adds to a new point the ground beneath it, the level that it took off from, and its height above the ground.
// Before is the fix before it, or nil.
func (c *checker) derive(before, p *point.Point) {
	if p.Present&point.Derived != 0 {
		p.DropDerived() // a point may be decided on again
	}
	absolute := p.Has(point.HeightAMSL) || p.Has(point.HeightWGS84)
	terrain, drone := c.device.Tenant.Terrain, c.device.Kind == events.Drone && !c.device.IsTraffic()
	if !p.Positioned() || !absolute && (terrain == nil || !drone || p.Present&point.Heights == 0) {
		return
	}
	if terrain != nil {
		if ground, known := terrain.At(p.Get(point.Lng), p.Get(point.Lat)); known {
			p.Set(point.Ground, ground.M)
			p.SetExact(point.TerrainVersion, ground.Version)
		}
	}
	if statesLevel := absolute && p.Has(point.HeightTakeoff); drone && c.device.Ground == nil && !statesLevel {
		if level, known := takeoffLevel(before, p); known {
			p.Set(point.TakeoffLevel, level)
		}
	}
	if p.Has(point.Ground) && !p.Has(point.HeightAGL) {
		c.plans = c.device.ReservationsAt(p.Time, timeTolerance, c.plans[:0])
		if sea, known := geo.HeightOf(p, events.AMSL, c.ground()); known {
			p.Set(point.HeightAGL, sea-p.Get(point.Ground))
			p.Flags |= point.DerivedAGL
		}
	}
}

// takeoffLevel is the height above sea level at which a flight began. Each fix hands it on to the next.
func takeoffLevel(before, p *point.Point) (metres float64, known bool) {
	if before != nil && p.Time-before.Time > longestGap {
		before = nil
	}
	carried, carries := levelOf(before)
	saysLanded := p.Has(point.SaysAirborne) && p.Values[point.SaysAirborne] == 0
	sea, absolute := geo.StatedSeaHeight(p)
	switch {
	case absolute && p.Has(point.HeightAGL):
		return 0, false
	case absolute && saysLanded:
		return sea, true
	case absolute && carries:
		// A first fix that said nothing of its motion was in the air after all, if the next flies on at its height.
		return carried, tellsOfFlight(before) || sea-carried > driftM || !flies(before, p)
	case absolute:
		return sea, !flies(before, p) && (!p.Has(point.Ground) || sea-p.Get(point.Ground) <= aloftM)
	case !p.Has(point.HeightTakeoff) || !p.Has(point.Ground):
		return carried, carries
	case saysLanded:
		return p.Get(point.Ground) - p.Get(point.HeightTakeoff), true
	case carries && math.Abs(p.Get(point.HeightTakeoff)) > airborneHeightM/2.0:
		return carried, true
	case carries && p.Time-before.Time < minute && (flies(before, p) || before.Get(point.HeightAGL) > aloftM):
		return carried, true // over a valley, it may pass the level of its take-off as slowly as if it had landed
	}
	return p.Get(point.Ground), true
}

func levelOf(fix *point.Point) (metres float64, known bool) {
	if fix == nil {
		return 0, false
	} else if !fix.Has(point.HeightTakeoff) || fix.Has(point.TakeoffLevel) {
		return geo.TakeoffOf(fix, nil)
	}
	sea, known := geo.StatedSeaHeight(fix)
	return sea - fix.Get(point.HeightTakeoff), known
}

// flies reports whether a drone says that it is airborne, or moves as if it were.
func flies(before, p *point.Point) bool {
	switch {
	case p.Has(point.SaysAirborne):
		return p.Values[point.SaysAirborne] == 1
	case p.Has(point.Speed) || before == nil:
		return p.Get(point.Speed) > airborneSpeed
	}
	return fartherThan(before, p, max(stepM, airborneSpeed*float64(p.Time-before.Time)/float64(second)))
}

// reportedHeight is a drone's height above the ground or its take-off point, by nothing that the server has derived.
func reportedHeight(device *airspace.Device, p *point.Point) (metres float64, known bool) {
	if p.Present&point.Derived == 0 {
		return geo.HeightOf(p, events.AGL, device.Ground)
	}
	reported := *p
	reported.DropDerived()
	return geo.HeightOf(&reported, events.AGL, device.Ground)
}

// aloft reports whether derived heights show a drone in the air, beyond their errors.
func aloft(p *point.Point) bool {
	if sea, absolute := geo.StatedSeaHeight(p); absolute && p.Has(point.TakeoffLevel) && sea-p.Get(point.TakeoffLevel) > driftM {
		return true
	}
	// A drone that stands where it took off may stand on a roof.
	climb, known := geo.HeightOf(p, events.Takeoff, nil)
	atTakeoff := known && (p.Has(point.HeightTakeoff) || p.Has(point.TakeoffLevel)) && math.Abs(climb) <= airborneHeightM
	return p.Flags&point.DerivedAGL != 0 && p.Get(point.HeightAGL) > aloftM && !atTakeoff
}

// derivedSlackM is the further tolerance of a point's height above a datum, where that rests on what the server has derived.
func derivedSlackM(p *point.Point, above events.Datum) float64 {
	reading, _ := above.Reading()
	absolute := p.Has(point.HeightAMSL) || p.Has(point.HeightWGS84)
	if p.Present&point.Derived == 0 || p.Reported()&(1<<reading) != 0 || absolute && !geo.OverGround(above) {
		return 0
	}
	return geo.TerrainToleranceM
}
