package readapi

import (
	"encoding/base64"
	"encoding/json"
	"maps"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/projections/resources"
)

// Paged is the parameters of every list.
type Paged struct {
	Fresh
	Limit  int    `query:"limit" default:"1000" minimum:"1" maximum:"10000"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

// place is the last item of a page, in the terms that its list is ordered by.
type place struct {
	Rank int64  `json:"r,omitempty"`
	Skip int    `json:"s,omitempty"` // how many items of that Rank and ID have been shown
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

// step moves on to the next item, which may share its place with those before. It reports whether
// the item is new, and not among those that a cursor has shown.
func (p *place) step(to, cursor place) bool {
	if to.Rank != p.Rank || to.ID != p.ID {
		*p = to
	}
	p.Skip++
	return p.Rank != cursor.Rank || p.ID != cursor.ID || p.Skip > cursor.Skip
}

// Position is the cursor of a list of events. It is zero for the first page.
func (p *Paged) Position() (last events.Position, err error) {
	if at, err := p.place(); err != nil || p.Cursor != "" && last.UnmarshalText([]byte(at.ID)) != nil {
		return last, errBadCursor
	}
	return last, nil
}

// page asks for one item more than the limit, which tells whether there is a next page.
func (p *Paged) page(caller *domain.Caller, after place) resources.Page {
	return resources.Page{Tenant: caller.Tenant, AfterID: after.ID, Limit: p.Limit + 1}
}

// Listed is the answer that holds a page of a list.
type Listed[T any] struct{ Body rest.List[T] }

// Conceal implements domain.Concealable.
func (l *Listed[T]) Conceal(hidden domain.Hidden) {
	for i := range l.Body.Items {
		rest.Conceal(&l.Body.Items[i], hidden)
	}
}

// listOf makes a page of items, which run past the limit when there are more.
func listOf[T any](items []T, limit int, placeOf func(*T) place) *Listed[T] {
	list := rest.List[T]{Items: items}
	if len(items) > limit {
		list = rest.List[T]{Items: items[:limit], Next: placeOf(&items[limit-1]).cursor()}
	} else if items == nil {
		list.Items = []T{}
	}
	return &Listed[T]{list}
}

func byID[A any, P domain.Aggregate[A]](state *A) place { return place{ID: P(state).Identity().ID} }

// ListEvents makes a page of events, whose cursor is a position.
func ListEvents(items []events.Public, limit int) *Listed[events.Public] {
	return listOf(items, limit, func(e *events.Public) place { return place{ID: e.Position.String()} })
}

func pageOf[A any, P domain.Aggregate[A]](all map[string]A, in *Paged) (*Listed[A], error) {
	return pageBy[A, A, P](all, in, func(item A) A { return item })
}

// pageBy sorts and copies only what makes the page.
func pageBy[V, A any, P domain.Aggregate[A]](all map[string]V, in *Paged, itemOf func(V) A) (*Listed[A], error) {
	after, err := in.place()
	if err != nil {
		return nil, err
	}
	var items []A
	for _, id := range idsAfter(maps.Keys(all), after.ID, in.Limit+1) {
		items = append(items, itemOf(all[id]))
	}
	return listOf(items, in.Limit, byID[A, P]), nil
}
