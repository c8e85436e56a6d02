package geo

import (
	"encoding/json"
	"math"

	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/events"
)

// cornersPerEdge is how many corners the polygon around one edge of a corridor has.
const cornersPerEdge = 8

// CircleOf returns the footprint of a circle around a longitude and a latitude.
func CircleOf(center [2]float64, radiusM float64) events.Footprint {
	coordinates, _ := json.Marshal(center) // numbers always encode
	return events.Footprint{Geometry: events.Geometry{Type: "Point", Coordinates: coordinates}, RadiusM: radiusM}
}

// PolygonOf returns the footprint of a ring, which it closes.
func PolygonOf(ring [][2]float64) events.Footprint {
	if len(ring) > 0 {
		ring = append(ring, ring[0])
	}
	coordinates, _ := json.Marshal([][][2]float64{ring}) // numbers always encode
	return events.Footprint{Geometry: events.Geometry{Type: "Polygon", Coordinates: coordinates}}
}

// WrapLng brings a longitude within ±180°.
func WrapLng(lng float64) float64 { return math.Remainder(lng, 360) }

// Cover returns circles, and polygons without holes, that together contain the shape. They have so many corners at most,
// a circle counting as one. Where that is too few for a close fit, the fit is looser.
func (s *Shape) Cover(corners int) []events.Footprint {
	var (
		cover []events.Footprint
		lines []s2.Polyline // those that the shape reaches out from
	)
	for _, loops := range s.polygons {
		shell := loops[0].Vertices()
		cover, corners = append(cover, polygonAt(shell)), corners-len(shell)
		if s.reach.metres > hairM {
			lines = append(lines, append(shell[:len(shell):len(shell)], shell[0]))
		}
	}
	if s.polygons == nil {
		lines = []s2.Polyline{{s.outline[0].vertices[0]}}
		for _, part := range s.outline {
			lines[0] = append(lines[0], part.vertices[1:]...)
		}
	}
	outerM := s.outer.Angle().Radians() * mostRadiusM
	for slackM := 0.0; corners >= 0 && slackM < outerM; slackM = max(1, 2*slackM) {
		if edges := edgesOf(lines, slackM); len(edges)*cornersPerEdge <= corners {
			for _, edge := range edges {
				cover = append(cover, around(edge, s.reach.metres+slackM))
			}
			return cover
		}
	}
	return []events.Footprint{CircleOf(degreesOf(s.center), math.Ceil(min(outerM, math.Pi*mostRadiusM)))}
}

// edgesOf returns edges that pass within some metres of every part of the lines.
func edgesOf(lines []s2.Polyline, slackM float64) (edges []s2.Edge) {
	for _, line := range lines {
		kept := line.SubsampleVertices(reachOf(slackM).least.Angle())
		if len(kept) == 1 {
			kept = append(kept, kept[0])
		}
		for i := range len(kept) - 1 {
			edges = append(edges, s2.Edge{V0: line[kept[i]], V1: line[kept[i+1]]})
		}
	}
	return edges
}

// around returns a circle around a point, or else a polygon that has half an octagon at each end of the edge.
func around(edge s2.Edge, radiusM float64) events.Footprint {
	if edge.V0 == edge.V1 {
		return CircleOf(degreesOf(edge.V0), Tidy(radiusM))
	}
	cornerM := (radiusM*1.001 + 0.01) / math.Cos(math.Pi/cornersPerEdge)
	var ring []s2.Point
	for _, ends := range [...][2]s2.Point{{edge.V0, edge.V1}, {edge.V1, edge.V0}} {
		for _, turn := range [...]float64{112.5, 157.5, 202.5, 247.5} {
			ring = append(ring, Moved(ends[0], Bearing(ends[0], ends[1])+turn, cornerM))
		}
	}
	return polygonAt(ring)
}

func polygonAt(corners []s2.Point) events.Footprint {
	ring := make([][2]float64, len(corners))
	for i, corner := range corners {
		ring[i] = degreesOf(corner)
	}
	return PolygonOf(ring)
}

// degreesOf rounds only enough to give back the coordinates that a place was made from.
func degreesOf(p s2.Point) [2]float64 {
	at := s2.LatLngFromPoint(p)
	return [2]float64{math.Round(at.Lng.Degrees()*1e10) / 1e10, math.Round(at.Lat.Degrees()*1e10) / 1e10}
}
