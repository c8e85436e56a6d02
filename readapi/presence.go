package readapi

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/readapi/audit"
)

const (
	// boxStepDeg is the spacing of corners along a box's parallels, from which an edge bows by under a metre.
	boxStepDeg   = 0.05
	widestBoxDeg = 90
)

type presenceQuery struct {
	Paged
	Period
	Boxed
	Near      []float64    `query:"near" minItems:"2" maxItems:"2" doc:"lng,lat: the centre of a circle."`
	RadiusM   float64      `query:"radiusM" default:"1000" exclusiveMinimum:"0" maximum:"1000000" doc:"Around near."`
	Polygon   []float64    `query:"polygon" minItems:"6" maxItems:"2000" doc:"lng,lat,lng,lat,…"`
	FloorM    string       `query:"floorM" doc:"Metres above heightRef."`
	CeilingM  string       `query:"ceilingM" doc:"Likewise."`
	HeightRef events.Datum `query:"heightRef" default:"agl" enum:"agl,amsl,wgs84,takeoff"`
}

type presence struct {
	DeviceID string             `json:"deviceId"`
	Kind     events.DeviceClass `json:"kind" enum:"drone,vehicle,equipment"`
	Visits   []alerting.Visit   `json:"visits" nullable:"false" doc:"Oldest first, and at most 100: the last then takes in the rest."`
}

func (r *Reads) listPresence(ctx context.Context, caller *domain.Caller, in *presenceQuery) (*struct{ Body PeriodList[presence] }, error) {
	from, to, err := in.orLastHour()
	after, cursorErr := in.place()
	shape, shapeErr := in.shape()
	band, bandErr := in.band()
	if err = cmp.Or(err, cursorErr, shapeErr, bandErr); err == nil {
		_, err = r.indexed(ctx, in.Fresh)
	}
	if err != nil {
		return nil, err
	}
	q := audit.Presence{
		Areas:  []*airspace.FenceLayer{{Span: timetable.Span{From: from, Until: to + 1}, Shape: shape, Band: band, Rule: events.NoFly}},
		Device: r.Registry.State(caller.Tenant).Device,
		Sweep: func(from, to int64) (*audit.Sweep, error) {
			return r.sweep(ctx, caller, from, to, math.MaxInt64, "from")
		},
	}
	visits, err := q.Visits(ctx)

	var items []presence
	for _, id := range slices.Sorted(maps.Keys(visits)) {
		if id > after.ID && len(items) <= in.Limit {
			items = append(items, presence{id, q.Device(id).Kind, visits[id]})
		}
	}
	page := listOf(items, in.Limit, func(p *presence) place { return place{ID: p.DeviceID} })
	return &struct{ Body PeriodList[presence] }{PeriodList[presence]{page.Body, Gaps{r.removed(caller, "", from, to)}}}, err
}

func (in *presenceQuery) shape() (*geo.Shape, error) {
	var (
		field       string
		area        events.Footprint
		coordinates any
	)
	area.Geometry.Type = "Polygon"
	box, err := in.box()
	switch given := min(len(in.Near), 1) + min(len(in.Polygon), 1) + min(len(in.BBox), 1); {
	case err != nil:
		return nil, err
	case given != 1:
		return nil, domain.Refuse(domain.Malformed, "area_required", "name one area: near with radiusM, polygon or bbox")
	case in.Near != nil && math.IsNaN(in.RadiusM):
		return nil, domain.InvalidField("radiusM", "must be a number")
	case in.Near != nil:
		field, area.Geometry.Type, area.RadiusM, coordinates = "near", "Point", in.RadiusM, in.Near
	case in.Polygon != nil:
		ring := slices.Collect(slices.Chunk(in.Polygon, 2))
		field, coordinates = "polygon", [][][]float64{append(ring, ring[0])}
	case max(box.East-box.West, box.North-box.South) > widestBoxDeg:
		return nil, domain.InvalidField("bbox", "may span at most %d degrees each way", widestBoxDeg)
	default:
		field, coordinates = "bbox", [][][2]float64{ringOf(box)}
	}
	if area.Geometry.Coordinates, err = json.Marshal(coordinates); err != nil {
		return nil, domain.InvalidField(field, "must be finite numbers")
	}
	if err := geo.Check(area.Geometry); err != nil {
		return nil, domain.InvalidField(field, "%v", err)
	}
	return geo.ShapeOf(area, 0)
}

func ringOf(box *geo.Box) (ring [][2]float64) {
	steps := max(1, math.Ceil((box.East-box.West)/boxStepDeg))
	corner := func(step, lat float64) [2]float64 {
		return [2]float64{math.Remainder(box.West+(box.East-box.West)*step/steps, 360), lat}
	}
	for step := 0.0; step <= steps; step++ {
		ring = append(ring, corner(step, box.South))
	}
	for step := steps; step >= 0; step-- {
		ring = append(ring, corner(step, box.North))
	}
	return append(ring, ring[0])
}

func (in *presenceQuery) band() (band events.Band, err error) {
	height := func(field, text string) *events.Height {
		if text == "" {
			return nil
		}
		metres, parseErr := strconv.ParseFloat(text, 64)
		if parseErr != nil || math.IsNaN(metres) || math.IsInf(metres, 0) {
			err = domain.InvalidField(field, "must be a number of metres")
		}
		return &events.Height{M: metres, Ref: in.HeightRef}
	}
	band = events.Band{Floor: height("floorM", in.FloorM), Ceiling: height("ceilingM", in.CeilingM)}
	if err == nil && band.Floor != nil && band.Ceiling != nil && band.Ceiling.M < band.Floor.M {
		err = domain.InvalidField("ceilingM", "lies below floorM")
	}
	return geo.Grounded(band), err
}
