package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/registry"
)

// concurrentReads is how many closed plans or retired fences a request looks for in the log at once.
const concurrentReads = 16

var (
	errKeyReused = domain.Refuse(domain.Invalid, "idempotency_key_reused", "this Idempotency-Key was used for a different request")
	errContended = domain.Refuse(domain.Overloaded, "contended", "too many others are changing this at once; try again")
)

// change is a decision on one aggregate, and what has become of it.
type change[A any] struct {
	id     string
	decide decision[A]
	place  string // in the request's array or file, for refusals

	state    A
	event    events.Event
	position events.Position // zero if nothing was written
	done     bool
	replayed bool // an earlier try of the request wrote it
}

// execution is one call of execute.
type execution[A any, P domain.Aggregate[A]] struct {
	*Executor
	req     Request
	of      aggregate[A, P]
	changes []*change[A]
}

// execute carries out the changes of one request, and decides all before it writes any. Those that an earlier try
// has written get the outcome that they had then. A read at the returned position sees all their effects.
func (of aggregate[A, P]) execute(ctx context.Context, x *Executor, req Request, changes ...*change[A]) (position events.Position, err error) {
	if len(changes) == 0 {
		return position, nil
	}
	if req.key != "" {
		locks := &x.workOf(req.tenant).keyLocks
		lock := &locks[maphash.String(x.keySeed, req.actor+req.key)%uint64(len(locks))]
		lock.Lock()
		defer lock.Unlock()
	}
	if err = store.Update(ctx, execution[A, P]{x, req, of, changes}.attempt); errors.Is(err, store.ErrContended) {
		err = errContended
	}
	for _, ch := range changes {
		position = position.Max(ch.position)
	}
	if err == nil && of.displaces {
		// If this fails, the plan supervisor does it a moment later.
		recheck, _ := RecheckReservations{}.Handle(context.WithoutCancel(ctx), x, SystemRequest(req.tenant))
		position = position.Max(recheck.Position)
	}
	return position, err
}

// attempt returns store.ErrConflict when another is needed. The changes that are done stay so.
func (x execution[A, P]) attempt(ctx context.Context) error {
	a, err := x.registry.CatchUpTenant(ctx, x.req.tenant)
	if err != nil {
		return err
	}
	earlier, err := x.registry.Request(ctx, x.req.actor, x.req.key)
	if err != nil {
		return err
	} else if err := x.replay(ctx, earlier); err != nil {
		return err
	} else if err := x.load(ctx, a); err != nil {
		return err
	}

	origin := x.req.origin(time.Now())
	var pending []*change[A]
	for _, ch := range x.changes {
		if ch.done {
			continue
		}
		if err := x.decide(ch, a, origin.RecordedAt); err != nil {
			if since, _ := x.registry.Request(ctx, x.req.actor, x.req.key); len(since.Written) > len(earlier.Written) {
				return store.ErrConflict // another node has just carried out this same request
			}
			return domain.Within(ch.place, err)
		}
		if ch.done = ch.event == nil; !ch.done {
			pending = append(pending, ch)
		}
	}
	if len(pending) == 0 {
		return nil
	}
	// A caller who hangs up must not stop the writes halfway.
	return x.commit(context.WithoutCancel(ctx), pending, origin)
}

// replay finishes the changes that an earlier try of the request has written.
func (x execution[A, P]) replay(ctx context.Context, earlier registry.Request) error {
	if x.of.load != nil {
		written, err := x.of.load(ctx)
		if err != nil {
			return err
		}
		if earlier.Hash == "" {
			earlier = written
		}
	}
	if earlier.Hash != "" && !x.req.asks(earlier.Hash) {
		return errKeyReused
	}
	for _, ch := range x.changes {
		stream := x.of.kind.Stream(x.req.tenant, ch.id)
		if ch.done || earlier.Written[stream] == 0 {
			continue
		}
		from, through := int64(1), earlier.Written[stream]
		if x.of.restore != nil {
			from = through
		}
		records, err := x.log.ReadStream(ctx, stream, from, int(through-from+1))
		if err == nil && x.of.restore != nil {
			ch.state = x.of.restore(&records[0])
		} else if err == nil {
			ch.state, err = domain.Fold[A, P](records)
		}
		if err != nil {
			return err
		}
		ch.position, ch.done, ch.replayed = records[len(records)-1].Position, true, true
	}
	return nil
}

// load gives each change that is not done its aggregate.
func (x execution[A, P]) load(ctx context.Context, a *airspace.State) error {
	var reads errgroup.Group
	reads.SetLimit(concurrentReads)
	for _, ch := range x.changes {
		if ch.done {
			continue
		}
		err := a.CheckReadable(x.of.kind.Stream(x.req.tenant, ch.id))
		// What the server does for plans of its own accord can wait, and must not hold up the other plans.
		if ch.done = err != nil && x.req.caller == nil && (x.of.kind == events.PlanKind || x.of.kind == events.AirspaceKind); ch.done {
			continue
		} else if err != nil {
			return cmp.Or(reads.Wait(), domain.Within(ch.place, err))
		}
		if ch.state = x.of.current(a, ch.id); !P(&ch.state).Identity().Exists() && a.HasEnded(x.of.kind) {
			reads.Go(func() (err error) {
				ch.state, err = x.of.get(ctx, x.Executor, a, ch.id)
				return err
			})
		}
	}
	return reads.Wait()
}

func (x execution[A, P]) decide(ch *change[A], a *airspace.State, now time.Time) (err error) {
	if ch.event, err = ch.decide(&ch.state, a, now); errors.Is(err, store.ErrConflict) {
		return err
	}
	return x.req.precondition(P(&ch.state).Identity().Version, err)
}

func (x execution[A, P]) commit(ctx context.Context, pending []*change[A], origin *events.Origin) (conflict error) {
	appends := make([]store.Append, len(pending))
	for i, ch := range pending {
		record, err := events.Encode(ch.event, origin)
		if err != nil {
			return err
		}
		record.Secret = x.req.storedSecret
		appends[i] = store.Append{Stream: x.of.kind.Stream(x.req.tenant, ch.id), Expected: P(&ch.state).Identity().Version, Records: []events.Record{record}}
	}
	for i, outcome := range x.log.Append(ctx, appends) {
		switch ch := pending[i]; {
		case errors.Is(outcome.Err, store.ErrConflict):
			conflict = outcome.Err
		case errors.Is(outcome.Err, store.ErrTooLarge):
			return domain.Within(ch.place, domain.Refuse(domain.TooLarge, "event_too_large", "it is more than the log takes in one event; simplify its geometry"))
		case outcome.Err != nil:
			return fmt.Errorf("append to %s: %w", appends[i].Stream, outcome.Err)
		default:
			P(&ch.state).Evolve(ch.event, &appends[i].Records[0])
			ch.position, ch.done = outcome.Position, true
		}
	}
	if slices.ContainsFunc(pending, (*change[A]).concernsIntake) {
		x.awaitOtherNodes()
	}
	// Intake does not wait for the registry, so this is what makes the next point meet the change.
	if _, err := x.registry.CatchUpTenant(ctx, x.req.tenant); err != nil {
		slog.Warn("could not read back a command's events", "error", err)
	}
	return conflict
}

// concernsIntake reports whether the event changes something by which intake admits points.
func (ch *change[A]) concernsIntake() bool {
	switch ch.event.(type) {
	case *events.TokenRevoked, *events.UserRevoked, *events.UserErased, *events.UserRolesChanged, *events.TenantRevoked,
		*events.IdentityLinked, *events.DeviceSigningKeySet, *events.DeviceSigningKeyRemoved, *events.DeviceChanged,
		*events.DeviceRetired, *events.DeviceBlocked, *events.DeviceUnblocked, *events.DJIAppSet, *events.DJIAppRemoved:
		return true
	}
	return false
}
