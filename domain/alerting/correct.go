package alerting

import (
	"cmp"
	"iter"
	"slices"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// correct fits a burst of late points into the record, so that it ends as if they had come in order.
//
// It replays the track from the burst on, twice: without the burst and with it. The rules soon forget,
// so the two replays agree again a few points after it, and whatever differs up to there is the
// correction. The cost therefore does not depend on the length of the track or of an incident. It grows
// only with an incident that is split or gains a sender, a run of points that say nothing of an open one, or the time
// for which a device raised an alarm before the server saw the same.
func (d *Decider) correct(burst []*point.Point) {
	for from := burst[0].Time; ; {
		r := d.replay(from, burst)
		matches := d.matchRecord(r)
		split := slices.IndexFunc(matches, r.splits)
		if split < 0 {
			d.amend(r, matches)
			return
		}
		// Only a replay from its start can tell how many of its fixes fall to each half.
		from = matches[split].recorded.First
	}
}

// replay is two passes over one stretch of the track, without a change and with it. They count fixes from the start of that stretch.
type replay struct {
	without, with pass
	from, reached int64
	converged     bool // or else the track ran out
}

// startReplay returns a replay that starts at a time or earlier.
func (d *Decider) startReplay(from int64) *replay {
	start, from := d.passBefore(from)
	r := &replay{without: start, with: start, from: from}
	r.with.open, r.with.fixes = slices.Clone(start.open), slices.Clone(start.fixes)
	return r
}

// agreed reports whether a replay may stop where it has reached.
func (d *Decider) agreed(r *replay) bool { return r.agrees() && d.isRecorded(&r.without, r.reached+1) }

func (d *Decider) replay(from int64, burst []*point.Point) *replay {
	r := d.startReplay(from)
	seeNew := func(p *point.Point) {
		d.checker.flag(r.with.fixes, p)
		r.with.see(p)
		r.reached = p.Time
	}
	last := burst[len(burst)-1].Time
	for p := range merged(d.history.From(r.from), d.outcome.Points[d.addedBefore(r.from):]) {
		// The record tells incidents apart by time, so a replay never stops among points that share one.
		if last < r.reached && r.reached < p.Time && d.agreed(r) {
			r.converged = true
			return r
		}
		for ; len(burst) > 0 && point.Compare(burst[0], p) < 0; burst = burst[1:] {
			seeNew(burst[0])
		}
		r.without.see(p)
		r.with.see(p)
		r.reached = p.Time
	}
	for _, p := range burst {
		seeNew(p)
	}
	return r
}

// agrees reports whether the two passes will treat every further point alike.
func (r *replay) agrees() bool {
	forgotten := slices.Equal(r.with.fixes.since(r.reached), r.without.fixes.since(r.reached))
	return forgotten && len(r.with.open) == len(r.without.open) && !slices.ContainsFunc(r.with.open, func(a events.Incident) bool {
		b := r.without.find(a.Breach)
		return b == nil || a.Last != b.Last || a.CalmFixes != b.CalmFixes || a.CalmSince != b.CalmSince ||
			a.Witnesses != b.Witnesses || a.Sender != b.Sender || a.Doubted && a.Unconfirmed() ||
			a.Imported != b.Imported || a.Unconfirmed() != b.Unconfirmed() || a.Unconfirmed() && a.First != b.First ||
			differentStops(&a, b)
	})
}

// isRecorded reports whether the record knows how each of a pass's open incidents went on.
// It does not while an alarm has yet to become what it names, or when a fence was drawn into the past.
func (d *Decider) isRecorded(w *pass, at int64) bool {
	if len(w.open) == 0 {
		return true
	}
	running := d.recorded(at, at)
	return !slices.ContainsFunc(w.open, func(run events.Incident) bool {
		return !slices.ContainsFunc(running, func(i events.Incident) bool { return beginAlike(&run, &i) })
	})
}

// lastBefore returns up to n points just before a time, in order, counting this decision's own.
func (d *Decider) lastBefore(time int64, n int) []*point.Point {
	added := d.outcome.Points[:d.addedBefore(time)]
	points := slices.Clone(added[max(0, len(added)-n):])
	left := n
	for p := range d.history.Before(time) {
		points = append(points, p)
		if left--; left == 0 {
			break
		}
	}
	slices.SortFunc(points, point.Compare)
	return points[max(0, len(points)-n):]
}

func (d *Decider) addedBefore(time int64) int {
	n, _ := slices.BinarySearchFunc(d.outcome.Points, time, func(p *point.Point, time int64) int { return cmp.Compare(p.Time, time) })
	return n
}

// recorded returns the incidents that points gave rise to and that were running at some time in a range.
func (d *Decider) recorded(from, to int64) []events.Incident {
	d.incidents.addRecorded(d.history.Incidents(from, to))
	var found []events.Incident
	for i := range d.incidents.edits {
		incident := &d.incidents.edits[i].now
		if ofPoints(incident) && !incident.Superseded && incident.First <= to && (incident.Open() || incident.ClearedAt >= from) {
			found = append(found, *incident)
		}
	}
	return found
}

func merged(points iter.Seq[*point.Point], more []*point.Point) iter.Seq[*point.Point] {
	return func(yield func(*point.Point) bool) {
		for p := range points {
			for ; len(more) > 0 && point.Compare(more[0], p) < 0; more = more[1:] {
				if !yield(more[0]) {
					return
				}
			}
			if !yield(p) {
				return
			}
		}
		slices.Values(more)(yield)
	}
}
