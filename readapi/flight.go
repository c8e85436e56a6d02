package readapi

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/readapi/audit"
)

type planFlightQuery struct {
	ID string `path:"id"`
	Fresh
}

// planFlight is the period that a plan's replay, timeline and evidence cover.
type planFlight struct {
	DeviceID string    `json:"deviceId"`
	From     time.Time `json:"from,omitzero" doc:"In device time, ends included. Both are left out if no moment is this plan's."`
	To       time.Time `json:"to,omitzero"`
	Gaps
}

type planFlightAnswer struct{ Body planFlight }

var errChangedHands = domain.Refuse(domain.Forbidden, "not_held_then", "the device was not in your group for all of that period; see its assignments, and ask for a part")

// flightOfPlan gathers a flight that the caller may see.
func (r *Reads) flightOfPlan(ctx context.Context, caller *domain.Caller, id string) (*audit.Flight, error) {
	if r.Registry.Hidden(caller).Plan(id) {
		return nil, domain.Missing("plan", id)
	}
	flight, err := r.archive(caller).OfPlan(ctx, id, time.Now().UnixMilli())
	if err != nil || flight.Empty() {
		return flight, err
	}
	held, _ := r.periodsOf(caller, flight.Device.ID)
	if len(events.Interval{From: max(0, flight.From), To: flight.To}.Without(held...)) > 0 {
		return nil, errChangedHands
	}
	return flight, nil
}

// flightOfDevice gathers the part of a period in which the caller held a device. That must be one unbroken part.
func (r *Reads) flightOfDevice(ctx context.Context, caller *domain.Caller, id string, in *Period) (*audit.Flight, error) {
	held, err := r.periodsOf(caller, id)
	if err != nil {
		return nil, err
	}
	asked := events.Interval{From: max(0, in.From.at.UnixMilli()), To: in.end()}
	if held[0] != events.AllTime {
		if held = held.Within(asked); len(held) != 1 {
			return nil, errChangedHands
		}
		asked = held[0]
	}
	return r.archive(caller).OfDevice(ctx, id, asked.From, asked.To, time.Now().UnixMilli())
}

func (r *Reads) getPlanFlight(ctx context.Context, caller *domain.Caller, in *planFlightQuery) (*planFlightAnswer, error) {
	if err := r.carried(ctx, in.Fresh); err != nil {
		return nil, err
	}
	plan, period, err := r.archive(caller).PeriodOf(ctx, in.ID, time.Now().UnixMilli())
	if !caller.SeesPlan(&plan) {
		return nil, domain.Missing("plan", in.ID)
	} else if err != nil {
		return nil, err
	}
	flight := planFlight{DeviceID: plan.DeviceID}
	if !period.Empty() {
		flight.From, flight.To = events.Instant(period.From), events.Instant(period.To)
		flight.Removed = r.removed(caller, plan.DeviceID, period.From, period.To)
	}
	return &planFlightAnswer{flight}, nil
}
