package httpapi

import (
	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest/resource"
)

type decidedSeries struct {
	Items []seriesDay `json:"items" nullable:"false" doc:"Each plan that was open, earliest first."`
}

type seriesDay struct {
	resource.Plan
	Refusal *reason `json:"refusal,omitempty" doc:"Why this day's plan stays as it was."`
}

// Conceal implements domain.Concealable.
func (s *decidedSeries) Conceal(hidden domain.Hidden) {
	for i := range s.Items {
		s.Items[i].Conceal(hidden)
	}
}

func (r routes) series() {
	show := func(result commands.Result[[]commands.SeriesDay]) decidedSeries {
		return decidedSeries{resource.Each(result.Value, func(day commands.SeriesDay) seriesDay {
			shown := seriesDay{Plan: resource.PlanOf(day.Plan)}
			if day.Refusal != nil {
				shown.Refusal = &reason{day.Refusal.Code, day.Refusal.Detail}
			}
			return shown
		})}
	}
	type planCommand = commands.Command[domain.Plan]
	pending := []domain.Status{domain.Pending}
	command(r, post("approveSeries", "/series/{id}/approve", "Approve each pending day of a repeated plan that is clear", events.Approver).WholeTenant().Heavy(), show,
		func(c *Call, body approvalTerms) commands.DecideSeries {
			return commands.DecideSeries{SeriesID: c.id, Statuses: pending, Command: func(id string) planCommand { return commands.ApprovePlan{PlanID: id, Terms: body.terms()} }}
		})
	command(r, post("rejectSeries", "/series/{id}/reject", "Reject each pending day of a repeated plan", events.Approver).WholeTenant(), show,
		func(c *Call, body resource.Grounds) commands.DecideSeries {
			return commands.DecideSeries{SeriesID: c.id, Statuses: pending, Command: func(id string) planCommand { return commands.RejectPlan{PlanID: id, Reason: body.Reason} }}
		})
	command(r, post("cancelSeries", "/series/{id}/cancel", "Withdraw each day of a repeated plan that has not started", events.Pilot, events.Approver), show,
		func(c *Call, body resource.Grounds) commands.DecideSeries {
			return commands.DecideSeries{
				SeriesID: c.id, Statuses: []domain.Status{domain.Pending, domain.Approved},
				Command: func(id string) planCommand { return commands.CancelPlan{PlanID: id, Reason: body.Reason} },
			}
		})
}
