package geo

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/events"
)

// MaxVertices is the most positions that one geometry may have.
const MaxVertices = 50_000

// figure is a geometry on the sphere: a line, or polygons of closed rings. A point is a line to itself.
type figure struct {
	line     []s2.Point
	polygons [][][]s2.Point
}

// ShapeOf returns a footprint widened by a margin.
func ShapeOf(f events.Footprint, marginM float64) (*Shape, error) {
	parsed, err := parse(f.Geometry)
	if err != nil {
		return nil, err
	}
	return newShape(parsed, f.RadiusM+marginM), nil
}

// Pointers tell null from zero.
type positions [][]*float64

func parse(g events.Geometry) (figure, error) {
	var (
		line     positions
		polygons [][]positions
		target   any
		form     string
	)
	switch g.Type {
	case "Point":
		line = make(positions, 1)
		target, form = &line[0], "[lng, lat]"
	case "LineString":
		target, form = &line, "[[lng, lat], …]"
	case "Polygon":
		polygons = make([][]positions, 1)
		target, form = &polygons[0], "[[[lng, lat], …], …]"
	case "MultiPolygon":
		target, form = &polygons, "[[[[lng, lat], …], …], …]"
	default:
		return figure{}, errors.New("must be a GeoJSON Point, LineString, Polygon or MultiPolygon")
	}
	if json.Unmarshal(g.Coordinates, target) != nil || len(line)+len(polygons) == 0 {
		return figure{}, fmt.Errorf("the coordinates of a %s must have the form %s", g.Type, form)
	}

	total := len(line)
	for _, ring := range slices.Concat(polygons...) {
		total += len(ring)
	}
	switch {
	case total > MaxVertices:
		return figure{}, fmt.Errorf("has %d positions; the limit is %d", total, MaxVertices)
	case g.Type == "LineString" && len(line) < 2:
		return figure{}, errors.New("a LineString needs at least 2 positions")
	case line == nil:
		return parsePolygons(polygons)
	}
	points, err := parseLine(line)
	if len(points) == 1 {
		points = append(points, points[0])
	}
	return figure{line: points}, err
}

func parsePolygons(polygons [][]positions) (figure, error) {
	var f figure
	for _, polygon := range polygons {
		if len(polygon) == 0 {
			return f, errors.New("a polygon needs an outer ring")
		}
		var rings [][]s2.Point
		for i, raw := range polygon {
			ring, err := parseLine(raw)
			switch {
			case err != nil:
				return f, fmt.Errorf("ring %d: %w", i, err)
			case len(ring) > 0 && !ring[0].ApproxEqual(ring[len(ring)-1]):
				return f, fmt.Errorf("ring %d is not closed: repeat its first position at the end", i)
			case len(ring) < 4:
				return f, fmt.Errorf("ring %d needs at least 3 different corners", i)
			}
			rings = append(rings, ring)
		}
		f.polygons = append(f.polygons, rings)
	}
	return f, nil
}

func parseLine(line positions) ([]s2.Point, error) {
	points := make([]s2.Point, len(line))
	for i, position := range line {
		if len(position) < 2 || position[0] == nil || position[1] == nil {
			return nil, fmt.Errorf("position %d needs a longitude and a latitude", i)
		}
		lng, lat := *position[0], *position[1]
		if math.Abs(lng) > 180 || math.Abs(lat) > 90 {
			return nil, fmt.Errorf("position %d, [%v, %v], is out of range; longitude (±180) comes before latitude (±90)", i, lng, lat)
		}
		points[i] = At(lng, lat)
		if i > 0 && points[i].Dot(points[i-1].Vector) < -0.9999 {
			return nil, fmt.Errorf("positions %d and %d lie on opposite sides of the Earth; add one between them", i-1, i)
		}
	}
	return slices.CompactFunc(points, s2.Point.ApproxEqual), nil
}
