package planfile

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/document"
)

// stop is a position of a route that was drawn on a map. Its height may be unset.
type stop struct {
	place
	height events.Height
}

// drawing is a GPX file, a KML file, or an element of a KML file that holds others.
type drawing struct {
	XMLName xml.Name

	Routes []struct {
		Points []gpxPoint `xml:"rtept"`
	} `xml:"rte"`
	Tracks []struct {
		Points []gpxPoint `xml:"trkseg>trkpt"`
	} `xml:"trk"`
	Waypoints []gpxPoint `xml:"wpt"`

	Mode        string    `xml:"altitudeMode"`
	Coordinates string    `xml:"coordinates"`
	Coords      []string  `xml:"coord"`
	Children    []drawing `xml:",any"`
}

type gpxPoint struct {
	Lat       string `xml:"lat,attr"`
	Lon       string `xml:"lon,attr"`
	Elevation string `xml:"ele"`
}

var (
	kmlDatums   = map[string]events.Datum{"absolute": events.AMSL, "relativeToGround": events.AGL}
	spacedComma = regexp.MustCompile(`\s*,\s*`)
)

// readDrawn reads the routes of GPX or KML texts. Where heightM is not 0, all are flown that high above the ground.
func readDrawn(heightM float64, texts ...[]byte) (m mission, err error) {
	var lines [][]stop
	for _, text := range texts {
		var root drawing
		if err := document.XML(text, &root); err != nil {
			return m, err
		}
		var more [][]stop
		switch root.XMLName.Local {
		case "gpx":
			more, err = root.gpxLines(&m, heightM)
		case "kml":
			more, err = root.kmlLines(&m)
		default:
			err = fmt.Errorf("the file is XML, but <%.40s> and not GPX or KML", root.XMLName.Local)
		}
		if lines = append(lines, more...); err != nil {
			return m, err
		}
	}
	for i, line := range lines {
		r, err := routeThrough(line, heightM)
		if err != nil {
			return m, domain.Within(fmt.Sprint("route ", i+1), err)
		}
		m.routes = append(m.routes, r)
	}
	return m, nil
}

func routeThrough(line []stop, heightM float64) (r route, err error) {
	if len(line) > maxItems {
		return r, errTooManyItems
	}
	for _, s := range line {
		if heightM != 0 {
			s.height = events.Height{M: heightM, Ref: events.AGL}
		}
		if err := s.check(); err != nil {
			return r, err
		} else if math.IsNaN(s.height.M) {
			return r, invalid("a position has no height; give heightM, how high the route is flown above the ground")
		}
		r.flyTo(s.place)
		r.climbTo(s.height)
	}
	return r, nil
}

const markersJoined = "the file has no line, so its points were joined in their order"

// gpxLines takes the routes, else the tracks, else the waypoints.
func (d *drawing) gpxLines(m *mission, heightM float64) (lines [][]stop, err error) {
	var lists [][]gpxPoint
	for _, route := range d.Routes {
		lists = append(lists, route.Points)
	}
	if len(d.Routes) > 0 && len(d.Tracks) > 0 {
		m.warn("the file has routes, so its tracks were not read")
	} else {
		for _, track := range d.Tracks {
			lists = append(lists, track.Points)
		}
	}
	if lists = slices.DeleteFunc(lists, func(list []gpxPoint) bool { return len(list) == 0 }); len(lists) == 0 && len(d.Waypoints) > 0 {
		m.warn(markersJoined)
		lists = append(lists, d.Waypoints)
	} else if len(d.Waypoints) > 0 {
		m.warn(markersUnread)
	}
	if heightM == 0 {
		m.warn("the elevations were read as the heights flown, above the sea; if they are those of the ground, give heightM")
	}
	for _, list := range lists {
		line := make([]stop, len(list))
		for i, p := range list {
			if line[i], err = stopAt(events.AMSL, p.Lon, p.Lat, strings.TrimSpace(p.Elevation)); err != nil {
				return nil, err
			}
		}
		lines = append(lines, withoutZeroHeights(line))
	}
	return lines, nil
}

const markersUnread = "markers and areas beside the route were not read"

// kmlLines takes the lines and tracks, else the points.
func (d *drawing) kmlLines(m *mission) (lines [][]stop, err error) {
	var markers []stop
	areas := false
	var visit func(d *drawing)
	visit = func(d *drawing) {
		var line []stop
		tuples := strings.Fields(spacedComma.ReplaceAllString(d.Coordinates, ","))
		for _, coord := range d.Coords {
			tuples = append(tuples, strings.Join(strings.Fields(coord), ","))
		}
		for _, tuple := range tuples {
			parts := append(strings.SplitN(tuple, ",", 3), "", "")
			s, fault := stopAt(kmlDatums[strings.TrimSpace(d.Mode)], parts[0], parts[1], parts[2])
			line, err = append(line, s), cmp.Or(err, fault)
		}
		switch name := d.XMLName.Local; {
		case name == "Polygon" || name == "NetworkLink":
			areas = true
			return
		case name == "Point":
			markers = append(markers, line...)
		case line != nil:
			lines = append(lines, withoutZeroHeights(line))
		}
		for i := range d.Children {
			visit(&d.Children[i])
		}
	}
	if visit(d); areas || lines != nil && markers != nil {
		m.warn(markersUnread)
	}
	if lines == nil && markers != nil {
		m.warn(markersJoined)
		lines = append(lines, withoutZeroHeights(markers))
	}
	return lines, err
}

// stopAt leaves the height unset if it is empty, or has no datum.
func stopAt(datum events.Datum, lng, lat, height string) (stop, error) {
	at, err := numbers("position", lng+","+lat, 2)
	if err != nil || strings.Contains(lng+lat, ",") {
		return stop{}, invalid("%.60q is not a longitude and a latitude, such as 8.54,47.37", lng+","+lat)
	}
	s := stop{place(at), events.Height{M: unset, Ref: datum}}
	if height == "" || datum == "" {
		return s, nil
	}
	metres, err := numbers("height", height, 1)
	if err == nil {
		s.height.M = metres[0]
	}
	return s, err
}

// withoutZeroHeights unsets the heights of a line that has 0 for all, as programs write when they know none.
func withoutZeroHeights(line []stop) []stop {
	if !slices.ContainsFunc(line, func(s stop) bool { return s.height.M != 0 }) {
		for i := range line {
			line[i].height.M = unset
		}
	}
	return line
}
