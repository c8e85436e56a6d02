package watch

import (
	"slices"

	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/events"
)

// watchPlans raises the alert of a flight that has lost its airspace, without waiting for a point,
// and ends the incidents of plans that are over.
func (d *Decider) watchPlans(craft *authority.Craft, now int64) {
	flagged := false
	for i := range d.docket.cases {
		incident := &d.docket.cases[i].now
		flagged = flagged || incident.Breach == unauthorisedFlight
		// A drone that flies on has no plan, which its next point will show.
		silent := incident.Type == events.RouteDeviation || incident.Fixes == 0
		if incident.PlanID != "" && incident.Open() && silent {
			if at, over := craft.Released(events.Versioned{ID: incident.PlanID, Version: incident.PlanVersion}); over && at <= now {
				end(incident, max(at, incident.Last), clearedPlanClosed)
			}
		}
	}

	// Once raised it is not raised again, even if the drone has landed since.
	at := slices.IndexFunc(craft.Held(), func(b *authority.Booking) bool { return b.Contested() && b.ContestedAt > d.state.Unauthorised })
	if at >= 0 && !flagged {
		plan := craft.Held()[at]
		evidence := planEvidence(plan, plan.Contest.Cause)
		evidence.Lng, evidence.Lat = d.state.LastFix.Get(events.Lng), d.state.LastFix.Get(events.Lat)
		d.docket.file(&events.Incident{Breach: unauthorisedFlight, Evidence: evidence, Progress: events.Progress{Last: plan.ContestedAt}, First: plan.ContestedAt})
	}
}
