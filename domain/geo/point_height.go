package geo

import (
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// HeightOf gives a point's height above a datum, from the best of the heights that it carries.
// Takeoff, which may be nil, is the take-off point as a plan or the device gives it.
func HeightOf(p *point.Point, above events.Datum, takeoff *events.Height) (metres float64, known bool) {
	if exact, _ := above.Reading(); p.Has(exact) {
		return p.Get(exact), true
	} else if above == events.AGL && p.Has(point.HeightTakeoff) {
		return p.Get(point.HeightTakeoff), true // there is no terrain here, or the point would have its own
	}
	metres, known = seaHeight(p, takeoff)
	if known && above != events.AMSL {
		var datum float64
		if above == events.WGS84 {
			datum, known = ellipsoidAt(p)
		} else {
			datum, known = TakeoffOf(p, takeoff)
		}
		metres = Tidy(metres - datum)
	}
	if !known && above == events.Takeoff && p.Has(point.HeightAGL) {
		return p.Get(point.HeightAGL), true
	} else if !known {
		return 0, false
	}
	return metres, true
}

// StatedSeaHeight is a point's height above sea level, if it states that or one above the ellipsoid.
func StatedSeaHeight(p *point.Point) (metres float64, known bool) {
	if p.Has(point.HeightAMSL) {
		return p.Get(point.HeightAMSL), true
	} else if !p.Has(point.HeightWGS84) {
		return 0, false
	}
	ellipsoid, known := ellipsoidAt(p)
	return Tidy(p.Get(point.HeightWGS84) + ellipsoid), known
}

func seaHeight(p *point.Point, takeoff *events.Height) (metres float64, known bool) {
	if metres, known = StatedSeaHeight(p); known {
		return metres, true
	} else if p.Has(point.HeightAGL) && p.Has(point.Ground) {
		return Tidy(p.Get(point.Ground) + p.Get(point.HeightAGL)), true
	}
	level, known := TakeoffOf(p, takeoff)
	for _, r := range [...]point.Reading{point.HeightTakeoff, point.HeightAGL} {
		if known && p.Has(r) {
			return Tidy(level + p.Get(r)), true
		}
	}
	return 0, false
}

// TakeoffOf is the height above sea level at which a point's flight took off: as given, or else as the flight's points have shown.
func TakeoffOf(p *point.Point, given *events.Height) (metres float64, known bool) {
	switch {
	case given == nil:
		return p.Get(point.TakeoffLevel), p.Has(point.TakeoffLevel)
	case given.Ref == events.WGS84:
		ellipsoid, known := ellipsoidAt(p)
		return given.M + ellipsoid, known
	}
	return given.M, true
}

func ellipsoidAt(p *point.Point) (metres float64, known bool) {
	return -GeoidM(p.Get(point.Lng), p.Get(point.Lat)), p.Positioned()
}
