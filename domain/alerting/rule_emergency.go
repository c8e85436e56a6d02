package alerting

import (
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// emergencyRule gives a flight an incident for as long as it holds airspace for an emergency.
type emergencyRule struct{ ruleDefaults }

func (emergencyRule) spec() ruleSpec {
	return ruleSpec{types: []events.AlertType{events.Emergency}, severity: domain.Critical, timed: true}
}

func (emergencyRule) owns(i *events.Incident) bool { return i.Type == events.Emergency }

func (emergencyRule) needsTimer(device *airspace.Device, _ *State) bool {
	return len(device.Held()) > 0
}

func (emergencyRule) tick(d *Decider, _ SilenceLimits, clock Clock) {
	held, breach := d.checker.device.Held(), events.Breach{Type: events.Emergency}
	at := slices.IndexFunc(held, func(b *airspace.Reservation) bool { return b.Emergency })
	switch incident := d.incidents.openOf(breach); {
	case at >= 0 && incident == nil:
		d.incidents.put(d.timerIncident(breach, planEvidence(held[at], ""), held[at].Origin.RecordedAt.UnixMilli()))
	case at < 0 && incident != nil:
		end(incident, max(clock.Now, incident.Last), clearedEnded)
	}
}
