package alerting

import "github.com/skyledger/skyledger/events"

// clockSlack is how far the server's clock, by which a link is lost, may lie from the time of the device's last fix.
const clockSlack = 10 * minute

// Erasure says what the erasure of a period's points leaves of an incident.
type Erasure struct {
	Period events.Interval
	// NextFix is the time of the first fix after the period. Until then the device's last position may be an erased one.
	NextFix int64
}

// Reach covers the beginning of every incident that Apply changes.
func (e Erasure) Reach() events.Interval {
	return events.Interval{From: e.Period.From - clockSlack, To: max(e.Period.To+clockSlack, e.NextFix-1)}
}

// Apply edits one version of an incident, and reports whether that changed it. Of one that began in the period, only its
// number, type and start are left. One that a timer began later, at the device's last position, loses that position.
func (e Erasure) Apply(incident *events.Incident) bool {
	before := *incident
	switch {
	case e.Period.Has(incident.First):
		*incident = events.Incident{
			Breach: events.Breach{Type: incident.Type}, Progress: events.Progress{Number: incident.Number, Last: incident.First}, First: incident.First,
			Ending: events.Ending{ClearReason: events.ClearedByErasure, Superseded: true}, Imported: incident.Imported,
		}
	case e.Period.To < incident.First && incident.First < e.NextFix, incident.Type == events.LinkLost && e.nearPeriod(incident.First):
		incident.Lng, incident.Lat, incident.BearingDeg, incident.RangeM, incident.WayOut = 0, 0, nil, nil, nil
	}
	return *incident != before
}

func (e Erasure) nearPeriod(time int64) bool {
	return e.Period.From-clockSlack <= time && time <= e.Period.To+clockSlack
}
