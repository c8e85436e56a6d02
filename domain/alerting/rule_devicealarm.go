package alerting

import (
	"slices"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// maxAlarms bounds the incidents that a sender can open by inventing event types.
const maxAlarms = 16

// DJI reports faults apart from telemetry, as a whole list. So an alarm with this prefix stands until a point has the list without it.
const (
	HealthPrefix = "HMS_"
	HealthMetric = "hms"
)

// deviceAlarmRule is broken by a point whose event type is not NORMAL. An alarm that names another rule's
// type joins that rule's incident, so the pass looks for alarms itself, after it has checked every other rule.
type deviceAlarmRule struct{ ruleDefaults }

func (deviceAlarmRule) spec() ruleSpec {
	return ruleSpec{types: []events.AlertType{events.DeviceAlarm}, severity: domain.Warning}
}

func (deviceAlarmRule) owns(i *events.Incident) bool { return i.Type == events.DeviceAlarm }

func (deviceAlarmRule) verdict(_ *checker, i *events.Incident, _ recentFixes, p *point.Point) verdict {
	if p.Protocol != point.DJI || !strings.HasPrefix(i.Alarm, HealthPrefix) {
		return calm
	}
	list, stated := p.Metrics.Get(HealthMetric)
	if standing, _ := list.Text(); !stated || slices.Contains(strings.Fields(standing), i.Alarm) {
		return noEvidence
	}
	return ended
}

// alarm is the breach of a device's own alarm.
func alarm(eventType string) events.Breach {
	return events.Breach{Type: events.DeviceAlarm, Alarm: eventType}
}

// names reports whether a device's alarm is one of a type that the server can see too.
func names(eventType string, t events.AlertType) bool {
	return eventType == string(t) && t != events.Visit
}

// seesToo reports whether the server also sees the incident that a device's alarm names.
func (w *pass) seesToo(eventType string, violations []violation) bool {
	return !names(eventType, events.DeviceAlarm) && (slices.ContainsFunc(violations, func(v violation) bool { return names(eventType, v.Type) }) ||
		slices.ContainsFunc(w.open, func(i events.Incident) bool { return names(eventType, i.Type) }))
}

func (w *pass) openAlarms(sender string) (open int) {
	for i := range w.open {
		if w.open[i].Type == events.DeviceAlarm && w.open[i].Sender == sender {
			open++
		}
	}
	return open
}
