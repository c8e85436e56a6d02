package projections

import (
	"cmp"
	"context"
	"time"

	"github.com/skyledger/skyledger/events"
)

// Handle is what operators and waiting readers need of any view.
type Handle interface {
	Name() string
	// Await blocks until the generation that serves has reached a position.
	Await(ctx context.Context, position events.Position) error
	// Rebuild starts a new generation from zero, unless one is being built already.
	Rebuild(ctx context.Context) error
	Status(ctx context.Context) Status
}

// Source is a view that can be read.
type Source[G Generation] interface {
	Handle
	// Read calls read with the generation that serves. It follows an Await.
	Read(ctx context.Context, read func(G) error) error
}

// Lag is the age of the first event after a position. It is zero at the head, and when the log cannot be read.
func Lag(ctx context.Context, log events.Log, after events.Position) (lag time.Duration) {
	_, _ = log.Read(ctx, after, events.AllKinds, 1, func(oldest *events.Record) error {
		lag = max(0, time.Since(oldest.RecordedAt))
		return nil
	})
	return lag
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

// Status implements Source.
func (p *Projection[G]) Status(context.Context) Status {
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
