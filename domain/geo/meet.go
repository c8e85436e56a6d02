package geo

import (
	"math"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"
)

// Meets returns a place that lies in both shapes, if there is one. Shapes that touch meet,
// and so, to be safe, do those too entwined to be told apart quickly.
func (s *Shape) Meets(o *Shape) (place s2.Point, met bool) { return s.Within(o, 0) }

// Within is Meets for shapes that must keep some metres apart. The place may then lie between them.
func (s *Shape) Within(o *Shape, gapM float64) (place s2.Point, met bool) {
	gap := s1.ChordAngleFromAngle(angleOf(gapM))
	apart := func(a s2.Point, radiusA s1.ChordAngle, b s2.Point, radiusB s1.ChordAngle) bool {
		return !radiusA.IsInfinity() && apart(a, radiusA.Add(gap), b, radiusB)
	}
	if apart(s.center, s.outer, o.center, o.outer) {
		return place, false
	}
	limit := reachOf(s.reach.metres + o.reach.metres + gapM)
	budget := maxNearPairs / 10 // these pairs need distances, which cost more than crossings
	for _, mine := range s.outline {
		for _, theirs := range o.outline {
			if apart(mine.center, mine.radius, theirs.center, theirs.radius) {
				continue
			} else if budget--; budget < 0 {
				return mine.vertices[0], true
			}
			if a, b, near := mine.within(theirs, limit); near {
				// Each shape reaches its share of the way across the gap.
				return s2.Interpolate(s.reach.metres/limit.metres, a, b), true
			}
		}
	}
	// The outlines keep clear of each other, so each ring lies wholly inside the other shape, or outside.
	if place, met = s.cornerIn(o); !met {
		place, met = o.cornerIn(s)
	}
	return place, met
}

func (s *Shape) cornerIn(o *Shape) (s2.Point, bool) {
	for _, part := range s.outline {
		if corner := part.vertices[0]; o.covers(corner) {
			return corner, true
		}
	}
	return s2.Point{}, false
}

func apart(a s2.Point, radiusA s1.ChordAngle, b s2.Point, radiusB s1.ChordAngle) bool {
	return !radiusA.IsInfinity() && !radiusB.IsInfinity() && s2.ChordAngleBetweenPoints(a, b) > radiusA.Add(radiusB)
}

// within returns a place on each stretch, no further apart than limit, if there are such.
func (s stretch) within(o stretch, limit reach) (onS, onO s2.Point, near bool) {
	for i := range len(s.vertices) - 1 {
		a, b := s.vertices[i], s.vertices[i+1]
		for j := range len(o.vertices) - 1 {
			if c, d := o.vertices[j], o.vertices[j+1]; limit.spans(a, b, c, d) {
				onS, onO = closest(a, b, c, d)
				return onS, onO, true
			}
		}
	}
	return onS, onO, false
}

// LngLat returns a place in degrees, to about a centimetre.
func LngLat(p s2.Point) [2]float64 {
	place := s2.LatLngFromPoint(p)
	return [2]float64{math.Round(place.Lng.Degrees()*1e7) / 1e7, math.Round(place.Lat.Degrees()*1e7) / 1e7}
}
