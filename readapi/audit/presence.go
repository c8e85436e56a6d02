package audit

import (
	"context"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// bowM is more than the way between two fixes can bow out of their box.
const bowM = 2000

// Presence asks who was in an area during its span. A pass may straddle the span's ends,
// so it also needs each sender's nearest fix on either side, up to watch.LongestWayMs away.
type Presence struct {
	Areas  []*airspace.FenceLayer // the layers of one fence
	Device func(id string) domain.Device
	Sweep  func(from, to int64) (*Sweep, error)
}

// follower keeps up with one device. Most never come near the area, and cost only their box.
type follower struct {
	box     geo.Box
	last    point.Point
	lookout *alerting.Lookout
	missed  bool // the sweep has its fixes out of order, or passed over some that matter
}

// Visits returns the visits of each device that was there.
func (q *Presence) Visits(ctx context.Context) (map[string][]alerting.Visit, error) {
	wide, err := q.Sweep(q.Areas[0].From-alerting.LongestWayMs, q.Areas[0].Until-1+alerting.LongestWayMs)
	if err != nil {
		return nil, err
	}
	around := q.Areas[0].Shape.Box().Widen(bowM)
	for _, area := range q.Areas {
		if around = around.Union(area.Shape.Box().Widen(bowM)); area.Rule == events.KeepIn {
			around = geo.Box{West: -180, South: -90, East: 180, North: 90}
		}
	}
	wide.asSent = true
	followers, err := q.follow(ctx, wide, around)
	if err != nil {
		return nil, err
	}
	visits := map[string][]alerting.Visit{}
	for id, f := range followers {
		if f.missed && f.box.Overlaps(around) {
			f.lookout, err = q.readAgain(ctx, wide, id)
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
	return sweep(ctx, s, func(id string, f *follower, p *point.Point) {
		f.cover(p)
		switch f.missed = f.missed || point.Compare(p, &f.last) < 0; {
		case f.missed:
		case f.lookout != nil:
			f.lookout.See(p)
		case f.box.Overlaps(around):
			if f.lookout = alerting.NewLookout(q.Device(id), q.Areas...); f.last.Positioned() {
				f.lookout.See(&f.last)
			}
			f.lookout.See(p)
		case f.last.Positioned() && f.last.Sender != p.Sender:
			f.missed = true // a lookout would need the last fix of each
		}
		f.last = *p
	})
}

// readAgain follows one device's fixes in the order of its track.
func (q *Presence) readAgain(ctx context.Context, s *Sweep, id string) (*alerting.Lookout, error) {
	reader, err := s.device(ctx, id)
	if err != nil {
		return nil, err
	}
	lookout := alerting.NewLookout(q.Device(id), q.Areas...)
	for p := range reader.Sent(s.From, s.To) {
		if p.Positioned() && s.counts(id, p) {
			lookout.See(p)
		}
	}
	return lookout, reader.Err()
}

func (f *follower) cover(p *point.Point) {
	lng, lat := p.Get(point.Lng), p.Get(point.Lat)
	if !f.last.Positioned() {
		f.box = geo.Box{West: lng, South: lat, East: lng, North: lat}
	}
	b := &f.box
	b.West, b.South, b.East, b.North = min(b.West, lng), min(b.South, lat), max(b.East, lng), max(b.North, lat)
	if b.East-b.West > 180 { // it may have gone the other way round
		b.West, b.East = -180, 180
	}
}
