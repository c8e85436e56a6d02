package flightlog

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/skyledger/skyledger/commands/pointjson"
	"github.com/skyledger/skyledger/internal/sheet"
)

func (r *reader) readCSV(file []byte) error {
	table, err := sheet.Read(file, func(headers []string) bool { return isAirdata(headers) || isHeader(headers) })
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

// givesUnits reports whether a row has no digit for a time or a measure, and a unit for one of them.
func (r *rows) givesUnits(row sheet.Row) bool {
	return !slices.ContainsFunc(r.columns, func(c column) bool {
		return c.quantity == pointjson.Time && strings.IndexFunc(row.Cells[c.index], unicode.IsDigit) == 0
	}) && slices.ContainsFunc(r.columns, func(c column) bool { return units[c.quantity][unitIn(row.Cells[c.index])] != 0 })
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
