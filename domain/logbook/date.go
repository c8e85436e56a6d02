package logbook

import (
	"sort"
	"time"
)

// Lengths of time, in milliseconds.
const (
	second = 1000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
)

// Date is a calendar day, counted from 1 January 1970.
type Date int32

// DateOf returns the date that a zone's clocks show at a moment.
func DateOf(ms int64, zone *time.Location) Date {
	year, month, dayOfMonth := time.UnixMilli(ms).In(zone).Date()
	return Date(time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC).UnixMilli() / day)
}

// ParseDate reads what String writes.
func ParseDate(text string) (Date, error) {
	midnight, err := time.Parse(time.DateOnly, text)
	return DateOf(midnight.UnixMilli(), time.UTC), err
}

func (d Date) String() string { return time.UnixMilli(int64(d) * day).UTC().Format(time.DateOnly) }

// Start is the date's first moment in a zone. It is searched for, since some zones skip or repeat midnight.
func (d Date) Start(zone *time.Location) int64 {
	earliest := int64(d-1) * day
	return earliest + minute*int64(sort.Search(2*day/minute, func(i int) bool { return DateOf(earliest+int64(i)*minute, zone) >= d }))
}
