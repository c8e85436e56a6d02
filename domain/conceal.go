package domain

import (
	"fmt"
	"slices"

	"github.com/skyledger/skyledger/events"
)

// Hidden tells, by their ids, which plans and which other aircraft a reader may not see.
type Hidden struct{ Plan, Aircraft func(id string) bool }

// Concealable is what may name plans or aircraft other than the reader's own.
type Concealable interface {
	// Conceal removes every mention of what is hidden. Like Evolve, it never writes through a slice or a pointer.
	Conceal(Hidden)
}

// Conceal implements Concealable.
func (p *Plan) Conceal(hidden Hidden) {
	if p.Setback != nil {
		p.Setback = &Setback{hidden.obstacle(p.Setback.Obstacle), p.Setback.At}
	}
	if p.Approval != nil {
		p.Approval = &Approval{p.Approval.Decision, hidden.clearance(p.Approval.Clearance)}
	}
}

// ConcealInEvidence leaves a hidden plan or aircraft out of an alert's evidence.
func (hidden Hidden) ConcealInEvidence(e *events.Evidence) {
	if e.PlanID != "" && hidden.Plan(e.PlanID) {
		e.PlanID, e.PlanVersion = "", 0
	}
	if e.OtherID != "" && hidden.Aircraft(events.OtherDevice(e)) {
		e.OtherID = ""
	}
}

// ConcealIn removes every mention of what is hidden from an event of a plan or an alert.
func (hidden Hidden) ConcealIn(e events.Event) {
	switch e := e.(type) {
	case *events.PlanApproved:
		e.Clearance = hidden.clearance(e.Clearance)
	case *events.AirspaceReserved:
		e.Clearance = hidden.clearance(e.Clearance)
	case *events.PlanDisplaced:
		e.Obstacle = hidden.obstacle(e.Obstacle)
	case *events.PlanContested:
		e.Obstacle = hidden.obstacle(e.Obstacle)
	case *events.IncidentChanged:
		hidden.ConcealInEvidence(&e.Evidence)
	default:
		if f := events.FindingIn(e); f != nil {
			hidden.ConcealInEvidence(&f.Incident.Evidence)
		}
	}
}

func (hidden Hidden) obstacle(o events.Obstacle) events.Obstacle {
	if (o.Cause == events.HigherPriority || o.Cause == events.GroundMoved || o.Cause == events.OthersEmergency) && hidden.Plan(o.ID) {
		o.ID = ""
	}
	return o
}

func (hidden Hidden) clearance(c events.Clearance) events.Clearance {
	c.Displaced = slices.DeleteFunc(slices.Clone(c.Displaced), func(d events.Displaced) bool { return hidden.Plan(d.PlanID) })
	stored := c.Warnings
	c.Warnings = nil
	for _, warning := range stored {
		var id string
		if _, err := fmt.Sscanf(warning, clearByOwnGround+"plan %q", &id); err == nil {
			warning = ClearByOwnGround("plan", id, hidden.Plan(id))
		}
		if !slices.Contains(c.Warnings, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
	return c
}

const clearByOwnGround = "only the ground height that the plan itself gives keeps it clear of "

// ClearByOwnGround words the one warning that can name another plan.
func ClearByOwnGround(kind, id string, hidden bool) string {
	if hidden {
		return clearByOwnGround + "another " + kind
	}
	return fmt.Sprintf("%s%s %q", clearByOwnGround, kind, id)
}
