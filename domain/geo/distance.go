package geo

import (
	"math"

	"github.com/golang/geo/r3"
	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"
)

// The WGS84 ellipsoid. Places are kept on a sphere, at their latitude and longitude, and lengths are measured on this.
const (
	equatorM      = 6_378_137.0
	eccentricity2 = 0.00669437999014
	// A radian is at least and at most this long, whatever its place and direction.
	leastRadiusM, mostRadiusM = 6_335_439.0, 6_399_594.0
)

// At returns the place at a longitude and latitude in degrees.
func At(lng, lat float64) s2.Point { return s2.PointFromLatLng(s2.LatLngFromDegrees(lat, lng)) }

// radii returns the ellipsoid's radii of curvature towards the east and the north, given the sine of a latitude.
func radii(sin float64) (east, north float64) {
	w2 := 1 - eccentricity2*sin*sin
	east = equatorM / math.Sqrt(w2)
	return east, east * (1 - eccentricity2) / w2
}

// DegreeM is the length of a degree of longitude and of latitude, at a latitude.
func DegreeM(lat float64) (east, north float64) {
	sin, cos := math.Sincos(lat * math.Pi / 180)
	east, north = radii(sin)
	return east * cos * math.Pi / 180, north * math.Pi / 180
}

// DistanceM is the length of the shortest way between two places. It takes the curvature of the way's middle,
// which is right to a metre up to 300 km, and to 0.3% at any distance.
func DistanceM(a, b s2.Point) float64 {
	middle, chord := a.Add(b.Vector).Normalize(), b.Sub(a.Vector)
	east, north := radii(middle.Z)
	northward := 0.0 // the square of the cosine of the course
	if whole := chord.Norm2() * (1 - middle.Z*middle.Z); whole > 0 {
		northward = min(1, chord.Z*chord.Z/whole)
	}
	return a.Distance(b).Radians() * math.Sqrt(north*north*northward+east*east*(1-northward))
}

// Moved returns the place that lies some metres away on a bearing, in degrees from true north.
func Moved(from s2.Point, bearing, metres float64) s2.Point {
	eastward := r3.Vector{X: -from.Y, Y: from.X}.Normalize()
	if eastward == (r3.Vector{}) {
		eastward.Y = 1 // at a pole
	}
	sin, cos := math.Sincos(bearing * math.Pi / 180)
	east, north := radii(from.Z)
	step := eastward.Mul(sin * metres / east).Add(from.Cross(eastward).Mul(cos * metres / north))
	along, ahead := math.Sincos(step.Norm())
	return s2.Point{Vector: from.Mul(ahead).Add(step.Normalize().Mul(along)).Normalize()}
}

// Bearing is the direction from one place to another, in degrees from true north.
func Bearing(from, to s2.Point) float64 {
	eastward := r3.Vector{X: -from.Y, Y: from.X}.Normalize()
	east, north := radii(from.Z)
	return math.Mod(math.Atan2(to.Dot(eastward)*east, to.Dot(from.Cross(eastward))*north)*180/math.Pi+360, 360)
}

// angleOf is the greatest angle that a length can span.
func angleOf(metres float64) s1.Angle { return s1.Angle(metres / leastRadiusM) }

// reach is a length, with the least and the greatest angle that it can span. Those settle nearly every comparison.
type reach struct {
	metres      float64
	least, most s1.ChordAngle
}

func reachOf(metres float64) reach {
	return reach{metres, s1.ChordAngleFromAngle(s1.Angle(metres / mostRadiusM)), s1.ChordAngleFromAngle(angleOf(metres))}
}

// spans reports whether two edges come within reach of each other.
func (r reach) spans(a, b, c, d s2.Point) bool {
	return edgesWithin(a, b, c, d, r.most) && (edgesWithin(a, b, c, d, r.least) || DistanceM(closest(a, b, c, d)) <= r.metres)
}

func edgesWithin(a, b, c, d s2.Point, limit s1.ChordAngle) bool {
	if s2.IsDistanceLess(a, c, d, limit) {
		return true
	}
	return a != b && (s2.IsDistanceLess(b, c, d, limit) ||
		s2.IsDistanceLess(c, a, b, limit) || s2.IsDistanceLess(d, a, b, limit) ||
		s2.CrossingSign(a, b, c, d) == s2.Cross)
}

func closest(a, b, c, d s2.Point) (onAB, onCD s2.Point) {
	switch {
	case a == b && c == d:
		return a, c
	case a == b:
		return a, s2.Project(a, c, d)
	case c == d:
		return s2.Project(c, a, b), c
	}
	return s2.EdgePairClosestPoints(a, b, c, d)
}
