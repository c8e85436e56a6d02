// Package latest is the view of each device's latest state.
package latest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/wire"
)

// maxMetrics bounds the names that a device's state keeps. Those reported longest ago give way.
const maxMetrics = 512

// maxMetricBytes bounds the metrics of the points that are kept for a name's sake, since a point is kept whole.
// Only for a device that goes past it can the order of merging matter.
const maxMetricBytes = 1 << 20

// lasting leaves out what says something only of its own point.
const lasting = ^(1<<point.Seq | point.Derived)

// namesAlt is news too: a point says which of its heights is the device's alt.
const namesAlt = point.Readings(1 << point.ReadingCount)

// OnlyImported is the Heard of a device that has points, but has never been heard itself.
const OnlyImported = 1

// State is the latest of everything that a device has reported. Devices send partial reports,
// so it is the points that still hold the latest of something.
type State struct {
	Heard  int64         // the greatest receipt time, imports aside
	points []point.Point // newest first
}

// Merge takes a point in. Neither order nor repetition changes the result.
func (s *State) Merge(p *point.Point) {
	if s.Heard = max(s.Heard, OnlyImported); p.Flags&point.Imported == 0 {
		s.Heard = max(s.Heard, p.Received)
	}
	if len(s.points) == 1 && outdates(p, &s.points[0]) {
		s.points[0] = *p
		return
	}
	at, repeated := slices.BinarySearchFunc(s.points, p, func(held point.Point, p *point.Point) int { return point.Compare(p, &held) })
	if !repeated {
		s.points = slices.Insert(s.points, at, *p)
		s.prune()
	}
}

// outdates spots the usual case: a newer report of the same fields.
func outdates(p, held *point.Point) bool {
	return p.Time > held.Time && news(held)&^news(p) == 0 && (held.Metrics.Len() == 0 || p.Metrics.SameNames(held.Metrics))
}

// news is what a point tells, counting the server's verdict on whether it flies.
func news(p *point.Point) point.Readings {
	told := p.Present & lasting
	if p.Flags&(point.InAir|point.OnGround) != 0 {
		told |= 1 << point.SaysAirborne
	}
	if p.Alt != 0 {
		told |= namesAlt
	}
	return told
}

func (s *State) prune() {
	var told point.Readings
	names := map[string]bool{}
	kept, held := 0, 0
	for i := range s.points {
		p := &s.points[i]
		useful := i == 0 || news(p)&^told != 0
		told |= news(p)
		for _, name := range p.Metrics.Names() {
			if !names[name] && len(names) < maxMetrics && held < maxMetricBytes {
				names[name], useful = true, true
			}
		}
		if useful {
			held += p.Metrics.Memory()
			s.points[kept] = *p
			kept++
		}
	}
	s.points = slices.Delete(s.points, kept, len(s.points))
}

// Fix returns the newest point that has a position, or nil.
func (s *State) Fix() *point.Point {
	for i := range s.points {
		if s.points[i].Positioned() {
			return &s.points[i]
		}
	}
	return nil
}

// Empty reports whether the device has no point.
func (s *State) Empty() bool { return len(s.points) == 0 }

// Merged returns the newest point, with all that it lacks filled in from earlier ones,
// and the time of each field that was.
func (s *State) Merged() (merged point.Point, older map[string]int64) {
	merged, older = s.points[0], map[string]int64{}
	if len(s.points) == 1 {
		return merged, older
	}
	metrics := merged.Metrics.List()
	for i := 1; i < len(s.points); i++ {
		p := &s.points[i]
		for left := news(p) &^ news(&merged) &^ namesAlt; left != 0; {
			r := left.Next()
			merged.SetExact(r, p.Values[r])
			older[r.String()] = p.Time
			if r == point.SaysAirborne {
				merged.Flags |= p.Flags & (point.InAir | point.OnGround)
			}
		}
		merged.Alt = cmp.Or(merged.Alt, p.Alt)
		for _, metric := range p.Metrics.List() {
			at, known := slices.BinarySearchFunc(metrics, metric.Name, func(m point.Metric, name string) int { return strings.Compare(m.Name, name) })
			if !known && len(metrics) < maxMetrics {
				metrics, older["metrics."+metric.Name] = slices.Insert(metrics, at, metric), p.Time
			}
		}
	}
	merged.Metrics = point.MetricsOf(metrics...)
	if at, filled := older[merged.Alt.String()]; filled && merged.Alt != 0 {
		older["alt"] = at
		delete(older, merged.Alt.String())
	}
	return merged, older
}

// Since returns the state without what was reported before a device time. It is zero if nothing is left.
func (s *State) Since(from int64) State {
	switch older := slices.IndexFunc(s.points, func(p point.Point) bool { return p.Time < from }); older {
	case -1:
		return *s
	case 0:
		return State{}
	default:
		return State{s.Heard, s.points[:older:older]}
	}
}

// Clone returns a copy that later merges leave alone.
func (s *State) Clone() State { return State{s.Heard, slices.Clone(s.points)} }

// AppendTo appends the state's stored form. Of the points' receipt times it keeps the newest one's.
func (s *State) AppendTo(buf []byte) []byte {
	buf = wire.AppendUint(buf, s.Heard)
	codec := point.Codec{Time: s.Heard}
	for i := range s.points {
		if buf = codec.Append(buf, &s.points[i]); i == 0 {
			buf = wire.AppendInt(buf, s.points[0].Received-s.Heard)
		}
	}
	return buf
}

// Decode is the inverse of AppendTo.
func Decode(stored []byte) (s State, err error) {
	err = s.decode(stored)
	return s, err
}

// decode overwrites the state, in the room that its points had.
func (s *State) decode(stored []byte) error {
	in := wire.NewReader(stored)
	s.Heard, s.points = int64(in.Uint()), s.points[:0]
	for codec := (point.Codec{Time: s.Heard}); in.More() || len(s.points) == 0; {
		s.points = append(s.points, point.Point{})
		if codec.Read(&in, &s.points[len(s.points)-1]); len(s.points) == 1 {
			s.points[0].Received = s.Heard + in.Int()
		}
	}
	return in.Err()
}
