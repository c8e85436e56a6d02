package watch

import (
	"cmp"
	"slices"

	"github.com/skyledger/skyledger/events"
)

// passBefore returns a pass as it stood at a time or earlier, and the time from which to go on. It reads
// back only until it has met the last fix, and the last breach of each incident that was running.
func (d *Decider) passBefore(time int64) (start pass, from int64) {
	// An incident whose fence or plan ended since the last point is still open in a pass, until the next.
	if last := d.lastBefore(time, 1); len(last) > 0 {
		time = last[0].Time + 1
	}
	running := slices.DeleteFunc(d.recorded(time, time), func(i events.Incident) bool { return i.First >= time })
	// A crossing reaches back to the fix before it, so it may overlap an earlier incident, which is the open one.
	slices.SortFunc(running, func(a, b events.Incident) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Last, b.Last))
	})
	var ofRules []events.Incident
	for _, incident := range running {
		if incident.RuleID == "" {
			continue
		}
		if incident.Last = d.lastBreach(&incident, time); incident.Last == 0 {
			return d.passBefore(incident.First) // it was still the device's alarm
		}
		ofRules = append(ofRules, asAt(incident, time))
	}
	running = slices.DeleteFunc(running, func(i events.Incident) bool { return i.RuleID != "" })

	for wanted := 8; ; wanted *= 4 {
		leadIn := d.lastBefore(time, wanted)
		w := pass{rules: &d.rules}
		for _, p := range leadIn {
			w.see(p)
		}
		start = pass{rules: &d.rules, before: w.before, open: slices.Clone(ofRules)}
		all := len(leadIn) < wanted
		enough := all || w.before != nil || time-leadIn[0].Time > longestGap
		for _, incident := range running {
			switch run, known := w.rewind(incident, time); {
			case known && start.find(run.Breach) == nil:
				start.open = append(start.open, run)
			case !all && leadIn[0].Time >= incident.First:
				enough = false
			case w.find(alarm(string(incident.Type))) != nil:
				// It may still have been the device's alarm, which the record no longer shows.
				return d.passBefore(incident.First)
			}
		}
		if enough {
			return start, time
		}
	}
}

// rewind returns a recorded incident as it stood at a time, if the pass, which stopped just before, can tell.
func (w *pass) rewind(incident events.Incident, time int64) (run events.Incident, known bool) {
	// With no calm points to count, there is no need to have met its last breach.
	neverCalm := incident.Type == events.LowBattery || incident.Open() && incident.CalmFixes == 0
	if then := w.find(incident.Breach); then != nil && then.Last >= incident.First {
		incident.Last, incident.CalmFixes, incident.CalmSince = then.Last, then.CalmFixes, then.CalmSince
	} else if incident.Last >= time || !neverCalm {
		return incident, false
	}
	return asAt(incident, time), true
}

// asAt takes from a recorded incident its count, and what befell it from a time on.
func asAt(incident events.Incident, time int64) events.Incident {
	incident.Fixes, incident.Ending = 0, events.Ending{}
	if incident.ConfirmedAt >= time {
		incident.ConfirmedAt = 0
	}
	if incident.LiveAt >= time {
		incident.Imported, incident.LiveAt = true, 0
	}
	return incident
}

// lastBreach returns when a recorded incident of a rule was last in breach before a time, or 0 if it had yet to be.
func (d *Decider) lastBreach(incident *events.Incident, time int64) int64 {
	if incident.Last < time {
		return incident.Last
	}
	for wanted := 8; ; wanted *= 4 {
		leadIn := d.lastBefore(time, wanted)
		all := len(leadIn) < wanted || leadIn[0].Time < incident.First-longestGap
		var before *events.Point
		var last int64
		for _, p := range leadIn {
			if before == nil && p.Positioned() && !all {
				last = 0 // its pace may be a breach, and takes an earlier fix to tell
			}
			if p.Time >= incident.First && slices.ContainsFunc(d.rules.judge(before, p), func(o offence) bool { return o.Breach == incident.Breach }) {
				last = p.Time
			}
			if p.Positioned() {
				before = p
			}
		}
		if last != 0 || all {
			return last
		}
	}
}
