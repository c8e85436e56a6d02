package flightlog

import (
	"errors"
	"strings"
	"unicode"

	"github.com/skyledger/skyledger/commands/pointjson"
	"github.com/skyledger/skyledger/internal/sheet"
)

func (r *reader) readCSV(file []byte) error {
	table, err := sheet.Read(file, func(headers []string) bool { return isAirdata(headers) || isHeader(headers) })
	if errors.Is(err, sheet.ErrNoHeader) {
		table, err = sheet.Read(file, isHeaderOfMetrics)
	}
	if errors.Is(err, sheet.ErrNoHeader) {
		return errors.New("the file is not a .tlog, GPX or JSON, nor CSV with a header near its top that names a time and a reading, such as ts,lat,lng")
	} else if err != nil {
		return err
	}
	rows := &rows{reader: r, table: table, noun: "row", times: &times{table: table, zone: r.TimeZone, order: r.DateOrder, now: r.Now}}
	if isAirdata(table.Header.Cells) {
		return rows.readAirdata()
	}
	r.Format = "csv"
	if rows.columns, err = ownColumns(table); err != nil {
		return err
	}
	for row, err := range table.Rows() {
		switch {
		case err != nil:
		case r.Points+r.RejectedInTotal == 0 && rows.givesUnits(row):
			err = rows.takeUnits(row)
		default:
			err = rows.read(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// givesUnits reports whether no time or measure in a row starts as a number does, and one of them may be a unit.
func (r *rows) givesUnits(row sheet.Row) (gives bool) {
	for _, c := range r.columns {
		if cell := row.Cells[c.index]; units[c.quantity] != nil && cell != "" {
			if strings.IndexFunc(strings.TrimLeft(cell, "+-−.,"), unicode.IsDigit) == 0 {
				return false
			}
			gives = gives || c.quantity != pointjson.Time || units[c.quantity][unitIn(cell)] != 0
		}
	}
	return gives
}

func (r *rows) takeUnits(row sheet.Row) error {
	for i := range r.columns {
		c := &r.columns[i]
		if err := c.measureIn(strings.Trim(unitIn(row.Cells[c.index]), "-"), r.table, row.Number); err != nil {
			return err
		}
	}
	return nil
}
