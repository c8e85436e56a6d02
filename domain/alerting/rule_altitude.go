package alerting

import (
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

const ceilingToleranceM = 5

// altitudeRule is broken by a drone above its tenant's ceiling, unless its plan has a waiver.
type altitudeRule struct{ ruleDefaults }

func (altitudeRule) spec() ruleSpec {
	return ruleSpec{types: []events.AlertType{events.AltitudeLimit}, severity: domain.Warning}
}

func (altitudeRule) owns(i *events.Incident) bool { return i.Type == events.AltitudeLimit }

func (altitudeRule) check(c *checker, _ recentFixes, p *point.Point) {
	if c.device.Kind != events.Drone {
		return
	}
	height, known := geo.HeightOf(p, events.AGL, c.ground())
	if known && height > c.device.Tenant.PolicyAt(judgedAt(p)).CeilingM+ceilingToleranceM+derivedSlackM(p, events.AGL) &&
		!slices.ContainsFunc(c.plans, func(plan *airspace.Reservation) bool { return plan.Waived.Ceiling }) {
		c.report(violation{Breach: events.Breach{Type: events.AltitudeLimit}})
	}
}

func (altitudeRule) verdict(c *checker, _ *events.Incident, _ recentFixes, p *point.Point) verdict {
	if _, known := geo.HeightOf(p, events.AGL, c.ground()); known {
		return calm
	}
	return noEvidence
}
