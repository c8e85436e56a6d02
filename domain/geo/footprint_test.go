package geo_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

func geometry(kind, coordinates string) events.Geometry {
	return events.Geometry{Type: kind, Coordinates: []byte(coordinates)}
}

func TestCheckSaysWhatIsWrong(t *testing.T) {
	const square = `[[0,0],[4,0],[4,4],[0,4],[0,0]]`
	for name, tc := range map[string]struct{ kind, coordinates, want string }{
		"unknown type":     {"MultiPoint", `[[1,2]]`, "must be a GeoJSON Point, LineString, Polygon or MultiPolygon"},
		"no coordinates":   {"Point", ``, "the coordinates of a Point must have the form [lng, lat]"},
		"too shallow":      {"Polygon", square, "the coordinates of a Polygon must have the form [[[lng, lat], …], …]"},
		"no polygons":      {"MultiPolygon", `[]`, "the coordinates of a MultiPolygon must have the form [[[[lng, lat], …], …], …]"},
		"null latitude":    {"Point", `[1,null]`, "position 0 needs a longitude and a latitude"},
		"latitude first":   {"Point", `[22.5,113.9]`, "position 0, [22.5, 113.9], is out of range; longitude (±180) comes before latitude (±90)"},
		"line of one":      {"LineString", `[[1,2]]`, "a LineString needs at least 2 positions"},
		"antipodes":        {"LineString", `[[0,0],[180,0]]`, "positions 0 and 1 lie on opposite sides of the Earth; add one between them"},
		"too many":         {"LineString", "[" + strings.Repeat("[],", geo.MaxVertices) + "[]]", "has 50001 positions; the limit is 50000"},
		"no rings":         {"Polygon", `[]`, "a polygon needs an outer ring"},
		"open ring":        {"Polygon", `[[[0,0],[1,0],[1,1],[0,1]]]`, "ring 0 is not closed: repeat its first position at the end"},
		"repeated corners": {"Polygon", `[[[0,0],[1,0],[1,0],[0,0]]]`, "ring 0 needs at least 3 different corners"},
		"flat":             {"Polygon", `[[[0,0],[1,0],[2,0],[0,0]]]`, "its outer ring encloses less than a square metre"},
		"bow tie":          {"Polygon", `[[[0,0],[0.02,0.02],[0.02,0],[0,0.02],[0,0]]]`, "its outline crosses itself at [0.010000, 0.010000]"},
		"bad hole":         {"Polygon", `[` + square + `,[[1]]]`, "ring 1: position 0 needs a longitude and a latitude"},
		"hole outside":     {"Polygon", `[` + square + `,[[5,5],[6,5],[6,6],[5,5]]]`, "ring 1 is a hole but lies outside ring 0; use a MultiPolygon for separate areas"},
	} {
		t.Run(name, func(t *testing.T) {
			if err := geo.Check(geometry(tc.kind, tc.coordinates)); err == nil || err.Error() != tc.want {
				t.Errorf("got %v, want %s", err, tc.want)
			}
		})
	}
}

func TestCheckTakesWhatRealFilesHold(t *testing.T) {
	for name, ring := range map[string]string{
		"heights":                           `[[0,0,9],[1,0,9],[1,1,9],[0,0,9]]`,
		"a repeated corner":                 `[[0,0],[1,0],[1,0],[1,1],[0,0]]`,
		"closed from across the date line":  `[[180,0],[179,1],[179,-1],[-180,0]]`,
		"a polar cap drawn as a flat strip": `[[-180,80],[-60,80],[60,80],[180,80],[180,90],[-180,90],[-180,80]]`,
	} {
		if err := geo.Check(geometry("Polygon", "["+ring+"]")); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestIntricateOutlineIsRefused(t *testing.T) {
	var comb strings.Builder
	for tooth := range 10_000 {
		fmt.Fprintf(&comb, "[%v,%d],", float64(tooth)*1e-6, 1+tooth%2)
	}
	ring := "[[" + comb.String() + "[0.01,0],[0,0],[0,1]]]"
	if err := geo.Check(geometry("Polygon", ring)); !errors.Is(err, geo.ErrIntricate) {
		t.Errorf("got %v", err)
	}
}
