package flightlog

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/document"
)

// ownNamespace is that of what our export adds to a KML line: a list of its times, and one of its heights above each datum.
const ownNamespace = "urn:skyledger:kml:1"

// maxElementBytes is twice what our export puts in one element.
const maxElementBytes = 4 << 20

// maxPlacemarkBytes bounds the text that is held until a placemark ends, since a track gives all its times before its positions.
const maxPlacemarkBytes = 64 << 20

var errElementTooLarge = fmt.Errorf("%w: an element's text may hold %d MiB", document.ErrTooLarge, maxElementBytes>>20)

// placemark is what has been read of a KML placemark.
type placemark struct {
	name, mode   string
	times        []string
	begin        string   // of its TimeSpan
	positions    []string // each a longitude, a latitude and perhaps a height
	heights      map[string][]string
	data, altRef string // the name of the Data being read, and the value of that one
}

// readKML reads gx:Tracks, the lines of our export, and points that have a TimeStamp.
func (r *reader) readKML(in xml.TokenReader) error {
	r.Format = "kml"
	l := r.newLines()
	var p placemark
	var content []byte
	held := 0
	for {
		token, err := in.Token()
		switch token := token.(type) {
		case xml.StartElement:
			content = content[:0]
			l.begin(&p, token)
		case xml.CharData:
			content = append(content, token...)
			if len(content) > maxElementBytes {
				return errElementTooLarge
			}
		case xml.EndElement:
			if name := token.Name.Local; name == "Track" || name == "Placemark" {
				err = l.readPlacemark(&p)
				p.times, p.positions, held = nil, nil, 0
			} else if held += len(content); held > maxPlacemarkBytes || len(p.times)+len(p.positions) > maxPoints {
				return fmt.Errorf("%w: a placemark may hold %d MiB of text, and %d times and positions", document.ErrTooLarge, maxPlacemarkBytes>>20, maxPoints)
			} else {
				p.take(token.Name, strings.TrimSpace(string(content)))
			}
		}
		if errors.Is(err, io.EOF) {
			return l.flush()
		} else if err != nil {
			return err
		}
	}
}

func (l *lines) begin(p *placemark, start xml.StartElement) {
	switch start.Name.Local {
	case "Placemark":
		*p = placemark{heights: map[string][]string{}}
	case "Track":
		p.times, p.positions = nil, nil
	case "NetworkLink":
		l.note("these elements were not read", start.Name.Local)
	case "Data", "SimpleData", "SimpleArrayData":
		for _, attribute := range start.Attr {
			if attribute.Name.Local == "name" {
				p.data = attribute.Value
			}
		}
		if p.data != "altRef" {
			l.note(unreadProperties, p.data)
		}
	}
}

func (p *placemark) take(element xml.Name, text string) {
	switch name := element.Local; {
	case p.heights == nil: // no placemark has begun
	case element.Space == ownNamespace && name == "times":
		p.times = strings.Fields(text)
	case element.Space == ownNamespace:
		if _, isDatum := events.Datum(name).Reading(); isDatum {
			p.heights[name] = strings.Fields(text)
		}
	case name == "name":
		p.name = cmp.Or(p.name, text)
	case name == "altitudeMode":
		p.mode = text
	case name == "when":
		p.times = append(p.times, text)
	case name == "begin":
		p.begin = text
	case name == "value" && p.data == "altRef":
		p.altRef = text
	case name == "coord":
		p.positions = append(p.positions, text)
	case name == "coordinates":
		// Some programs put spaces around the commas, though KML has them part positions.
		text = strings.NewReplacer(" , ", ",", ", ", ",", " ,", ",").Replace(strings.Join(strings.Fields(text), " "))
		p.positions = append(p.positions, strings.Fields(text)...)
	}
}

func (l *lines) readPlacemark(p *placemark) error {
	if len(p.times) == 0 && p.begin != "" && len(p.positions) == 1 {
		p.times = []string{p.begin}
	}
	switch {
	case len(p.positions) == 0:
		return nil
	case len(p.times) <= 1 && len(p.times) != len(p.positions):
		l.note("these placemarks have no time for each position, as a gx:Track has, and were not read", p.name)
		return nil
	case len(p.times) != len(p.positions):
		return fmt.Errorf("placemark %.60q has %d times for %d positions", p.name, len(p.times), len(p.positions))
	}
	for i, position := range p.positions {
		v, numbers := newVertex(), strings.Fields(strings.ReplaceAll(position, ",", " "))
		v.set("ts", p.times[i])
		for datum, heights := range p.heights {
			if i < len(heights) {
				v.set("heights."+datum, heights[i])
			}
		}
		for at, field := range []string{"lng", "lat", p.heightField()}[:min(len(numbers), 3)] {
			if !v.set(field, numbers[at]) && strings.Trim(numbers[at], "0.") != "" {
				l.note("the heights of these placemarks were not read, as their altitudeMode is not absolute or relativeToGround", p.name)
			}
		}
		if err := l.add(v, i == 0 && len(p.positions) > 1); err != nil {
			return err
		}
	}
	return nil
}

// heightField is empty where KML has a viewer ignore the third number.
func (p *placemark) heightField() string {
	switch {
	case p.mode == "absolute":
		return "heights.amsl"
	case p.mode == "relativeToGround" && p.altRef == string(events.Takeoff):
		return "heights.takeoff"
	case p.mode == "relativeToGround":
		return "heights.agl"
	}
	return ""
}
