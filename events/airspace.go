package events

func init() { register(AirspaceReserved{}) }

// AirspaceID names a tenant's one airspace stream, through which every approval passes.
const AirspaceID = "airspace"

// PolicyActor is the actor of approvals that a tenant's policy gives.
const PolicyActor = "@policy"

// Waiver is what an approver has let a flight break.
type Waiver struct {
	Fences  []Versioned `json:"fences,omitempty"`
	Ceiling bool        `json:"ceiling,omitempty"`
	Terrain bool        `json:"terrain,omitempty"`
}

// Versioned names an aggregate as it stood.
type Versioned struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
}

// Clearance is the terms of an approval.
type Clearance struct {
	Waived     Waiver      `json:"waived,omitzero"`
	Restricted []Versioned `json:"restricted,omitempty"`
	Displaced  []Displaced `json:"displaced,omitempty"`
	ByPolicy   bool        `json:"byPolicy,omitempty"`
	Warnings   []string    `json:"warnings,omitempty"`
	Basis      int64       `json:"basis,omitempty"`
	Emergency  bool        `json:"emergency,omitempty"`
	// Overridden are other providers' intents of lower priority, and their constraints, that the flight may meet.
	Overridden []Versioned `json:"overridden,omitempty"`
}

// Displaced names an approval that gives way to a higher priority.
type Displaced struct {
	PlanID      string `json:"planId"`
	Reservation int64  `json:"reservation"`
}

// AirspaceReserved is the decision to approve one version of a plan. Its revision is the reservation's
// number. It needs no release: it lapses when the plan's stream moves on without it, or the plan ends.
type AirspaceReserved struct {
	Plan Versioned `json:"plan"`
	Grounds
	Clearance
}
