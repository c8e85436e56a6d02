package commands

import (
	"context"
	"errors"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
)

// Preflight asks whether a plan may start now. It records nothing but what it learns of other providers.
type Preflight struct{ PlanID string }

// Hindrances is everything that would stop a plan from starting.
type Hindrances struct {
	Refusals []*domain.Refusal
	Findings airspace.Findings
}

// Handle implements Command.
func (c Preflight) Handle(ctx context.Context, x *Executor, req Request) (result Result[Hindrances], err error) {
	a := x.registry.State(req.tenant)
	plan, err := plans.get(ctx, x, a, c.PlanID)
	if err != nil {
		return result, err
	} else if !req.caller.SeesPlan(&plan) {
		return result, domain.Missing("plan", c.PlanID)
	}
	var warnings []string
	if x.Exchanges[req.tenant] != nil && plan.Closure == nil {
		warnings = x.surveyFor(ctx, req, *plan.Requested())
		if latest := x.registry.State(req.tenant); plans.current(latest, plan.ID).Version == plan.Version {
			a = latest
		}
	}
	result.Value = hindrancesOf(&plan, a, req.caller, time.Now())
	result.Value.Findings.Warnings = append(result.Value.Findings.Warnings, warnings...)
	return result, nil
}

func hindrancesOf(plan *domain.Plan, a *airspace.State, caller *domain.Caller, now time.Time) Hindrances {
	h := Hindrances{Findings: airspace.Findings{Conflicts: []airspace.Conflict{}, Warnings: []string{}}}
	for _, err := range append(plan.Hindrances(domain.Step{Device: a.Device(plan.DeviceID), Now: now}), a.CheckPilot(plan), a.CheckFlightReadable(plan)) {
		if refusal, ok := errors.AsType[*domain.Refusal](err); ok {
			h.Refusals = append(h.Refusals, refusal)
		}
	}
	if reservation := a.Reservations.Get(plan.ID); reservation != nil && plan.Change == nil {
		h.Findings = a.Recheck(reservation, caller, now).Run()
	} else if plan.Closure == nil {
		if check, err := a.NewCheck(plan.ID, plan.Requested(), caller, now); err == nil {
			h.Findings = check.Run()
		}
	}
	for _, conflict := range h.Findings.Conflicts {
		h.Refusals = append(h.Refusals, domain.Refuse(domain.Conflict, "airspace_conflict", "%s", conflict.Detail))
	}
	return h
}
