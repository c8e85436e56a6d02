package commands

import (
	"context"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/protocols/astm"
)

// NotifyPeer tells one subscriber of the latest change to an intent, unless it has been told.
type NotifyPeer struct {
	IntentID, URL string
	// LastTry records a failure, which ends the attempts.
	LastTry bool
}

// Handle implements Command.
func (c NotifyPeer) Handle(ctx context.Context, x *Executor, req Request) (result Result[struct{}], err error) {
	exchange := x.exchangeFor(req)
	intent := exchange.state().Intent(c.IntentID)
	if intent == nil {
		return result, nil
	}
	at := slices.IndexFunc(intent.Untold, func(s events.Subscriber) bool { return s.URL == c.URL })
	if at < 0 {
		return result, nil
	}
	var shown *astm.Entity
	if intent.Reference != nil {
		shown = astm.IntentOf(*intent.Reference, intent.Details)
	}
	told := &events.PeerNotified{OfPlan: intent.OfPlan, Change: intent.Change, URL: c.URL}
	if err := exchange.client.Notify(ctx, intent.Untold[at], c.IntentID, shown); err != nil && !c.LastTry {
		return result, err
	} else if err != nil {
		told.Failure = err.Error()
	}
	_, err = exchange.record(ctx, func(*airspace.State, time.Time) (events.Event, error) { return told, nil })
	return result, err
}
