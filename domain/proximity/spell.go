package proximity

import (
	"math"

	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

const (
	// An alert is corrected at once when its nearest threat first changes, and then at ever longer intervals.
	firstPause, longestPause = 2_000, 120_000
	// goneAfter is how long a threat must have been none for a further one to take its place.
	goneAfter = 3_000
	// deliverySlack is how much later than the last a fix may arrive.
	deliverySlack = 2_000
)

// Report is an encounter, and whose it is.
type Report struct {
	DeviceID string
	alerting.Encounter
}

// spell is an encounter that goes on.
type spell struct {
	Report
	of      *aircraft
	heard   int64 // when its last fix was received
	pending bool  // it is among the changed

	// other is the threat that it names, as last seen.
	other            *aircraft
	otherAt          int64
	otherM           float64
	namedAt, pauseMs int64
}

func (t *threat) distance() float64 {
	if t.heightsCanBeCompared {
		return t.rangeM*t.rangeM + t.up*t.up
	}
	return t.rangeM * t.rangeM
}

// warn notes that another aircraft threatens a drone.
func (s *Sky) warn(a, other *aircraft, t threat) {
	if a.Foreign {
		return
	} else if a.spell != nil && t.at > a.spell.Until {
		s.end(a.spell)
	}
	if a.spell == nil {
		s.begin(a, alerting.Encounter{Breach: events.Breach{Type: events.Proximity}, First: t.at, Imported: true})
	}
	sp := a.spell
	sp.extend(t.at, t.at+t.lasts, max(a.Received, other.Received))
	if live := (a.Flags|other.Flags)&point.Imported == 0; live && sp.Imported {
		sp.Imported = false
		s.change(sp)
	}
	if sp.other == nil && sp.OtherID == other.ID {
		sp.other = other // it has been restored
	}
	if sp.other != other {
		nearer := sp.other == nil || t.distance() < sp.otherM || t.at-sp.otherAt > goneAfter
		if !nearer || !sp.pending && t.at-sp.namedAt < sp.pauseMs {
			return
		} else if !sp.pending {
			sp.pauseMs = min(max(4*sp.pauseMs, firstPause), longestPause)
		}
		sp.other, sp.namedAt, sp.Evidence = other, t.at, evidenceOf(a, other, t)
		s.change(sp)
	}
	sp.otherAt, sp.otherM = t.at, t.distance()
}

func evidenceOf(a, other *aircraft, t threat) events.Evidence {
	e := events.Evidence{
		Lng: a.Lng, Lat: a.Lat, HeightsUncertain: !t.heightsCanBeCompared,
		OtherID: other.ID, OtherKind: other.Kind(), BearingDeg: new(bearing(t.east+0, t.north+0)), RangeM: new(math.Round(t.rangeM)),
	}
	if t.heightsCanBeCompared {
		e.AboveM = new(math.Round(t.up) + 0) // adding zero turns -0 into 0
	}
	return e
}

func (s *Sky) begin(a *aircraft, e alerting.Encounter) {
	e.Late = alerting.IsLate(e.First, a.Received)
	a.spell = &spell{Report: Report{a.DeviceID(), e}, of: a}
	s.spells[a.spell] = struct{}{}
	s.change(a.spell)
}

func (sp *spell) extend(at, until, received int64) {
	sp.First, sp.Last, sp.Until, sp.heard = min(sp.First, at), max(sp.Last, at), max(sp.Until, until), max(sp.heard, received)
}

func (s *Sky) end(sp *spell) {
	sp.Stage, sp.of.spell = alerting.Over, nil
	delete(s.spells, sp)
	s.change(sp)
}

func (s *Sky) change(sp *spell) {
	if !sp.pending {
		sp.pending, s.changed = true, append(s.changed, sp)
	}
}

// Changes ends the encounters of which nothing more has come by the server's clock, and returns all that have changed since the last call.
func (s *Sky) Changes(now int64) (reports []Report) {
	for sp := range s.spells {
		if now-sp.heard > sp.Until-sp.Last+deliverySlack {
			s.end(sp)
		}
	}
	for _, sp := range s.changed {
		reports, sp.pending = append(reports, sp.Report), false
	}
	s.changed = nil
	return reports
}

// Ongoing lists the encounters that have not ended, as NewSky takes them.
func (s *Sky) Ongoing() (reports []Report) {
	for sp := range s.spells {
		reports = append(reports, sp.Report)
	}
	return reports
}
