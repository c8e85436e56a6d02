package evidence

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// The size of the map, as in the report's template.
const (
	chartWidth, chartHeight = 880, 480
	chartFill               = 0.8
	metresPerDegree         = 111_195
	leastSpanM              = 200
)

// chart is a map with no background, north up, so that the report needs no network.
type chart struct {
	Areas      []area
	Track      string
	Start, End spot
	Alerts     []spot
	ScaleM     float64
	ScaleWidth float64

	lng, lat, perMetre float64 // its centre and scale
}

type spot struct {
	X, Y  float64
	Label string
}

// area is a footprint as an SVG path, whose stroke gives a circle or a corridor its width.
type area struct {
	Class, Label, Path string
	Stroke             float64
	Filled             bool
}

// chartOf frames the track and the plans. Fences show where they reach into that frame.
func chartOf(c *Case, track []point.Point) *chart {
	var way [][]float64
	for i := range track {
		way = append(way, []float64{track[i].Get(point.Lng), track[i].Get(point.Lat)})
	}
	framed, marginM := slices.Clone(way), 0.0
	volumes := slices.Clone(c.Replaced)
	for _, plan := range c.Plans {
		volumes = append(volumes, plan.Volumes...)
	}
	for _, v := range volumes {
		framed, marginM = append(framed, slices.Concat(linesOf(v.Geometry)...)...), max(marginM, v.RadiusM)
	}
	if len(framed) == 0 {
		return nil
	}

	m := frame(framed, marginM)
	for _, fence := range c.Fences {
		for _, part := range fence.Parts() {
			m.draw("fence", cmp.Or(fence.Name, fence.ID), part.Footprint)
		}
	}
	for _, v := range volumes {
		m.draw("volume", "Planned volume", v.Footprint)
	}
	if len(way) > 0 {
		m.Track, m.Start, m.End = m.path(way), m.spot(way[0]), m.spot(way[len(way)-1])
	}
	for _, alert := range c.Alerts {
		if alert.Lng != 0 || alert.Lat != 0 {
			at := m.spot([]float64{alert.Lng, alert.Lat})
			m.Alerts = append(m.Alerts, spot{at.X, at.Y, wordsOf(string(alert.Type))})
		}
	}
	return m
}

func frame(places [][]float64, marginM float64) *chart {
	var west, east float64 // of the first place, which holds across the antimeridian
	south, north := places[0][1], places[0][1]
	for _, p := range places {
		x := math.Remainder(p[0]-places[0][0], 360)
		west, east, south, north = min(west, x), max(east, x), min(south, p[1]), max(north, p[1])
	}
	m := &chart{lng: places[0][0] + (west+east)/2, lat: (south + north) / 2}
	span := func(degrees float64) float64 { return max(degrees*metresPerDegree+2*marginM, leastSpanM) }
	m.perMetre = chartFill * min(chartWidth/span((east-west)*m.narrowing()), chartHeight/span(north-south))
	m.ScaleM = math.Pow(10, math.Floor(math.Log10(chartWidth/3/m.perMetre)))
	m.ScaleWidth = math.Round(m.ScaleM * m.perMetre)
	return m
}

func (m *chart) narrowing() float64 { return math.Cos(m.lat * math.Pi / 180) }

func (m *chart) spot(place []float64) spot {
	perDegree := metresPerDegree * m.perMetre
	return spot{
		X: tenths(chartWidth/2 + math.Remainder(place[0]-m.lng, 360)*m.narrowing()*perDegree),
		Y: tenths(chartHeight/2 - (place[1]-m.lat)*perDegree),
	}
}

func (m *chart) path(line [][]float64) string {
	spots := make([]spot, len(line))
	for i, place := range line {
		spots[i] = m.spot(place)
	}
	return pathOf(spots)
}

func (m *chart) draw(class, label string, f events.Footprint) {
	a := area{Class: class, Label: label, Stroke: tenths(max(2*f.RadiusM*m.perMetre, 2)), Filled: strings.HasSuffix(f.Geometry.Type, "Polygon")}
	for _, line := range linesOf(f.Geometry) {
		a.Path += m.path(line)
	}
	m.Areas = append(m.Areas, a)
}

// linesOf lists a geometry's lines or rings. It has been checked on its way into the log.
func linesOf(g events.Geometry) [][][]float64 {
	depth := map[string]int{"Point": 3, "LineString": 2, "Polygon": 1}[g.Type]
	var polygons [][][][]float64
	_ = json.Unmarshal([]byte(strings.Repeat("[", depth)+string(g.Coordinates)+strings.Repeat("]", depth)), &polygons)
	return slices.Concat(polygons...)
}

// pathOf repeats the first spot, so that a lone one is drawn as a dot.
func pathOf(spots []spot) string {
	var path strings.Builder
	for i, s := range spots {
		if i == 0 {
			fmt.Fprintf(&path, "M%g %g", s.X, s.Y)
		}
		fmt.Fprintf(&path, "L%g %g", s.X, s.Y)
	}
	return path.String()
}

func tenths(v float64) float64 { return math.Round(v*10) / 10 }
