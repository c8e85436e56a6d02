package alerting

import (
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// Why a height cannot be checked.
const (
	causeNoHeight = "no_height"
	causeNoGround = "no_ground"
)

// heightUnknownRule is broken by an airborne drone whose height cannot be compared with the ceiling, or with its plan.
type heightUnknownRule struct{ ruleDefaults }

func (heightUnknownRule) spec() ruleSpec {
	return ruleSpec{types: []events.AlertType{events.HeightUnknown}, severity: domain.Warning}
}

func (heightUnknownRule) owns(i *events.Incident) bool { return i.Type == events.HeightUnknown }

func (heightUnknownRule) check(c *checker, fixes recentFixes, p *point.Point) {
	if c.device.Kind != events.Drone || !p.Positioned() || p.Flags&point.OnGround != 0 || c.heightKnown(p) {
		return
	}
	cause := causeNoGround
	older, newer := fixes.own(p)
	if p.Present&point.Heights == 0 {
		// Some senders give a height with only some of their fixes.
		if cause = causeNoHeight; hasHeight(older) || hasHeight(newer) {
			return
		}
	}
	if p.Flags&point.InAir != 0 || cause == causeNoGround && flies(newer, p) {
		c.report(violation{Breach: events.Breach{Type: events.HeightUnknown}, Evidence: events.Evidence{Cause: cause}})
	}
}

func (heightUnknownRule) verdict(c *checker, _ *events.Incident, _ recentFixes, p *point.Point) verdict {
	switch {
	case p.Flags&point.OnGround != 0 && landed(c.device, p):
		return ended
	case p.Positioned() && c.heightKnown(p) && p.Flags&point.InAir != 0:
		return calm
	}
	return noEvidence
}

func hasHeight(fix *point.Point) bool { return fix != nil && fix.Present&point.Heights != 0 }

func (c *checker) heightKnown(p *point.Point) bool {
	_, known := geo.HeightOf(p, events.AGL, c.ground())
	if known && len(c.plans) > 0 && c.plans[0].Absolute {
		_, known = geo.HeightOf(p, events.AMSL, c.ground())
	}
	return known
}
