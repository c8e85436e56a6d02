package domain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/skyledger/skyledger/events"
)

const (
	// earlyStart lets a pilot report ready shortly before the window opens.
	earlyStart = 15 * time.Minute
	// lateClose leaves a pilot time to report how a flight ended.
	lateClose = time.Hour
)

// Plan is a flight that a pilot asks to make.
type Plan struct {
	Meta
	Status Status `json:"status" enum:"pending,approved,rejected,cancelled,active,completed,aborted,expired"`
	events.Flight
	Start       time.Time `json:"start" doc:"Of its earliest volume."`
	End         time.Time `json:"end" doc:"Of its latest volume."`
	SubmittedBy string    `json:"submittedBy"`
	Approval    *Decision `json:"approval,omitempty"`
	Departure   *Decision `json:"departure,omitempty"`
	Closure     *Decision `json:"closure,omitempty" doc:"Its rejection, cancellation, completion, abort or expiry."`
}

// Submit asks for approval. A volume reaches from the ground to the tenant's ceiling unless it says otherwise.
func (p *Plan) Submit(by *Caller, flight events.Flight, policy events.Policy, now time.Time) (events.Event, error) {
	flight.PilotID = cmp.Or(flight.PilotID, by.UserID)
	flight.Volumes = slices.Clone(flight.Volumes)
	for i := range flight.Volumes {
		v := &flight.Volumes[i]
		v.Start, v.End = normal(v.Start), normal(v.End)
		v.Floor = cmp.Or(v.Floor, &events.Height{Ref: events.AGL})
		v.Ceiling = cmp.Or(v.Ceiling, &events.Height{M: policy.CeilingM, Ref: events.AGL})
		if err := checkVolume(v); err != nil {
			return nil, Within(fmt.Sprintf("volumes[%d]", i), err)
		}
	}
	if _, end := windowOf(flight); !now.Before(end) {
		return nil, InvalidField("volumes", "the flight ended at %s; a plan may have begun, but not ended", end.Format(time.RFC3339))
	}
	return unless(&events.PlanSubmitted{Flight: flight},
		by.checkActsFor(flight.PilotID, "not_pilot", "only an admin may submit a plan for someone else"),
		checkNew("plan", p.Meta))
}

// Approve authorises the flight.
func (p *Plan) Approve(by *Caller, device *Device, grounds events.Grounds, now time.Time) (events.Event, error) {
	return unless(&events.PlanApproved{Grounds: grounds},
		p.checkImpartial(by), p.checkStatus("approved", Pending), p.checkNotOver(now), checkAirworthy(device))
}

// Reject refuses the flight.
func (p *Plan) Reject(by *Caller, grounds events.Grounds) (events.Event, error) {
	return unless(&events.PlanRejected{Grounds: grounds}, p.checkImpartial(by), p.checkStatus("rejected", Pending))
}

// Cancel withdraws a plan that has not started. Its pilot may, and so may an approver.
func (p *Plan) Cancel(by *Caller, grounds events.Grounds) (events.Event, error) {
	return unless(&events.PlanCancelled{Grounds: grounds}, p.checkStoppedBy(by), p.checkStatus("cancelled", Pending, Approved))
}

// Begin starts an approved flight.
func (p *Plan) Begin(by *Caller, device *Device, grounds events.Grounds, now time.Time) (events.Event, error) {
	err := cmp.Or(p.checkFlownBy(by), p.checkStatus("started", Approved), p.checkNotOver(now), checkAirworthy(device))
	switch {
	case err != nil:
		return nil, err
	case !device.FlownBy(by.UserID) && !by.Is(events.Admin):
		return nil, Refuse(Forbidden, "not_pilot", "you are no longer a pilot of device %q", device.ID)
	case now.Before(p.Start.Add(-earlyStart)):
		return nil, Refuse(Conflict, "window_not_open", "the flight's window opens at %s", p.Start.Format(time.RFC3339))
	}
	return &events.PlanStarted{Grounds: grounds}, nil
}

// Complete ends a flight as planned.
func (p *Plan) Complete(by *Caller, grounds events.Grounds) (events.Event, error) {
	return unless(&events.PlanCompleted{Grounds: grounds}, p.checkFlownBy(by), p.checkStatus("completed", Active))
}

// Abort ends a flight early. Its pilot may, and so may an approver.
func (p *Plan) Abort(by *Caller, grounds events.Grounds) (events.Event, error) {
	return unless(&events.PlanAborted{Grounds: grounds}, p.checkStoppedBy(by), p.checkStatus("aborted", Active))
}

// Overdue reports whether the plan should expire.
func (p *Plan) Overdue(now time.Time) bool {
	if p.Status == Active {
		now = now.Add(-lateClose)
	}
	return p.Closure == nil && !now.Before(p.End)
}

// Expire closes a plan whose time has passed.
func (p *Plan) Expire(now time.Time) (events.Event, error) {
	if !p.Overdue(now) {
		return nil, Refuse(Conflict, "plan_not_overdue", "plan %q is not overdue", p.ID)
	}
	return &events.PlanExpired{}, nil
}

// Authorises reports whether the plan allows flight at a moment, in epoch milliseconds.
func (p *Plan) Authorises(at int64) bool {
	if p.Approval == nil || at >= p.End.UnixMilli() || p.Closure != nil && at >= p.Closure.At.UnixMilli() {
		return false
	}
	for i := range p.Volumes {
		if v := &p.Volumes[i]; v.Start.UnixMilli() <= at && at < v.End.UnixMilli() {
			return true
		}
	}
	return false
}

// Evolve implements Aggregate.
func (p *Plan) Evolve(e events.Event, r *events.Record) {
	p.advance(r)
	switch e := e.(type) {
	case *events.PlanSubmitted:
		p.Status, p.Flight, p.SubmittedBy = Pending, e.Flight, r.Actor
		p.Start, p.End = windowOf(e.Flight)
	case *events.PlanApproved:
		p.Status, p.Approval = Approved, decisionIn(r, e.Grounds)
	case *events.PlanStarted:
		p.Status, p.Departure = Active, decisionIn(r, e.Grounds)
	case *events.PlanRejected:
		p.Status, p.Closure = Rejected, decisionIn(r, e.Grounds)
	case *events.PlanCancelled:
		p.Status, p.Closure = Cancelled, decisionIn(r, e.Grounds)
	case *events.PlanCompleted:
		p.Status, p.Closure = Completed, decisionIn(r, e.Grounds)
	case *events.PlanAborted:
		p.Status, p.Closure = Aborted, decisionIn(r, e.Grounds)
	case *events.PlanExpired:
		p.Status, p.Closure = Expired, decisionIn(r, events.Grounds{})
	}
}

func (p *Plan) checkStatus(action string, wanted ...Status) error {
	return checkStatus("plan", p.Meta, p.Status, action, wanted...)
}

func (p *Plan) checkImpartial(by *Caller) error {
	if by.UserID == p.PilotID {
		return Refuse(Forbidden, "own_plan", "nobody decides on their own plan")
	}
	return nil
}

func (p *Plan) checkFlownBy(by *Caller) error {
	return by.checkActsFor(p.PilotID, "not_pilot", "only the plan's pilot or an admin may do this")
}

func (p *Plan) checkStoppedBy(by *Caller) error {
	if by.Is(events.Approver) {
		return nil
	}
	return p.checkFlownBy(by)
}

func (p *Plan) checkNotOver(now time.Time) error {
	if !now.Before(p.End) {
		return Refuse(Conflict, "window_closed", "the flight's window closed at %s", p.End.Format(time.RFC3339))
	}
	return nil
}

func checkAirworthy(device *Device) error {
	return checkStatus("device", device.Meta, device.Status, "flown", Active)
}

func checkVolume(v *events.Volume) error {
	if v.End.IsZero() {
		return InvalidField("end", "is required")
	}
	return cmp.Or(checkFootprint(v.Footprint), checkBand(v.Band), checkWindow(v.Start, v.End))
}

func windowOf(flight events.Flight) (start, end time.Time) {
	for i, v := range flight.Volumes {
		if i == 0 || v.Start.Before(start) {
			start = v.Start
		}
		if v.End.After(end) {
			end = v.End
		}
	}
	return start, end
}
