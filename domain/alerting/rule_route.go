package alerting

import (
	"cmp"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// A flight may stray this far from its plan, and airspace.GroundToleranceM sideways.
const (
	heightToleranceM = 10
	timeTolerance    = minute
)

// The ways in which a flight deviates, from the least sign of keeping to its plan to the most.
var deviations = [...]string{"ground", "time", "height"}

// routeRule is broken by a flight that is in none of the volumes of its plans.
type routeRule struct{ ruleDefaults }

func (routeRule) spec() ruleSpec {
	return ruleSpec{types: []events.AlertType{events.RouteDeviation}, severity: domain.Critical}
}

func (routeRule) owns(i *events.Incident) bool { return i.Type == events.RouteDeviation }

func (routeRule) check(c *checker, _ recentFixes, p *point.Point) {
	if len(c.plans) == 0 || !p.Positioned() || p.Flags&point.OnGround != 0 {
		return
	}
	if cause := c.deviation(p); cause != "" {
		c.report(violation{Breach: events.Breach{Type: events.RouteDeviation}, Evidence: planEvidence(c.plans[0], cause)})
	}
}

func (routeRule) verdict(c *checker, _ *events.Incident, _ recentFixes, p *point.Point) verdict {
	switch {
	case len(c.plans) == 0 || p.Flags&point.OnGround != 0 && landed(c.device, p):
		return ended
	case p.Positioned():
		return calm
	}
	return noEvidence
}

func (routeRule) expire(c *checker, incident *events.Incident, by, _ int64) {
	if at := c.plansClosed(incident.Last); at <= by {
		end(incident, at, clearedPlanClosed)
	}
}

func planEvidence(b *airspace.Reservation, cause string) events.Evidence {
	return events.Evidence{Cause: cause, PlanID: b.Plan.ID, PlanVersion: b.Plan.Version}
}

// deviation says how a fix misses the volume that it comes closest to keeping, or nothing when it keeps one.
func (c *checker) deviation(p *point.Point) string {
	here, kept := placeOf(p), 0
	for _, plan := range c.plans {
		for _, volume := range plan.Volumes {
			switch {
			case !volume.Leeway().Contains(here):
			case p.Time < volume.From-timeTolerance || p.Time >= volume.Until+timeTolerance:
				kept = max(kept, 1)
			case !c.keepsHeights(plan, volume, p):
				kept = max(kept, 2)
			default:
				return ""
			}
		}
	}
	return deviations[kept]
}

// keepsHeights takes heights that cannot be compared to agree.
func (c *checker) keepsHeights(plan *airspace.Reservation, volume *airspace.Volume, p *point.Point) bool {
	band, ground := geo.Grounded(volume.Band), cmp.Or(plan.Ground, c.device.Ground)
	beyond := func(limit *events.Height, sign float64) bool {
		if limit == nil {
			return false
		}
		height, known := geo.HeightOf(p, limit.Ref, ground)
		if known && sign*(height-limit.M) > heightToleranceM+derivedSlackM(p, limit.Ref) {
			return true
		} else if limit.Ref != events.Takeoff || ground == nil {
			return false
		}
		// It has left its airspace, too, if it took off from another height than its plan reckons with.
		sea, absolute := geo.StatedSeaHeight(p)
		level, _ := geo.TakeoffOf(p, ground)
		return absolute && sign*(sea-level-limit.M) > aloftM
	}
	return !beyond(band.Floor, -1) && !beyond(band.Ceiling, 1)
}

// admitted reports whether a fix may be in a fence: by a waiver or, in a restricted one, by not flying
// or by keeping to a plan whose approval covers it.
func (c *checker) admitted(fence *airspace.FenceLayer, p *point.Point) bool {
	if fence.Rule == events.Restricted {
		return p.Flags&point.OnGround != 0 || slices.ContainsFunc(c.plans, allowing(fence)) && c.deviation(p) == ""
	}
	return slices.ContainsFunc(c.plans, allowing(fence))
}

// admittedBetween is admitted for the way between two fixes, which the plan of either may cover.
func (c *checker) admittedBetween(fence *airspace.FenceLayer, a, b *point.Point) bool {
	return fence.Rule == events.Restricted && a.Flags&b.Flags&point.OnGround != 0 ||
		slices.ContainsFunc(c.plans, allowing(fence)) || slices.ContainsFunc(c.plansAt(a.Time), allowing(fence))
}

func allowing(fence *airspace.FenceLayer) func(*airspace.Reservation) bool {
	return func(plan *airspace.Reservation) bool { return plan.Covers(fence) }
}

// plansAt returns the plans of an earlier moment, valid until the next call.
func (c *checker) plansAt(at int64) []*airspace.Reservation {
	c.earlier = c.device.ReservationsAt(at, timeTolerance, c.earlier[:0])
	return c.earlier
}

// plansClosed returns when the last of a moment's plans closed, which lies in the far future until it has.
func (c *checker) plansClosed(moment int64) int64 {
	closed := moment
	for _, plan := range c.plansAt(moment) {
		closed = max(closed, plan.ReleasedAt)
	}
	return closed
}
