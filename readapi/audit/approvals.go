package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
)

// nearbyM is how far from a plan's volumes a fence is worth naming.
const nearbyM = 500

// clockSlackMs allows for nodes whose clocks differ, since a fence and a plan may have been recorded by two of them.
const clockSlackMs = 3_600_000

// Approval is one PlanApproved event, and what it rested on.
type Approval struct {
	PlanID   string
	Revision int64
	CheckedAgainst
}

// CheckedAgainst is the version of each thing when an approval was decided.
type CheckedAgainst struct {
	PlanVersion   int64              `json:"planVersion"`
	DeviceVersion int64              `json:"deviceVersion"`
	PolicyVersion int64              `json:"policyVersion"`
	Fences        []events.Versioned `json:"fences"`
}

func (g *gathering) addPlan(ctx context.Context, id string) error {
	stream := events.PlanKind.Stream(g.Tenant, id)
	records, err := g.read(ctx, stream)
	if err != nil {
		return err
	}
	g.need(stream, len(records))
	var plan domain.Plan
	for i := range records {
		e, err := events.Decode(&records[i])
		if err != nil {
			return err
		}
		if approved, ok := e.(*events.PlanApproved); ok {
			if err := g.addApproval(ctx, new(plan.AsRequested()), approved); err != nil {
				return err
			}
		}
		plan.Evolve(e, &records[i])
	}
	g.Plans = append(g.Plans, plan)

	layers, err := g.layersNear(&plan)
	for _, layer := range layers {
		if err == nil && !layer.Intersect(timetable.Between(plan.Start, plan.End)).Empty() {
			err = g.addFence(ctx, events.Versioned{ID: layer.FenceID, Version: layer.Version})
		}
	}
	return err
}

// addApproval takes the plan as it stood just before it.
func (g *gathering) addApproval(ctx context.Context, plan *domain.Plan, e *events.PlanApproved) error {
	reservation, err := g.Log.ReadStream(ctx, events.AirspaceKind.Stream(g.Tenant, events.AirspaceID), e.Reservation, 1)
	if err != nil {
		return err
	}
	g.Records = append(g.Records, reservation...)
	tenant, err := g.Registry.CatchUpTenant(ctx, g.Tenant) // the approval may be newer than the request
	if err != nil {
		return err
	}
	checked := events.Cut{Position: new(tenant.PositionOf(g.past, e.Basis))}
	versionOf := func(stream events.Stream) int64 {
		var records []events.Record
		if err == nil {
			records, err = g.read(ctx, stream)
		}
		return int64(len(checked.Of(records)))
	}

	layers, err := g.layersNear(plan)
	deviceStream := events.DeviceKind.Stream(g.Tenant, plan.DeviceID)
	against := CheckedAgainst{plan.Version, versionOf(deviceStream), versionOf(g.tenantStream()), []events.Versioned{}}
	g.need(deviceStream, int(against.DeviceVersion))
	g.need(g.tenantStream(), int(against.PolicyVersion))
	for _, layer := range layers {
		named := events.Versioned{ID: layer.FenceID, Version: layer.Version}
		if versionOf(events.FenceKind.Stream(g.Tenant, named.ID)) != named.Version {
			continue
		}
		// The layer's own span will not do, since a later change has cut it short.
		fence, err := g.fence(ctx, named)
		if err != nil {
			return err
		}
		if !timetable.Between(fence.Start, fence.End).Intersect(timetable.Between(plan.Start, plan.End)).Empty() {
			against.Fences = append(against.Fences, named)
			g.keepFence(fence)
		}
	}
	g.Approvals = append(g.Approvals, Approval{plan.ID, plan.Version + 1, against})
	return err
}

// layersNear returns a layer of each version that the fences around a plan had from its submission to its end, by fence.
func (g *gathering) layersNear(plan *domain.Plan) (layers []*airspace.FenceLayer, err error) {
	var boxes []geo.Box
	for _, volume := range plan.Volumes {
		shape, err := geo.ShapeOf(volume.Footprint, 0)
		if err != nil {
			return nil, err
		}
		boxes = append(boxes, shape.Box().Widen(nearbyM))
	}
	device := g.Registry.State(g.Tenant).DeviceWith(g.past, plan.DeviceID)
	during := timetable.Span{From: min(plan.CreatedAt.UnixMilli(), plan.Start.UnixMilli()) - clockSlackMs, Until: plan.End.UnixMilli() + clockSlackMs}
	for _, box := range boxes {
		layers = append(layers, device.FencesFor(box, during, nil)...)
	}
	layers = slices.DeleteFunc(layers, func(l *airspace.FenceLayer) bool { return l.Rule == events.Place })
	slices.SortFunc(layers, func(a, b *airspace.FenceLayer) int {
		return cmp.Or(cmp.Compare(a.FenceID, b.FenceID), cmp.Compare(a.Version, b.Version))
	})
	return slices.CompactFunc(layers, func(a, b *airspace.FenceLayer) bool { return a.FenceID == b.FenceID && a.Version == b.Version }), g.past.Err
}

func (g *gathering) fence(ctx context.Context, named events.Versioned) (domain.Fence, error) {
	records, err := g.read(ctx, events.FenceKind.Stream(g.Tenant, named.ID))
	if err != nil {
		return domain.Fence{}, err
	}
	return domain.Fold[domain.Fence](records[:min(int64(len(records)), named.Version)])
}

func (g *gathering) addFence(ctx context.Context, named events.Versioned) error {
	fence, err := g.fence(ctx, named)
	if fence.Exists() {
		g.keepFence(fence)
	}
	return err
}

func (g *gathering) keepFence(fence domain.Fence) {
	g.fences[events.Versioned{ID: fence.ID, Version: fence.Version}] = fence
	g.need(events.FenceKind.Stream(g.Tenant, fence.ID), int(fence.Version))
}
