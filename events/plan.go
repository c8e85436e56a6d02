package events

import "time"

func init() {
	register(PlanSubmitted{}, PlanApproved{}, PlanRejected{}, PlanCancelled{}, PlanStarted{}, PlanCompleted{}, PlanAborted{}, PlanExpired{})
	register(PlanAmended{}, PlanDisplaced{}, PlanContested{}, PlanChangeRequested{}, PlanChangeRejected{}, PlanEmergencyDeclared{})
}

// Volume is a piece of airspace for a while: from Start up to, but not including, End.
type Volume struct {
	Footprint
	FenceID      string `json:"fenceId,omitempty"`
	FenceVersion int64  `json:"fenceVersion,omitempty"`
	Band
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Flight is what a pilot asks for.
type Flight struct {
	DeviceID string   `json:"deviceId"`
	PilotID  string   `json:"pilotId,omitempty"`
	Group    Group    `json:"group,omitempty"` // the device's, when the flight was asked for
	Priority int      `json:"priority"`
	Ground   *Height  `json:"ground,omitempty"`
	Volumes  []Volume `json:"volumes"`
	Purpose  string   `json:"purpose,omitempty"`
	SeriesID string   `json:"seriesId,omitempty"` // shared by the days of a repeated flight
}

// PlanSubmitted asks for approval of a flight.
type PlanSubmitted struct{ Flight }

// PlanApproved authorises the flight, for the whole of its windows.
type PlanApproved struct {
	Grounds
	Reservation int64 `json:"reservation,omitempty"` // the revision of the airspace stream that decided it
	Clearance
	// Change means that it approves the new route of a flight under way, which stays active.
	Change bool `json:"change,omitempty"`
}

// PlanChangeRequested asks for a new route or new times for a flight under way.
type PlanChangeRequested struct{ Flight }

// PlanChangeRejected refuses that. The flight goes on as it was approved.
type PlanChangeRejected struct{ Grounds }

// PlanEmergencyDeclared is a change that nobody can refuse. Its approval follows at once.
type PlanEmergencyDeclared struct {
	Flight
	Grounds
}

// PlanAmended replaces the flight, which then needs approval again.
type PlanAmended struct{ Flight }

// Obstacle is what has come in the way of an approved plan.
type Obstacle struct {
	Cause string `json:"cause"`
	ID    string `json:"id,omitempty"`
}

// The causes of an obstacle.
const (
	HigherPriority    = "higher_priority"
	NewFence          = "fence"
	Grounded          = "device_suspended"
	PilotUnauthorized = "pilot_unauthorized"
	GroundMoved       = "ground_changed"
	OthersEmergency   = "emergency"
	PeerIntent        = "other_provider"
	PeerConstraint    = "constraint"
)

// PlanDisplaced takes an approval back, and returns the plan to pending.
type PlanDisplaced struct{ Obstacle }

// PlanContested says that a flight under way has lost its airspace. It raises an alert.
type PlanContested struct{ Obstacle }

// PlanRejected refuses the flight.
type PlanRejected struct{ Grounds }

// PlanCancelled withdraws a plan that has not started.
type PlanCancelled struct{ Grounds }

// PlanStarted says that the flight is under way.
type PlanStarted struct{ Grounds }

// PlanCompleted ends a flight as planned.
type PlanCompleted struct{ Grounds }

// PlanAborted ends a flight early.
type PlanAborted struct{ Grounds }

// PlanExpired closes a plan whose time has passed.
type PlanExpired struct{}
