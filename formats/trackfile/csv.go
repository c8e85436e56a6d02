package trackfile

import (
	"bufio"
	"maps"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/sheet"
)

// maxMetricColumns bounds the memory that a device can take by inventing names.
const maxMetricColumns = 2000

var (
	errTooWide = domain.Refuse(domain.Invalid, "too_many_metrics", "the period has over %d names of metrics; export a shorter one", maxMetricColumns)
	errChanged = domain.Refuse(domain.Unavailable, "track_changed", "a late point brought a new metric during the export; ask again")
)

// readingColumns follow the place and alt, under the names that a posted point uses. Newer readings join at the end.
var readingColumns = func() []point.Reading {
	columns := []point.Reading{
		point.Speed, point.Heading, point.Battery, point.Odometer, point.Seq,
		point.HeightTakeoff, point.HeightAGL, point.HeightAMSL, point.HeightWGS84, point.Yaw, point.Pitch, point.Roll,
	}
	for r := point.TakeoffLevel + 1; r < point.ReadingCount; r++ {
		columns = append(columns, r)
	}
	return columns
}()

func writeCSV(out *bufio.Writer, t Track) error {
	metrics, last, err := metricsOf(t.Points)
	if err != nil {
		return err
	}
	header := []string{"deviceId", "ts", "lng", "lat", "crs", "alt", "altRef"}
	for _, r := range readingColumns {
		header = append(header, r.Path())
	}
	header = append(header, "airborne", "eventId", "eventType", "source")
	for _, name := range metrics {
		header = append(header, "metrics."+name)
	}

	rows, row := sheet.NewWriter(out, header...), make([]any, len(header))
	err = t.Points(func(p *point.Point) error {
		if p.Time > last {
			return nil // the device has gone on since the header was made
		}
		clear(row)
		free := row[len(t.appendCells(row[:0], p)):]
		for _, metric := range p.Metrics.List() {
			column, known := slices.BinarySearch(metrics, metric.Name)
			if !known {
				return errChanged
			}
			free[column] = metric.Value
			if text, is := metric.Value.(string); is {
				free[column] = sheet.Verbatim(text) // or an import would make another point of this one
			}
		}
		return rows.Row(row...)
	})
	if err != nil {
		return err
	}
	return rows.Flush()
}

// metricsOf returns the sorted names of the points' metrics, and the time of the last point.
func metricsOf(points Points) (names []string, last int64, err error) {
	seen := map[string]bool{}
	err = points(func(p *point.Point) error {
		for _, name := range p.Metrics.Names() {
			seen[name] = true
		}
		if last = p.Time; len(seen) > maxMetricColumns {
			return errTooWide
		}
		return nil
	})
	return slices.Sorted(maps.Keys(seen)), last, err
}

// appendCells appends all but the metrics.
func (t *Track) appendCells(row []any, p *point.Point) []any {
	var alt, altRef, airborne any
	if p.Alt != 0 {
		alt, altRef = p.Get(p.Alt), p.Alt.String()
	}
	if p.Has(point.SaysAirborne) {
		airborne = p.Values[point.SaysAirborne] == 1
	}
	x, y := t.place(p)
	row = append(row, t.DeviceID, events.Instant(p.Time), x, y, string(t.CRS), alt, altRef)
	for _, r := range readingColumns {
		if row = append(row, nil); p.Has(r) && r != p.Alt {
			row[len(row)-1] = p.Get(r)
		}
	}
	return append(row, airborne, p.EventID, p.EventType, p.Source)
}
