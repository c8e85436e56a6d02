package alerting

import "github.com/skyledger/skyledger/events"

// incidentSet holds the incidents that one decision has looked at, as they were and as they are now.
type incidentSet struct {
	edits    []incidentEdit
	numbered int64
}

type incidentEdit struct {
	was events.IncidentChanged // zero for a new incident
	now events.Incident
}

func (s *incidentSet) open(state *State) {
	s.edits, s.numbered = s.edits[:0], state.Numbered
	for i := range state.Open {
		s.edits = append(s.edits, incidentEdit{state.Open[i], state.Open[i].Incident})
	}
}

func (s *incidentSet) find(number int64) *incidentEdit {
	for i := range s.edits {
		if s.edits[i].now.Number == number {
			return &s.edits[i]
		}
	}
	return nil
}

// openOf returns the open incident of a breach, or nil.
func (s *incidentSet) openOf(breach events.Breach) *events.Incident {
	for i := range s.edits {
		if incident := &s.edits[i].now; incident.Breach == breach && incident.Open() {
			return incident
		}
	}
	return nil
}

// addRecorded adds incidents from the history, unless the set has a fresher version.
func (s *incidentSet) addRecorded(recorded []events.IncidentChanged) {
	for i := range recorded {
		if s.find(recorded[i].Number) == nil {
			s.edits = append(s.edits, incidentEdit{recorded[i], recorded[i].Incident})
		}
	}
}

// put keeps an incident's new version, and numbers it if it is new.
func (s *incidentSet) put(incident *events.Incident) {
	if incident.Number != 0 {
		s.find(incident.Number).now = *incident
		return
	}
	s.numbered++
	incident.Number = s.numbered
	s.edits = append(s.edits, incidentEdit{now: *incident})
}

// report adds what has changed to an outcome. An incident that merely went on costs no event of its own.
func (s *incidentSet) report(outcome *Outcome) {
	for i := range s.edits {
		was, now := &s.edits[i].was, &s.edits[i].now
		noteDeparture(now)
		wentOn := was.Incident
		wentOn.Progress = now.Progress
		switch {
		case *now == was.Incident:
		case *now == wentOn && now.Open():
			outcome.Progress = append(outcome.Progress, now.Progress)
		default:
			outcome.Changes = append(outcome.Changes, s.edits[i].change())
		}
	}
}

func (e *incidentEdit) change() events.IncidentChanged {
	reach := [2]int64{e.now.First, max(e.now.Last, e.now.ClearedAt)}
	if e.was.Number != 0 {
		reach = [2]int64{min(reach[0], e.was.Reach[0]), max(reach[1], e.was.Reach[1])}
	}
	return events.IncidentChanged{Incident: e.now, Reach: reach}
}
