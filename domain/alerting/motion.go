package alerting

import (
	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

const (
	airborneHeightM = 3
	airborneSpeed   = 3 // m/s

	topDroneSpeed  = 150 // m/s
	topGroundSpeed = 100
	fixErrorM      = 50

	// Beyond these, nothing is known of the way between two fixes.
	longestGap   = 10 * minute
	longestJumpM = 20_000
)

// flag notes on a new point its heights, and what it shows of the device's motion.
func (c *checker) flag(fixes recentFixes, p *point.Point) {
	device, before := c.device, fixes.last()
	if c.device.Tenant.Terrain != nil || p.Present&(1<<point.HeightAMSL|1<<point.HeightWGS84) != 0 {
		c.derive(fixes.before(p), p)
	}
	p.Flags &^= point.InAir | point.OnGround | point.Jump // a point may be decided on again
	if device.Kind == events.Drone {
		p.Flags |= flightOf(device, p)
	}
	if before != nil && p.Positioned() && jumps(device, before, p) {
		p.Flags |= point.Jump
	}
}

// flightOf returns InAir, OnGround, or neither when the point does not tell.
func flightOf(device *airspace.Device, p *point.Point) point.Flags {
	flying := p.Values[point.SaysAirborne] == 1
	if !p.Has(point.SaysAirborne) {
		height, known := reportedHeight(device, p)
		flying = height > airborneHeightM || p.Get(point.Speed) > airborneSpeed || p.Present&point.Derived != 0 && aloft(p)
		// Without any height, a drone that is not moving may as well be hovering.
		if !flying && !known && (!p.Has(point.Speed) || p.Present&point.Heights == 0) {
			return 0
		}
	}
	if flying {
		return point.InAir
	}
	return point.OnGround
}

// landed reports whether a point on the ground is too clear to be the low end of a noisy hover.
func landed(device *airspace.Device, p *point.Point) bool {
	height, known := reportedHeight(device, p)
	return p.Has(point.SaysAirborne) || known && height <= airborneHeightM/2.0 && p.Get(point.Speed) <= airborneSpeed/2.0
}

func jumps(device *airspace.Device, a, b *point.Point) bool {
	return fartherThan(a, b, FarthestM(device.Kind == events.Drone, b.Time-a.Time))
}

// FarthestM is how far apart two fixes can truly lie, given the time between them.
func FarthestM(drone bool, elapsedMs int64) float64 {
	speed := float64(topGroundSpeed)
	if drone {
		speed = topDroneSpeed
	}
	return speed*float64(elapsedMs)/float64(second) + fixErrorM
}

// travelled reports whether the device can be taken to have gone straight from a to b.
// It ignores b's Jump flag, which tells of the fix that lay before b when b arrived.
func travelled(device *airspace.Device, a, b *point.Point) bool {
	return a != nil && b.Time-a.Time <= longestGap && (!fartherThan(a, b, longestJumpM) || !jumps(device, a, b))
}

// longestStepM is at least the length of one step of a stored longitude or latitude.
var longestStepM = 111_700 * (&point.Point{Values: [point.ReadingCount]int64{point.Lat: 1}}).Get(point.Lat)

func fartherThan(a, b *point.Point, metres float64) bool {
	// A bound from the stored steps spares nearly every point the trigonometry.
	lng, lat := a.Values[point.Lng]-b.Values[point.Lng], a.Values[point.Lat]-b.Values[point.Lat]
	return float64(max(lng, -lng)+max(lat, -lat))*longestStepM > metres && geo.DistanceM(placeOf(a), placeOf(b)) > metres
}

func placeOf(p *point.Point) s2.Point { return geo.At(p.Get(point.Lng), p.Get(point.Lat)) }
