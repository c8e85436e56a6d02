package httpapi

import (
	"cmp"
	"context"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
)

type newPlan struct {
	ChosenID
	resource.Flight
}

type planOrSeries struct {
	ChosenID
	resource.Flight
	Repeat *repeat `json:"repeat,omitempty" doc:"Makes a plan for each of these days, at the same time on the tenant's clock."`
}

type repeat struct {
	Days  []string `json:"days,omitempty" enum:"mon,tue,wed,thu,fri,sat,sun" maxItems:"7" doc:"All, by default."`
	Until string   `json:"until" maxLength:"10" doc:"The last date, within a year of the flight's own."`
}

type submitted struct {
	resource.Plan
	Items []resource.Plan `json:"items,omitempty" doc:"With repeat: a plan for each day. The other fields are those of the first."`
}

// Conceal implements domain.Concealable.
func (s *submitted) Conceal(hidden domain.Hidden) {
	s.Plan.Conceal(hidden)
	for i := range s.Items {
		s.Items[i].Conceal(hidden)
	}
}

type emergency struct {
	resource.Grounds
	Volumes []resource.Need `json:"volumes,omitempty" minItems:"1" maxItems:"20" doc:"Within 10 km of the drone. By default 500 m around it, from the ground to the ceiling."`
}

type approvalTerms struct {
	resource.Grounds
	Waive      []string             `json:"waive,omitempty" maxItems:"1000" doc:"Ids of conflicts to accept: fences, ceiling and terrain, which need a reason, or plans of lower priority, which are displaced."`
	Restricted []resource.Versioned `json:"restricted,omitzero" required:"false" maxItems:"10000" doc:"The restricted fences that the check showed you. Given this, the approval is refused if the flight enters any other."`
}

func (t approvalTerms) terms() airspace.Terms {
	return airspace.Terms{Grounds: events.Grounds(t.Grounds), Waive: t.Waive, Restricted: resource.Each(t.Restricted, resource.Versioned.Stored)}
}

type verdict struct {
	Go      bool     `json:"go" doc:"Whether starting the plan now would succeed."`
	Reasons []reason `json:"reasons" nullable:"false" doc:"Every reason for a no-go."`
	resource.Findings
}

type reason struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

type planInPath struct {
	ID    string `path:"id"`
	After string `query:"after" hidden:"true"` // accepted as on any read, though this one is always current
}

func (r routes) plans() {
	plan := showing(resource.PlanOf)
	handleJSON(r, created(post("submitPlan", "/plans", "Submit a flight plan, or one for each of many days", events.Pilot)), r.submit)
	r.series()
	command(r, post("declareEmergency", "/plans/{id}/emergency", "Take the airspace that a flight in trouble needs, for 30 minutes", events.Pilot, events.Approver), plan,
		func(c *Call, body emergency) commands.DeclareEmergency {
			return commands.DeclareEmergency{PlanID: c.id, Reason: body.Reason, Volumes: resource.Each(body.Volumes, resource.Need.Stored)}
		})
	command(r, put("amendPlan", "/plans/{id}", "Replace your plan's flight, which then needs approval again. Under way, the old one holds until then", events.Pilot), plan,
		func(c *Call, body newPlan) commands.AmendPlan {
			return commands.AmendPlan{PlanID: c.id, Flight: body.Stored()}
		})
	command(r, post("approvePlan", "/plans/{id}/approve", "Approve someone else's plan", events.Approver).WholeTenant(), plan,
		func(c *Call, body approvalTerms) commands.ApprovePlan {
			return commands.ApprovePlan{PlanID: c.id, Terms: body.terms()}
		})
	command(r, post("rejectPlan", "/plans/{id}/reject", "Reject someone else's plan", events.Approver).WholeTenant(), plan,
		func(c *Call, body resource.Grounds) commands.RejectPlan {
			return commands.RejectPlan{PlanID: c.id, Reason: body.Reason}
		})
	command(r, post("cancelPlan", "/plans/{id}/cancel", "Withdraw a plan that has not started", events.Pilot, events.Approver), plan,
		func(c *Call, body resource.Grounds) commands.CancelPlan {
			return commands.CancelPlan{PlanID: c.id, Reason: body.Reason}
		})
	command(r, post("startPlan", "/plans/{id}/start", "Start your approved plan", events.Pilot), plan,
		func(c *Call, body resource.Grounds) commands.StartPlan {
			return commands.StartPlan{PlanID: c.id, Reason: body.Reason}
		})
	command(r, post("completePlan", "/plans/{id}/complete", "End your flight as planned", events.Pilot), plan,
		func(c *Call, body resource.Grounds) commands.CompletePlan {
			return commands.CompletePlan{PlanID: c.id, Reason: body.Reason}
		})
	command(r, post("abortPlan", "/plans/{id}/abort", "End a flight early", events.Pilot, events.Approver), plan,
		func(c *Call, body resource.Grounds) commands.AbortPlan {
			return commands.AbortPlan{PlanID: c.id, Reason: body.Reason}
		})

	// These two change nothing. They are on the write side because they ask what a command would decide.
	command(r, post("checkPlan", "/plans/check", "Check a flight without submitting it", events.Pilot, events.Approver).Heavy(), showing(resource.ExplanationOf),
		func(_ *Call, body newPlan) commands.CheckPlan {
			return commands.CheckPlan{PlanID: *cmp.Or(body.ID, new("")), Flight: body.Stored()}
		})
	rest.Register(r.api, get("preflight", "/plans/{id}/preflight", "Ask whether a plan may start now", events.Pilot, events.Approver, events.Dispatcher), r.preflight)
}

func (r routes) submit(ctx context.Context, call *Call, body planOrSeries) (*answer[submitted], error) {
	if body.Repeat == nil {
		return run(ctx, r, call.request, commands.SubmitPlan{ID: body.ID, Flight: body.Stored()}, func(plan commands.Result[domain.Plan]) submitted {
			return submitted{Plan: resource.PlanOf(plan.Value)}
		})
	}
	series := commands.SubmitSeries{ID: body.ID, Flight: body.Stored(), Repeat: domain.Repeat(*body.Repeat)}
	return run(ctx, r, call.request, series, func(days commands.Result[[]domain.Plan]) submitted {
		return submitted{resource.PlanOf(days.Value[0]), resource.Each(days.Value, resource.PlanOf)}
	})
}

func (r routes) preflight(ctx context.Context, caller *domain.Caller, in *planInPath) (*struct{ Body verdict }, error) {
	found, err := commands.Preflight{PlanID: in.ID}.Handle(ctx, r.x, commands.NewRequest(caller, events.Correlation(ctx)))
	reasons := []reason{}
	for _, refusal := range found.Value.Refusals {
		reasons = append(reasons, reason{refusal.Code, refusal.Detail})
	}
	return &struct{ Body verdict }{verdict{len(reasons) == 0, reasons, resource.FindingsOf(found.Value.Findings)}}, err
}
