package geo_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

// The expected values are GeographicLib's.
func TestDistancesAreOnTheEllipsoid(t *testing.T) {
	for _, c := range []struct{ lngA, latA, lngB, latB, metres, bearing float64 }{
		{10, 0, 10, 0.01, 1105.74, 0.00},
		{10, 0, 10.01, 0, 1113.19, 90.00},
		{8.5, 47.4, 8.9, 47.1, 45047.56, 137.62},
		{179.9, -16.8, -179.8, -16.5, 46113.97, 43.99},
		{20, 80, 25, 80.5, 109766.80, 57.00},
		{-121, 38, -119, 39.5, 240725.83, 45.61},
	} {
		a, b := geo.At(c.lngA, c.latA), geo.At(c.lngB, c.latB)
		if got := geo.DistanceM(a, b); math.Abs(got-c.metres) > max(0.01, c.metres/300_000) {
			t.Errorf("%v: got %v m", c, got)
		}
		if got := geo.Bearing(a, b); math.Abs(got-c.bearing) > 0.02 {
			t.Errorf("%v: got a bearing of %v", c, got)
		}
		if off := geo.DistanceM(geo.Moved(a, c.bearing, c.metres), b); off > max(0.05, c.metres/2000) {
			t.Errorf("%v: moving there ends %v m off", c, off)
		}
	}
}

func shapeOf(t *testing.T, kind, coordinates string, radiusM float64) *geo.Shape {
	shape, err := geo.ShapeOf(events.Footprint{Geometry: events.Geometry{Type: kind, Coordinates: json.RawMessage(coordinates)}, RadiusM: radiusM}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return shape
}

// On a sphere, this circle would be 28 m off to the north and 6 m off to the east.
func TestARadiusIsTrueInEveryDirection(t *testing.T) {
	circle := shapeOf(t, "Point", "[10,0]", 5000)
	for metres, want := range map[float64]bool{4999.5: true, 5000.5: false} {
		if north, east := circle.Contains(geo.At(10, metres/110_574.28)), circle.Contains(geo.At(10+metres/111_319.49, 0)); north != want || east != want {
			t.Errorf("%v m to the north: %v; to the east: %v", metres, north, east)
		}
	}
}

func TestWayOut(t *testing.T) {
	const metre = 1 / 111_319.49
	for name, c := range map[string]struct {
		shape           *geo.Shape
		lng             float64
		bearing, metres float64
	}{
		"of a circle":   {shapeOf(t, "Point", "[10,0]", 500), 10 - 200*metre, 270, 300},
		"of a polygon":  {shapeOf(t, "Polygon", "[[[10,-1],[10.1,-1],[10.1,1],[10,1],[10,-1]]]", 0), 10.1 - 70*metre, 90, 70},
		"past a second": {shapeOf(t, "MultiPolygon", "[[[[10,-1],[10.01,-1],[10.01,1],[10,1],[10,-1]]],[[[10.005,-1],[10.2,-1],[10.2,1],[10.005,1],[10.005,-1]]]]", 0), 10 + 500*metre, 270, 500},
	} {
		here := geo.At(c.lng, 0)
		out := c.shape.WayOut(here)
		if c.shape.Contains(out) || math.Abs(geo.Bearing(here, out)-c.bearing) > 1 || math.Abs(geo.DistanceM(here, out)-c.metres) > 3 {
			t.Errorf("%s: %.1f m on %.0f°", name, geo.DistanceM(here, out), geo.Bearing(here, out))
		}
	}
}
