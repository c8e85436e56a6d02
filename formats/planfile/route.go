package planfile

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

// place is a longitude and a latitude. Ground stations write 0,0 for "wherever the aircraft is".
type place [2]float64

var nowhere place

// unset is a number that a file leaves null or NaN.
var unset = math.NaN()

// placeOf takes a position that is wholly unset for nowhere. One that is half set fails its check.
func placeOf(lat, lng float64) place {
	if math.IsNaN(lat) && math.IsNaN(lng) {
		return nowhere
	}
	return place{lng, lat}
}

func (p place) check() error {
	if math.IsNaN(p[0]) || math.IsNaN(p[1]) {
		return invalid("a position needs both a latitude and a longitude")
	}
	if math.Abs(p[0]) <= 180 && math.Abs(p[1]) <= 90 {
		return nil
	}
	return invalid("latitude %v, longitude %v is not on the Earth", p[1], p[0])
}

// route is one unbroken flight.
type route struct {
	line    []place
	swings  []swing
	highest []events.Height // one for each datum
}

// swing is a stretch of the line, ends included, that the aircraft flies around and not through.
type swing struct {
	first, last int
	reachM      float64
}

func (r *route) flyTo(places ...place) {
	for _, p := range places {
		if p != nowhere && p != r.end() {
			r.line = append(r.line, p)
		}
	}
}

// flyAround circles a place, or follows an outline, at some distance. With no place it circles where it is.
func (r *route) flyAround(reachM float64, places ...place) {
	r.flyTo(places[0])
	first := len(r.line) - 1
	if r.flyTo(places[1:]...); reachM > 0 && first >= 0 {
		r.swings = append(r.swings, swing{first, len(r.line) - 1, reachM})
	}
}

// branchTo adds a leg that may or may not be flown, by going there and back.
func (r *route) branchTo(p place) { r.flyTo(p, r.end()) }

func (r *route) end() place {
	if len(r.line) == 0 {
		return nowhere
	}
	return r.line[len(r.line)-1]
}

func (r *route) climbTo(h events.Height) {
	if math.IsNaN(h.M) {
		return // the aircraft keeps the height that it has
	}
	if i := slices.IndexFunc(r.highest, func(known events.Height) bool { return known.Ref == h.Ref }); i >= 0 {
		r.highest[i].M = max(r.highest[i].M, h.M)
	} else {
		r.highest = append(r.highest, h)
	}
}

// ceilings returns one height, unless the route has heights that cannot be compared. A height above
// the terrain compares with no other kind, since the ground along the route is not that at take-off.
func (r *route) ceilings(ground *events.Height) (tops []events.Height) {
	site := geo.SiteAt(r.line[0][0], r.line[0][1], ground)
	under := func(h, top events.Height) bool {
		metres, known := site.Convert(h, top.Ref, geo.Ceiling)
		return known && metres <= top.M && (h.Ref == events.AGL) == (top.Ref == events.AGL)
	}
	for _, h := range r.highest {
		if !slices.ContainsFunc(tops, func(top events.Height) bool { return under(h, top) }) {
			tops = append(slices.DeleteFunc(tops, func(top events.Height) bool { return under(top, h) }), h)
		}
	}
	for i := range tops { // a flight down a valley is highest where it takes off
		if start, known := site.Convert(events.Height{Ref: events.Takeoff}, tops[i].Ref, geo.Ceiling); known {
			tops[i].M = max(tops[i].M, start)
		}
	}
	return tops
}

// volumes returns the route's corridor, and a wider one for each swing with the legs into and out of it.
func (r *route) volumes(radiusM float64, ground *events.Height) (volumes []events.Volume, err error) {
	if len(r.line) == 0 {
		return nil, errNoWaypoints
	}
	if len(r.highest) == 0 && len(r.line) > 1 {
		return nil, invalid("no waypoint of the mission has a height")
	}
	for _, s := range append([]swing{{0, len(r.line), 0}}, r.swings...) {
		footprint, err := corridor(r.line[max(s.first-1, 0):min(s.last+2, len(r.line))], radiusM+math.Ceil(s.reachM))
		if err != nil {
			return nil, err
		}
		for _, top := range r.ceilings(ground) {
			top.M = math.Round((top.M+ClearanceM)*100) / 100
			volumes = append(volumes, events.Volume{Footprint: footprint, Band: events.Band{Floor: &events.Height{Ref: events.AGL}, Ceiling: &top}})
		}
	}
	return volumes, nil
}

func corridor(line []place, radiusM float64) (f events.Footprint, err error) {
	var coordinates any = line
	if f.Geometry.Type, f.RadiusM = "LineString", radiusM; len(line) == 1 {
		f.Geometry.Type, coordinates = "Point", line[0]
	}
	f.Geometry.Coordinates, err = json.Marshal(coordinates)
	return f, err
}
