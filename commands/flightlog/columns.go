package flightlog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/commands/pointjson"
	"github.com/skyledger/skyledger/internal/sheet"
)

// column says which field of a point a column of cells fills.
type column struct {
	index    int
	field    string // with a dot before a member, as in heights.agl or metrics.rssi
	quantity pointjson.Quantity
	scale    float64
	utc      bool // its times need state no zone
	optional bool // text in place of a number is as good as none
}

func columnFor(index int, field string) column {
	return column{index: index, field: field, quantity: pointjson.Fields[field], scale: 1}
}

// ownNames finds a field by the sheet.Key of its name.
var ownNames = func() map[string]string {
	names := map[string]string{}
	for field := range pointjson.Fields {
		names[sheet.Key(field)] = field
	}
	return names
}()

// otherNames are what people call a field in a sheet. Beside a column with the field's own name, they are metrics.
var otherNames = map[string]string{
	"time": "ts", "datetime": "ts", "date": "ts", "long": "lng", "altitude": "alt", "course": "heading", "groundspeed": "speed",
	"odometer": "odometerM", "yaw": "attitude.yaw", "pitch": "attitude.pitch", "roll": "attitude.roll",
}

// named finds the field and the unit in a header such as "Alt (ft)", "alt_ft" or "altFt". The field is empty if there is none.
func named(header string, names map[string]string) (field, unit string) {
	if _, isMetric := metricNamed(header); isMetric {
		return "", ""
	}
	name, unit := splitUnit(header)
	key := sheet.Key(name)
	if names[key] != "" || unit != "" {
		return names[key], unit
	}
	if strings.HasSuffix(header, "/s") || strings.HasSuffix(header, "/h") {
		key = key[:max(0, len(key)-1)] + header[len(header)-2:]
	}
	for at := min(len(key), 20) - 1; at > 0; at-- {
		if field := names[key[:at]]; units[pointjson.Fields[field]][key[at:]] != 0 {
			return field, key[at:]
		}
	}
	return "", ""
}

func metricNamed(header string) (name string, ok bool) {
	group, name, _ := strings.Cut(header, ".")
	return name, name != "" && strings.EqualFold(group, "metrics")
}

// isHeader takes a row that names a time and something else.
func isHeader(headers []string) bool {
	timed, known := false, 0
	for _, header := range headers {
		own, _ := named(header, ownNames)
		other, _ := named(header, otherNames)
		if field := cmp.Or(own, other); field != "" || strings.HasPrefix(header, "metrics.") {
			timed, known = timed || pointjson.Fields[field] == pointjson.Time, known+1
		}
	}
	return timed && known > 1
}

// isHeaderOfMetrics takes a logger's header, such as time,temperature. It comes second, since a title may name a date too.
func isHeaderOfMetrics(headers []string) bool {
	filled := slices.DeleteFunc(slices.Clone(headers), func(header string) bool { return header == "" })
	return len(filled) > 1 && isHeader(append(filled, "metrics.any"))
}

// ownColumns reads a header of our own fields. Any other column is a metric.
func ownColumns(table *sheet.Table) ([]column, error) {
	byField, header := map[string]column{}, table.Header
	taken := make([]bool, len(header.Cells))
	add := func(c column, unit string) error {
		if _, twice := byField[c.field]; twice {
			return table.Fault(header.Number, c.index, "column %d gives %s too; make one column of them", byField[c.field].index+1, c.field)
		}
		err := c.measureIn(unit, table, header.Number)
		byField[c.field], taken[c.index] = c, true
		return err
	}
	for _, names := range []map[string]string{ownNames, otherNames} {
		before := slices.Collect(maps.Values(byField))
		for i, text := range header.Cells {
			field, unit := named(text, names)
			c := columnFor(i, field)
			if field == "" || taken[i] || slices.ContainsFunc(before, c.standsFor) {
				continue
			}
			if err := add(c, unit); err != nil {
				return nil, err
			}
		}
	}
	for i, text := range header.Cells {
		if name, ok := metricNamed(text); ok {
			text = name
		}
		if !taken[i] && text != "" {
			if err := add(columnFor(i, "metrics."+text), ""); err != nil {
				return nil, err
			}
		}
	}
	return slices.SortedFunc(maps.Values(byField), func(a, b column) int { return a.index - b.index }), nil
}

func (c *column) standsFor(other column) bool {
	return c.field == other.field || c.quantity == pointjson.Time && other.quantity == pointjson.Time
}

// measureIn refuses a unit that it does not know, since to ignore it would misread every row.
func (c *column) measureIn(unit string, table *sheet.Table, row int) error {
	known := units[c.quantity]
	if unit == "" || known == nil {
		return nil
	}
	if c.scale = known[unit]; c.scale == 0 {
		return table.Fault(row, c.index, "%.20q is not a unit of %s; use one of %s", unit, c.field, strings.Join(slices.Sorted(maps.Keys(known)), " "))
	}
	c.utc = unit == "utc" || unit == "gmt" || unit == "z"
	return nil
}
