package history

import (
	"context"
	"iter"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/timeindex"
)

const (
	// CloseMs is how far beyond a period most devices have a fix.
	CloseMs = 15_000
	// pointsPerLookUp is about how many points a sweep reads in the time that it takes to look up one device.
	pointsPerLookUp = 3000
	// bowM is more than the way between two fixes can bow out of their box.
	bowM = 2000
)

// Presence asks who was in an area during its span. A pass may straddle the span's ends, so it takes two sweeps:
// Close reaches CloseMs beyond them, and Wide watch.LongestWayMs.
type Presence struct {
	Area        *authority.Zone
	Fleet       []string
	Device      func(id string) domain.Device
	Close, Wide *Sweep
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
	around := q.Area.Shape.Box().Widen(bowM)
	followers, err := q.followClosely(ctx, around)
	if followers == nil && err == nil {
		followers, err = q.follow(ctx, q.Wide, around)
	}
	if err != nil {
		return nil, err
	}
	visits := map[string][]watch.Visit{}
	for id, f := range followers {
		if f.missed && f.box.Overlaps(around) {
			f.lookout = watch.NewLookout(q.Area, q.Device(id))
			err = q.read(ctx, id, func(reader *timeindex.Reader) {
				for p := range fixesOf(reader.Points(q.Wide.From, q.Wide.To)) {
					f.lookout.See(p)
				}
			})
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

// followClosely makes the close sweep, and looks up the devices that it did not find on both sides of the span.
// It returns nil where the wide sweep costs less.
func (q *Presence) followClosely(ctx context.Context, around geo.Box) (map[string]*follower, error) {
	saved := q.Wide.Points - q.Close.Points
	if saved < max(q.Close.Points, pointsPerLookUp) {
		return nil, nil
	}
	followers, err := q.follow(ctx, q.Close, around)
	var loose []string
	for _, id := range q.Fleet {
		if f := followers[id]; f == nil || f.oldest >= q.Area.From || f.newest < q.Area.Until {
			loose = append(loose, id)
		}
	}
	if err != nil || int64(len(loose))*pointsPerLookUp > saved {
		return nil, err
	}
	for _, id := range loose {
		if followers[id] == nil {
			followers[id] = &follower{}
		}
		f := followers[id]
		err := q.read(ctx, id, func(reader *timeindex.Reader) {
			for _, side := range []iter.Seq[*events.Point]{reader.PointsBackwards(q.Wide.From, q.Close.From-1), reader.Points(q.Close.To+1, q.Wide.To)} {
				for p := range fixesOf(side) {
					f.cover(p)
					f.missed = true
					break
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return followers, nil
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

func (q *Presence) read(ctx context.Context, deviceID string, use func(*timeindex.Reader)) error {
	reader, err := timeindex.Open(ctx, q.Wide.Log, events.TelemetryKind.Stream(q.Wide.Tenant, deviceID), nil)
	if err != nil {
		return err
	}
	use(reader)
	return reader.Err()
}

func fixesOf(points iter.Seq[*events.Point]) iter.Seq[*events.Point] {
	return func(yield func(*events.Point) bool) {
		points(func(p *events.Point) bool { return !p.Positioned() || yield(p) })
	}
}
