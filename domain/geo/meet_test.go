package geo_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/domain/geo"
)

func (s site) xy(p s2.Point) xy {
	up, east := geo.At(s.lng, s.lat), geo.At(s.lng+90, 0)
	eastM, northM := s.radii()
	return xy{p.Dot(east.Vector) * eastM / p.Dot(up.Vector), p.Dot(up.Cross(east.Vector)) * northM / p.Dot(up.Vector)}
}

// placed shrinks a drawing and moves it, so that it may fit a hole or a bay of another. Corridors become thin.
func (d drawing) placed(scale float64, to xy) drawing {
	for _, line := range d.lines() {
		for i, p := range line {
			line[i] = xy{to.x + p.x*scale, to.y + p.y*scale}
		}
	}
	d.radiusM *= scale
	return d
}

// gap is how far two drawings lie apart, by a look at every pair of edges. It is at most 0 where they meet.
func gap(a, b drawing) float64 {
	nearest := math.Inf(1)
	for _, pair := range [][2]drawing{{a, b}, {b, a}} {
		for _, line := range pair[0].lines() {
			for i, p := range line {
				nearest = min(nearest, pair[1].distance(line[max(0, i-1)], p))
			}
		}
	}
	return nearest - a.radiusM - b.radiusM
}

func TestMeetsAgreesWithBruteForce(t *testing.T) {
	kinds := slices.Sorted(maps.Keys(drawings))
	for name, site := range sites {
		t.Run(name, func(t *testing.T) {
			outcomes := map[bool]int{}
			for seed := range 10 * len(kinds) * len(kinds) {
				rng := rand.New(rand.NewPCG(uint64(seed), 0))
				a := drawings[kinds[seed%len(kinds)]](rng)
				b := drawings[kinds[seed/len(kinds)%len(kinds)]](rng).placed(math.Pow(100, -rng.Float64()), near(rng, xy{}, 1000))
				outcomes[checkMeets(t, rng, site, a, b)]++
			}
			if min(outcomes[true], outcomes[false]) < 100 {
				t.Errorf("got outcomes %v; want plenty of each", outcomes)
			}
		})
	}
}

func checkMeets(t *testing.T, rng *rand.Rand, s site, a, b drawing) (met bool) {
	t.Helper()
	const blurM = 0.01
	shapeOf := func(d drawing) *geo.Shape {
		shape, err := geo.ShapeOf(d.at(t, s), 0)
		if err != nil {
			t.Fatal(err)
		}
		return shape
	}
	inBoth := func(p xy, slackM float64) bool {
		return a.distance(p, p) <= a.radiusM+slackM && b.distance(p, p) <= b.radiusM+slackM
	}
	one, other, apartM := shapeOf(a), shapeOf(b), gap(a, b)
	for _, pair := range [][2]*geo.Shape{{one, other}, {other, one}} {
		var place s2.Point
		switch place, met = pair[0].Meets(pair[1]); {
		case met && apartM > blurM || !met && apartM <= 0:
			t.Fatalf("met is %v across a gap of %v m, for %+v and %+v", met, apartM, a, b)
		case met && !inBoth(s.xy(place), blurM):
			t.Fatalf("%v does not lie in both %+v and %+v", s.xy(place), a, b)
		case met && !one.Box().Overlaps(other.Box()):
			t.Fatalf("the boxes of %+v and %+v do not overlap", a, b)
		}
	}
	corners := slices.Concat(b.lines()...)
	for i := 0; i < 100 && !met; i++ {
		if sample := near(rng, corners[i%len(corners)], b.radiusM+20); inBoth(sample, 0) {
			t.Fatalf("%v lies in both %+v and %+v, which do not meet", sample, a, b)
		}
	}
	return met
}
