package airspace

import (
	"cmp"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/cow"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

// DraftLayers returns the layers that a fence would have if it were saved now. The id may be empty, or that of a new fence.
func (a *State) DraftLayers(id string, terms events.FenceTerms, now time.Time) ([]*FenceLayer, error) {
	var fence domain.Fence
	decide := func() (events.Event, error) { return fence.Create(terms, a.Tenant.Policy, now) }
	if current := a.Fences.Get(id); current != nil {
		fence, decide = *current, func() (events.Event, error) { return fence.Change(terms, a.Tenant.Policy) }
	}
	e, err := decide()
	if err != nil {
		return nil, err
	}
	fence.Evolve(e, &events.Record{Stream: events.FenceKind.Stream(a.Tenant.ID, id), Revision: fence.Version + 1, Origin: &events.Origin{RecordedAt: now}})
	return LayersOf(&fence, a.Basis, never)
}

// DisplacedBy lists the plans that would have to give way to a fence, earliest first.
func (a *State) DisplacedBy(layers []*FenceLayer, now time.Time) (plans []*domain.Plan) {
	alone, owner, near := *a, cow.NewOwner(), map[string]bool{}
	alone.keepOut = geo.Index[*FenceLayer]{}
	for _, layer := range layers {
		if layer.Rule == events.NoFly || layer.Rule == events.Restricted {
			alone.keepOut.Add(owner, layer.Shape.Box(), layer)
			for _, volume := range a.reserved.Search(layer.Shape.Box(), nil) {
				near[volume.reservation.Plan.ID] = true
			}
		}
	}
	for id := range near {
		if obstacle, found := alone.ObstacleTo(id, now); found && obstacle.Cause == events.NewFence {
			plans = append(plans, a.Plans.Get(id))
		}
	}
	slices.SortFunc(plans, func(a, b *domain.Plan) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.ID, b.ID)) })
	return plans
}
