package alerting

import (
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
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

// Lookout finds one device's visits to an area, by the rules of a fence that nobody has leave to enter. Of a keep-in fence, it finds the spells outside.
type Lookout struct {
	Visits []Visit

	layers  []*airspace.FenceLayer
	area    *airspace.FenceLayer // the one that is being looked at
	checker checker
	track   State // for its recent fixes
}

// NewLookout watches an area for as long as its span says.
func NewLookout(device domain.Device, layers ...*airspace.FenceLayer) *Lookout {
	return &Lookout{layers: layers, checker: checker{device: &airspace.Device{DeviceState: &airspace.DeviceState{Device: device}}}}
}

// See takes the device's next fix, in the order of the track. It follows each sender's way, as the rules do.
func (l *Lookout) See(p *point.Point) {
	c := &l.checker
	c.starts = slices.DeleteFunc(l.track.fixes.starts(p, c.starts[:0]), func(from *point.Point) bool { return !travelled(c.device, from, p) })
	counted := p.Flags&point.Copied != 0
	for _, l.area = range l.layers {
		counted = l.seeIn(p, counted)
	}
	l.track.keepFix(p)
}

// seeIn reports whether the fix has been counted, in this layer or before.
func (l *Lookout) seeIn(p *point.Point, counted bool) bool {
	c := &l.checker
	if within, uncertain := l.holds(p); within {
		began, goesOn := p.Time, false
		for _, from := range c.starts {
			if was, _ := l.holds(from); was {
				began, goesOn = min(began, from.Time), true
			}
		}
		if visit := l.visit(began, p.Time, goesOn, uncertain); !counted {
			visit.Fixes, counted = visit.Fixes+1, true
		}
	} else {
		for _, from := range c.starts {
			if !l.near(from, p) {
				continue
			}
			if l.area.Rule == events.KeepIn {
				if c.strays(l.area, from, p, placeOf(p)) {
					l.visit(from.Time, p.Time, false, false)
				}
			} else if crossed, uncertain := c.crosses(l.area, from, p, placeOf(p)); crossed {
				l.visit(max(from.Time, l.area.From), p.Time, false, uncertain)
			}
		}
	}
	return counted
}

func (l *Lookout) near(a, b *point.Point) bool {
	return l.area.Rule == events.KeepIn || geo.BoxOfWay(a.Get(point.Lng), a.Get(point.Lat), b.Get(point.Lng), b.Get(point.Lat)).Overlaps(l.area.Shape.Box())
}

func (l *Lookout) holds(p *point.Point) (within, uncertain bool) {
	if !l.near(p, p) {
		return false, false
	}
	return l.checker.breaks(l.area, p, placeOf(p))
}

// visit adds a spell, and merges into it the visits that it overlaps. One that goes on also takes in the visit that it touches.
func (l *Lookout) visit(from, to int64, goesOn, uncertain bool) *Visit {
	next := Visit{From: events.Instant(from), To: events.Instant(min(to, l.area.Until-1)), HeightsUncertain: uncertain}
	for n := len(l.Visits); n > 0; n-- {
		last := l.Visits[n-1]
		if ended := last.To.UnixMilli(); n < mostVisits && (ended < from || ended == from && !goesOn) {
			break
		}
		if last.From.Before(next.From) {
			next.From = last.From
		}
		next.Fixes, next.HeightsUncertain = next.Fixes+last.Fixes, next.HeightsUncertain || last.HeightsUncertain
		l.Visits, goesOn = l.Visits[:n-1], goesOn && last.From.UnixMilli() > from
	}
	l.Visits = append(l.Visits, next)
	return &l.Visits[len(l.Visits)-1]
}
