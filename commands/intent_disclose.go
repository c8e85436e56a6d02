package commands

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// mostReaders bounds the peers that are recorded as having fetched one version.
const mostReaders = 100

// DiscloseIntent shows one of our intents to a peer, and records that.
type DiscloseIntent struct{ IntentID, Peer string }

// Handle implements Command.
func (c DiscloseIntent) Handle(ctx context.Context, x *Executor, req Request) (result Result[*airspace.Intent], err error) {
	x.registry.Refresh(ctx, req.tenant)
	exchange := x.exchangeFor(req)
	shown := exchange.state().Intent(c.IntentID)
	if shown.OVN() == "" {
		return result, domain.Missing("intent", c.IntentID)
	}
	unrecorded := func(i *airspace.Intent) bool {
		return i.OVN() == shown.OVN() && len(i.Readers) < mostReaders && !slices.Contains(i.Readers, c.Peer)
	}
	if unrecorded(shown) {
		// The peer is owed an answer within a second, and a long approval may hold the stream for more.
		go func() {
			if _, err := exchange.record(context.WithoutCancel(ctx), func(a *airspace.State, _ time.Time) (events.Event, error) {
				if !unrecorded(a.Intent(c.IntentID)) {
					return nil, nil
				}
				return &events.IntentDisclosed{OfPlan: shown.OfPlan, Version: shown.Reference.Version, Peer: c.Peer}, nil
			}); err != nil {
				slog.Warn("could not record that a peer has fetched an intent", "error", err)
			}
		}()
	}
	return Result[*airspace.Intent]{Value: shown}, nil
}
