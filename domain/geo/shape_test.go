package geo_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

// xy is metres east and north on a plane that touches the Earth. Seen from the Earth's centre, great
// circles are straight lines on it, so school geometry can check the sphere's.
type xy struct{ x, y float64 }

// site is where the plane touches.
type site struct{ lng, lat float64 }

var sites = map[string]site{
	"Shenzhen": {113.94, 22.54}, "null island": {0, 0}, "antimeridian": {180, -17},
	"north pole": {0, 90}, "beside the south pole": {-60, -89.995},
}

// radii are the ellipsoid's, of its curvature towards the east and the north.
func (s site) radii() (eastM, northM float64) {
	w2 := 1 - 0.00669438*math.Pow(math.Sin(s.lat*math.Pi/180), 2)
	return 6_378_137 / math.Sqrt(w2), 6_335_439.3 / math.Pow(w2, 1.5)
}

func (s site) lngLat(p xy) (lng, lat float64) {
	eastM, northM := s.radii()
	up, east := geo.At(s.lng, s.lat), geo.At(s.lng+90, 0)
	place := s2.LatLngFromPoint(s2.Point{Vector: up.Add(east.Mul(p.x / eastM)).Add(up.Cross(east.Vector).Mul(p.y / northM))})
	return place.Lng.Degrees(), place.Lat.Degrees()
}

func (s site) positions(line []xy) (positions [][2]float64) {
	for _, p := range line {
		lng, lat := s.lngLat(p)
		positions = append(positions, [2]float64{lng, lat})
	}
	return positions
}

// drawing is a line with a radius, or else polygons of closed rings.
type drawing struct {
	line     []xy
	radiusM  float64
	polygons [][][]xy
}

func (d drawing) at(t *testing.T, s site) events.Footprint {
	t.Helper()
	var polygons [][][][2]float64
	for i, rings := range d.polygons {
		polygons = append(polygons, nil)
		for _, ring := range rings {
			polygons[i] = append(polygons[i], s.positions(ring))
		}
	}
	kind, coordinates := "MultiPolygon", any(polygons)
	switch {
	case len(d.line) == 1:
		kind, coordinates = "Point", s.positions(d.line)[0]
	case len(d.line) > 1:
		kind, coordinates = "LineString", s.positions(d.line)
	case len(polygons) == 1:
		kind, coordinates = "Polygon", polygons[0]
	}
	raw, err := json.Marshal(coordinates)
	if err != nil {
		t.Fatal(err)
	}
	return events.Footprint{Geometry: events.Geometry{Type: kind, Coordinates: raw}, RadiusM: d.radiusM}
}

func (d drawing) lines() [][]xy { return append(slices.Concat(d.polygons...), d.line) }

// distance is how close the way from a to b comes to the drawing, by a look at every edge.
func (d drawing) distance(a, b xy) float64 {
	for _, rings := range d.polygons {
		if encloses(rings, a) {
			return 0
		}
	}
	nearest := math.Inf(1)
	for _, line := range d.lines() {
		for i, c := range line {
			e := line[max(0, i-1)]
			if side(a, b, c)*side(a, b, e) < 0 && side(c, e, a)*side(c, e, b) < 0 {
				return 0
			}
			nearest = min(nearest, toEdge(a, c, e), toEdge(b, c, e), toEdge(c, a, b))
		}
	}
	return nearest
}

func encloses(rings [][]xy, p xy) (inside bool) {
	for _, ring := range rings {
		for i, b := range ring[1:] {
			if a := ring[i]; (a.y > p.y) != (b.y > p.y) && p.x < a.x+(p.y-a.y)/(b.y-a.y)*(b.x-a.x) {
				inside = !inside
			}
		}
	}
	return inside
}

func side(a, b, p xy) float64 { return (b.x-a.x)*(p.y-a.y) - (b.y-a.y)*(p.x-a.x) }

func toEdge(p, a, b xy) float64 {
	dx, dy, along := b.x-a.x, b.y-a.y, 0.0
	if a != b {
		along = max(0, min(1, ((p.x-a.x)*dx+(p.y-a.y)*dy)/(dx*dx+dy*dy)))
	}
	return math.Hypot(p.x-a.x-along*dx, p.y-a.y-along*dy)
}

func near(rng *rand.Rand, centre xy, withinM float64) xy {
	return xy{centre.x + (2*rng.Float64()-1)*withinM, centre.y + (2*rng.Float64()-1)*withinM}
}

// star is a concave ring, wound either way, whose corners lie from half of radiusM to all of it from its centre.
func star(rng *rand.Rand, centre xy, radiusM float64) []xy {
	ring := make([]xy, 6+rng.IntN(40))
	for i := range ring {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(ring)))
		reach := radiusM * (1 + rng.Float64()) / 2
		ring[i] = xy{centre.x + reach*cos, centre.y + reach*sin}
	}
	return closed(rng, ring...)
}

// closed closes a ring, from any of its corners and in either direction.
func closed(rng *rand.Rand, corners ...xy) []xy {
	first := rng.IntN(len(corners))
	ring := slices.Concat(corners[first:], corners[:first+1])
	if rng.IntN(2) == 0 {
		slices.Reverse(ring)
	}
	return ring
}

var drawings = map[string]func(*rand.Rand) drawing{
	"circle": func(rng *rand.Rand) drawing { return drawing{line: []xy{near(rng, xy{}, 300)}, radiusM: 600} },
	"corridor": func(rng *rand.Rand) drawing {
		line := []xy{{}}
		for range 1 + rng.IntN(40) {
			line = append(line, near(rng, line[len(line)-1], 300))
		}
		return drawing{line: line, radiusM: 80}
	},
	"concave": func(rng *rand.Rand) drawing { return drawing{polygons: [][][]xy{{star(rng, xy{}, 1200)}}} },
	"with a hole": func(rng *rand.Rand) drawing {
		return drawing{polygons: [][][]xy{{star(rng, xy{}, 1200), star(rng, xy{}, 500)}}}
	},
	"islands, one in a hole": func(rng *rand.Rand) drawing {
		return drawing{polygons: [][][]xy{{star(rng, xy{}, 1000), star(rng, xy{}, 400)}, {star(rng, xy{}, 150)}, {star(rng, xy{1200, 900}, 300)}}}
	},
	// Real files have outlines that touch themselves, which leaves their winding undefined.
	"figure of eight": func(rng *rand.Rand) drawing {
		return drawing{polygons: [][][]xy{{closed(rng, xy{}, xy{900, 800}, xy{900, -800}, xy{}, xy{-500, 400}, xy{-500, -400})}}}
	},
	"spike": func(rng *rand.Rand) drawing {
		return drawing{polygons: [][][]xy{{closed(rng, xy{}, xy{900, 800}, xy{}, xy{100, -900}, xy{-900, -700}, xy{-800, 400})}}}
	},
}

func TestShapesAgreeWithBruteForce(t *testing.T) {
	for kind, draw := range drawings {
		for name, site := range sites {
			t.Run(kind+" at "+name, func(t *testing.T) {
				for seed := range uint64(8) {
					rng := rand.New(rand.NewPCG(seed, 0))
					checkShape(t, rng, site, draw(rng), float64(seed%3)*50)
				}
			})
		}
	}
}

func checkShape(t *testing.T, rng *rand.Rand, s site, d drawing, marginM float64) {
	t.Helper()
	footprint := d.at(t, s)
	shape, err := geo.ShapeOf(footprint, marginM)
	if err != nil || geo.Check(footprint.Geometry) != nil {
		t.Fatalf("%+v is refused: %v, %v", d, err, geo.Check(footprint.Geometry))
	}
	const blurM = 0.01 // the plane and the sphere differ by less
	reachM := d.radiusM + marginM
	for i := range 60 {
		a := near(rng, xy{}, 1500)
		b := near(rng, a, float64(i%2)*700)
		distance := d.distance(a, b)
		if distance > 0 && math.Abs(distance-reachM) < blurM {
			continue
		}
		want := distance <= reachM
		lngA, latA := s.lngLat(a)
		lngB, latB := s.lngLat(b)
		switch {
		case shape.Touches(geo.At(lngA, latA), geo.At(lngB, latB)) != want:
			t.Fatalf("Touches(%v, %v) is not %v, with margin %v, for %+v", a, b, want, marginM, d)
		case a == b && shape.Contains(geo.At(lngA, latA)) != want:
			t.Fatalf("Contains(%v) is not %v, with margin %v, for %+v", a, want, marginM, d)
		case want && !shape.Box().Overlaps(geo.BoxOfWay(lngA, latA, lngB, latB)):
			t.Fatalf("box %v misses the way from %v to %v, for %+v", shape.Box(), a, b, d)
		}
	}
}

func TestOutlineIsInside(t *testing.T) {
	shape, err := geo.ShapeOf(events.Footprint{Geometry: geometry("Polygon", `[[[0,0],[1,0],[1,1],[0,1],[0,0]]]`)}, 0)
	if err != nil {
		t.Fatal(err)
	}
	for p, want := range map[site]bool{{0, 0}: true, {1, 1}: true, {0.5, 0}: true, {1, 0.5}: true, {0.5, -1e-7}: false} {
		if got := shape.Contains(geo.At(p.lng, p.lat)); got != want {
			t.Errorf("Contains(%v) = %v", p, got)
		}
	}
}
