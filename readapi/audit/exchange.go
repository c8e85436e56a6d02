package audit

import (
	"context"
	"slices"

	"github.com/skyledger/skyledger/events"
)

// addExchanges adds all that the DSS and other providers were told of the plans, and what those showed of whatever a plan overrode or gave way to.
func (g *gathering) addExchanges(ctx context.Context) error {
	var ids []string
	for _, plan := range g.Plans {
		ids = append(ids, plan.ID)
		for _, record := range g.streams[events.PlanKind.Stream(g.Tenant, plan.ID)] {
			e, _ := events.Decode(&record) // it has been read before
			ids = append(ids, peersIn(e)...)
		}
	}
	if len(ids) == 0 || g.Exchanges == nil {
		return nil
	}
	indexed, err := g.Exchanges(ctx, g.Tenant, slices.Compact(slices.Sorted(slices.Values(ids))))
	for _, found := range indexed {
		if found.Type == "AirspaceReserved" { // these are all indexed under the stream's id, which a plan may have too
			continue
		}
		// Evidence comes from the log, and not from a view's copy.
		records, err := g.Log.ReadStream(ctx, found.Stream, found.Revision, 1)
		if err != nil {
			return err
		}
		g.Records = append(g.Records, records...)
	}
	return err
}

func peersIn(e events.Event) (ids []string) {
	var obstacle events.Obstacle
	switch e := e.(type) {
	case *events.PlanApproved:
		for _, peer := range e.Overridden {
			ids = append(ids, peer.ID)
		}
	case *events.PlanDisplaced:
		obstacle = e.Obstacle
	case *events.PlanContested:
		obstacle = e.Obstacle
	}
	if obstacle.Cause == events.PeerIntent || obstacle.Cause == events.PeerConstraint {
		ids = append(ids, obstacle.ID)
	}
	return ids
}
