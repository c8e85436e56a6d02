package geo

import "math"

// CRS is a coordinate reference system that a sender or a map uses. Everything is stored as WGS84.
type CRS string

// The systems. Maps of mainland China use the two shifted ones.
const (
	WGS84 CRS = "wgs84"
	GCJ02 CRS = "gcj02"
	BD09  CRS = "bd09"
)

// FromWGS84 converts a place into this system.
func (c CRS) FromWGS84(lng, lat float64) (x, y float64) {
	switch c {
	case GCJ02:
		return shiftToGCJ02(lng, lat)
	case BD09:
		return shiftToBD09(shiftToGCJ02(lng, lat))
	default:
		return lng, lat
	}
}

// ToWGS84 converts a place out of this system. The shifts have no closed inverse,
// but they vary so slowly that a few corrections come within a millimetre.
func (c CRS) ToWGS84(x, y float64) (lng, lat float64) {
	lng, lat = x, y
	for range 5 {
		gotX, gotY := c.FromWGS84(lng, lat)
		lng, lat = lng+x-gotX, lat+y-gotY
	}
	return math.Remainder(lng, 360), max(-90, min(90, lat))
}

func shiftToGCJ02(lng, lat float64) (float64, float64) {
	if lng < 72.004 || lng > 137.8347 || lat < 0.8293 || lat > 55.8271 {
		return lng, lat // the shift applies only around China
	}
	x, y := lng-105, lat-35
	wave := func(amplitude, halfTurns float64) float64 { return amplitude * math.Sin(halfTurns*math.Pi) * 2 / 3 }
	ripple := wave(20, 6*x) + wave(20, 2*x)
	northM := -100 + 2*x + 3*y + 0.2*y*y + 0.1*x*y + 0.2*math.Sqrt(math.Abs(x)) +
		ripple + wave(20, y) + wave(40, y/3) + wave(160, y/12) + wave(320, y/30)
	eastM := 300 + x + 2*y + 0.1*x*x + 0.1*x*y + 0.1*math.Sqrt(math.Abs(x)) +
		ripple + wave(20, x) + wave(40, x/3) + wave(150, x/12) + wave(300, x/30)

	// Metres become degrees on the Krasovsky ellipsoid.
	const axisM, eccentricity2, degrees = 6378245.0, 0.00669342162296594323, 180 / math.Pi
	sin, cos := math.Sincos(lat / degrees)
	w := math.Sqrt(1 - eccentricity2*sin*sin)
	return lng + eastM*w/(axisM*cos)*degrees, lat + northM*w*w*w/(axisM*(1-eccentricity2))*degrees
}

func shiftToBD09(lng, lat float64) (float64, float64) {
	const frequency = math.Pi * 3000 / 180
	radius := math.Hypot(lng, lat) + 0.00002*math.Sin(lat*frequency)
	sin, cos := math.Sincos(math.Atan2(lat, lng) + 0.000003*math.Cos(lng*frequency))
	return radius*cos + 0.0065, radius*sin + 0.006
}
