package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skyledger/skyledger/internal/document"
)

const (
	// maxRowsAbove is how far down a title and notes may push the header.
	maxRowsAbove = 50
	maxColumns   = 2100
	// maxRowBytes keeps millions of separators from becoming as many cells.
	maxRowBytes = 1 << 20
)

// NotUTF8 says what to do about text in another character set.
const NotUTF8 = "the text is not UTF-8; give its charset, such as gbk for Chinese Excel or windows-1252 for Western, or send the sheet as .xlsx or CSV UTF-8"

// ErrNoHeader means that no row near the top names the columns that the caller needs.
var ErrNoHeader = errors.New("no row names the columns")

// Fault says where a sheet cannot be read, and why.
type Fault struct {
	Row    int    // from 1
	Column string // empty for the row as a whole
	Cause  string
}

// Place names the row and the column.
func (f *Fault) Place() string {
	if f.Column == "" {
		return fmt.Sprintf("row %d", f.Row)
	}
	return fmt.Sprintf("row %d, column %.60s", f.Row, f.Column)
}

func (f *Fault) Error() string { return f.Place() + ": " + f.Cause }

// Row is a row with a cell for each column, trimmed of space.
type Row struct {
	Number int // of the line on which it starts
	Cells  []string
}

// Table is the part of a sheet from its header down.
type Table struct {
	Header Row
	// Warnings tell what else the file holds that is not in the table.
	Warnings []string

	text      []byte
	separator rune
	decimal   *byte // the decimal mark, once it has been looked for
	ungrouped bool  // its numbers have no marks between thousands
}

// Read reads CSV or an .xlsx workbook. The header is the first row that the first test takes, or else the next test.
func Read(file []byte, isHeader ...func(names []string) bool) (*Table, error) {
	switch {
	case bytes.HasPrefix(file, []byte("PK\x03\x04")):
		return readWorkbook(file, isHeader)
	case bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("this is an old .xls workbook, or one with a password; save it as .xlsx without one, or as CSV UTF-8")
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, err
	}
	for _, test := range isHeader {
		if table, err := readCSV(text, ",;\t|", test); !errors.Is(err, ErrNoHeader) {
			return table, err
		}
	}
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("no header was found, and " + NotUTF8)
	}
	return nil, ErrNoHeader
}

// readCSV finds the separator, and the first row that isHeader takes.
func readCSV(text []byte, separators string, isHeader func(names []string) bool) (*Table, error) {
	if bytes.IndexByte(text, '\n') < 0 {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n")) // Excel's "CSV (Macintosh)"
	}
	top := text[:min(len(text), maxRowBytes)]
	var best *Table
	for _, separator := range separators {
		t := &Table{text: text, separator: separator}
		if t.findHeader(top, isHeader) && (best == nil || t.Header.Number < best.Header.Number) {
			best = t
		}
	}
	switch {
	case best == nil:
		return nil, ErrNoHeader
	case len(best.Header.Cells) > maxColumns:
		return nil, &Fault{Row: best.Header.Number, Cause: fmt.Sprintf("a sheet may have %d columns", maxColumns)}
	}
	return best, best.checkText(best.Header)
}

func (t *Table) findHeader(top []byte, isHeader func([]string) bool) bool {
	in := t.reader(bytes.NewReader(top))
	for range maxRowsAbove {
		start := in.InputOffset()
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		for i := range cells {
			cells[i] = Text(strings.TrimSpace(cells[i]))
		}
		if err == nil && isHeader(cells) {
			t.Header.Number, _ = in.FieldPos(0)
			t.Header.Cells, t.text = slices.Clone(cells), bytes.TrimLeft(t.text[start:], "\r\n")
			return true
		}
	}
	return false
}

func (t *Table) reader(text io.Reader) *csv.Reader {
	in := csv.NewReader(text)
	in.Comma, in.FieldsPerRecord, in.ReuseRecord = t.separator, -1, true
	in.TrimLeadingSpace = t.separator != '\t' // or it would swallow empty cells
	return in
}

// Rows yields the rows under the header that are not empty, and ends after an error. The next row reuses Cells.
func (t *Table) Rows() iter.Seq2[Row, error] { return t.RowsThrough(nil) }

// RowsThrough is Rows for a table that was read from the start of a CSV file. It goes on through the rest, unless that is nil.
func (t *Table) RowsThrough(rest io.Reader) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		room := &io.LimitedReader{R: document.File{Head: t.text, Rest: rest}.Reader(), N: maxRowBytes}
		in, above, line := t.reader(room), t.Header.Number-1, 1
		_, _ = in.Read() // the header, which has been read before
		for {
			room.N = maxRowBytes
			cells, err := in.Read()
			if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
				yield(Row{}, t.Fault(above+syntax.StartLine, len(cells), "a quotation mark is stray or not closed"))
			} else if room.N == 0 {
				yield(Row{}, &Fault{Row: above + line + 1, Cause: fmt.Sprintf("a row may hold %d MiB", maxRowBytes>>20)})
				return
			} else if err != nil && !errors.Is(err, io.EOF) {
				yield(Row{}, err)
			}
			if err != nil {
				return
			}
			line, _ = in.FieldPos(0)
			row, err := t.tidy(Row{above + line, cells})
			if row.Cells != nil && !yield(row, err) || err != nil {
				return
			}
		}
	}
}

// tidy leaves no cells of an empty row.
func (t *Table) tidy(row Row) (Row, error) {
	filled := 0
	for i, cell := range row.Cells {
		if row.Cells[i] = strings.TrimSpace(cell); row.Cells[i] == "" {
			continue
		}
		if filled++; i >= len(t.Header.Cells) {
			return row, t.Fault(row.Number, i, "the row has more cells than the header; is a %q within a value not in quotes?", t.separator)
		}
	}
	if filled == 0 {
		return Row{}, nil
	}
	for len(row.Cells) < len(t.Header.Cells) {
		row.Cells = append(row.Cells, "")
	}
	row.Cells = row.Cells[:len(t.Header.Cells)]
	return row, t.checkText(row)
}

func (t *Table) checkText(row Row) error {
	for i, cell := range row.Cells {
		if !utf8.ValidString(cell) {
			return t.Fault(row.Number, i, NotUTF8)
		}
	}
	return nil
}

// Fault blames a cell. Its column counts from 0.
func (t *Table) Fault(row, column int, format string, args ...any) *Fault {
	name := fmt.Sprint(column + 1)
	if column < len(t.Header.Cells) && t.Header.Cells[column] != "" {
		name = strings.ToValidUTF8(t.Header.Cells[column], "?")
	}
	return &Fault{row, name, fmt.Sprintf(format, args...)}
}

// Plain returns a table without rows, for cells that come from elsewhere and have no marks between thousands.
func Plain(header []string) *Table { return &Table{Header: Row{Cells: header}, ungrouped: true} }
