package domain

import (
	"cmp"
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
	Status Status `json:"status"`
	events.Flight
	Start       time.Time `json:"start"`
	End         time.Time `json:"end"`
	SubmittedBy string    `json:"submittedBy"`
	Amended     bool      `json:"amended,omitempty"`
	Approval    *Approval `json:"approval,omitempty"`
	Setback     *Setback  `json:"setback,omitempty"`
	Departure   *Decision `json:"departure,omitempty"`
	Closure     *Decision `json:"closure,omitempty"`

	Change          *Change   `json:"change,omitempty"`
	ChangeRejection *Decision `json:"changeRejection,omitempty"`
	Emergency       *Decision `json:"emergency,omitempty"`
}

// Approval is the decision on a plan, with its terms.
type Approval struct {
	Decision
	events.Clearance
}

// Setback is what came in a plan's way, and when.
type Setback struct {
	events.Obstacle
	At time.Time `json:"at"`
}

// Step is the circumstances of a command to a plan.
type Step struct {
	By     *Caller
	Device Device // the one that the plan is for
	Now    time.Time
	// SelfApprove is the tenant's leave to decide on one's own plan.
	SelfApprove bool
	events.Grounds
}

// Submit asks for approval.
func (p *Plan) Submit(s Step, flight events.Flight, policy events.Policy) (events.Event, error) {
	flight.PilotID = cmp.Or(flight.PilotID, s.By.UserID)
	flight, err := SettleFlight(flight, policy, s.Now)
	return unless(&events.PlanSubmitted{Flight: flight}, err, s.checkMayFly(), s.Device.checkInService("flown"),
		s.By.checkActsFor(flight.PilotID, "not_pilot", "only an admin may submit a plan for someone else"),
		checkNew("plan", p.Meta))
}

// Amend replaces the flight of a plan that has not started, and any approval is lost. For one under way, it asks for a change.
func (p *Plan) Amend(s Step, flight events.Flight, policy events.Policy) (events.Event, error) {
	flight.PilotID, flight.SeriesID = cmp.Or(flight.PilotID, p.PilotID), p.SeriesID
	flight, err := SettleFlight(flight, policy, s.Now)
	if err == nil && flight.PilotID != p.PilotID {
		err = InvalidField("pilotId", "cannot change; submit another plan")
	}
	if p.Status == Active {
		flight.Purpose = cmp.Or(flight.Purpose, p.Purpose)
		e, refusal := p.requestChange(flight)
		return unless(e, p.checkFlownBy(s.By), s.checkMayFly(), err, refusal)
	}
	return unless(&events.PlanAmended{Flight: flight}, p.checkFlownBy(s.By), s.checkMayFly(), err, p.checkStatus("amended", Pending, Approved))
}

// CheckApprovable refuses an approval on the plan's own account. Read says that the approver named its version.
func (p *Plan) CheckApprovable(s Step, read bool) error {
	var unread error
	if (p.Amended || p.Change != nil) && !read {
		unread = Refuse(Stale, "if_match_required", "plan %q has been amended; read it, and send its ETag as If-Match", p.ID)
	}
	return cmp.Or(p.checkImpartial(s), p.checkAwaitsDecision("approved"), unread, new(p.AsRequested()).checkNotOver(s.Now), s.checkAirworthy())
}

// Confirm takes the approval that a reservation decided, and returns nil once the plan has moved on.
func (p *Plan) Confirm(e *events.AirspaceReserved, reservation int64) events.Event {
	if p.Version != e.Plan.Version {
		return nil
	}
	return &events.PlanApproved{Grounds: e.Grounds, Reservation: reservation, Clearance: e.Clearance, Change: p.Change != nil}
}

// GiveWay takes an approval back, or contests a flight that is under way. It returns nil when there is neither.
func (p *Plan) GiveWay(obstacle events.Obstacle) events.Event {
	switch {
	case p.Status == Approved:
		return &events.PlanDisplaced{Obstacle: obstacle}
	case p.Status == Active && p.Setback == nil:
		return &events.PlanContested{Obstacle: obstacle}
	}
	return nil
}

// Reject refuses the flight, or the change that it has asked for under way.
func (p *Plan) Reject(s Step) (events.Event, error) {
	if p.Change != nil {
		return unless(&events.PlanChangeRejected{Grounds: s.Grounds}, p.checkImpartial(s), p.checkAwaitsDecision("rejected"))
	}
	return unless(&events.PlanRejected{Grounds: s.Grounds}, p.checkImpartial(s), p.checkStatus("rejected", Pending))
}

// Cancel withdraws a plan that has not started. Its pilot may, and so may an approver.
func (p *Plan) Cancel(s Step) (events.Event, error) {
	return unless(&events.PlanCancelled{Grounds: s.Grounds}, p.checkStoppedBy(s.By), p.checkStatus("cancelled", Pending, Approved))
}

// Begin starts an approved flight.
func (p *Plan) Begin(s Step) (events.Event, error) {
	return unless(&events.PlanStarted{Grounds: s.Grounds}, p.checkFlownBy(s.By), cmp.Or(p.Hindrances(s)...), s.checkMayFly())
}

// Hindrances has an entry, nil or not, for each thing that could keep anyone from starting the plan.
func (p *Plan) Hindrances(s Step) []error {
	return []error{p.checkStatus("started", Approved), p.checkNotEarly(s.Now), p.checkNotOver(s.Now), s.checkAirworthy()}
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

// Evolve implements Aggregate.
func (p *Plan) Evolve(e events.Event, r *events.Record) {
	p.advance(r)
	switch e := e.(type) {
	case *events.PlanSubmitted:
		p.Status, p.Flight, p.SubmittedBy = Pending, e.Flight, r.Actor
		p.Start, p.End = windowOf(e.Flight)
	case *events.PlanApproved:
		if !e.Change {
			p.Status = Approved
		} else {
			p.takeChange(e.Emergency)
		}
		p.Approval, p.Setback, p.Change = &Approval{*decisionIn(r, e.Grounds), e.Clearance}, nil, nil
	case *events.PlanChangeRequested:
		p.Change, p.ChangeRejection = &Change{e.Flight, r.RecordedAt, false}, nil
	case *events.PlanChangeRejected:
		p.Change, p.ChangeRejection = nil, decisionIn(r, e.Grounds)
	case *events.PlanEmergencyDeclared:
		p.Change, p.Emergency = &Change{e.Flight, r.RecordedAt, true}, decisionIn(r, e.Grounds)
	case *events.PlanAmended:
		p.Status, p.Flight, p.Amended, p.Approval = Pending, e.Flight, true, nil
		p.Start, p.End = windowOf(e.Flight)
	case *events.PlanDisplaced:
		p.Status, p.Approval, p.Setback = Pending, nil, &Setback{e.Obstacle, r.RecordedAt}
	case *events.PlanContested:
		p.Setback = &Setback{e.Obstacle, r.RecordedAt}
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
	if p.Closure != nil {
		p.Change = nil
	}
}

func (p *Plan) checkStatus(action string, wanted ...Status) error {
	return checkStatus("plan", p.Meta, p.Status, action, wanted...)
}

func (p *Plan) checkImpartial(s Step) error {
	if s.By.UserID == p.PilotID && !s.SelfApprove {
		return Refuse(Forbidden, "own_plan", "nobody decides on their own plan, unless the tenant has selfApprove")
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
