package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/rest"
)

var plans = aggregate[domain.Plan]{
	kind:    events.PlanKind,
	current: func(a *authority.Authority, id string) domain.Plan { return held(a.Plans[id]) },
}

type newPlan struct {
	ID *string `json:"id,omitempty"`
	events.Flight
}

func (c *Commands) routePlans(api *rest.API) {
	handle(api, created(post("submitPlan", "/plans", "Submit a flight plan", events.Pilot)), c.submitPlan)

	step := func(action, summary string, decide func(*domain.Plan, domain.Step) (events.Event, error), roles ...events.Role) {
		handle(api, post(action+"Plan", "/plans/{id}/"+action, summary, roles...),
			func(ctx context.Context, req *request, grounds events.Grounds) (*answer[domain.Plan], error) {
				return run(ctx, c, req, plans, &change[domain.Plan]{id: req.id,
					decide: func(p *domain.Plan, a *authority.Authority, now time.Time) (events.Event, error) {
						if !req.caller.SeesPlan(p) {
							return nil, domain.Missing("plan", req.id)
						}
						return decide(p, domain.Step{By: req.caller, Device: a.Device(p.DeviceID), Now: now, Grounds: grounds})
					}})
			})
	}
	step("approve", "Approve someone else's plan", (*domain.Plan).Approve, events.Approver)
	step("reject", "Reject someone else's plan", (*domain.Plan).Reject, events.Approver)
	step("cancel", "Withdraw a plan that has not started", (*domain.Plan).Cancel, events.Pilot, events.Approver)
	step("start", "Start your approved plan", (*domain.Plan).Begin, events.Pilot)
	step("complete", "End your flight as planned", (*domain.Plan).Complete, events.Pilot)
	step("abort", "End a flight early", (*domain.Plan).Abort, events.Pilot, events.Approver)
}

func (c *Commands) submitPlan(ctx context.Context, req *request, body newPlan) (*answer[domain.Plan], error) {
	id, err := req.idFor(body.ID, 0)
	if err != nil {
		return nil, err
	}
	return run(ctx, c, req, plans, &change[domain.Plan]{id: id,
		decide: func(p *domain.Plan, a *authority.Authority, now time.Time) (events.Event, error) {
			device := a.Device(body.DeviceID)
			if !req.caller.SeesDevice(&device) {
				missing := domain.Missing("device", body.DeviceID)
				missing.Field = "deviceId"
				return nil, missing
			}
			flight, err := withFenceShapes(a, body.Flight)
			if err != nil {
				return nil, err
			}
			e, err := p.Submit(domain.Step{By: req.caller, Device: device, Now: now}, flight, a.Tenant.Policy)
			return e, cmp.Or(err, a.CheckUser("pilotId", flight.PilotID))
		}})
}

// withFenceShapes copies in the fences that volumes name, so that a later change to one does not move the plan.
func withFenceShapes(a *authority.Authority, flight events.Flight) (events.Flight, error) {
	flight.Volumes = slices.Clone(flight.Volumes)
	for i := range flight.Volumes {
		v, place := &flight.Volumes[i], fmt.Sprintf("volumes[%d]", i)
		fence := a.Fences[v.FenceID]
		switch drawn := v.Geometry.Type != ""; {
		case drawn == (v.FenceID != ""):
			return flight, domain.InvalidField(place, "needs either geometry or fenceId")
		case drawn:
			v.FenceVersion = 0
		case fence == nil || fence.Status != domain.Active:
			return flight, domain.InvalidField(place+".fenceId", "there is no active fence %q", v.FenceID)
		default:
			v.Geometry, v.RadiusM, v.FenceVersion = fence.Geometry, cmp.Or(v.RadiusM, fence.RadiusM), fence.Version
		}
	}
	return flight, nil
}
