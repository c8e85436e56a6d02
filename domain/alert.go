package domain

import (
	"strconv"
	"strings"
	"time"

	"github.com/skyledger/skyledger/events"
)

// Severity is how urgently an alert needs someone.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
)

// Severities lists them, most urgent first.
var Severities = []Severity{Critical, Warning}

// Alert is one incident, and what people did about it.
type Alert struct {
	Meta
	Status   Status   `json:"status"`
	Severity Severity `json:"severity"`
	DeviceID string   `json:"deviceId"`
	events.Breach
	events.Evidence
	Metric          string    `json:"metric,omitempty"`
	Value           *float64  `json:"value,omitempty"`
	Imported        bool      `json:"imported,omitempty"`
	Occurrences     int64     `json:"occurrences"`
	Late            bool      `json:"late"`
	StartedAt       time.Time `json:"startedAt"`
	LastSeenAt      time.Time `json:"lastSeenAt"`
	ClearedAt       time.Time `json:"clearedAt,omitzero"`
	ClearReason     string    `json:"clearReason,omitempty"`
	SupersededBy    string    `json:"supersededBy,omitempty"`
	Acknowledgement *Decision `json:"acknowledgement,omitempty"`
	Dismissal       *Decision `json:"dismissal,omitempty"`
	Confirmation    *Decision `json:"confirmation,omitempty"`
	SourceRevision  int64     `json:"sourceRevision"`
	Urgent          bool      `json:"-"`
}

// Span runs from the alert's first point in breach to its last.
func (a *Alert) Span() events.Interval {
	return events.Interval{From: max(0, a.StartedAt.UnixMilli()), To: max(0, a.StartedAt.UnixMilli(), a.LastSeenAt.UnixMilli())}
}

// GoesOn reports whether the alert is neither over nor dismissed.
func (a *Alert) GoesOn() bool { return a.Status == Open || a.Status == Acknowledged }

// AlertID names the alert of a device's incident.
func AlertID(deviceID string, incident int64) string {
	return deviceID + "." + strconv.FormatInt(incident, 10)
}

// SplitAlertID is the inverse of AlertID. Anything else gives an empty device id.
func SplitAlertID(id string) (deviceID string, incident int64) {
	dot := strings.LastIndexByte(id, '.')
	incident, err := strconv.ParseInt(id[dot+1:], 10, 64)
	if dot < 0 || err != nil || AlertID(id[:dot], incident) != id {
		return "", 0
	}
	return id[:dot], incident
}

// Follow brings a finding from the telemetry stream. It returns nil for one that the alert has seen, or has no use for.
func (a *Alert) Follow(f events.Finding) events.Event {
	// Those who were told of an alert are told how it goes on.
	f.Incident.Imported = f.Incident.Imported && (a.Imported || !a.Exists())
	if f.Urgent = a.Urgent; !a.Exists() {
		f.Urgent = urgent(&f.Incident)
	}
	switch alerts := f.Incident.Alerts(); {
	case f.SourceRevision <= a.SourceRevision, !alerts && (!a.Exists() || a.Status == Superseded || a.ClearReason == string(Superseded)):
		return nil
	case !alerts:
		return &events.AlertSuperseded{Finding: f}
	case !a.Exists(), a.Imported && !f.Incident.Imported:
		return &events.AlertRaised{Finding: f}
	case f.Incident.ClearedAt != 0 && a.ClearedAt.IsZero():
		return &events.AlertCleared{Finding: f}
	}
	return &events.AlertCorrected{Finding: f}
}

// Acknowledge takes the alert on. A short or late incident is over before anyone can,
// so a cleared alert takes an acknowledgement too, and stays cleared.
func (a *Alert) Acknowledge(review events.Review) (events.Event, error) {
	status := a.Status
	if status == Cleared && a.Acknowledgement != nil {
		status = Acknowledged
	}
	return unless(&events.AlertAcknowledged{Review: review}, checkStatus("alert", a.Meta, status, "acknowledged", Open, Cleared))
}

// Confirm says that the device's pilot has seen the alert. It returns nil once one has.
func (a *Alert) Confirm(review events.Review) (events.Event, error) {
	if a.Confirmation != nil {
		return nil, nil
	}
	return unless(&events.AlertConfirmed{Review: review}, checkStatus("alert", a.Meta, a.Status, "confirmed", Open, Acknowledged, Cleared, Dismissed))
}

// Dismiss says that the alert needs no action.
func (a *Alert) Dismiss(review events.Review) (events.Event, error) {
	return unless(&events.AlertDismissed{Review: review}, checkStatus("alert", a.Meta, a.Status, "dismissed", Open, Acknowledged, Cleared))
}

// Evolve implements Aggregate.
func (a *Alert) Evolve(e events.Event, r *events.Record) {
	a.advance(r)
	switch e := e.(type) {
	case *events.AlertRaised:
		a.describe(&e.Finding)
	case *events.AlertCorrected:
		a.describe(&e.Finding)
	case *events.AlertCleared:
		a.describe(&e.Finding)
	case *events.AlertSuperseded:
		a.describe(&e.Finding)
		a.supersede()
	case *events.AlertAcknowledged:
		a.Acknowledgement = decisionIn(r, e.Grounds)
		a.Count(e.Progress)
	case *events.AlertConfirmed:
		a.Confirmation = decisionIn(r, e.Grounds)
		a.Count(e.Progress)
	case *events.AlertDismissed:
		a.Dismissal = decisionIn(r, e.Grounds)
		a.Count(e.Progress)
	}

	switch {
	case a.ClearReason == events.ClearedByErasure:
		a.Status = Superseded
	case a.Status == Superseded:
	case a.Dismissal != nil:
		a.Status = Dismissed
	case !a.ClearedAt.IsZero():
		a.Status = Cleared
	case a.Acknowledgement != nil:
		a.Status = Acknowledged
	default:
		a.Status = Open
	}
}

// supersede withdraws the alert. One that somebody has answered is only cleared, so that it stays in sight.
func (a *Alert) supersede() {
	if a.ClearReason == events.ClearedByErasure {
		a.Acknowledgement, a.Dismissal, a.SupersededBy = withoutReason(a.Acknowledgement), withoutReason(a.Dismissal), ""
		a.Confirmation = withoutReason(a.Confirmation)
		return
	} else if a.Acknowledgement == nil && a.Dismissal == nil {
		a.Status = Superseded
		return
	}
	if a.ClearReason = string(Superseded); a.ClearedAt.IsZero() {
		a.ClearedAt = a.LastSeenAt
	}
}

// withoutReason keeps who answered an erased alert, and when. What they wrote may tell of its points.
func withoutReason(d *Decision) *Decision {
	if d == nil {
		return nil
	}
	return &Decision{By: d.By, At: d.At}
}

// Count takes in how far the incident has got, which only the telemetry stream records point by point.
func (a *Alert) Count(progress *events.Progress) {
	if progress != nil {
		a.Occurrences, a.LastSeenAt = max(1, progress.Fixes), events.Instant(progress.Last)
	}
}

func (a *Alert) describe(f *events.Finding) {
	incident := &f.Incident
	a.SourceRevision, a.DeviceID, a.Urgent = f.SourceRevision, f.DeviceID, f.Urgent
	a.Breach, a.Evidence, a.Late = incident.Breach, incident.Evidence, incident.Late
	// Late points may lengthen again what they had cut too short for its rule.
	a.Status, a.Severity, a.StartedAt = Open, SeverityOf(incident), events.Instant(incident.First)
	a.Metric, a.Value, a.Imported = incident.Metric, nil, incident.Imported
	if incident.RuleID != "" && incident.Type != events.LinkLost {
		a.Value = new(incident.Value)
	}
	a.Count(&incident.Progress)
	a.ClearedAt, a.ClearReason = time.Time{}, incident.ClearReason
	if incident.ClearedAt != 0 {
		a.ClearedAt = events.Instant(incident.ClearedAt)
	}
	if incident.SupersededBy != 0 {
		a.SupersededBy = AlertID(f.DeviceID, incident.SupersededBy)
	}
}

// SeverityOf returns the severity of an incident's alert. The types named here are critical without saying so,
// as they always have been in the log. Any other rule's incident records it, so a new rule is not added here.
func SeverityOf(i *events.Incident) Severity {
	if t := i.Type; i.Critical || t == events.FenceBreach || t == events.RouteDeviation || t == events.UnauthorizedFlight || t == events.LinkLost && i.RuleID == "" {
		return Critical
	}
	return Warning
}

// urgent reports whether an incident is critical, or is a device's own alarm that turns critical once the server sees it too.
func urgent(i *events.Incident) bool {
	claimed := events.Incident{Breach: events.Breach{Type: events.AlertType(i.Alarm)}}
	return SeverityOf(i) == Critical || SeverityOf(&claimed) == Critical
}
