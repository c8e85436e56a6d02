package flightlog

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-faster/jx"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/formats/pointjson"
	"github.com/skyledger/skyledger/internal/sheet"
)

// rows writes each row as the JSON of a point, so that it meets the very checks that a posted one does.
type rows struct {
	*reader
	table   *sheet.Table
	rest    io.Reader // of a sheet that is too large to hold
	noun    string    // for a row
	columns []column
	times   *times
	json    jx.Writer
}

// wrongValue costs a cell's row. Any other error of a cell puts the whole file in doubt.
type wrongValue string

func (w wrongValue) Error() string { return string(w) }

func (r *rows) read(row sheet.Row) error {
	r.json.Buf = append(r.json.Buf[:0], '{')
	for i := range r.columns {
		c := &r.columns[i]
		cell := c.in(row)
		if cell == "" {
			continue
		}
		err := r.writeMember(c, cell)
		if wrong, ok := errors.AsType[wrongValue](err); ok {
			return r.rejectRow(row, domain.InvalidField(c.field, "%.40q %s", cell, wrong))
		} else if err != nil {
			return r.table.Fault(row.Number, c.index, "%v", err)
		}
	}
	r.json.ObjEnd()
	if _, fault := r.take(r.json.Buf); fault != nil {
		return r.rejectRow(row, fault)
	}
	return r.checkLimits()
}

func (r *rows) rejectRow(row sheet.Row, fault *domain.Refusal) error {
	field := fault.Field
	if at := slices.IndexFunc(r.columns, func(c column) bool { return c.field == field }); at >= 0 {
		if field = r.table.Header.Cells[r.columns[at].index]; r.noun == "row" {
			field = "column " + field
		}
	}
	r.reject(placeOf(r.noun, row.Number, field), fault)
	return r.checkLimits()
}

// writeMember gives each member of a group an object of its own, which pointjson merges.
func (r *rows) writeMember(c *column, cell string) error {
	if len(r.json.Buf) > 1 {
		r.json.Comma()
	}
	name, member, nested := strings.Cut(c.field, ".")
	if r.json.FieldStart(name); nested {
		r.json.ObjStart()
		r.json.FieldStart(member)
		defer r.json.ObjEnd()
	}
	switch c.quantity {
	case pointjson.Text:
		if sheet.Shortened(cell) {
			return shortened(cell)
		}
		if c.field == "altRef" {
			cell = strings.ToLower(cell)
		}
		r.json.Str(sheet.Text(cell))
	case pointjson.Flag:
		return r.writeFlag(cell)
	case pointjson.Time:
		ms, err := r.times.millisIn(c, cell)
		r.json.Int64(ms)
		return err
	case 0:
		return r.writeMetric(cell)
	default:
		return r.writeNumber(c, cell)
	}
	return nil
}

func shortened(cell string) error {
	return fmt.Errorf("a spreadsheet has shortened the number to %s; format the column as text, and save the original values again", cell)
}

func (r *rows) writeFlag(cell string) error {
	switch strings.ToLower(cell) {
	case "true", "yes", "1":
		r.json.True()
	case "false", "no", "0":
		r.json.False()
	default:
		return wrongValue("must be true or false")
	}
	return nil
}

func (r *rows) writeNumber(c *column, cell string) error {
	n, err := r.table.Number(cell)
	scale := c.scale
	if errors.Is(err, sheet.ErrNotNumber) {
		// A cell may have its own unit, as in 85% or 12.5 km/h.
		number := strings.TrimRightFunc(cell, func(r rune) bool { return !unicode.IsDigit(r) })
		if own := units[c.quantity][unitIn(cell[len(number):])]; own != 0 {
			n, err = r.table.Number(number)
			scale = own
		}
	}
	if n == -1 && (c.quantity == pointjson.Speed || c.field == "heading") {
		scale = 1 // it means unknown in any unit
	}
	switch n *= scale; {
	case err == nil && !math.IsInf(n, 0):
		r.json.Buf = strconv.AppendFloat(r.json.Buf, n, 'g', -1, 64)
	case err != nil && !errors.Is(err, sheet.ErrNotNumber):
		return err
	case c.optional || isNaN(cell):
		r.json.Null()
	default:
		return wrongValue("is not a number")
	}
	return nil
}

// isNaN reports whether a cell is a program's way to say that it has no value.
func isNaN(cell string) bool { return strings.EqualFold(cell, "nan") }

// writeMetric keeps as text the digits that a number would lose: leading zeros, and all past the fifteenth.
func (r *rows) writeMetric(cell string) error {
	n, err := r.table.Number(cell)
	code := len(cell) > 1 && (cell[0] == '0' || len(cell) > 15 && strconv.FormatFloat(n, 'f', -1, 64) != cell) && strings.Trim(cell, "0123456789") == ""
	switch {
	case err == nil && !code:
		r.json.Buf = strconv.AppendFloat(r.json.Buf, n, 'g', -1, 64)
	case err != nil && !errors.Is(err, sheet.ErrNotNumber):
		return err
	case strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false"):
		return r.writeFlag(cell)
	default:
		r.json.Str(sheet.Text(cell))
	}
	return nil
}
