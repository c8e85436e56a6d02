package history

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/timeindex"
	"github.com/skyledger/skyledger/projections/reports"
)

const (
	// closeMs is how far beyond a period most devices have a fix.
	closeMs = 15_000
	// pointsPerRead is about how many points a sweep reads in the time that it takes to read one event by itself.
	pointsPerRead = 100
	// fairSample is how many look-ups tell what the rest will cost.
	fairSample = 16
	// bowM is more than the way between two fixes can bow out of their box.
	bowM = 2000
)

// Presence asks who was in an area during its span. A pass may straddle the span's ends,
// so it also needs each device's nearest fix on either side, up to watch.LongestWayMs away.
type Presence struct {
	Area   *authority.Zone
	Fleet  []string
	Device func(id string) domain.Device
	Sweep  func(from, to int64) (*Sweep, error)
}

// follower keeps up with one device. Most never come near the area, and cost only their box.
type follower struct {
	box            geo.Box
	oldest, newest int64
	last           events.Point
	lookout        *watch.Lookout
	missed         bool // the sweep lacks some of its fixes, or has them out of order
}

// Visits returns the visits of each device that was there.
func (q *Presence) Visits(ctx context.Context) (map[string][]watch.Visit, error) {
	wide, err := q.Sweep(q.Area.From-watch.LongestWayMs, q.Area.Until-1+watch.LongestWayMs)
	if err != nil {
		return nil, err
	}
	around := q.Area.Shape.Box().Widen(bowM)
	followers, err := q.followClosely(ctx, wide, around)
	if followers == nil && err == nil {
		followers, err = q.follow(ctx, wide, around)
	}
	if err != nil {
		return nil, err
	}
	visits := map[string][]watch.Visit{}
	for id, f := range followers {
		if f.missed && f.box.Overlaps(around) {
			f.lookout = watch.NewLookout(q.Area, q.Device(id))
			var reader *timeindex.Reader
			if reader, err = wide.device(ctx, id); err == nil {
				for p := range fixesOf(reader.Points(wide.From, wide.To)) {
					f.lookout.See(p)
				}
				err = reader.Err()
			}
		}
		if err != nil {
			return nil, err
		} else if f.lookout != nil && len(f.lookout.Visits) > 0 {
			visits[id] = f.lookout.Visits
		}
	}
	return visits, nil
}

func (q *Presence) follow(ctx context.Context, s *Sweep, around geo.Box) (map[string]*follower, error) {
	return sweep(ctx, s, func(id string, f *follower, p *events.Point) {
		f.cover(p)
		switch f.missed = f.missed || events.ComparePoints(p, &f.last) < 0; {
		case f.missed:
		case f.lookout != nil:
			f.lookout.See(p)
		case f.box.Overlaps(around):
			if f.lookout = watch.NewLookout(q.Area, q.Device(id)); f.last.Positioned() {
				f.lookout.See(&f.last)
			}
			f.lookout.See(p)
		}
		f.last = *p
	})
}

// followClosely sweeps little more than the span, and looks up the devices that may have a fix which matters beyond that.
// It returns nil where the wide sweep costs less.
func (q *Presence) followClosely(ctx context.Context, wide *Sweep, around geo.Box) (map[string]*follower, error) {
	from, to := reports.WholeSlots(q.Area.From-closeMs, q.Area.Until-1+closeMs)
	before, beforeErr := q.Sweep(wide.From, from-1)
	middle, middleErr := q.Sweep(from, to)
	after, afterErr := q.Sweep(to+1, wide.To)
	if err := cmp.Or(beforeErr, middleErr, afterErr); err != nil || before.Points+after.Points < middle.Points {
		return nil, err
	}
	followers, err := q.follow(ctx, middle, around)
	if err != nil {
		return nil, err
	}
	loose := slices.DeleteFunc(slices.Clone(q.Fleet), func(id string) bool {
		if f := followers[id]; f != nil {
			return (f.oldest < q.Area.From || before.Points == 0) && (f.newest >= q.Area.Until || after.Points == 0)
		}
		return before.Points == 0 || after.Points == 0
	})
	log := &metered{Log: wide.Log}
	middle.Log = log
	for done, id := range loose {
		// An idle device costs next to nothing, and a busy one dozens of reads.
		if log.reads.Load()*pointsPerRead/int64(done+fairSample) > (before.Points+after.Points)/int64(len(loose)) {
			return nil, nil
		}
		reader, err := middle.device(ctx, id)
		if err != nil {
			return nil, err
		}
		if followers[id] == nil {
			followers[id] = &follower{}
		}
		followers[id].reachFirst(reader.PointsBackwards(before.From, before.To))
		followers[id].reachFirst(reader.Points(after.From, after.To))
		if reader.Err() != nil {
			return nil, reader.Err()
		}
	}
	return followers, nil
}

// reachFirst takes in the first fix of points that the sweep has left out.
func (f *follower) reachFirst(points iter.Seq[*events.Point]) {
	for p := range fixesOf(points) {
		f.cover(p)
		f.missed = true
		return
	}
}

func (f *follower) cover(p *events.Point) {
	lng, lat := p.Get(events.Lng), p.Get(events.Lat)
	if f.newest == 0 {
		f.box, f.oldest = geo.Box{West: lng, South: lat, East: lng, North: lat}, p.Time
	}
	f.oldest, f.newest = min(f.oldest, p.Time), max(f.newest, p.Time)
	b := &f.box
	b.West, b.South, b.East, b.North = min(b.West, lng), min(b.South, lat), max(b.East, lng), max(b.North, lat)
	if b.East-b.West > 180 { // it may have gone the other way round
		b.West, b.East = -180, 180
	}
}

func fixesOf(points iter.Seq[*events.Point]) iter.Seq[*events.Point] {
	return func(yield func(*events.Point) bool) {
		points(func(p *events.Point) bool { return !p.Positioned() || yield(p) })
	}
}

// metered counts what is read of single streams.
type metered struct {
	events.Log
	reads atomic.Int64
}

func (m *metered) ReadStream(ctx context.Context, stream events.Stream, from int64, limit int) ([]events.Record, error) {
	records, err := m.Log.ReadStream(ctx, stream, from, limit)
	m.reads.Add(1 + int64(len(records)))
	return records, err
}
