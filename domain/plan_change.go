package domain

import (
	"cmp"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

// What an emergency takes. Nobody approves it, so it is bounded.
const (
	EmergencyLength  = 30 * time.Minute
	emergencyRadiusM = 500
	emergencyReachM  = 10_000
)

// Change is a new route or new times that the pilot of a flight under way has asked for. The old ones hold until it is approved.
type Change struct {
	events.Flight
	RequestedAt time.Time `json:"requestedAt"`
	Emergency   bool      `json:"emergency,omitempty"`
}

// Requested returns the flight that awaits a decision, or else the plan's own.
func (p *Plan) Requested() *events.Flight {
	if p.Change != nil {
		return &p.Change.Flight
	}
	return &p.Flight
}

// AsRequested returns a copy of the plan that has the requested flight.
func (p Plan) AsRequested() Plan {
	p.Flight = *p.Requested()
	p.Start, p.End = windowOf(p.Flight)
	return p
}

// takeChange keeps the plan's start, so that what has been flown stays in its replay and its evidence.
func (p *Plan) takeChange(emergency bool) {
	began := p.Start
	if *p = p.AsRequested(); began.Before(p.Start) {
		p.Start = began
	}
	if !emergency {
		p.Emergency = nil
	}
}

// AwaitsDecision reports whether there is anything for an approver to approve or reject.
func (p *Plan) AwaitsDecision() bool {
	return p.Status == Pending || p.Change != nil && !p.Change.Emergency
}

func (p *Plan) checkAwaitsDecision(action string) error {
	if p.AwaitsDecision() {
		return nil
	}
	return p.checkStatus(action, Pending)
}

func (p *Plan) requestChange(flight events.Flight) (events.Event, error) {
	if flight.DeviceID != p.DeviceID {
		return nil, InvalidField("deviceId", "cannot change while the flight is under way")
	} else if p.Change != nil && p.Change.Emergency {
		return nil, Refuse(Conflict, "plan_changed", "plan %q is taking airspace for an emergency; try again", p.ID)
	}
	return &events.PlanChangeRequested{Flight: flight}, nil
}

// Distress is what a pilot needs in an emergency.
type Distress struct {
	// Volumes are what the pilot asks for. Without any, it is a circle around Place.
	Volumes []events.Volume
	// Place is the drone's last position, if that is recent.
	Place *[2]float64
}

// BeginInDistress starts an approved plan whose window is open, whatever stands against that. It returns nil for any other.
// A declaration that would be refused starts nothing.
func (p *Plan) BeginInDistress(s Step, need Distress, policy events.Policy) (events.Event, error) {
	if p.Status != Approved {
		return nil, nil
	}
	started := *p
	started.Status = Active
	_, refusal := started.DeclareEmergency(s, need, policy)
	return unless(&events.PlanStarted{Grounds: s.Grounds}, refusal, p.checkNotEarly(s.Now))
}

// DeclareEmergency adds to a flight the airspace that it needs. It returns nil if that would only repeat an earlier declaration.
func (p *Plan) DeclareEmergency(s Step, need Distress, policy events.Policy) (events.Event, error) {
	if err := cmp.Or(p.checkStoppedBy(s.By), p.checkStatus("given airspace for an emergency", Active)); err != nil {
		return nil, err
	} else if p.Emergency != nil && need.Volumes == nil && s.Now.Sub(p.Emergency.At) < time.Minute {
		return nil, nil
	}
	flight, until := p.Flight, s.Now.Add(EmergencyLength)
	current := slices.DeleteFunc(slices.Clone(p.Volumes), func(v events.Volume) bool { return !v.End.After(s.Now) })
	// The drone is somewhere in the volume that it should be in, and may come down there.
	here := slices.MinFunc(append(slices.Clone(current), p.Volumes[len(p.Volumes)-1]), func(a, b events.Volume) int { return a.Start.Compare(b.Start) })
	switch flight.Volumes = slices.Clone(need.Volumes); {
	case need.Volumes != nil:
	case need.Place != nil:
		flight.Volumes = []events.Volume{{Footprint: geo.CircleOf(*need.Place, emergencyRadiusM)}}
		if p.Approval.Waived.Ceiling {
			flight.Volumes[0].Ceiling = here.Ceiling
		}
	default:
		flight.Volumes = []events.Volume{{Footprint: here.Footprint, Band: events.Band{Ceiling: here.Ceiling}}}
	}
	for i := range flight.Volumes {
		v := &flight.Volumes[i]
		if v.Start = cmp.Or(v.Start, s.Now); v.End.IsZero() || v.End.After(until) {
			v.End = until
		}
	}
	flight, err := SettleFlight(flight, policy, s.Now)
	if err == nil && need.Volumes != nil {
		err = p.checkWithinReach(flight.Volumes, need.Place)
	}
	if p.Setback == nil { // or else that airspace has gone to someone else
		flight.Volumes = append(flight.Volumes, current...)
	}
	return unless(&events.PlanEmergencyDeclared{Flight: flight, Grounds: s.Grounds}, err)
}

func (p *Plan) checkWithinReach(volumes []events.Volume, place *[2]float64) error {
	var around []geo.Box
	if place != nil {
		around = append(around, geo.BoxOfWay(place[0], place[1], place[0], place[1]).Widen(emergencyReachM))
	}
	for i := 0; place == nil && i < len(p.Volumes); i++ {
		shape, _ := geo.ShapeOf(p.Volumes[i].Footprint, emergencyReachM) // it has been checked
		around = append(around, shape.Box())
	}
	for _, v := range volumes {
		shape, _ := geo.ShapeOf(v.Footprint, 0) // likewise
		if !slices.ContainsFunc(around, func(box geo.Box) bool { return box.Union(shape.Box()) == box }) {
			return InvalidField("volumes", "an emergency may take airspace within %d km of the drone", emergencyReachM/1000)
		}
	}
	return nil
}
