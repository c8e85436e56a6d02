package planfile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/document"
)

// columns are a row's number, current, frame, command, four parameters, latitude, longitude, height and autocontinue.
const columns = 12

// firstParam is the index of the first parameter's column.
const firstParam = 4

const waypointsMark = "QGC WPL"

const maxRowBytes = 4096

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readWaypoints reads the table that Mission Planner saves. Its row 0 is home.
func readWaypoints(text string) (mission, error) {
	s, err := scriptOf(text)
	if err != nil {
		return mission{}, err
	}
	fenced := slices.ContainsFunc(s.items, item.isFence)
	if fenced && !slices.ContainsFunc(s.items, func(it item) bool { return slices.Contains(moves, it.command) }) {
		return mission{}, invalid("the file is a geofence without a route; import it as fences")
	}
	m, err := s.mission()
	if fenced {
		m.warn(geofenceUnread)
	}
	return m, err
}

func scriptOf(text string) (s script, err error) {
	lineNumber := 0
	for line := range strings.Lines(lineEnds.Replace(text)) {
		lineNumber++
		switch line = strings.TrimSpace(line); {
		case lineNumber == 1 && line != "QGC WPL 110" && line != "QGC WPL 120":
			return s, invalid("%.40q is not a supported version; it must be QGC WPL 110 or 120", line)
		case lineNumber == 1 || line == "" || line[0] == '#':
			continue
		case len(s.items) > maxItems:
			return s, errTooManyItems
		}
		it, err := itemOfRow(line)
		if it.source = fmt.Sprintf("line %d", lineNumber); err != nil {
			return s, fmt.Errorf("%s: %w", it.source, err)
		}
		// Some tools leave home out, and then row 0 is flown like any other.
		if it.number == 0 && s.items == nil && s.home == nowhere && it.command <= waypoint && frames[it.frame] == events.AMSL {
			s.home, s.homeHeightM = it.places[0], it.heightM
		} else {
			s.items = append(s.items, it)
		}
	}
	return s, nil
}

func itemOfRow(line string) (it item, err error) {
	if len(line) > maxRowBytes {
		return it, fmt.Errorf("%w: a row may hold %d bytes", document.ErrTooLarge, maxRowBytes)
	}
	fields := strings.Fields(line)
	if len(fields) != columns {
		return it, fmt.Errorf("it has %d columns; a row has %d, with tabs between them", len(fields), columns)
	}
	var row [columns]float64
	for i, field := range fields {
		if row[i], err = strconv.ParseFloat(field, 64); err != nil || math.IsInf(row[i], 0) {
			return it, fmt.Errorf("%.40q in column %d is not a number, such as 47.5", field, i+1)
		}
		if i < firstParam && math.IsNaN(row[i]) { // from there on, it is MAVLink's "not set"
			return it, fmt.Errorf("column %d must be set", i+1)
		}
	}
	return item{
		number: int(row[0]), frame: int(row[2]), command: int(row[3]), params: [4]float64(row[4:8]),
		places: []place{placeOf(row[8], row[9])}, heightM: row[10],
	}, nil
}
