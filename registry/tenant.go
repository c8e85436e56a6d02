package registry

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/cow"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/await"
)

// The reader of the log applies a tenant's events itself if they are this few. More go to a goroutine of the tenant's own.
const maxInlineEvents, maxInlineBytes = 32, 32 << 10

// tenant is one tenant's state, and the events that wait to be applied to it.
type tenant struct {
	state atomic.Pointer[airspace.State]

	mu      sync.Mutex
	backlog [][]events.Record // the first batch is being applied
	queued  atomic.Int64      // counts the batches that have ever joined the backlog
	applied await.Value[int64]
	behind  atomic.Bool // the backlog is not empty
}

// tenant finds or adds a tenant. The caller holds the reading lock.
func (r *Registry) tenant(id string) *tenant {
	t := r.tenants.Load().Get(id)
	if t == nil {
		t = new(tenant)
		t.state.Store(noState)
		tenants := *r.tenants.Load()
		tenants.Set(cow.NewOwner(), id, t)
		r.tenants.Store(&tenants)
	}
	return t
}

// hand has a tenant's next events applied, without keeping other tenants waiting if they are many.
func (r *Registry) hand(t *tenant, batch []events.Record) {
	size := 0
	for i := range batch {
		size += len(batch[i].Data)
	}
	if !t.behind.Load() && len(batch) <= maxInlineEvents && size <= maxInlineBytes {
		r.apply(t, batch)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.backlog = append(t.backlog, batch)
	if t.queued.Add(1); !t.behind.Swap(true) {
		go r.drain(t, batch)
	}
}

func (r *Registry) drain(t *tenant, batch []events.Record) {
	for batch != nil {
		r.apply(t, batch)
		t.mu.Lock()
		if t.backlog, batch = slices.Delete(t.backlog, 0, 1), nil; len(t.backlog) > 0 {
			batch = t.backlog[0]
		}
		t.behind.Store(batch != nil)
		t.mu.Unlock()
		t.applied.Update(func(count *int64) { *count++ })
	}
}

// await blocks until all but some of the batches that the tenant has now are applied.
func (t *tenant) await(ctx context.Context, allowed int64) error {
	if t == nil || !t.behind.Load() {
		return nil
	}
	wanted := t.queued.Load() - allowed
	return t.applied.Until(ctx, func(count int64) bool { return count >= wanted })
}

// apply replaces a tenant's state by one that has a batch of events more.
func (r *Registry) apply(t *tenant, batch []events.Record) {
	before := t.state.Load()
	draft, decoded := before.Draft(), make([]events.Event, len(batch))
	draft.Terrain = r.Terrain
	for i := range batch {
		decoded[i] = r.evolve(draft, &batch[i])
	}
	r.past.keep(draft.Finish())
	t.state.Store(draft)

	// These lead to the state, so they follow it.
	for i, e := range decoded {
		r.noteToken(e, &batch[i])
		r.noteWebhook(e, &batch[i])
	}
	r.noteIdentifiers(before, draft, batch)
}

// evolve applies one event and returns it, or else parks it and returns nil.
func (r *Registry) evolve(draft *airspace.State, record *events.Record) events.Event {
	if !draft.Parked(record.Stream) {
		e, err := events.Decode(record)
		if err == nil {
			err = draft.Evolve(e, record)
		}
		if err == nil {
			return e
		} else if _, named := errors.AsType[*events.UnreadableError](err); !named {
			err = record.Unreadable(err)
		}
		_ = r.parking.Park(err) // it returns only other kinds of error
	}
	draft.Park(record)
	return nil
}
