package alerting

import (
	"cmp"
	"iter"
	"slices"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// History is a device's recorded telemetry. Only points that are not newer than all others need it.
type History interface {
	// Stating returns at least the points whose stated time lies in a range, ends included.
	Stating(from, to int64) []*point.Point
	// From yields the points from a time on, in the order of the track.
	From(time int64) iter.Seq[*point.Point]
	// Before yields the points before a time, in reverse order.
	Before(time int64) iter.Seq[*point.Point]
	// Incidents returns the last recorded version of at least those whose reach overlaps a range.
	Incidents(from, to int64) []events.IncidentChanged
}

// Outcome is what to record.
type Outcome struct {
	Points   []*point.Point // the new ones, flagged, in the order of the track
	Progress []events.Progress
	Changes  []events.IncidentChanged
}

// Decider decides for one device at a time, and reuses its memory: an Outcome lasts until the next call.
type Decider struct {
	checker   checker
	live      pass
	fixes     recentFixes // memory for the live pass
	state     *State
	history   History
	incidents incidentSet
	outcome   Outcome
}

// burstGap splits points into bursts, each of which reads the history around it once.
const burstGap = minute

// Decide works out what newly received points add to a device's record. It reorders and flags them.
func (d *Decider) Decide(device *airspace.Device, state *State, history History, points []*point.Point) *Outcome {
	if device.IsTraffic() {
		return d.observe(device, points)
	}
	d.begin(device, state)
	d.history = history
	points = d.withoutCopies(points)
	if len(points) == 0 {
		return d.conclude()
	}

	news := slices.IndexFunc(points, func(p *point.Point) bool { return p.Time > max(state.Newest, state.Settled) })
	if news < 0 {
		news = len(points)
	}
	if news > 0 {
		for burst := range bursts(points[:news], func(p *point.Point) int64 { return p.Time }) {
			d.correct(burst)
			d.outcome.Points = append(d.outcome.Points, burst...)
		}
	}
	d.follow(points[news:])

	for _, r := range timedRules {
		r.heard(d, points)
	}
	return d.conclude()
}

// observe takes the points of aircraft that are not the tenant's. No rule of one device applies to them.
func (d *Decider) observe(traffic *airspace.Device, points []*point.Point) *Outcome {
	d.checker.device, d.outcome = traffic, Outcome{Points: append(d.outcome.Points[:0], points...)}
	for _, p := range points {
		d.checker.derive(nil, p)
		if p.Flags |= point.InAir; p.Has(point.SaysAirborne) && p.Values[point.SaysAirborne] == 0 {
			p.Flags = p.Flags&^point.InAir | point.OnGround
		}
	}
	slices.SortFunc(d.outcome.Points, point.Compare)
	return &d.outcome
}

// Timed reports whether the mere passing of time may concern a device.
func Timed(device *airspace.Device, state *State) bool {
	return (len(state.Open) > 0 || slices.ContainsFunc(timedRules, func(r rule) bool { return r.needsTimer(device, state) })) && !device.IsTraffic()
}

// Tick works out what the passing of time does to a device's incidents.
func (d *Decider) Tick(device *airspace.Device, state *State, limits SilenceLimits, clock Clock) *Outcome {
	d.begin(device, state)
	for i := range d.incidents.edits {
		d.checker.closeIfExpired(&d.incidents.edits[i].now, clock.Now, clock.Now)
	}
	for _, r := range timedRules {
		r.tick(d, limits, clock)
	}
	return d.conclude()
}

// timerIncident returns an incident that no point has shown, placed where the device was last seen.
func (d *Decider) timerIncident(breach events.Breach, evidence events.Evidence, at int64) *events.Incident {
	evidence.Lng, evidence.Lat = d.state.LastFix().Get(point.Lng), d.state.LastFix().Get(point.Lat)
	incident := &events.Incident{Breach: breach, Evidence: evidence, Progress: events.Progress{Last: at}, First: at}
	recordSeverity(incident)
	return incident
}

func (d *Decider) begin(device *airspace.Device, state *State) {
	d.checker.device, d.checker.permanent, d.state = device, state.inPermanentFences(device.Tenant), state
	o := &d.outcome
	o.Points, o.Progress, o.Changes = o.Points[:0], o.Progress[:0], o.Changes[:0]
	d.incidents.open(state)
}

func (d *Decider) conclude() *Outcome {
	d.incidents.report(&d.outcome)
	return &d.outcome
}

// follow handles points that are newer than everything recorded.
func (d *Decider) follow(points []*point.Point) {
	w := &d.live
	w.checker, w.fixes, w.newest, w.open, w.closed = &d.checker, d.state.fixes, d.state.Newest, w.open[:0], w.closed[:0]
	if len(d.outcome.Points)+len(points) > 1 {
		// The pass will add to the fixes, so it needs its own. The usual single point only reads them.
		w.fixes = append(d.fixes[:0], w.fixes...)
		defer func() { d.fixes = w.fixes }()
		for _, p := range d.outcome.Points {
			w.moveTo(p)
		}
	}
	for i := range d.incidents.edits {
		if incident := &d.incidents.edits[i].now; incident.Open() && ofPoints(incident) {
			w.open = append(w.open, *incident)
		}
	}

	for i, p := range points {
		if i > 0 {
			w.moveTo(points[i-1])
		}
		d.checker.flag(w.fixes, p)
		w.apply(p)
		d.outcome.Points = append(d.outcome.Points, p)
	}
	for i := range w.closed {
		d.incidents.put(&w.closed[i])
	}
	for i := range w.open {
		d.incidents.put(&w.open[i])
	}
}

// withoutCopies drops what its sender has delivered before, flags what another sender has, and sorts the rest.
func (d *Decider) withoutCopies(points []*point.Point) []*point.Point {
	for _, p := range points {
		p.Flags &^= point.Copied // a point may be decided on again
	}
	if len(points) == 1 && len(d.history.Stating(points[0].Stated, points[0].Stated)) == 0 {
		return points
	}
	slices.SortStableFunc(points, func(a, b *point.Point) int { return cmp.Compare(a.Stated, b.Stated) })
	firstSender := map[point.Identity]string{}
	type delivery struct {
		point.Identity
		sender string
	}
	copies := map[delivery]bool{}
	note := func(p *point.Point) (known, repeated bool) {
		sent := delivery{p.Identity(), p.Sender}
		first, known := firstSender[sent.Identity]
		if repeated = known && (first == p.Sender || copies[sent]); known {
			copies[sent] = true
		} else {
			firstSender[sent.Identity] = p.Sender
		}
		return known, repeated
	}
	for burst := range bursts(points, func(p *point.Point) int64 { return p.Stated }) {
		for _, p := range d.history.Stating(burst[0].Stated, burst[len(burst)-1].Stated) {
			note(p)
		}
	}
	points = slices.DeleteFunc(points, func(p *point.Point) bool {
		known, repeated := note(p)
		if known {
			p.Flags |= point.Copied
		}
		return repeated
	})
	points = withoutReimported(d.history, points)
	slices.SortFunc(points, point.Compare)
	return points
}

func bursts(points []*point.Point, timeOf func(*point.Point) int64) iter.Seq[[]*point.Point] {
	return func(yield func([]*point.Point) bool) {
		start := 0
		for i := 1; i <= len(points); i++ {
			if i == len(points) || timeOf(points[i])-timeOf(points[i-1]) > burstGap {
				if !yield(points[start:i]) {
					return
				}
				start = i
			}
		}
	}
}
