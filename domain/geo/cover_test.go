package geo

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/skyledger/skyledger/events"
)

func TestCoverContainsItsShape(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		center, sizeM := At(random.Float64()*360-180, random.Float64()*170-85), math.Pow(10, 1.5+3*random.Float64())
		var ring [][2]float64
		for i, n := 0, 3+random.IntN(60); i < n; i++ {
			ring = append(ring, LngLat(Moved(center, 360*float64(i)/float64(n), sizeM*(0.6+0.4*random.Float64()))))
		}
		footprint := PolygonOf(ring)
		switch trial % 4 {
		case 0:
			line, _ := json.Marshal(ring)
			footprint = events.Footprint{Geometry: events.Geometry{Type: "LineString", Coordinates: line}, RadiusM: sizeM * random.Float64() / 4}
		case 1:
			footprint.RadiusM = sizeM / 10
		case 2:
			footprint = CircleOf(ring[0], sizeM)
		}
		shape, err := ShapeOf(footprint, 0)
		if err != nil {
			t.Fatal(err)
		}
		most, corners := []int{4, 40, 4500}[trial%3], 0
		var parts []*Shape
		for _, piece := range shape.Cover(most) {
			part, err := ShapeOf(piece, 0)
			if err != nil || Check(piece.Geometry) != nil && piece.RadiusM == 0 || piece.RadiusM > 0 != (piece.Geometry.Type == "Point") {
				t.Fatalf("trial %d: %s is not a circle or a sound polygon: %v", trial, piece.Geometry.Coordinates, err)
			}
			if parts, corners = append(parts, part), corners+1; part.polygons != nil {
				corners += part.polygons[0][0].NumVertices() - 1
			}
		}
		if corners > most {
			t.Fatalf("trial %d: %d corners, want at most %d", trial, corners, most)
		}
		for range 300 {
			corner := ring[random.IntN(len(ring))]
			place := Moved(At(corner[0], corner[1]), 360*random.Float64(), []float64{footprint.RadiusM * 0.9999, sizeM * random.Float64()}[random.IntN(2)])
			if shape.Contains(place) && !slices.ContainsFunc(parts, func(part *Shape) bool { return part.Contains(place) }) {
				t.Fatalf("trial %d: %v is in the shape and not in its cover", trial, LngLat(place))
			}
		}
	}
}

func TestCoverKeepsAPolygonAndFillsItsHole(t *testing.T) {
	const shell = "[8.5,47.3],[8.5123456,47.3],[8.5123456,47.31],[8.5,47.3]"
	shape, err := ShapeOf(events.Footprint{Geometry: events.Geometry{Type: "Polygon", Coordinates: []byte("[[" + shell + "],[[8.509,47.301],[8.511,47.301],[8.511,47.303],[8.509,47.301]]]")}}, 0)
	if err != nil {
		t.Fatal(err)
	}
	if cover := shape.Cover(3); len(cover) != 1 || string(cover[0].Geometry.Coordinates) != "[["+shell+"]]" {
		t.Errorf("the cover is %+v, want the shell as it was", cover)
	}
}
