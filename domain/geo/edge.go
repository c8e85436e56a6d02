package geo

import (
	"math"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"
)

// NearEdge reports whether p lies within some metres of the shape's edge, on either side of it.
func (s *Shape) NearEdge(p s2.Point, metres float64) bool {
	nearest, found := s.nearestOnOutline(p, angleOf(metres))
	if !found {
		return false
	}
	// The edge lies a reach beyond the outline.
	beyond := DistanceM(p, nearest)
	if s.covers(p) {
		beyond = -beyond
	}
	return math.Abs(beyond-s.reach.metres) <= metres
}

// nearestOnOutline looks no further than the shape's reach and some slack.
func (s *Shape) nearestOnOutline(p s2.Point, slack s1.Angle) (nearest s2.Point, found bool) {
	var from, to s2.Point
	least := s1.InfChordAngle()
	for _, part := range s.outline {
		if p.Distance(part.center) > part.radius.Angle()+slack {
			continue
		}
		for i := range len(part.vertices) - 1 {
			if distance, nearer := s2.UpdateMinDistance(p, part.vertices[i], part.vertices[i+1], least); nearer {
				least, from, to, found = distance, part.vertices[i], part.vertices[i+1], true
			}
		}
	}
	if found {
		_, nearest = closest(p, p, from, to)
	}
	return nearest, found
}

// WayOut returns the nearest place outside the shape, to within a few metres. A place outside is its own way out.
func (s *Shape) WayOut(p s2.Point) s2.Point {
	const compassPoints, leastStepM, stepsAcross = 24, 5, 200
	nearest, _ := s.nearestOnOutline(p, math.Pi)
	// Straight across the nearest edge is best, unless more of the shape lies behind it.
	bearings := []float64{Bearing(p, nearest), Bearing(p, nearest) + 180}
	for i := range compassPoints {
		bearings = append(bearings, float64(i)*360/compassPoints)
	}
	best, bestM := p, 2*min(s.outer.Angle().Radians(), math.Pi/2)*mostRadiusM+2*leastStepM
	stepM := max(leastStepM, bestM/stepsAcross)
	for _, bearing := range bearings {
		outM := 0.0
		for outM < bestM && s.Contains(Moved(p, bearing, outM)) {
			outM += stepM
		}
		for back := stepM / 2; back > 0.5 && outM > 0; back /= 2 {
			if !s.Contains(Moved(p, bearing, outM-back)) {
				outM -= back
			}
		}
		if outM < bestM {
			best, bestM = Moved(p, bearing, outM+1), outM // the metre more outlasts rounding
		}
	}
	return best
}
