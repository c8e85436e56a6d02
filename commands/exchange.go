package commands

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/protocols/astm"
)

// publishAttempts bounds how often one change goes to the DSS while others change the same airspace.
const publishAttempts = 6

var errIntentOvertaken = domain.Refuse(domain.Overloaded, "contended", "the airspace kept changing while the DSS was asked; try again")

func dssFailure(err error) error {
	return domain.Refuse(domain.Unavailable, "dss_unavailable", "the DSS failed: %v", err)
}

// exchange is one command's dealings with the DSS and with other providers.
type exchange struct {
	*Executor
	client *astm.Client
	req    Request
	// listed is what the DSS has named so far, by id. It wants a key for each.
	listed map[string]events.PeerAirspace
}

// exchangeFor returns nil for a tenant that shares its sky with nobody. The events are the server's, under the request's correlation id.
func (x *Executor) exchangeFor(req Request) *exchange {
	client := x.Exchanges[req.tenant]
	if client == nil {
		return nil
	}
	return &exchange{x, client, Request{tenant: req.tenant, actor: events.SystemActor, correlation: req.correlation}, map[string]events.PeerAirspace{}}
}

func (x *exchange) state() *airspace.State { return x.registry.State(x.req.tenant) }

// record appends what decide returns, if anything, to the airspace stream, and returns its revision.
func (x *exchange) record(ctx context.Context, decide func(*airspace.State, time.Time) (events.Event, error)) (revision int64, err error) {
	if err := x.state().CheckReadable(events.AirspaceKind.Stream(x.req.tenant, events.AirspaceID)); err != nil {
		return 0, err
	}
	lock := &x.workOf(x.req.tenant).reserving
	lock.Lock()
	defer lock.Unlock()
	written, err := airspaces.apply(ctx, x.Executor, x.req, events.AirspaceID, func(_ *domain.Airspace, a *airspace.State, now time.Time) (events.Event, error) {
		return decide(a, now)
	})
	if written.Position == (events.Position{}) {
		return 0, err
	}
	return written.Version, err
}

// lock keeps this process's other commands off a plan's intents. That only saves work: the airspace stream orders those of all processes.
func (x *exchange) lock(ctx context.Context, planID string) (unlock func(), err error) {
	locks, mine := &x.workOf(x.req.tenant).intents, make(chan struct{})
	for {
		theirs, held := locks.LoadOrStore(planID, mine)
		if !held {
			return func() {
				locks.Delete(planID)
				close(mine)
			}, nil
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// proposer decides on a change to a plan's intent. It returns nil if none is needed.
type proposer func(*airspace.State, time.Time) (*events.IntentProposed, error)

// publish has the DSS take one change, and returns the revision of its proposal. That is 0 if there was none.
// A proposal whose answer is lost stays unanswered in the log, until settle has asked the DSS what became of it.
func (x *exchange) publish(ctx context.Context, planID string, propose proposer) (int64, error) {
	ctx = context.WithoutCancel(ctx)
	if err := x.settle(ctx, planID, func(i *airspace.Intent) bool { return i.Unanswered }); err != nil {
		return 0, err
	}
	failure := error(errIntentOvertaken)
	for attempt := range publishAttempts {
		await.Sleep(ctx, time.Duration(attempt*attempt)*20*time.Millisecond)
		var (
			e   *events.IntentProposed
			ovn string
			key []string
		)
		// The OVN and the key come from the state that the proposal was decided on, so the DSS refuses it if anything is newer.
		proposal, err := x.record(ctx, func(a *airspace.State, now time.Time) (_ events.Event, err error) {
			if e, err = propose(a, now); e == nil {
				return nil, err
			} else if e.IntentID == "" {
				e.IntentID = uuid.NewString()
			}
			ovn, key = a.Intent(e.IntentID).OVN(), x.keyIn(a)
			return e, nil
		})
		if proposal == 0 {
			return 0, err
		}
		reference, subscribers, err := x.client.Publish(ctx, e.IntentID, ovn, e.IntentDetails, key)
		switch {
		case err == nil:
			return proposal, x.answer(ctx, e.IntentID, proposal, &events.IntentPublished{OfPlan: e.OfPlan, Reference: reference, Subscribers: subscribers})
		case !astm.Refused(err):
			return 0, dssFailure(err)
		}
		if err := x.answer(ctx, e.IntentID, proposal, &events.IntentRefused{OfPlan: e.OfPlan, Grounds: events.Grounds{Reason: err.Error()}}); err != nil {
			return 0, err
		}
		if rejection, ok := errors.AsType[*astm.Rejection](err); ok && len(rejection.Missing) > 0 {
			var again bool
			if again, failure = x.fetchMissing(ctx, rejection.Missing); !again {
				return 0, failure
			}
			continue
		}
		// It may hold another version than we thought.
		if unsettled := x.settle(ctx, planID, func(i *airspace.Intent) bool { return i.IntentID == e.IntentID }); unsettled != nil {
			return 0, unsettled
		} else if x.state().Intent(e.IntentID).OVN() == ovn {
			return 0, domain.Refuse(domain.Unavailable, "dss_refused", "the DSS did not take the plan: %v", err)
		}
	}
	return 0, failure
}

func (x *exchange) keyIn(a *airspace.State) (key []string) {
	for id, listed := range x.listed {
		if peer := a.Peers.Get(id); peer != nil {
			key = append(key, peer.Reference.OVN)
		} else if a.Intent(id) != nil {
			key = append(key, listed.Reference.OVN) // our own plans are kept apart by their reservations
		}
	}
	return key
}

// answer records what the DSS said to a proposal, unless another process has taken the intent over.
func (x *exchange) answer(ctx context.Context, intentID string, proposal int64, e events.Event) error {
	_, err := x.record(ctx, func(a *airspace.State, _ time.Time) (events.Event, error) {
		if intent := a.Intent(intentID); intent == nil || intent.Revision != proposal {
			return nil, errIntentOvertaken
		}
		return e, nil
	})
	return err
}

// settle asks the DSS what it holds of some of a plan's intents, and records any news.
func (x *exchange) settle(ctx context.Context, planID string, which func(*airspace.Intent) bool) error {
	for _, before := range slices.Clone(x.state().Intents.Get(planID)) {
		if !which(before) {
			continue
		}
		asked := time.Now()
		held, err := x.client.Find(ctx, before.IntentID, false)
		if err != nil {
			return dssFailure(err)
		}
		if _, err := x.record(ctx, func(a *airspace.State, _ time.Time) (events.Event, error) {
			if intent := a.Intent(before.IntentID); intent != nil && intent.Revision == before.Revision {
				return intent.Found(held, asked), nil
			}
			return nil, nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// update publishes changes until the DSS holds what it should of a plan. Allow, unless nil, may refuse each.
func (x *exchange) update(ctx context.Context, planID string, starting bool, allow func(*airspace.State, time.Time) error) error {
	for range publishAttempts {
		// An emergency or a withdrawal needs no key, and must not wait for any peer.
		if e := x.state().ProposeUpdate(planID, starting, time.Now()); e != nil && e.State != events.IntentEnded && !e.State.OffNominal() {
			if _, err := x.survey(ctx, e.Volumes); err != nil {
				return err
			}
		}
		proposal, err := x.publish(ctx, planID, func(a *airspace.State, now time.Time) (*events.IntentProposed, error) {
			if allow != nil {
				if err := allow(a, now); err != nil {
					return nil, err
				}
			}
			return a.ProposeUpdate(planID, starting, now), nil
		})
		if proposal == 0 || err != nil {
			return err
		}
	}
	return errIntentOvertaken
}
