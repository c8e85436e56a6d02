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

// Step is the circumstances of a command to a plan.
type Step struct {
	By     *Caller
	Device Device // the one that the plan is for
	Now    time.Time
	events.Grounds
}

// Submit asks for approval. A volume reaches from the ground to the tenant's ceiling unless it says otherwise.
func (p *Plan) Submit(s Step, flight events.Flight, policy events.Policy) (events.Event, error) {
	flight.PilotID = cmp.Or(flight.PilotID, s.By.UserID)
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
	if _, end := windowOf(flight); !s.Now.Before(end) {
		return nil, InvalidField("volumes", "the flight's end, %s, has passed; a plan may have begun, but not ended", end.Format(time.RFC3339))
	}
	return unless(&events.PlanSubmitted{Flight: flight}, s.checkMayFly(),
		s.By.checkActsFor(flight.PilotID, "not_pilot", "only an admin may submit a plan for someone else"),
		checkNew("plan", p.Meta))
}

// Approve authorises the flight.
func (p *Plan) Approve(s Step) (events.Event, error) {
	return unless(&events.PlanApproved{Grounds: s.Grounds},
		p.checkImpartial(s.By), p.checkStatus("approved", Pending), p.checkNotOver(s.Now), s.checkAirworthy())
}

// Reject refuses the flight.
func (p *Plan) Reject(s Step) (events.Event, error) {
	return unless(&events.PlanRejected{Grounds: s.Grounds}, p.checkImpartial(s.By), p.checkStatus("rejected", Pending))
}

// Cancel withdraws a plan that has not started. Its pilot may, and so may an approver.
func (p *Plan) Cancel(s Step) (events.Event, error) {
	return unless(&events.PlanCancelled{Grounds: s.Grounds}, p.checkStoppedBy(s.By), p.checkStatus("cancelled", Pending, Approved))
}

// Begin starts an approved flight.
func (p *Plan) Begin(s Step) (events.Event, error) {
	return unless(&events.PlanStarted{Grounds: s.Grounds}, p.checkFlownBy(s.By), p.checkStatus("started", Approved),
		p.checkNotEarly(s.Now), p.checkNotOver(s.Now), s.checkAirworthy(), s.checkMayFly())
}

// Complete ends a flight as planned.
func (p *Plan) Complete(s Step) (events.Event, error) {
	return unless(&events.PlanCompleted{Grounds: s.Grounds}, p.checkFlownBy(s.By), p.checkStatus("completed", Active))
}

// Abort ends a flight early. Its pilot may, and so may an approver.
func (p *Plan) Abort(s Step) (events.Event, error) {
	return unless(&events.PlanAborted{Grounds: s.Grounds}, p.checkStoppedBy(s.By), p.checkStatus("aborted", Active))
}

// Expire closes a plan whose time has passed, and returns nil for any other.
func (p *Plan) Expire(now time.Time) events.Event {
	if p.Status == Active {
		now = now.Add(-lateClose)
	}
	if p.Closure != nil || now.Before(p.End) {
		return nil
	}
	return &events.PlanExpired{}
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

func (p *Plan) checkNotEarly(now time.Time) error {
	if now.Before(p.Start.Add(-earlyStart)) {
		return Refuse(Conflict, "window_not_open", "the flight's window opens at %s", p.Start.Format(time.RFC3339))
	}
	return nil
}

func (s *Step) checkAirworthy() error {
	return checkStatus("device", s.Device.Meta, s.Device.Status, "flown", Active)
}

func (s *Step) checkMayFly() error {
	if s.Device.FlownBy(s.By.UserID) || s.By.Is(events.Admin) {
		return nil
	}
	return Refuse(Forbidden, "not_pilot", "you are not a pilot of device %q", s.Device.ID)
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
