package flightlog

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/internal/sheet"
)

// gpxNames are the attributes and elements of a track point that are read, at any depth and in any namespace,
// and gpxFields is what each becomes.
var (
	gpxNames  = strings.Fields("time lat lon ele speed course heading bearing battery takeoff agl wgs84 sat hdop fix")
	gpxFields = strings.Fields("ts lat lng heights.amsl speed direction heading heading battery heights.takeoff heights.agl heights.wgs84 metrics.satellites metrics.hdop fix")
)

// readXML tells GPX from KML.
func (r *reader) readXML(text io.Reader) (err error) {
	in := document.XMLTokens(text)
	for err == nil {
		var token xml.Token
		token, err = in.Token()
		switch root, opens := token.(xml.StartElement); {
		case !opens:
		case root.Name.Local == "gpx":
			return r.readGPX(in)
		case root.Name.Local == "kml":
			return r.readKML(in)
		default:
			return fmt.Errorf("the file is XML, but <%.40s> and not GPX or KML", root.Name.Local)
		}
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the file is XML without any element")
	}
	return err
}

// readGPX reads the points of every track. Waypoints and routes are not where the device has been.
func (r *reader) readGPX(in xml.TokenReader) error {
	r.Format = "gpx"
	rows := r.plainRows("track point", gpxNames, gpxFields)
	var point sheet.Row
	for {
		token, err := in.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		switch start, _ := token.(xml.StartElement); start.Name.Local {
		case "trk":
			r.startTrack()
		case "wpt", "rte":
			r.note("waypoints and routes are no part of a track, and were not read", start.Name.Local)
		case "trkpt":
			point = sheet.Row{Number: point.Number + 1, Cells: make([]string, len(gpxNames))}
			if err = r.readTrackPoint(in, start, point.Cells); err == nil {
				err = rows.read(point)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) readTrackPoint(in xml.TokenReader, start xml.StartElement, cells []string) error {
	for _, attribute := range start.Attr {
		if at := slices.Index(gpxNames, attribute.Name.Local); at >= 0 {
			cells[at] = strings.TrimSpace(attribute.Value)
		}
	}
	var content []byte
	for depth := 1; depth > 0; {
		token, err := in.Token()
		switch token := token.(type) {
		case nil:
			return err
		case xml.StartElement:
			depth, content = depth+1, content[:0]
		case xml.CharData:
			if content = append(content, token...); len(content) > maxElementBytes {
				return errElementTooLarge
			}
		case xml.EndElement:
			if at := slices.Index(gpxNames, token.Name.Local); at >= 0 && cells[at] == "" {
				cells[at] = strings.TrimSpace(string(content))
			} else if at < 0 && len(bytes.TrimSpace(content)) > 0 && r.isNew(token.Name.Local) && subjectOf(token.Name.Local) != "" {
				r.note("these elements were not read", token.Name.Local)
			}
			depth, content = depth-1, content[:0]
		}
	}
	// GPX names the kind of fix.
	if fix := &cells[len(cells)-1]; *fix != "" {
		*fix = fmt.Sprint(*fix != "none")
	}
	return nil
}
