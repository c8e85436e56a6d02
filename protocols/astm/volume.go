// Package astm speaks ASTM F3548-21 and F3411-22a: their JSON, their tokens, and their calls to a DSS and to other providers.
// Its types have only the fields that Skyledger uses.
package astm

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

// The range of heights that the standards allow.
const (
	lowestM  = -8000
	highestM = 100_000
)

// Time is an instant.
type Time struct {
	Value  time.Time `json:"value"`
	Format string    `json:"format"`
}

// TimeOf returns an instant as the standards write it.
func TimeOf(t time.Time) Time { return Time{t.UTC(), "RFC3339"} }

// LatLng is a place.
type LatLng struct {
	Lat float64 `json:"lat"`
	Lng float64 `json:"lng"`
}

// Altitude is a height above a datum.
type Altitude struct {
	Value     float64 `json:"value"`
	Reference string  `json:"reference"`
	Units     string  `json:"units"`
}

// AltitudeOf returns metres above the ellipsoid.
func AltitudeOf(metres float64) *Altitude { return &Altitude{metres, "W84", "M"} }

// Volume is a piece of airspace for a while.
type Volume struct {
	Space struct {
		Circle  *circle   `json:"outline_circle,omitempty"`
		Polygon *polygon  `json:"outline_polygon,omitempty"`
		Lower   *Altitude `json:"altitude_lower,omitempty"`
		Upper   *Altitude `json:"altitude_upper,omitempty"`
	} `json:"volume"`
	Start Time `json:"time_start,omitzero"`
	End   Time `json:"time_end,omitzero"`
}

type circle struct {
	Center *LatLng `json:"center"`
	Radius struct {
		Value float64 `json:"value"`
		Units string  `json:"units"`
	} `json:"radius"`
}

type polygon struct {
	Vertices []LatLng `json:"vertices"`
}

// VolumesOf writes circles and polygons without holes, whose heights are above the ellipsoid.
func VolumesOf(volumes []events.Volume) []Volume {
	all := make([]Volume, len(volumes))
	for i, v := range volumes {
		out := &all[i]
		out.Start, out.End = TimeOf(v.Start), TimeOf(v.End)
		out.Space.Lower, out.Space.Upper = AltitudeOf(v.Floor.M), AltitudeOf(v.Ceiling.M)
		if v.Geometry.Type == "Point" {
			var center [2]float64
			_ = json.Unmarshal(v.Geometry.Coordinates, &center) // it was checked before it was stored
			out.Space.Circle = &circle{Center: &LatLng{center[1], center[0]}}
			out.Space.Circle.Radius.Value, out.Space.Circle.Radius.Units = v.RadiusM, "M"
			continue
		}
		var rings [1][][2]float64
		_ = json.Unmarshal(v.Geometry.Coordinates, &rings) // likewise
		out.Space.Polygon = new(polygon)
		for _, corner := range rings[0][1:] {
			out.Space.Polygon.Vertices = append(out.Space.Polygon.Vertices, LatLng{corner[1], corner[0]})
		}
	}
	return all
}

// AreaOf returns a box as a volume of any height.
func AreaOf(b geo.Box, start, end time.Time) Volume {
	v := Volume{Start: TimeOf(start), End: TimeOf(end)}
	v.Space.Lower, v.Space.Upper = AltitudeOf(lowestM), AltitudeOf(highestM)
	west, east := geo.WrapLng(b.West), geo.WrapLng(b.East)
	v.Space.Polygon = &polygon{[]LatLng{{b.South, west}, {b.South, east}, {b.North, east}, {b.North, west}}}
	return v
}

// Stored checks a volume that someone else wrote. A missing height is taken to be as far as the standard allows.
func (v Volume) Stored() (stored events.Volume, err error) {
	switch space := v.Space; {
	case (space.Circle == nil) == (space.Polygon == nil):
		return stored, errors.New("needs either a circle or a polygon")
	case space.Circle == nil:
		ring := make([][2]float64, len(space.Polygon.Vertices))
		for i, corner := range space.Polygon.Vertices {
			ring[i] = [2]float64{corner.Lng, corner.Lat}
		}
		stored.Footprint = geo.PolygonOf(ring)
	case space.Circle.Center == nil || space.Circle.Radius.Value <= 0 || space.Circle.Radius.Units != "M":
		return stored, errors.New("a circle needs a center, and a radius in M")
	default:
		stored.Footprint = geo.CircleOf([2]float64{space.Circle.Center.Lng, space.Circle.Center.Lat}, space.Circle.Radius.Value)
	}
	if _, err := geo.ShapeOf(stored.Footprint, 0); err != nil {
		return stored, err
	}
	if stored.Floor, err = v.Space.Lower.stored(lowestM); err != nil {
		return stored, err
	} else if stored.Ceiling, err = v.Space.Upper.stored(highestM); err != nil {
		return stored, err
	}
	// Times are kept to the millisecond, and rounded outwards.
	stored.Start = events.Instant(v.Start.Value.UnixMilli())
	stored.End = events.Instant(v.End.Value.Add(time.Millisecond - 1).UnixMilli())
	if stored.Floor.M > stored.Ceiling.M || v.Start.Value.IsZero() || stored.End.Before(stored.Start) || stored.End.Year() > 9999 || stored.Start.Year() < 1 {
		return stored, errors.New("needs a start before its end, and a lower altitude beneath its upper")
	}
	return stored, nil
}

func (a *Altitude) stored(missing float64) (*events.Height, error) {
	if a == nil {
		return &events.Height{M: missing, Ref: events.WGS84}, nil
	} else if a.Reference != "W84" || a.Units != "M" {
		return nil, fmt.Errorf("an altitude must be in M above W84, not %.10q above %.10q", a.Units, a.Reference)
	}
	return &events.Height{M: a.Value, Ref: events.WGS84}, nil
}

// StoredVolumes is Stored for a list.
func StoredVolumes(volumes []Volume) (stored []events.Volume, err error) {
	for i, v := range volumes {
		one, err := v.Stored()
		if err != nil {
			return nil, fmt.Errorf("volume %d: %w", i, err)
		}
		stored = append(stored, one)
	}
	return stored, nil
}
