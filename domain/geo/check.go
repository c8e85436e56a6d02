package geo

import (
	"errors"
	"fmt"
	"slices"

	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/events"
)

// maxNearPairs bounds the stretches of outline that one question compares edge by edge, at about a tenth of a second.
const maxNearPairs = 50_000

// ErrIntricate refuses an outline that folds back on itself more than any real one does.
var ErrIntricate = errors.New("its outline is too intricate to check; simplify it")

// Check says what is wrong with a geometry, if anything.
func Check(g events.Geometry) error {
	parsed, err := parse(g)
	for i := 0; err == nil && i < len(parsed.polygons); i++ {
		err = checkPolygon(parsed.polygons[i])
	}
	return err
}

func checkPolygon(rings [][]s2.Point) error {
	var outline []stretch
	for _, ring := range rings {
		outline = append(outline, stretchesOf(ring, 0)...)
	}
	budget := maxNearPairs
	for i, one := range outline {
		for _, other := range outline[i:] {
			if apart(one.center, one.radius, other.center, other.radius) {
				continue
			} else if budget--; budget < 0 {
				return ErrIntricate
			}
			if at, crossed := one.crossing(other); crossed {
				place := s2.LatLngFromPoint(at)
				return fmt.Errorf("its outline crosses itself at [%.6f, %.6f]", place.Lng.Degrees(), place.Lat.Degrees())
			}
		}
	}

	shell := loopOf(rings[0])
	if shell.Area()*equatorM*equatorM < 1 {
		return errors.New("its outer ring encloses less than a square metre")
	}
	for i, hole := range rings[1:] {
		if !slices.ContainsFunc(hole, shell.ContainsPoint) {
			return fmt.Errorf("ring %d is a hole but lies outside ring 0; use a MultiPolygon for separate areas", i+1)
		}
	}
	return nil
}

func (s stretch) crossing(other stretch) (s2.Point, bool) {
	for i := range len(s.vertices) - 1 {
		a, b := s.vertices[i], s.vertices[i+1]
		crosser := s2.NewChainEdgeCrosser(a, b, other.vertices[0])
		for j, next := range other.vertices[1:] {
			if crosser.ChainCrossingSign(next) == s2.Cross {
				return s2.Intersection(a, b, other.vertices[j], next), true
			}
		}
	}
	return s2.Point{}, false
}
