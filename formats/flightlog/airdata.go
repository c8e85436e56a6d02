package flightlog

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/internal/sheet"
)

// maxDrift is how far an Airdata log's two clocks may part. A spreadsheet may have cut one to the minute.
const maxDrift = 2 * time.Minute

// clocksOf finds the two times that Airdata and Litchi give each row.
func clocksOf(headers []string) (elapsed, date int) {
	find := func(key string) int {
		return slices.IndexFunc(headers, func(header string) bool {
			name, _ := splitUnit(header)
			return sheet.Key(header) == key || sheet.Key(name) == key
		})
	}
	return find("timemillisecond"), find("datetimeutc")
}

// hasCoarseDates reports whether a log with two clocks has no fractions of a second in its dates.
func (r *rows) hasCoarseDates() bool {
	_, dateAt := clocksOf(r.table.Header.Cells)
	for row, err := range r.table.Rows() {
		if err != nil {
			break
		}
		if parts := partsOf(row.Cells[dateAt]); parts != nil {
			return parts[fraction] == ""
		}
	}
	return true
}

// readByElapsed dates a row by its elapsed milliseconds, since its date and time are only to the second, or the minute.
func (r *rows) readByElapsed() error {
	r.times.minutesWillDo = true
	elapsedAt, dateAt := clocksOf(r.table.Header.Cells)
	clocks := airdataTimes{rows: r, elapsedAt: elapsedAt, date: column{index: dateAt, scale: 1, utc: true}}
	start := clocks.start()
	for row, err := range r.table.RowsThrough(r.rest) {
		if err != nil {
			return err
		}
		elapsed, date, err := clocks.in(row)
		fault, _ := errors.AsType[*domain.Refusal](err)
		switch drift := start + elapsed - date; {
		case fault != nil:
			r.reject(fault.Field, fault)
			err = r.checkLimits()
		case err != nil:
		case max(drift, -drift) > maxDrift.Milliseconds():
			err = r.table.Fault(row.Number, dateAt, "is %v from where time(millisecond) puts it; import one flight a file", time.Duration(drift).Abs()*time.Millisecond)
		default:
			row.Cells[dateAt] = strconv.FormatInt(start+elapsed, 10)
			err = r.read(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// airdataTimes reads the two clocks of a row.
type airdataTimes struct {
	*rows
	elapsedAt int
	date      column

	lastCell string // many rows share it
	lastDate int64
}

// in returns a refusal for a wrong value, which costs only its row.
func (a *airdataTimes) in(row sheet.Row) (elapsed, date int64, err error) {
	blame := func(index int, err error) error {
		fault := a.table.Fault(row.Number, index, "%v", err)
		if errors.Is(err, sheet.ErrNotNumber) || errors.Is(err, notATime) {
			return domain.InvalidField(fault.Place(), "%.40q cannot be read as a time", row.Cells[index])
		}
		return fault
	}
	n, err := a.table.Number(row.Cells[a.elapsedAt])
	if err != nil {
		return 0, 0, blame(a.elapsedAt, err)
	}
	if cell := row.Cells[a.date.index]; cell != a.lastCell || cell == "" {
		if date, err = a.times.millisIn(&a.date, cell); err != nil {
			return 0, 0, blame(a.date.index, err)
		}
		a.lastCell, a.lastDate = cell, date
	}
	return int64(max(-1e12, min(n, 1e12))), a.lastDate, nil
}

// start returns when the elapsed time was 0. The first row in which the date ticks over tells that most closely.
func (a *airdataTimes) start() (start int64) {
	var firstDate int64
	for row, err := range a.table.Rows() {
		if err != nil {
			break
		}
		switch elapsed, date, err := a.in(row); {
		case err != nil:
		case firstDate == 0:
			firstDate, start = date, date-elapsed
		case date != firstDate:
			if date-elapsed-start < time.Minute.Milliseconds() {
				start = max(start, date-elapsed)
			}
			return start
		}
	}
	return start
}
