package watch

import (
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

const (
	// LongestWayMs is how far apart two fixes may be for the way between them to be known.
	LongestWayMs = longestGap
	// FurthestAheadMs is how far after its receipt a point's time may lie.
	FurthestAheadMs = futureAfter
)

// mostVisits bounds the answer for a device that hovers on an outline. The last visit takes in any further ones.
const mostVisits = 100

// Visit is a spell within an area.
type Visit struct {
	From             time.Time `json:"from" doc:"Its first fix inside or, for a pass between two fixes, the one before."`
	To               time.Time `json:"to"`
	Fixes            int64     `json:"fixes" doc:"0 for a pass between two fixes."`
	HeightsUncertain bool      `json:"heightsUncertain,omitempty" doc:"The heights could not be compared, and were taken to overlap."`
}

// Lookout finds one device's visits to an area, by the rules of a no-fly fence that nobody has leave to enter.
type Lookout struct {
	Visits []Visit

	area   *authority.Zone
	rules  rules
	before events.Point
	inside bool
}

// NewLookout watches an area for as long as its span says.
func NewLookout(area *authority.Zone, device domain.Device) *Lookout {
	return &Lookout{area: area, rules: rules{craft: &authority.Craft{Device: device}}}
}

// See takes the device's next fix, in the order of the track.
func (l *Lookout) See(p *events.Point) {
	from := p
	if l.before.Positioned() && travelled(l.rules.craft, &l.before, p) {
		from = &l.before
	}
	var inside, crossed, uncertain bool
	if geo.BoxOfWay(from.Get(events.Lng), from.Get(events.Lat), p.Get(events.Lng), p.Get(events.Lat)).Overlaps(l.area.Shape.Box()) {
		here := placeOf(p)
		if inside, uncertain = l.rules.breaks(l.area, p, here); !inside && from != p {
			crossed, uncertain = l.rules.crosses(l.area, from, p, here)
		}
	}
	if inside || crossed {
		began := p.Time
		if crossed {
			began = max(from.Time, l.area.From)
		}
		if goesOn := l.inside && from != p; !goesOn && len(l.Visits) < mostVisits {
			l.Visits = append(l.Visits, Visit{From: events.Instant(began)})
		}
		visit := &l.Visits[len(l.Visits)-1]
		visit.To, visit.HeightsUncertain = events.Instant(min(p.Time, l.area.Until-1)), visit.HeightsUncertain || uncertain
		if inside {
			visit.Fixes++
		}
	}
	l.before, l.inside = *p, inside
}
