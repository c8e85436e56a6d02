package history

import (
	"context"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/timeindex"
)

// bowM is more than the way between two fixes can bow out of their box.
const bowM = 2000

// follower keeps up with one device. Most never come near the area, and cost it only their box.
type follower struct {
	box      geo.Box
	last     events.Point
	lookout  *watch.Lookout
	shuffled bool // the log does not hold its fixes in the order of the track
}

// Visits returns the visits of each device that was in an area. The sweep must reach watch.LongestWayMs beyond
// the area's span, for the passes that straddle its ends.
func (s *Sweep) Visits(ctx context.Context, area *authority.Zone, device func(id string) domain.Device) (map[string][]watch.Visit, error) {
	around := area.Shape.Box().Widen(bowM)
	followers, err := sweep(ctx, s, func(id string, f *follower, p *events.Point) {
		f.cover(p)
		switch f.shuffled = f.shuffled || events.ComparePoints(p, &f.last) < 0; {
		case f.shuffled:
		case f.lookout != nil:
			f.lookout.See(p)
		case f.box.Overlaps(around):
			if f.lookout = watch.NewLookout(area, device(id)); f.last.Positioned() {
				f.lookout.See(&f.last)
			}
			f.lookout.See(p)
		}
		f.last = *p
	})

	visits := map[string][]watch.Visit{}
	for id, f := range followers {
		if f.shuffled && f.box.Overlaps(around) {
			f.lookout = watch.NewLookout(area, device(id))
			if err := s.inTrackOrder(ctx, id, f.lookout.See); err != nil {
				return nil, err
			}
		}
		if f.lookout != nil && len(f.lookout.Visits) > 0 {
			visits[id] = f.lookout.Visits
		}
	}
	return visits, err
}

func (f *follower) cover(p *events.Point) {
	lng, lat := p.Get(events.Lng), p.Get(events.Lat)
	if !f.last.Positioned() {
		f.box = geo.Box{West: lng, South: lat, East: lng, North: lat}
	}
	b := &f.box
	b.West, b.South, b.East, b.North = min(b.West, lng), min(b.South, lat), max(b.East, lng), max(b.North, lat)
	if b.East-b.West > 180 { // it may have gone the other way round
		b.West, b.East = -180, 180
	}
}

func (s *Sweep) inTrackOrder(ctx context.Context, deviceID string, visit func(*events.Point)) error {
	reader, err := timeindex.Open(ctx, s.Log, events.TelemetryKind.Stream(s.Tenant, deviceID), nil)
	if err != nil {
		return err
	}
	for p := range reader.Points(s.From, s.To) {
		if p.Positioned() {
			visit(p)
		}
	}
	return reader.Err()
}
