// Package geo is geometry on the Earth: shapes, an index of them, distances, heights and map datums.
package geo

import (
	"math"
	"slices"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"
)

// Shape is everything within some reach of a point, a line or polygons. Edges are great circles.
// It is safe for concurrent use.
type Shape struct {
	// Two circles about one centre settle most questions without a look at the outline.
	center       s2.Point
	inner, outer s1.ChordAngle

	reach    reach
	polygons [][]*s2.Loop // each a shell, then its holes
	outline  []stretch
	box      Box
}

// stretch is a few consecutive edges, and a circle that holds them with their reach.
type stretch struct {
	vertices []s2.Point
	center   s2.Point
	radius   s1.ChordAngle
}

const (
	edgesPerStretch = 16
	// A hair of reach makes the outline itself count as inside.
	hairM = 0.001
)

func newShape(f figure, reachM float64) *Shape {
	reach := angleOf(reachM)
	s := &Shape{reach: reachOf(reachM + hairM), inner: s1.NegativeChordAngle}
	lines, bound := [][]s2.Point{}, s2.EmptyRect()
	if f.line != nil {
		lines, bound = append(lines, f.line), (*s2.Polyline)(&f.line).RectBound()
	}
	for _, rings := range f.polygons {
		var loops []*s2.Loop
		for _, ring := range rings {
			lines, loops = append(lines, ring), append(loops, loopOf(ring))
		}
		s.polygons, bound = append(s.polygons, loops), bound.Union(loops[0].RectBound())
	}
	for _, line := range lines {
		s.outline = append(s.outline, stretchesOf(line, reach)...)
	}
	s.box = boxOf(bound).Widen(reachM)
	s.center, s.outer = circleAround(slices.Concat(lines...), reach)

	if s.covers(s.center) {
		nearest := s1.InfChordAngle()
		for _, line := range lines {
			for i := range len(line) - 1 {
				nearest, _ = s2.UpdateMinDistance(s.center, line[i], line[i+1], nearest)
			}
		}
		s.inner = s1.ChordAngleFromAngle(nearest.Angle() + s.reach.least.Angle())
	}
	return s
}

// loopOf takes a closed ring in either direction, since real files ignore GeoJSON's winding rule.
func loopOf(ring []s2.Point) *s2.Loop {
	loop := s2.LoopFromPoints(slices.Clone(ring[:len(ring)-1]))
	center, radius := circleAround(ring, 0)
	if radius.IsInfinity() {
		loop.Normalize()
	} else if loop.ContainsPoint(s2.Point{Vector: center.Mul(-1)}) {
		// A ring that touches itself has no winding to go by, but the far side of the Earth is outside it.
		loop.Invert()
	}
	return loop
}

func stretchesOf(line []s2.Point, reach s1.Angle) []stretch {
	var stretches []stretch
	for start := 0; start < len(line)-1; start += edgesPerStretch {
		part := stretch{vertices: line[start:min(start+edgesPerStretch+1, len(line))]}
		part.center, part.radius = circleAround(part.vertices, reach)
		stretches = append(stretches, part)
	}
	return stretches
}

func circleAround(points []s2.Point, reach s1.Angle) (center s2.Point, radius s1.ChordAngle) {
	for _, p := range points {
		center.Vector = center.Add(p.Vector)
	}
	center.Vector = center.Normalize()
	for _, p := range points {
		radius = max(radius, s2.ChordAngleBetweenPoints(center, p))
	}
	if radius >= s1.RightChordAngle || !center.IsUnit() {
		// Past a hemisphere, a circle no longer holds the edges between its points.
		return points[0], s1.InfChordAngle()
	}
	return center, s1.ChordAngleFromAngle(min(radius.Angle()+reach+angleOf(0.01), math.Pi))
}

// Box bounds the shape.
func (s *Shape) Box() Box { return s.box }

// Center is the middle of the shape's corners. It may lie outside the shape.
func (s *Shape) Center() s2.Point { return s.center }

// Intricacy is about how many steps a question to the shape may take.
func (s *Shape) Intricacy() int { return len(s.outline) }

// Smaller returns the shape that reaches less far.
func Smaller(a, b *Shape) *Shape {
	if b.outer < a.outer {
		return b
	}
	return a
}

// Start returns where a corridor begins. Any other shape has no start.
func (s *Shape) Start() (_ s2.Point, corridor bool) {
	first := s.outline[0].vertices
	return first[0], s.polygons == nil && first[0] != first[1]
}

// Contains reports whether p lies in the shape.
func (s *Shape) Contains(p s2.Point) bool {
	switch distance := s2.ChordAngleBetweenPoints(s.center, p); {
	case distance > s.outer:
		return false
	case distance < s.inner:
		return true
	}
	return s.covers(p) || s.reaches(p, p)
}

// Touches reports whether any part of the way from a to b lies in the shape.
func (s *Shape) Touches(a, b s2.Point) bool {
	return s2.IsDistanceLess(s.center, a, b, s.outer) && (s.reaches(a, b) || s.covers(a))
}

func (s *Shape) covers(p s2.Point) bool {
	holds := func(loop *s2.Loop) bool { return loop.ContainsPoint(p) }
	return slices.ContainsFunc(s.polygons, func(loops []*s2.Loop) bool {
		return holds(loops[0]) && !slices.ContainsFunc(loops[1:], holds)
	})
}

// reaches reports whether the outline comes within reach of the way from a to b.
func (s *Shape) reaches(a, b s2.Point) bool {
	for _, part := range s.outline {
		if !s2.IsDistanceLess(part.center, a, b, part.radius) {
			continue
		}
		for i := range len(part.vertices) - 1 {
			if s.reach.spans(a, b, part.vertices[i], part.vertices[i+1]) {
				return true
			}
		}
	}
	return false
}

// Leaves reports whether the way between two places in the shape runs outside it for more than a few metres.
func (s *Shape) Leaves(a, b s2.Point) bool {
	const stepM, mostSteps = 5, 500
	if max(s2.ChordAngleBetweenPoints(s.center, a), s2.ChordAngleBetweenPoints(s.center, b)) < s.inner || !s.reaches(a, b) {
		return false
	}
	steps := min(math.Ceil(DistanceM(a, b)/stepM), mostSteps)
	for step := 1.0; step < steps; step++ {
		if !s.Contains(s2.Interpolate(step/steps, a, b)) {
			return true
		}
	}
	return false
}
