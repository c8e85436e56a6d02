package logbook

import (
	"math"

	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events/point"
)

// Place is a position in steps of 10⁻⁷ degrees.
type Place struct{ Lng, Lat int32 }

const stepsPerDegree = 1e7

// Degrees returns the longitude and the latitude.
func (p Place) Degrees() (lng, lat float64) {
	return float64(p.Lng) / stepsPerDegree, float64(p.Lat) / stepsPerDegree
}

func (p Place) distanceTo(q Place) int64 {
	lng, lat := p.Degrees()
	toLng, toLat := q.Degrees()
	east, north := toLng-lng, toLat-lat
	// Over the short way between most fixes the Earth is flat, which takes far less trigonometry.
	if math.Abs(east)+math.Abs(north) > 0.05 {
		return int64(geo.DistanceM(geo.At(lng, lat), geo.At(toLng, toLat))*metre + 0.5)
	}
	eastM, northM := geo.DegreeM((lat + toLat) / 2)
	east, north = east*eastM, north*northM
	return int64(math.Sqrt(east*east+north*north)*metre + 0.5)
}

// towards returns the place that lies some share of the way to another, by the short way round the Earth.
func (p Place) towards(q Place, share float64) Place {
	const circle = 360 * stepsPerDegree
	east, north := math.Remainder(float64(q.Lng)-float64(p.Lng), circle), float64(q.Lat)-float64(p.Lat)
	return Place{int32(math.Remainder(float64(p.Lng)+east*share, circle)), int32(min(max(float64(p.Lat)+north*share, -circle/4), circle/4))}
}

type fix struct {
	at int64 // zero for none
	Place
}

func fixOf(p *point.Point) fix {
	return fix{p.Time, Place{int32(p.Values[point.Lng]), int32(p.Values[point.Lat])}}
}

// reach returns the distance to a later fix, and whether the device can have covered it.
func (f fix) reach(to fix, drone bool) (distance int64, possible bool) {
	distance = f.distanceTo(to.Place)
	return distance, f.at != 0 && float64(distance) <= alerting.FarthestM(drone, to.at-f.at)*metre
}
