package flightlog

import (
	"cmp"
	"errors"
	"strings"
	"unicode"

	"github.com/skyledger/skyledger/formats/foreign"
	"github.com/skyledger/skyledger/formats/pointjson"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/internal/sheet"
)

// readSheet reads CSV, or a workbook.
func (r *reader) readSheet(file document.File, format string) error {
	table, err := sheet.Read(file.Head, isHeader, isHeaderOfMetrics)
	if named := foreign.RefusalByName(r.Filename); err != nil && named != nil {
		return named
	} else if errors.Is(err, sheet.ErrNoHeader) {
		return errors.New("the file is not ULog, DataFlash, .tlog, .SRT, NMEA, GPX, KML or JSON, nor CSV or .xlsx with a header near its top that names a time and a reading, such as ts,lat,lng")
	} else if err != nil {
		return err
	}
	d := dialectOf(table.Header.Cells)
	r.Format, r.Warnings = cmp.Or(d.format, format), table.Warnings
	rows := &rows{reader: r, table: table, rest: file.Rest, noun: "row", times: r.timesOf(table)}
	if err := rows.layOut(d); err != nil {
		return err
	}
	if d.format != "" && rows.hasCoarseDates() {
		return rows.readByElapsed()
	}
	for row, err := range table.RowsThrough(file.Rest) {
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
		if cell := row.Cells[c.index]; units[c.quantity] != nil && cell != "" && !isNaN(cell) {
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
