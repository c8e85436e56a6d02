package commands

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// RecordReport keeps a peer's complaint about an exchange with us.
type RecordReport events.PeerReported

// Handle implements Command.
func (c RecordReport) Handle(ctx context.Context, x *Executor, req Request) (result Result[struct{}], err error) {
	_, err = x.exchangeFor(req).record(ctx, func(*airspace.State, time.Time) (events.Event, error) { return new(events.PeerReported(c)), nil })
	return result, err
}
