package readapi

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
)

// Fresh is the parameter that gives read-your-writes.
type Fresh struct {
	After events.Horizon `query:"after" doc:"Wait until the answer includes the write that gave this Log-Position."`
}

// Current stands in for Fresh on a read that waits for no view.
type Current struct {
	After string `query:"after" hidden:"true"`
}

// One names a resource.
type One struct {
	ID string `path:"id"`
	Fresh
}

// Period is a range of time, both ends included.
type Period struct {
	From Moment `query:"from" doc:"RFC 3339 or epoch milliseconds."`
	To   Moment `query:"to" doc:"Likewise. Both ends are included."`
}

func (p *Period) check() error { return CheckPeriod(p.From.at, p.To.at) }

// CheckPeriod refuses a period that ends before it begins. Either end may be zero.
func CheckPeriod(from, to time.Time) error {
	if !to.IsZero() && to.Before(from) {
		return domain.InvalidField("to", "lies before from")
	}
	return nil
}

// end is To in epoch milliseconds, and without it the end of time.
func (p *Period) end() int64 {
	if p.To.at.IsZero() {
		return math.MaxInt64
	}
	return p.To.at.UnixMilli()
}

// orLastHour fills in the ends that are missing.
func (p *Period) orLastHour() (from, to int64, err error) {
	end := cmp.Or(p.To.at, time.Now())
	from, to = cmp.Or(p.From.at, end.Add(-time.Hour)).UnixMilli(), end.UnixMilli()
	return from, max(from, to), p.check()
}

// Moment is a time in a query.
type Moment struct{ at time.Time }

// Time is zero if the parameter was not given.
func (m Moment) Time() time.Time { return m.at }

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Moment) UnmarshalText(text []byte) error {
	if ms, err := strconv.ParseInt(string(text), 10, 54); err == nil {
		m.at = events.Instant(ms)
		return nil
	}
	at, err := rest.ParseTime(string(text))
	if m.at = at; err != nil {
		return fmt.Errorf("%q is neither an RFC 3339 time with its zone nor epoch milliseconds", text)
	}
	return nil
}

// Boxed is the parameter that names a range of longitudes and latitudes.
type Boxed struct {
	BBox []float64 `query:"bbox" minItems:"4" maxItems:"4" doc:"west,south,east,north. West lies beyond east across the antimeridian."`
}

func (b Boxed) box() (*geo.Box, error) {
	if b.BBox == nil {
		return nil, nil
	}
	box, valid := geo.BoxOfEdges(b.BBox)
	if !valid {
		return nil, domain.InvalidField("bbox", "must be west,south,east,north: longitudes to ±180, latitudes to ±90, south first")
	}
	return &box, nil
}
