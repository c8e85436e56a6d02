// Package sheet writes and reads CSV as spreadsheets open and save it.
package sheet

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// ContentType is that of what a Writer writes.
const ContentType = "text/csv; charset=utf-8"

// formulaStarts are the characters that make a spreadsheet run a cell, and the apostrophe that guards them.
const formulaStarts = "=+-@\t\r\n＝＋－＠'"

// Verbatim is text in a column that may hold numbers and flags too. It is guarded if it would be read back as one of those.
type Verbatim string

func (v Verbatim) guarded() string {
	text := string(v)
	cell := strings.TrimSpace(text)
	if withPoint, withComma := readings(cell); withPoint != "" || withComma != "" || cell == "" || strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") {
		return "'" + text
	}
	return guarded(text)
}

// Writer writes rows that Excel opens as UTF-8, and in which text is never a formula.
type Writer struct {
	csv *csv.Writer
	row []string
	err error
}

// NewWriter writes the byte-order mark and the header. Any error shows in Row and Flush.
func NewWriter(w io.Writer, header ...string) *Writer {
	sheet := &Writer{csv: csv.NewWriter(w)}
	sheet.csv.UseCRLF = true
	_, sheet.err = io.WriteString(w, "\uFEFF")
	for _, name := range header {
		sheet.row = append(sheet.row, guarded(name))
	}
	sheet.write()
	return sheet
}

// Row writes numbers, flags, times and text. A nil or a zero time is an empty cell.
func (w *Writer) Row(cells ...any) error {
	w.row = w.row[:0]
	for _, cell := range cells {
		w.row = append(w.row, format(cell))
	}
	w.write()
	return w.err
}

func (w *Writer) write() {
	if w.err == nil {
		w.err = w.csv.Write(w.row)
	}
}

// Flush ends the sheet.
func (w *Writer) Flush() error {
	if w.csv.Flush(); w.err != nil {
		return w.err
	}
	return w.csv.Error()
}

func format(cell any) string {
	switch value := cell.(type) {
	case nil:
		return ""
	case string:
		return guarded(value)
	case Verbatim:
		return value.guarded()
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case int:
		return strconv.Itoa(value)
	case int64:
		return strconv.FormatInt(value, 10)
	case time.Time:
		if value.IsZero() {
			return ""
		}
		return value.Format(time.RFC3339Nano)
	}
	return guarded(fmt.Sprint(cell))
}

func guarded(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " "), formulaStarts) == 0 {
		return "'" + text
	}
	return text
}
