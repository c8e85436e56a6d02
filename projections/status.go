package projections

import (
	"cmp"
	"context"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/bus"
)

// Runner is a Projection of any view.
type Runner interface {
	Name() string
	Run(ctx context.Context)
	Offer(batch bus.Batch)
	Await(ctx context.Context, position events.Position) error
	Rebuild(ctx context.Context) error
	Status() Status
}

// State is what a projection is doing.
type State string

// The states.
const (
	Live       State = "live"
	Rebuilding State = "rebuilding"
	Stalled    State = "stalled"
)

// Status is how a projection is getting on.
type Status struct {
	State      State            `json:"state" enum:"live,rebuilding,stalled"`
	Version    int              `json:"version"`
	Generation int              `json:"generation" doc:"Of the copy that serves. Each rebuild raises it."`
	Position   events.Position  `json:"position" doc:"How far that copy has come."`
	Rebuilt    *events.Position `json:"rebuiltTo,omitempty" doc:"How far a rebuild has come."`
	Error      string           `json:"error,omitempty" doc:"Why it is stalled. It keeps trying."`
	Parked     []DeadLetter     `json:"parked,omitempty" doc:"Streams that wait behind an event which the view cannot apply. A rebuild tries them again."`
}

// Status implements Runner.
func (p *Projection[G]) Status() Status {
	c := p.cast.Get()
	status, failure := Status{State: Live, Version: p.view.Version}, c.failure
	if c.live != nil {
		live := c.live.progress.Get()
		status.Generation, status.Position, status.Parked = c.live.edition.Number, live.Position, live.Parked
		failure = cmp.Or(failure, live.failure)
	}
	if c.rebuilding {
		status.State, status.Rebuilt = Rebuilding, new(events.Position)
	}
	if c.next != nil {
		// A rebuild is the cure for whatever ails the live generation, so only its own failure stalls it.
		next := c.next.progress.Get()
		*status.Rebuilt, failure = next.Position, next.failure
	}
	if failure != nil {
		status.State, status.Error = Stalled, failure.Error()
	}
	return status
}
