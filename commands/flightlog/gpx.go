package flightlog

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/internal/sheet"
)

// gpxNames are the attributes and elements of a track point that are read, at any depth and in any namespace,
// and gpxFields is what each becomes.
var (
	gpxNames  = strings.Fields("time lat lon ele speed course heading battery takeoff agl wgs84 sat hdop fix")
	gpxFields = strings.Fields("ts lat lng heights.amsl speed direction heading battery heights.takeoff heights.agl heights.wgs84 metrics.satellites metrics.hdop fix")
)

// readGPX reads the points of every track. Waypoints and routes are not where the device has been.
func (r *reader) readGPX(text []byte) error {
	r.Format = "gpx"
	// XML has decimal points and no thousands marks, as this table does.
	table := sheet.Plain(gpxNames)
	rows := &rows{reader: r, table: table, noun: "track point", times: &times{table: table, zone: time.UTC, now: r.Now}}
	for i, field := range gpxFields {
		rows.columns = append(rows.columns, columnFor(i, field))
	}

	in, err := document.XMLTokens(text)
	if err != nil {
		return err
	}
	point, rooted := sheet.Row{}, false
	for {
		token, err := in.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		start, opens := token.(xml.StartElement)
		switch {
		case err != nil || !opens:
		case !rooted && start.Name.Local != "gpx":
			err = fmt.Errorf("the file is XML, but <%.40s> and not GPX", start.Name.Local)
		case start.Name.Local == "trkpt":
			point = sheet.Row{Number: point.Number + 1, Cells: make([]string, len(gpxNames))}
			if err = readTrackPoint(in, start, point.Cells); err == nil {
				err = rows.read(point)
			}
		}
		if rooted = rooted || opens; err != nil {
			return err
		}
	}
}

func readTrackPoint(in xml.TokenReader, start xml.StartElement, cells []string) error {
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
			content = append(content, token...)
		case xml.EndElement:
			if at := slices.Index(gpxNames, token.Name.Local); at >= 0 && cells[at] == "" {
				cells[at] = strings.TrimSpace(string(content))
			}
			depth--
		}
	}
	// GPX names the kind of fix.
	if fix := &cells[len(cells)-1]; *fix != "" {
		*fix = fmt.Sprint(*fix != "none")
	}
	return nil
}
