package commands

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// verifyPatience is how long a peer's notice waits for the DSS to bear it out.
const verifyPatience = 2 * time.Second

// TakeNotice records a peer's word that one of its intents or constraints has changed. Plans that it outranks give way.
type TakeNotice struct {
	Peer       string
	ID         string
	Constraint bool
	// Shown is nil if it is gone.
	Shown *events.PeerAirspace
}

// Handle implements Command.
func (c TakeNotice) Handle(ctx context.Context, x *Executor, req Request) (result Result[struct{}], err error) {
	exchange := x.exchangeFor(req)
	x.registry.Refresh(ctx, req.tenant)
	known, manager := exchange.state().Peers.Get(c.ID), c.Peer
	asking, cancel := context.WithTimeout(ctx, verifyPatience)
	defer cancel()
	// Without the DSS, the peer's word stands: a missed conflict is worse than a false one.
	held, unverified := exchange.client.Find(asking, c.ID, c.Constraint)
	if held != nil {
		manager = held.Manager
	} else if known != nil {
		manager = known.Reference.Manager
	}
	switch gone := held == nil && (unverified == nil || c.Shown == nil); {
	case manager != c.Peer || c.Shown != nil && c.Shown.Reference.Manager != c.Peer:
		return result, domain.Refuse(domain.Forbidden, "not_manager", "only the provider that manages %s may tell of it", c.ID)
	case gone && known != nil:
		return result, exchange.forget(ctx, known)
	case gone || c.Shown == nil || held != nil && c.Shown.Reference.Version > held.Version:
		return result, nil
	case known != nil && known.Reference.Manager == c.Peer && known.Reference.Version == c.Shown.Reference.Version:
		return result, nil
	}
	if err := exchange.learn(ctx, *c.Shown, known, held != nil && held.Version == c.Shown.Reference.Version); err != nil {
		return result, err
	}
	return RecheckReservations{}.Handle(context.WithoutCancel(ctx), x, exchange.req)
}

// ExpirePeers forgets others' intents and constraints once their time has passed.
type ExpirePeers struct{}

// Handle implements Command.
func (ExpirePeers) Handle(ctx context.Context, x *Executor, req Request) (result Result[struct{}], err error) {
	exchange, now := x.exchangeFor(req), time.Now()
	for peer := range exchange.state().Peers.Values() {
		if err == nil && peer.End.Before(now) {
			err = exchange.forget(ctx, peer)
		}
	}
	return result, err
}
