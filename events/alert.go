package events

func init() {
	register(IncidentChanged{})
	register(AlertRaised{}, AlertCorrected{}, AlertCleared{}, AlertSuperseded{}, AlertAcknowledged{}, AlertDismissed{}, AlertConfirmed{})
}

// AlertType is the rule that an incident breaks.
type AlertType string

// The types of alert.
const (
	FenceBreach        AlertType = "FENCE_BREACH"
	RouteDeviation     AlertType = "ROUTE_DEVIATION"
	UnauthorizedFlight AlertType = "UNAUTHORIZED_FLIGHT"
	AltitudeLimit      AlertType = "ALTITUDE_LIMIT"
	LowBattery         AlertType = "LOW_BATTERY"
	LinkLost           AlertType = "LINK_LOST"
	Overspeed          AlertType = "OVERSPEED"
	LongStop           AlertType = "LONG_STOP"
	MetricThreshold    AlertType = "METRIC_THRESHOLD"
	DeviceAlarm        AlertType = "DEVICE_ALARM"

	HeightUnknown        AlertType = "HEIGHT_UNKNOWN"
	RemoteIDDegraded     AlertType = "REMOTE_ID_DEGRADED"
	Proximity            AlertType = "PROXIMITY"
	UnidentifiedAircraft AlertType = "UNIDENTIFIED_AIRCRAFT"
	AreaClosed           AlertType = "AREA_CLOSED"
	Emergency            AlertType = "EMERGENCY"
)

// Breach says which rule is broken. A device has at most one open incident of each.
type Breach struct {
	Type        AlertType `json:"type"`
	FenceID     string    `json:"fenceId,omitempty"`
	Alarm       string    `json:"alarm,omitempty"`
	RuleID      string    `json:"ruleId,omitempty"`
	RuleVersion int64     `json:"ruleVersion,omitempty"`
	AircraftID  string    `json:"aircraftId,omitempty"` // of one that is not the tenant's
}

// Evidence is what was seen, and checked against, when an incident began.
type Evidence struct {
	Cause            string  `json:"cause,omitempty"`
	FenceVersion     int64   `json:"fenceVersion,omitempty"`
	PlanID           string  `json:"planId,omitempty"`
	PlanVersion      int64   `json:"planVersion,omitempty"`
	Lng              float64 `json:"lng,omitempty"`
	Lat              float64 `json:"lat,omitempty"`
	HeightsUncertain bool    `json:"heightsUncertain,omitempty"`
	Onset            string  `json:"onset,omitempty"`

	OtherID   string       `json:"otherId,omitempty"`
	OtherKind AircraftKind `json:"otherKind,omitempty"`
	// These lead from the device to the other aircraft, or to its way out of a closed area.
	BearingDeg *float64    `json:"bearingDeg,omitempty"`
	RangeM     *float64    `json:"rangeM,omitempty"`
	AboveM     *float64    `json:"aboveM,omitempty"`
	WayOut     *[2]float64 `json:"wayOut,omitempty"`
}

// Progress is the part of an incident that changes while it merely goes on. Times are device times.
type Progress struct {
	Number    int64 `json:"number"` // counts a device's incidents, from 1
	Fixes     int64 `json:"fixes"`  // distinct points in breach
	Last      int64 `json:"last"`
	CalmFixes int64 `json:"calmFixes,omitempty"` // points out of breach since Last
	CalmSince int64 `json:"calmSince,omitempty"`
	// Witnesses is how far each sender has got, packed, once more than one has shown the incident.
	Witnesses string `json:"witnesses,omitempty"`
}

// Incident is one unbroken spell in breach of one rule.
type Incident struct {
	Breach
	Evidence
	Progress
	First int64 `json:"first"`
	Late  bool  `json:"late,omitempty"`
	Ending
	Trigger

	// Imported means that only an imported log shows it. That ends at LiveAt, should a live point join it.
	Imported bool  `json:"imported,omitempty"`
	LiveAt   int64 `json:"liveAt,omitempty"`
	// PartOf is the incident whose alert stands for this one too.
	PartOf int64 `json:"partOf,omitempty"`
	// Sender is who showed it first. It is empty where no point did, or where it was not recorded.
	Sender string `json:"sender,omitempty"`
	// Doubted means that it could be a receiver's error, or shorter than its fence's dwell time, until ConfirmedAt.
	Doubted bool `json:"doubted,omitempty"`
}

// Trigger is what an incident has besides if its alert waits for something, as under a tenant's rule.
type Trigger struct {
	Metric      string  `json:"metric,omitempty"`
	Value       float64 `json:"value,omitempty"` // the first in breach
	Critical    bool    `json:"critical,omitempty"`
	ConfirmedAt int64   `json:"confirmedAt,omitempty"` // when it had lasted long enough for an alert
	DwellS      int64   `json:"dwellS,omitempty"`      // how long its fence asks it to last
}

// Span runs from the incident's first point in breach to its last.
func (i *Incident) Span() Interval { return Interval{max(0, i.First), max(0, i.First, i.Last)} }

// Unconfirmed reports whether the incident has yet to last its rule's duration, or to be told from a receiver's error.
func (i *Incident) Unconfirmed() bool { return (i.RuleID != "" || i.Doubted) && i.ConfirmedAt == 0 }

// Alerts reports whether the incident, as it stands, has an alert of its own.
func (i *Incident) Alerts() bool { return !i.Superseded && !i.Unconfirmed() && i.PartOf == 0 }

// Ending says how an incident came to an end. But for LeftAt, it is zero while the incident goes on.
type Ending struct {
	ClearedAt    int64  `json:"clearedAt,omitempty"`
	ClearReason  string `json:"clearReason,omitempty"`
	Superseded   bool   `json:"superseded,omitempty"`   // late data merged or disproved it
	SupersededBy int64  `json:"supersededBy,omitempty"` // the incident that it merged into
	LeftAt       int64  `json:"leftAt,omitempty"`       // a visit's first fix outside; while the visit is open, it may be a stray
}

// ClearedByLogEnd is the reason for which an incident clears when the imported log that shows it has run out.
const ClearedByLogEnd = "log_ended"

// Open reports whether the incident still goes on.
func (i *Incident) Open() bool { return i.ClearedAt == 0 && !i.Superseded }

// IncidentChanged records, beside the points that caused it, that an incident began, ended or was corrected.
type IncidentChanged struct {
	Incident
	// Reach spans every device time that any version of the incident has covered,
	// so that a search by time which finds an old version finds this one too.
	Reach [2]int64 `json:"reach"`
	// Quiet means that a retraction made this change to an incident that is over. An alert that it raises is no news.
	Quiet bool `json:"quiet,omitempty"`
}

// Finding is an incident as it stood at a revision of its device's telemetry stream.
type Finding struct {
	DeviceID       string   `json:"deviceId"`
	SourceRevision int64    `json:"sourceRevision"`
	Incident       Incident `json:"incident"`
	Quiet          bool     `json:"quiet,omitempty"` // as in IncidentChanged
	// Urgent means that webhooks get the alert's events before all others. It is set when the alert is raised, and never changes.
	Urgent bool `json:"urgent,omitempty"`
}

func (f *Finding) finding() *Finding { return f }

// FindingIn returns the finding that an event carries, or nil.
func FindingIn(e Event) *Finding {
	if carrier, is := e.(interface{ finding() *Finding }); is {
		return carrier.finding()
	}
	return nil
}

// AlertRaised opens an alert's stream.
type AlertRaised struct{ Finding }

// AlertCorrected follows late data, or the server seeing what a device had only claimed.
type AlertCorrected struct{ Finding }

// AlertCleared says that the incident is over.
type AlertCleared struct{ Finding }

// AlertSuperseded says that late data merged the incident into another, or disproved it.
type AlertSuperseded struct{ Finding }

// Review is a dispatcher's answer to an alert, with what the alert counted at that moment.
type Review struct {
	Grounds
	Progress *Progress `json:"progress,omitempty"`
}

// AlertAcknowledged says that someone has taken the alert on.
type AlertAcknowledged struct{ Review }

// AlertDismissed says that the alert needs no action.
type AlertDismissed struct{ Review }

// AlertConfirmed says that the device's pilot has seen the alert.
type AlertConfirmed struct{ Review }
