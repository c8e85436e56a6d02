package alerting

import (
	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

const (
	causeCrossed = "crossed_between_fixes"
	causeLeft    = "left_fence"
)

// The ways in which a breach of a fence comes about.
const (
	onsetMoved      = "moved"
	onsetFenceBegan = "fence_began"
	onsetUnknown    = "unknown"
)

// fenceRule is broken by a fix on the wrong side of a fence, or by the way between two fixes. In a restricted
// fence the alert's type is UNAUTHORIZED_FLIGHT. rule_fence_noise.go tells a breach from a receiver's error.
type fenceRule struct{ ruleDefaults }

func (fenceRule) spec() ruleSpec {
	return ruleSpec{types: []events.AlertType{events.FenceBreach}, severity: domain.Critical}
}

func (fenceRule) owns(i *events.Incident) bool {
	return i.FenceID != "" && (i.Type == events.FenceBreach || i.Type == events.UnauthorizedFlight)
}

func (fenceRule) check(c *checker, fixes recentFixes, p *point.Point) {
	if !p.Positioned() {
		return
	}
	checked := false
	c.starts = fixes.starts(p, c.starts[:0])
	for _, from := range c.starts {
		if travelled(c.device, from, p) && (c.device.Kind == events.Drone || !returnsFromStray(fixes, from, p)) {
			c.checkWay(from, p)
			checked = true
		}
	}
	if !checked {
		c.checkWay(p, p)
	}
}

func (fenceRule) verdict(c *checker, incident *events.Incident, fixes recentFixes, p *point.Point) verdict {
	switch {
	case !p.Positioned():
		return noEvidence
	case incident.Unconfirmed() && incident.Last == p.Time && incident.Fixes == 0:
		return noEvidence // it crossed on the way here, which the next fix may confirm
	case incident.Unconfirmed() && incident.DwellS == 0:
		return ended
	case c.device.Kind == events.Drone && (p.Flags&point.OnGround == 0 || incident.Type != events.FenceBreach),
		c.driving(fixes, p), c.keepsSide(incident.FenceID, fixes, p):
		return calm
	}
	return weaklyCalm
}

func (fenceRule) expire(c *checker, incident *events.Incident, by, _ int64) {
	for i := range c.permanent {
		if c.permanent[i].FenceID == incident.FenceID {
			return
		}
	}
	if at, lifted := c.device.Lifted(incident.FenceID, incident.Last, by); lifted {
		end(incident, at, clearedFenceLifted)
	}
}

// permanence notes whether every fence that a device is in is permanent. It may stay there for hours,
// and looking the fences up would miss the cache with each of its points.
type permanence struct {
	basis      int64 // of the tenant
	known, all bool
}

// inPermanentFences returns the open incidents if they are few and none has a fence that could be lifted, and else nil.
func (s *State) inPermanentFences(tenant *airspace.State) []events.IncidentChanged {
	const worthSearching = 8
	if len(s.Open) == 0 || len(s.Open) > worthSearching {
		return nil
	} else if !s.permanence.known || s.permanence.basis != tenant.Basis {
		s.permanence = permanence{tenant.Basis, true, true}
		for i := range s.Open {
			s.permanence.all = s.permanence.all && (s.Open[i].FenceID == "" || tenant.Permanent(s.Open[i].FenceID))
		}
	}
	if !s.permanence.all {
		return nil
	}
	return s.Open
}

// checkWay reports the fences that p breaks, or else the way to it. From is p itself when no way is known.
func (c *checker) checkWay(from, p *point.Point) {
	box := geo.BoxOfWay(from.Get(point.Lng), from.Get(point.Lat), p.Get(point.Lng), p.Get(point.Lat))
	during := timetable.Span{From: min(from.Time, p.Time), Until: max(from.Time, p.Time) + 1}
	if c.fences = c.device.FencesFor(box, during, c.fences[:0]); len(c.fences) == 0 {
		return
	}

	here := placeOf(p)
	keptIn, allTheWay := c.keptIn(from, p, here)
	for _, fence := range c.fences {
		if fence.Rule == events.KeepIn && allTheWay {
			continue
		}
		broken, uncertain := c.breaks(fence, p, here)
		if fence.Rule == events.KeepIn && keptIn && broken {
			continue
		}
		crossing := false
		switch {
		case broken || from == p || fence.Rule == events.Place || fence.DwellS > 0:
		case fence.Rule == events.KeepIn:
			crossing = c.strays(fence, from, p, here)
		default:
			crossing, uncertain = c.crosses(fence, from, p, here)
		}
		if !broken && !crossing {
			continue
		}
		v := violation{
			Breach:   events.Breach{Type: events.FenceBreach, FenceID: fence.FenceID},
			Evidence: events.Evidence{FenceVersion: fence.Version, HeightsUncertain: uncertain},
			trigger:  events.Trigger{DwellS: fence.DwellS}, crossing: crossing, fence: fence, from: from,
		}
		switch {
		case fence.Rule == events.Place:
			v.Type = events.Visit
		case fence.Rule == events.Restricted:
			v.Type, v.Cause = events.UnauthorizedFlight, causeNoPlan
		case fence.Rule == events.KeepIn:
			v.Cause = causeLeft
		case crossing:
			v.Cause = causeCrossed
		}
		c.report(v)
	}
}

// keptIn reports whether p lies in any of the keep-in fences that have been found, and whether the way from an earlier fix keeps to that one.
// A device that has several is in order inside any one of them.
func (c *checker) keptIn(from, p *point.Point, place s2.Point) (inside, allTheWay bool) {
	for _, fence := range c.fences {
		if fence.Rule != events.KeepIn || !fence.HoldsAt(p.Time) {
			continue
		} else if outside, _ := c.onWrongSide(fence, p, place); !outside {
			if inside = true; from == p || !c.strays(fence, from, p, place) {
				return true, true
			}
		}
	}
	return inside, false
}

// breaks reports whether a fix breaks a fence, and whether that rests on heights that cannot be compared.
func (c *checker) breaks(fence *airspace.FenceLayer, p *point.Point, place s2.Point) (broken, uncertain bool) {
	if !fence.HoldsAt(p.Time) {
		return false, false
	}
	wrong, uncertain := c.onWrongSide(fence, p, place)
	return wrong && (fence.Rule == events.KeepIn || fence.Rule == events.Place || !c.admitted(fence, p)), uncertain
}

// onWrongSide is like breaks, but ignores the time and any permission.
func (c *checker) onWrongSide(fence *airspace.FenceLayer, p *point.Point, place s2.Point) (wrong, uncertain bool) {
	part, uncertain := c.withinBand(fence, p, p)
	within := !part.empty() && fence.Shape.Contains(place)
	if fence.Rule == events.KeepIn {
		return !within, false
	}
	return within, uncertain
}

// onsetOf says how a breach of a fence came about. Before is where the device was, or nil.
func (c *checker) onsetOf(fence *airspace.FenceLayer, before *point.Point) string {
	if before == nil {
		return onsetUnknown
	}
	elsewhere, _ := c.keptIn(before, before, placeOf(before))
	switch wrong, _ := c.onWrongSide(fence, before, placeOf(before)); {
	case !wrong, elsewhere && fence.Rule == events.KeepIn:
		return onsetMoved
	case !fence.HoldsAt(before.Time):
		return onsetFenceBegan
	}
	return onsetUnknown
}

// crosses reports whether the way between two fixes, neither of which breaks the fence, passes through it.
func (c *checker) crosses(fence *airspace.FenceLayer, a, b *point.Point, placeB s2.Point) (crossed, uncertain bool) {
	atHeight, uncertain := c.withinBand(fence, a, b)
	held := fence.FirstDuring(timetable.Span{From: a.Time, Until: b.Time + 1})
	if atHeight.empty() || held.Empty() {
		return false, false
	}
	for placeA := placeOf(a); !held.Empty(); held = fence.FirstDuring(timetable.Span{From: held.Until, Until: b.Time + 1}) {
		part := atHeight
		part.keepAbove(float64(a.Time), float64(b.Time), float64(held.From))
		part.keepAbove(float64(-a.Time), float64(-b.Time), float64(1-held.Until))
		if !part.empty() && fence.Shape.Touches(s2.Interpolate(part.from, placeA, placeB), s2.Interpolate(part.to, placeA, placeB)) {
			leaving, _ := c.breaks(fence, a, placeA)
			return !leaving && !c.admittedBetween(fence, a, b), uncertain
		}
	}
	return false, false
}

// strays reports whether the way between two fixes that keep within a fence leaves it, as over a hole.
func (c *checker) strays(fence *airspace.FenceLayer, a, b *point.Point, placeB s2.Point) bool {
	placeA := placeOf(a)
	returning, _ := c.breaks(fence, a, placeA)
	return !returning && fence.HoldsAt(a.Time) && fence.HoldsAt(b.Time) && fence.Shape.Leaves(placeA, placeB)
}

// withinBand returns the part of the way from a to b that lies at the fence's heights.
// A bound that cannot be compared is taken not to bound.
func (c *checker) withinBand(fence *airspace.FenceLayer, a, b *point.Point) (part leg, uncertain bool) {
	part = leg{0, 1}
	// Approval lets a plan's heights touch a fence's, so a flight that keeps to its plan gets the ceiling's tolerance.
	var slackM float64
	if fence.Rule != events.KeepIn && fence.Band != (events.Band{}) && len(c.plans) > 0 && !c.plans[0].Contested() && c.deviation(b) == "" {
		slackM = ceilingToleranceM
	}
	bound := func(limit *events.Height, sign float64) {
		if limit == nil {
			return
		}
		atA, knownA := geo.HeightOf(a, limit.Ref, c.ground())
		atB, knownB := geo.HeightOf(b, limit.Ref, c.ground())
		if knownA && knownB {
			// A doubt about the ground counts for a device that has leave to be there, and against any other.
			slackM := slackM
			if fence.Rule == events.KeepIn {
				slackM -= derivedSlackM(b, limit.Ref)
			} else if slackM > 0 {
				slackM += derivedSlackM(b, limit.Ref)
			}
			part.keepAbove(sign*atA, sign*atB, sign*limit.M+slackM)
		} else {
			uncertain = true
		}
	}
	bound(fence.Floor, 1)
	bound(fence.Ceiling, -1)
	return part, uncertain
}

// leg is a part of the way between two fixes, as fractions of it.
type leg struct{ from, to float64 }

func (l *leg) empty() bool { return l.from > l.to }

// keepAbove narrows the leg to where a quantity that runs evenly from atStart to atEnd reaches least.
func (l *leg) keepAbove(atStart, atEnd, least float64) {
	switch {
	case atStart < least && atEnd < least:
		l.to = -1
	case atStart < least:
		l.from = max(l.from, (least-atStart)/(atEnd-atStart))
	case atEnd < least:
		l.to = min(l.to, (least-atStart)/(atEnd-atStart))
	}
}
