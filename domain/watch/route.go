package watch

import (
	"cmp"
	"slices"

	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

// A flight may stray this far from its plan, and authority.GroundToleranceM sideways.
const (
	heightToleranceM = 10
	timeTolerance    = minute
)

// The ways in which a flight deviates, from the least sign of keeping to its plan to the most.
var deviations = [...]string{"ground", "time", "height"}

// judgeRoute charges a flight that is in none of the volumes of its plans.
func (r *rules) judgeRoute(p *events.Point) {
	if len(r.plans) == 0 || !p.Positioned() || p.Flags&events.OnGround != 0 {
		return
	}
	if cause := r.deviation(r.plans, p); cause != "" {
		r.charge(offence{Breach: events.Breach{Type: events.RouteDeviation}, Evidence: planEvidence(r.plans[0], cause)})
	}
}

func planEvidence(b *authority.Booking, cause string) events.Evidence {
	return events.Evidence{Cause: cause, PlanID: b.Plan.ID, PlanVersion: b.Plan.Version}
}

// deviation says how a fix misses the volume that it comes closest to keeping, or nothing when it keeps one.
func (r *rules) deviation(plans []*authority.Booking, p *events.Point) string {
	here, kept := placeOf(p), 0
	for _, plan := range plans {
		for _, block := range plan.Blocks {
			switch {
			case !block.Leeway().Contains(here):
			case p.Time < block.From-timeTolerance || p.Time >= block.Until+timeTolerance:
				kept = max(kept, 1)
			case !r.keepsHeights(plan, block, p):
				kept = max(kept, 2)
			default:
				return ""
			}
		}
	}
	return deviations[kept]
}

// keepsHeights takes heights that cannot be compared to agree.
func (r *rules) keepsHeights(plan *authority.Booking, block *authority.Block, p *events.Point) bool {
	band, ground := geo.Grounded(block.Band), cmp.Or(plan.Ground, r.craft.Ground)
	beyond := func(limit *events.Height, sign float64) bool {
		if limit == nil {
			return false
		}
		height, known := geo.HeightOf(p, limit.Ref, ground)
		return known && sign*(height-limit.M) > heightToleranceM
	}
	return !beyond(band.Floor, -1) && !beyond(band.Ceiling, 1)
}

// admitted reports whether a plan lets a fix into a zone: by a waiver, or for a restricted one by leading there.
func (r *rules) admitted(zone *authority.Zone, p *events.Point) bool {
	if zone.Rule == events.Restricted {
		return len(r.plans) > 0 && r.deviation(r.plans, p) == ""
	}
	return slices.ContainsFunc(r.plans, func(b *authority.Booking) bool { return b.Waives(zone.FenceID) })
}

// contest returns a plan that has lost its airspace by the time of p, unless another is in order.
func (r *rules) contest(p *events.Point) *authority.Booking {
	// A suspension counts by the device's status, and so ends with it.
	inOrder := func(b *authority.Booking) bool {
		return judgedAt(p) < b.ContestedAt || b.Contest.Cause == events.Grounded
	}
	if len(r.plans) == 0 || slices.ContainsFunc(r.plans, inOrder) {
		return nil
	}
	return r.plans[0]
}

func (r *rules) ceilingWaived() bool {
	return slices.ContainsFunc(r.plans, func(b *authority.Booking) bool { return b.Waived.Ceiling })
}

// ground is the height of the ground under the flight.
func (r *rules) ground() *events.Height {
	if len(r.plans) > 0 && r.plans[0].Ground != nil {
		return r.plans[0].Ground
	}
	return r.craft.Ground
}
