package alerting

import (
	"cmp"
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// encounterRule owns the incidents that are found outside the recorder, by packages proximity and netrid. Meet records them.
type encounterRule struct{ ruleDefaults }

func (encounterRule) spec() ruleSpec {
	return ruleSpec{types: []events.AlertType{events.Proximity, events.UnidentifiedAircraft, events.RemoteIDDegraded}, timed: true}
}

func (encounterRule) owns(i *events.Incident) bool {
	return i.Type == events.Proximity || i.Type == events.UnidentifiedAircraft || i.Type == events.RemoteIDDegraded
}

// Encounter is a spell in which a drone was too near another aircraft, or in which an unknown one flew. Times are device times.
type Encounter struct {
	events.Breach
	events.Evidence
	First, Last int64
	// Until is when it ends, unless more is seen of it.
	Until          int64
	Fixes          int64
	Late, Imported bool
	Stage          Stage
}

// Stage is what a report of an encounter says.
type Stage int

// The stages.
const (
	Ongoing   Stage = iota
	Over            // it was ongoing
	Past            // late points show it, and say nothing of what goes on now
	Disproved       // its points have been retracted
)

// Meet joins encounters with the incidents that they overlap. Giving it the same again changes nothing.
func (d *Decider) Meet(device *airspace.Device, state *State, history History, encounters []Encounter) *Outcome {
	d.begin(device, state)
	for i := range encounters {
		e := &encounters[i]
		d.incidents.addRecorded(history.Incidents(e.First, e.Until))
		var met []*events.Incident
		for j := range d.incidents.edits {
			incident := &d.incidents.edits[j].now
			if incident.Breach == e.Breach && !incident.Superseded && incident.First <= e.Until && e.First <= cmp.Or(incident.ClearedAt, math.MaxInt64) {
				met = append(met, incident)
			}
		}
		slices.SortFunc(met, func(a, b *events.Incident) int { return cmp.Compare(a.Number, b.Number) })
		switch {
		case e.Stage == Disproved:
			for _, incident := range met {
				incident.Superseded = true
			}
		case len(met) == 0:
			d.incidents.put(e.incident())
		default:
			e.join(met[0], met[1:])
		}
	}
	// No point is recorded with these, so what has merely gone on waits for the incident's next change.
	outcome := d.conclude()
	outcome.Progress = outcome.Progress[:0]
	return outcome
}

func (e *Encounter) incident() *events.Incident {
	incident := &events.Incident{
		Breach: e.Breach, Evidence: e.Evidence, Progress: events.Progress{Fixes: e.Fixes, Last: e.Last}, First: e.First, Late: e.Late, Imported: e.Imported,
		Trigger: events.Trigger{Critical: e.Type == events.Proximity || e.FenceID != ""},
	}
	if e.Stage != Ongoing {
		end(incident, e.Until, clearedEnded)
	}
	return incident
}

// join makes one incident of the encounter and all that it overlaps.
func (e *Encounter) join(whole *events.Incident, others []*events.Incident) {
	open, until := e.Stage == Ongoing, e.Until
	if (e.Stage != Past || e.First < whole.First && !whole.Open()) && !sameThreat(&whole.Evidence, &e.Evidence) {
		whole.Evidence = e.Evidence
	}
	for _, part := range append([]*events.Incident{whole, e.incident()}, others...) {
		whole.First, whole.Last, whole.Fixes = min(whole.First, part.First), max(whole.Last, part.Last), max(whole.Fixes, part.Fixes)
		open, until, whole.Imported = open || e.Stage == Past && part.Open(), max(until, part.ClearedAt), whole.Imported && part.Imported
	}
	for _, other := range others {
		other.Superseded, other.SupersededBy = true, whole.Number
	}
	if whole.Ending = (events.Ending{}); !open {
		end(whole, until, clearedEnded)
	}
}

func sameThreat(a, b *events.Evidence) bool {
	return a.OtherID == b.OtherID && a.Lng == b.Lng && a.Lat == b.Lat
}
