package resource

import (
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// Alert is one incident, and what people did about it.
type Alert struct {
	Meta
	Status   domain.Status   `json:"status" enum:"open,acknowledged,cleared,dismissed,superseded"`
	Severity domain.Severity `json:"severity" enum:"critical,warning"`
	DeviceID string          `json:"deviceId"`
	Breach
	Evidence
	Metric          string    `json:"metric,omitempty"`
	Value           *float64  `json:"value,omitempty" doc:"The first value that broke the rule: that of the metric, or a speed."`
	Imported        bool      `json:"imported,omitempty" doc:"Only an imported log shows it, so nobody is notified."`
	Occurrences     int64     `json:"occurrences" doc:"Distinct points in breach, or 1 when there is none."`
	Late            bool      `json:"late" doc:"Its first point arrived over a minute after it was taken."`
	StartedAt       time.Time `json:"startedAt" doc:"In device time, like lastSeenAt and clearedAt."`
	LastSeenAt      time.Time `json:"lastSeenAt"`
	ClearedAt       time.Time `json:"clearedAt,omitzero"`
	ClearReason     string    `json:"clearReason,omitempty"`
	SupersededBy    string    `json:"supersededBy,omitempty" doc:"The alert that late data merged this one into."`
	Acknowledgement *Decision `json:"acknowledgement,omitempty"`
	Dismissal       *Decision `json:"dismissal,omitempty"`
	Confirmation    *Decision `json:"confirmation,omitempty" doc:"That of the device's pilot, who has seen it."`
	SourceRevision  int64     `json:"sourceRevision" doc:"The event in the device's telemetry that last raised, corrected or cleared it."`
}

// AlertOf shows an alert.
func AlertOf(a domain.Alert) Alert {
	return Alert{
		Meta: Meta(a.Meta), Status: a.Status, Severity: a.Severity, DeviceID: a.DeviceID, Breach: Breach(a.Breach), Evidence: Evidence(a.Evidence),
		Metric: a.Metric, Value: a.Value, Imported: a.Imported, Occurrences: a.Occurrences, Late: a.Late,
		StartedAt: a.StartedAt, LastSeenAt: a.LastSeenAt, ClearedAt: a.ClearedAt, ClearReason: a.ClearReason, SupersededBy: a.SupersededBy,
		Acknowledgement: (*Decision)(a.Acknowledgement), Dismissal: (*Decision)(a.Dismissal), Confirmation: (*Decision)(a.Confirmation), SourceRevision: a.SourceRevision,
	}
}

// Breach says which rule is broken.
type Breach struct {
	Type        events.AlertType `json:"type"`
	FenceID     string           `json:"fenceId,omitempty"`
	Alarm       string           `json:"alarm,omitempty"`
	RuleID      string           `json:"ruleId,omitempty"`
	RuleVersion int64            `json:"ruleVersion,omitempty" doc:"The version that gave the device the terms that it broke."`
	AircraftID  string           `json:"aircraftId,omitempty" doc:"Of the unknown drone. The deviceId is then ~traffic."`
}

// Evidence is where a breach began, and what it was checked against.
type Evidence struct {
	Cause            string  `json:"cause,omitempty" doc:"What made it a breach, where the type leaves that open."`
	FenceVersion     int64   `json:"fenceVersion,omitempty"`
	PlanID           string  `json:"planId,omitempty"`
	PlanVersion      int64   `json:"planVersion,omitempty"`
	Lng              float64 `json:"lng,omitempty"`
	Lat              float64 `json:"lat,omitempty"`
	HeightsUncertain bool    `json:"heightsUncertain,omitempty" doc:"The heights could not be compared, and were taken to overlap."`
	Onset            string  `json:"onset,omitempty" enum:"moved,fence_began,unknown" doc:"For a fence: whether the device moved across its edge, or the fence began where the device already was."`

	OtherID    string              `json:"otherId,omitempty" doc:"The nearest threat: a device's id, or else an aircraftId. Left out unless you may see it."`
	OtherKind  events.AircraftKind `json:"otherKind,omitempty" enum:"drone,unidentified,networked,crewed"`
	BearingDeg *float64            `json:"bearingDeg,omitempty" doc:"From true north, towards the other aircraft or the way out."`
	RangeM     *float64            `json:"rangeM,omitempty" doc:"To there, along the ground."`
	AboveM     *float64            `json:"aboveM,omitempty" doc:"How far the other aircraft is above the device, or below if negative."`
	WayOut     *[2]float64         `json:"wayOut,omitempty" doc:"The nearest longitude and latitude outside a closed area."`
}

// Conceal implements domain.Concealable. A pilot reads a shared drone's alerts, whoever's plan it flew.
func (e *Evidence) Conceal(hidden domain.Hidden) {
	hidden.ConcealInEvidence((*events.Evidence)(e))
}
