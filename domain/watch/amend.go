package watch

import (
	"cmp"
	"slices"

	"github.com/skyledger/skyledger/events"
)

// match ties an incident of the replay without the late points to the recorded one that it is a part of.
type match struct {
	run, recorded events.Incident
	heir          int64 // the first corrected incident that overlaps it
	kept          bool  // whether a corrected incident took its number
}

// carriedIn reports whether the incident was already running when the replay began.
func (m *match) carriedIn() bool { return m.run.Number != 0 }

func (d *Decider) matchRecord(without *pass, from, to int64) []*match {
	recorded := d.recorded(from, to)
	var matches []*match
	for _, run := range slices.Concat(without.closed, without.open) {
		at := slices.IndexFunc(recorded, func(i events.Incident) bool {
			return i.Number == run.Number || run.Number == 0 && overlap(&i, &run)
		})
		if at >= 0 {
			matches = append(matches, &match{run: run, recorded: recorded[at]})
			recorded = slices.Delete(recorded, at, at+1)
		}
	}
	return matches
}

func overlap(a, b *events.Incident) bool {
	return a.Breach == b.Breach && a.First <= b.Last && b.First <= a.Last
}

// splits reports whether the late points cut an incident that runs on beyond both ends of the replay.
func (r *replay) splits(m *match) bool {
	return r.converged && m.carriedIn() && m.run.Open() &&
		slices.ContainsFunc(r.with.closed, func(i events.Incident) bool { return i.Number == m.run.Number })
}

// amend files the incidents of the replay with the late points, in place of those that were recorded.
func (d *Decider) amend(r *replay, matches []*match) {
	for _, run := range slices.Concat(r.with.closed, r.with.open) {
		related := slices.DeleteFunc(slices.Clone(matches), func(m *match) bool {
			return !overlap(&run, &m.run) && (run.Number == 0 || run.Number != m.run.Number)
		})
		whole := r.extend(run, related)

		// A merge keeps the alert that was raised first.
		var first *match
		for _, m := range related {
			if !m.kept && (first == nil || m.recorded.Number < first.recorded.Number) {
				first = m
			}
		}
		whole.Number = 0
		if first != nil {
			first.kept = true
			whole.Number, whole.Late = first.recorded.Number, first.recorded.Late
		}
		d.docket.file(&whole)
		for _, m := range related {
			m.heir = cmp.Or(m.heir, whole.Number)
		}
	}

	for _, m := range matches {
		if !m.kept {
			m.recorded.Superseded, m.recorded.SupersededBy = true, m.heir
			d.docket.file(&m.recorded)
		}
	}
}

// extend adds to a run what the record knows of it from before and after the replay.
func (r *replay) extend(run events.Incident, related []*match) events.Incident {
	whole := run
	for _, m := range related {
		bothOpen := run.Open() && m.run.Open()
		goesOn := bothOpen && r.converged
		if m.carriedIn() && m.run.Number == run.Number || !m.carriedIn() && goesOn {
			whole.Fixes += max(0, m.recorded.Fixes-m.run.Fixes)
		}
		switch {
		case goesOn:
			whole.Last, whole.CalmFixes, whole.CalmSince = m.recorded.Last, m.recorded.CalmFixes, m.recorded.CalmSince
			whole.Ending = m.recorded.Ending
		case bothOpen && m.recorded.ClearedAt >= run.Last:
			// No point closed it: its fence was lifted after the last one.
			end(&whole, m.recorded.ClearedAt, m.recorded.ClearReason)
		}
	}
	return whole
}
