package readapi

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections/reports"
	"github.com/skyledger/skyledger/rest"
)

// Fresh is the parameter that gives read-your-writes.
type Fresh struct {
	After events.Horizon `query:"after" doc:"Wait until the answer includes the write that gave this Log-Position."`
}

// One names a resource.
type One struct {
	ID string `path:"id"`
	Fresh
}

// Paged is the parameters of every list.
type Paged struct {
	Fresh
	Limit  int    `query:"limit" default:"1000" minimum:"1" maximum:"10000"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

// Period is a range of time, both ends included.
type Period struct {
	From Moment `query:"from" doc:"RFC 3339 or epoch milliseconds."`
	To   Moment `query:"to" doc:"Likewise. Both ends are included."`
}

func (p *Period) check() error {
	if !p.To.at.IsZero() && p.To.at.Before(p.From.at) {
		return domain.InvalidField("to", "lies before from")
	}
	return nil
}

// Moment is a time in a query.
type Moment struct{ at time.Time }

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Moment) UnmarshalText(text []byte) error {
	if ms, err := strconv.ParseInt(string(text), 10, 54); err == nil {
		m.at = events.Instant(ms)
		return nil
	}
	// A zone's plus sign arrives as a space unless the caller escaped it.
	at, err := time.Parse(time.RFC3339, strings.Replace(string(text), " ", "+", 1))
	if m.at = at; err != nil {
		return fmt.Errorf("%q is neither an RFC 3339 time with its zone nor epoch milliseconds", text)
	}
	return nil
}

// place is the last item of a page, in the terms that its list is ordered by.
type place struct {
	Rank int64  `json:"r,omitempty"`
	Skip int    `json:"s,omitempty"`
	ID   string `json:"i,omitempty"`
}

var errBadCursor = domain.InvalidField("cursor", "is not the next of a page of this list")

func (p *Paged) place() (place, error) {
	var at place
	text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if p.Cursor != "" && (err != nil || json.Unmarshal(text, &at) != nil) {
		return at, errBadCursor
	}
	return at, nil
}

func (p place) cursor() string {
	text, _ := json.Marshal(p) // text and numbers always encode
	return base64.RawURLEncoding.EncodeToString(text)
}

// page asks for one item more than the limit, which tells whether there is a next page.
func (p *Paged) page(caller *domain.Caller, after place) reports.Page {
	return reports.Page{Tenant: caller.Tenant, AfterID: after.ID, Limit: p.Limit + 1}
}

type listed[T any] struct{ Body rest.List[T] }

// listOf makes a page of items, which run past the limit when there are more.
func listOf[T any](items []T, limit int, placeOf func(*T) place) *listed[T] {
	list := rest.List[T]{Items: items}
	if len(items) > limit {
		list = rest.List[T]{Items: items[:limit], Next: placeOf(&items[limit-1]).cursor()}
	} else if items == nil {
		list.Items = []T{}
	}
	return &listed[T]{list}
}

func byID[A any, P domain.Aggregate[A]](state *A) place { return place{ID: P(state).Identity().ID} }

type found[A any] struct {
	ETag string `header:"ETag" doc:"The resource's version, for If-Match."`
	Body A
}

// foundIf answers with an aggregate, or with 404 when the caller may not know of it.
func foundIf[A any, P domain.Aggregate[A]](visible bool, state A, noun, id string) (*found[A], error) {
	if meta := P(&state).Identity(); visible && meta.Exists() {
		return &found[A]{rest.ETag(meta.Version), state}, nil
	}
	return nil, domain.Missing(noun, id)
}
