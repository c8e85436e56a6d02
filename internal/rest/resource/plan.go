package resource

import (
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// Plan is a flight, and what has been decided about it.
type Plan struct {
	Meta
	Status domain.Status `json:"status" enum:"pending,approved,rejected,cancelled,active,completed,aborted,expired"`
	Flight
	GroupID     string    `json:"groupId,omitempty" doc:"That of its device, when it was last submitted or amended."`
	Start       time.Time `json:"start" doc:"Of its earliest volume, or of one that it had before a change in flight."`
	End         time.Time `json:"end" doc:"Of its latest volume."`
	SubmittedBy string    `json:"submittedBy"`
	Amended     bool      `json:"amended,omitempty" doc:"It has been changed since it was submitted, so approving it needs If-Match."`
	Approval    *Approval `json:"approval,omitempty"`
	Setback     *Setback  `json:"setback,omitempty" doc:"Why it lost its approval or, once under way, its airspace."`
	Departure   *Decision `json:"departure,omitempty"`
	Closure     *Decision `json:"closure,omitempty" doc:"Its rejection, cancellation, completion, abort or expiry."`
	SeriesID    string    `json:"seriesId,omitempty" doc:"Shared by the days of a repeated plan."`

	Change          *Change   `json:"change,omitempty" doc:"What its pilot has asked for under way. Approving that needs If-Match."`
	ChangeRejection *Decision `json:"changeRejection,omitempty" doc:"Of the last change that was asked for."`
	Emergency       *Decision `json:"emergency,omitempty" doc:"Its declaration. It ends when an approver approves another route."`

	source *domain.Plan // for Conceal
}

// PlanOf shows a plan.
func PlanOf(p domain.Plan) Plan {
	shown := Plan{
		Meta: Meta(p.Meta), Status: p.Status, Flight: FlightOf(p.Flight), Start: p.Start, End: p.End, SubmittedBy: p.SubmittedBy,
		Amended: p.Amended, Departure: (*Decision)(p.Departure), Closure: (*Decision)(p.Closure),
		GroupID: p.Group.ID(), SeriesID: p.SeriesID, ChangeRejection: (*Decision)(p.ChangeRejection), Emergency: (*Decision)(p.Emergency), source: &p,
	}
	if p.Change != nil {
		shown.Change = &Change{FlightOf(p.Change.Flight), p.Change.RequestedAt}
	}
	if p.Approval != nil {
		shown.Approval = &Approval{Decision(p.Approval.Decision), clearanceOf(p.Approval.Clearance)}
	}
	if p.Setback != nil {
		shown.Setback = &Setback{Obstacle(p.Setback.Obstacle), p.Setback.At}
	}
	return shown
}

// Conceal implements domain.Concealable, for a plan that PlanOf has made.
func (p *Plan) Conceal(hidden domain.Hidden) {
	concealed := *p.source
	concealed.Conceal(hidden)
	*p = PlanOf(concealed)
}

// Change is a new route or new times for a flight under way.
type Change struct {
	Flight
	RequestedAt time.Time `json:"requestedAt"`
}

// Flight is what a pilot asks for.
type Flight struct {
	DeviceID string   `json:"deviceId" minLength:"1" maxLength:"64"`
	PilotID  string   `json:"pilotId,omitempty" maxLength:"64" doc:"The caller, by default. Only an admin may name someone else."`
	Priority int      `json:"priority" required:"false" minimum:"-1000000" maximum:"1000000" doc:"Higher wins."`
	Ground   *Height  `json:"ground,omitempty" doc:"Height of the take-off point, amsl or wgs84. The device's, by default."`
	Volumes  []Volume `json:"volumes" minItems:"1" maxItems:"1000" nullable:"false"`
	Purpose  string   `json:"purpose,omitempty" maxLength:"500" doc:"What the flight is for, in the pilot's words."`
}

// FlightOf shows a flight.
func FlightOf(f events.Flight) Flight {
	return Flight{f.DeviceID, f.PilotID, f.Priority, (*Height)(f.Ground), Each(f.Volumes, VolumeOf), f.Purpose}
}

// Stored returns the stored form.
func (f Flight) Stored() events.Flight {
	return events.Flight{DeviceID: f.DeviceID, PilotID: f.PilotID, Priority: f.Priority, Ground: (*events.Height)(f.Ground), Volumes: Each(f.Volumes, Volume.stored), Purpose: f.Purpose}
}

// Volume is a piece of airspace for a while: from Start up to, but not including, End.
type Volume struct {
	Footprint
	FenceID      string `json:"fenceId,omitempty" maxLength:"64" doc:"In place of geometry: copies this fence's shape as it is now."`
	FenceVersion int64  `json:"fenceVersion,omitempty" readOnly:"true"`
	Band
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// VolumeOf shows a volume.
func VolumeOf(v events.Volume) Volume {
	return Volume{footprintOf(v.Footprint), v.FenceID, v.FenceVersion, bandOf(v.Band), v.Start, v.End}
}

// Need is airspace that an emergency takes, from now on.
type Need struct {
	Footprint
	Band
}

// Stored returns a volume that has no times yet.
func (n Need) Stored() events.Volume {
	return events.Volume{Footprint: n.Footprint.stored(), Band: n.Band.stored()}
}

func (v Volume) stored() events.Volume {
	return events.Volume{Footprint: v.Footprint.stored(), FenceID: v.FenceID, FenceVersion: v.FenceVersion, Band: v.Band.stored(), Start: v.Start, End: v.End}
}

// Approval is the decision to approve a plan, and its terms.
type Approval struct {
	Decision
	Clearance
}

// Clearance is the terms of an approval.
type Clearance struct {
	Waived     Waiver      `json:"waived,omitzero"`
	Restricted []Versioned `json:"restricted,omitempty" doc:"The restricted fences that it may enter, each in that version only."`
	Displaced  []Displaced `json:"displaced,omitempty"`
	ByPolicy   bool        `json:"byPolicy,omitempty" doc:"The tenant's policy approved it, and no person."`
	Warnings   []string    `json:"warnings,omitempty"`
	Basis      int64       `json:"basis,omitempty" doc:"How many device, fence, plan and policy events the tenant had when it was checked."`
	Emergency  bool        `json:"emergency,omitempty" doc:"It was taken for an emergency."`
	Overridden []Versioned `json:"overridden,omitempty" doc:"Other providers' intents of lower priority, and their constraints, that it may meet."`
}

func clearanceOf(c events.Clearance) Clearance {
	return Clearance{
		Waiver{Each(c.Waived.Fences, VersionedOf), c.Waived.Ceiling, c.Waived.Terrain}, Each(c.Restricted, VersionedOf),
		Each(c.Displaced, func(d events.Displaced) Displaced { return Displaced(d) }), c.ByPolicy, c.Warnings, c.Basis, c.Emergency, Each(c.Overridden, VersionedOf),
	}
}

// Waiver is what an approver has let a flight break.
type Waiver struct {
	Fences  []Versioned `json:"fences,omitempty"`
	Ceiling bool        `json:"ceiling,omitempty"`
	Terrain bool        `json:"terrain,omitempty"`
}

// Displaced names an approval that gave way to a higher priority.
type Displaced struct {
	PlanID      string `json:"planId"`
	Reservation int64  `json:"reservation"`
}

// Setback is when a plan lost its approval or its airspace, and to what.
type Setback struct {
	Obstacle
	At time.Time `json:"at"`
}

// Obstacle is what has come in the way of an approved plan.
type Obstacle struct {
	Cause string `json:"cause" enum:"higher_priority,fence,device_suspended,pilot_unauthorized,ground_changed,emergency,other_provider,constraint"`
	ID    string `json:"id,omitempty" doc:"Of the other plan, the fence, the device, the pilot, or another provider's intent or constraint. That of a plan that you may not read is left out."`
}
