package planfile

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/skyledger/skyledger/domain"
)

// The MAVLink commands of a geofence. The first parameter is a polygon's number of vertices, or a circle's radius.
const (
	inclusionVertex = 5001
	exclusionVertex = 5002
	inclusionCircle = 5003
	exclusionCircle = 5004
)

const geofenceUnread = "the geofence was not read; the volumes follow the route alone"

var saysPlan = regexp.MustCompile(`"fileType"\s*:\s*"Plan"`)

// Fence is one shape of a mission's geofence.
type Fence struct {
	Name      string
	Inclusion bool         // the aircraft stays inside it, and otherwise outside
	Outline   [][2]float64 // longitudes and latitudes: a polygon's vertices, or a circle's centre
	RadiusM   float64
}

// IsMission reports whether a text is a .plan or a .waypoints file.
func IsMission(text []byte) bool {
	return bytes.HasPrefix(text, []byte(waypointsMark)) || bytes.HasPrefix(text, []byte("{")) && saysPlan.Match(text)
}

// Fences reads the geofence of such a text.
func Fences(text []byte) (fences []Fence, err error) {
	if bytes.HasPrefix(text, []byte(waypointsMark)) {
		fences, err = fencesOfWaypoints(string(text))
	} else {
		fences, err = fencesOfPlan(text)
	}
	for i := 0; i < len(fences) && err == nil; i++ {
		f := &fences[i]
		if f.Name = fmt.Sprint("Exclusion ", i+1); f.Inclusion {
			f.Name = fmt.Sprint("Inclusion ", i+1)
		}
		if err = f.check(); err != nil {
			err = domain.Within(fmt.Sprint("zone ", i+1), err)
		}
	}
	return fences, err
}

func (f *Fence) check() error {
	if circle, polygon := f.RadiusM > 0 && len(f.Outline) == 1, f.RadiusM == 0 && len(f.Outline) >= 3; !circle && !polygon {
		return invalid("a circle needs a radius, and a polygon three vertices")
	}
	for _, at := range f.Outline {
		if place(at) == nowhere {
			return invalid("a position needs both a latitude and a longitude")
		} else if err := place(at).check(); err != nil {
			return err
		}
	}
	return nil
}

type qgcGeofence struct {
	Circles []struct {
		Circle struct {
			Center coordinate
			Radius float64
		}
		Inclusion *bool
	}
	Polygons []struct {
		Polygon   []coordinate
		Inclusion *bool
	}
	Polygon []coordinate // the first version has only this, an inclusion
}

func (g *qgcGeofence) isEmpty() bool { return len(g.Circles)+len(g.Polygons)+len(g.Polygon) == 0 }

func fencesOfPlan(text []byte) (fences []Fence, err error) {
	plan, err := planIn(text)
	if err != nil {
		return nil, err
	}
	add := func(inclusion *bool, radiusM float64, outline ...coordinate) {
		if inclusion == nil {
			err = invalid("each shape of the geofence must say whether it is an inclusion")
			return
		}
		f := Fence{Inclusion: *inclusion, RadiusM: radiusM}
		for _, at := range outline {
			f.Outline = append(f.Outline, at.place())
		}
		fences = append(fences, f)
	}
	if len(plan.GeoFence.Polygon) > 0 {
		add(new(true), 0, plan.GeoFence.Polygon...)
	}
	for _, p := range plan.GeoFence.Polygons {
		add(p.Inclusion, 0, p.Polygon...)
	}
	for _, c := range plan.GeoFence.Circles {
		add(c.Inclusion, c.Circle.Radius, c.Circle.Center)
	}
	return fences, err
}

func (it item) isFence() bool { return it.command >= inclusionVertex && it.command <= exclusionCircle }

func fencesOfWaypoints(text string) (fences []Fence, err error) {
	s, err := scriptOf(text)
	items := slices.DeleteFunc(s.items, func(it item) bool { return !it.isFence() })
	for len(items) > 0 && err == nil {
		first, count := items[0], 1
		f := Fence{Inclusion: first.command == inclusionVertex || first.command == inclusionCircle, RadiusM: first.params[0]}
		if first.command < inclusionCircle {
			differs := func(it item) bool { return it.command != first.command || it.params[0] != first.params[0] }
			stated := first.params[0]
			if stated != math.Trunc(stated) || stated < 1 || stated > float64(len(items)) || slices.ContainsFunc(items[:int(stated)], differs) {
				return nil, domain.Within(first.source, invalid("its polygon should have %v vertices, in rows that follow each other", stated))
			}
			f.RadiusM, count = 0, int(stated)
		}
		for _, it := range items[:count] {
			f.Outline = append(f.Outline, it.places[0])
		}
		fences, items = append(fences, f), items[count:]
	}
	return fences, err
}
