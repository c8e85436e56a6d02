package recorder

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/wire"
)

// history implements watch.History for one decision. After a failed read it finds nothing more,
// and the decision must be thrown away.
type history struct {
	ctx    context.Context
	leaves *leafCache
	aside  func(slow func()) // runs a read of the log outside the registry's lock
	of     *dossier
	err    error
}

func (h *history) Stating(from, to int64) []*events.Point {
	times := interval{from, to}
	wanted := func(s *span) bool {
		return s[liveTimes].overlaps(times) || s[backlogTimes].overlaps(times) || s[statedTimes].overlaps(times)
	}
	if !wanted(&h.of.index.whole) {
		return nil
	}
	var found []*events.Point
	for _, l := range h.search(wanted) {
		for _, p := range l.points {
			if from <= p.Stated && p.Stated <= to {
				found = append(found, p)
			}
		}
	}
	return found
}

func (h *history) Incidents(from, to int64) []events.IncidentChanged {
	times := interval{from, to}
	latest := map[int64]events.IncidentChanged{}
	for _, l := range h.search(func(s *span) bool { return s[incidentTimes].overlaps(times) }) {
		for _, e := range l.incidents {
			if times.overlaps(interval{e.Reach[0], e.Reach[1]}) {
				latest[e.Number] = e
			}
		}
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b events.IncidentChanged) int { return cmp.Compare(a.Number, b.Number) })
}

// search returns the leaves whose spans are wanted, in the order of the stream.
func (h *history) search(wanted func(*span) bool) []*leaf {
	var numbers []int64
	for nodes := h.of.index.roots(h.of.revision); len(nodes) > 0; nodes = nodes[1:] {
		switch n := nodes[0]; {
		case !wanted(&n.span):
		case n.level == 0:
			numbers = append(numbers, n.number)
		default:
			nodes = append(nodes, h.children(n)...)
		}
	}
	slices.Sort(numbers)
	leaves := make([]*leaf, len(numbers))
	for i, number := range numbers {
		leaves[i] = h.leaf(number)
	}
	return leaves
}

func (h *history) From(time int64) iter.Seq[*events.Point] { return h.walk(time, 1) }

func (h *history) Before(time int64) iter.Seq[*events.Point] { return h.walk(time-1, -1) }

// walk yields points from a time on, forwards or backwards. It opens a node only when
// the node could hold the next point, so a short walk reads little.
func (h *history) walk(start, direction int64) iter.Seq[*events.Point] {
	const nowhere = math.MaxInt64
	distance := func(time int64) int64 { return (time - start) * direction }
	nearest := func(n node) int64 {
		best := int64(nowhere)
		for _, times := range n.span[:backlogTimes+1] {
			if a, b := distance(times.from), distance(times.to); times.to != 0 && max(a, b) >= 0 {
				best = min(best, max(0, min(a, b)))
			}
		}
		return best
	}
	byDistance := func(a, b node) int { return cmp.Compare(nearest(a), nearest(b)) }

	return func(yield func(*events.Point) bool) {
		nodes := h.of.index.roots(h.of.revision)
		slices.SortFunc(nodes, byDistance)
		var ready []*events.Point
		for {
			next, loaded := int64(nowhere-1), len(ready)
			if loaded > 0 {
				next = distance(ready[0].Time)
			}
			for len(nodes) > 0 && nearest(nodes[0]) <= next {
				n := nodes[0]
				if nodes = nodes[1:]; n.level > 0 {
					nodes = append(nodes, h.children(n)...)
					slices.SortFunc(nodes, byDistance)
					continue
				}
				for _, p := range h.leaf(n.number).points {
					if away := distance(p.Time); away >= 0 {
						ready, next = append(ready, p), min(next, away)
					}
				}
			}
			if len(ready) > loaded {
				slices.SortFunc(ready, func(a, b *events.Point) int { return events.ComparePoints(a, b) * int(direction) })
			}
			if len(ready) == 0 || !yield(ready[0]) {
				return
			}
			ready = ready[1:]
		}
	}
}

func (h *history) children(parent node) []node {
	key := pageKey(h.of.stream, parent.level, parent.number)
	var page []byte
	if at := slices.IndexFunc(h.of.pages, func(m events.Memo) bool { return m.Key == key }); at >= 0 {
		page = h.of.pages[at].Value
	} else if h.err == nil {
		h.aside(func() { page, h.err = h.leaves.log.Recall(h.ctx, key) })
	}

	in := wire.NewReader(page)
	spans := readSpans(&in)
	if in.Err() != nil {
		// Without the page, any child may hold anything that its parent does.
		spans = slices.Repeat([]span{parent.span}, spansPerPage)
	}
	children := make([]node, len(spans))
	for i, s := range spans {
		children[i] = node{parent.level - 1, parent.number*spansPerPage + int64(i), s}
	}
	return children
}

func (h *history) leaf(number int64) *leaf {
	if h.err == nil {
		var l *leaf
		h.aside(func() { l, h.err = h.leaves.get(h.ctx, leafKey{h.of.stream, number}, h.of.revision) })
		if h.err == nil {
			return l
		}
	}
	return &leaf{}
}
