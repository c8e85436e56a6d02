// Package sky is the process manager that looks across devices. It follows the log, since intake is split by device,
// and gives each tenant's fixes to a proximity.Sky. What that finds goes into the devices' streams as incidents.
package sky

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/domain/proximity"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/registry"
)

const (
	cursorKey     = "cursor/sky"
	pause         = 50 * time.Millisecond
	saveEvery     = 2 * time.Second
	eventsPerRead = 20_000
)

// Watch is the process manager. Only one may run at a time.
type Watch struct {
	log       store.Store
	registry  *registry.Registry
	recording *recorder.Queue
	// reviewing is held by the one tenant whose past is being read.
	reviewing chan struct{}
}

// NewWatch returns a watch that has begun at the head of the log, unless one has run before.
func NewWatch(ctx context.Context, log store.Store, reg *registry.Registry, recording *recorder.Queue) (*Watch, error) {
	w := &Watch{log, reg, recording, make(chan struct{}, 1)}
	_, err := w.loadCursor(ctx)
	return w, err
}

func (w *Watch) loadCursor(ctx context.Context) (mark events.Mark, err error) {
	held, err := load(ctx, w.log, cursorKey, &mark)
	if held {
		held, err = w.log.Holds(ctx, mark)
	}
	if err != nil || held {
		return mark, err
	} else if mark, err = w.log.Head(ctx); err != nil {
		return mark, err
	}
	return mark, w.log.Put(ctx, entry(cursorKey, mark))
}

// CopyState takes each tenant's open encounters to a copy of the log, so that they end there.
// The index stays behind, since its positions mean nothing in the copy.
func CopyState(ctx context.Context, from store.Store, to store.KV) error {
	var keys []string
	_, err := from.Read(ctx, events.Position{}, events.KindsOf(events.TenantKind), store.NoLimit, func(r *events.Record) error {
		if id, _ := r.Stream.Split(); r.Revision == 1 {
			keys = append(keys, keyOf(id, stateName))
		}
		return nil
	})
	for i := 0; i < len(keys) && err == nil; i++ {
		var saved state
		if _, err = load(ctx, from, keys[i], &saved); err == nil && saved.busy() {
			err = to.Put(ctx, entry(keys[i], state{Ongoing: saved.Ongoing, Unwritten: saved.Unwritten}))
		}
	}
	return err
}

func load(ctx context.Context, kv store.KV, key string, into any) (found bool, err error) {
	value, err := kv.Get(ctx, key)
	return err == nil && json.Unmarshal(value, into) == nil, err
}

func entry(key string, value any) store.Entry {
	encoded, _ := json.Marshal(value) // finite numbers and text always encode
	return store.Entry{Key: key, Value: encoded}
}

// reader hands each tenant its fixes. A tenant has a goroutine of its own, so its crowd or its storm delays no other.
type reader struct {
	*Watch
	tenants map[string]*tenant
	working sync.WaitGroup
	event   events.PointsRecorded
	savedAt time.Time
	saved   events.Mark
}

// Run watches until ctx ends.
func (w *Watch) Run(ctx context.Context) {
	r := &reader{Watch: w, tenants: map[string]*tenant{}}
	defer r.working.Wait()
	var start events.Mark
	await.Success(ctx, "start watching the sky", func(ctx context.Context) (err error) {
		if start, err = w.loadCursor(ctx); err == nil {
			err = w.registry.CatchUp(ctx)
		}
		return err
	})
	for _, id := range w.registry.Tenants() {
		r.tenant(ctx, id) // it may have encounters to end
	}
	store.Follow(ctx, w.log, store.Follower{
		Name:  "watch the sky",
		Start: func(context.Context) (events.Mark, error) { return start, nil },
		Step: func(_ context.Context, after events.Mark) (through events.Mark, backlog bool, err error) {
			if through, backlog, err = r.step(ctx, after); err == nil {
				start = through
			}
			return through, backlog, err
		},
		Pause: func(ctx context.Context) { await.Sleep(ctx, pause) },
		// The cursor is saved, and encounters end, while the log stands still too.
		Wait: func(ctx context.Context, after events.Position) error {
			briefly, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			if err := w.log.Wait(briefly, after); briefly.Err() == nil {
				return err
			}
			return nil
		},
	})
}

func (r *reader) tenant(ctx context.Context, id string) *tenant {
	t := r.tenants[id]
	if t == nil {
		t = newTenant(r.Watch, id)
		r.tenants[id] = t
		r.working.Go(func() { t.run(ctx) })
	}
	return t
}

func (r *reader) step(ctx context.Context, after events.Mark) (through events.Mark, backlog bool, err error) {
	batches, read, clock := map[string]*batch{}, 0, time.Now().UnixMilli()
	var lastID string
	var last *batch
	batchOf := func(id string) *batch {
		if last == nil || id != lastID {
			if batches[id] == nil {
				batches[id] = &batch{after: after}
			}
			lastID, last = id, batches[id]
		}
		return last
	}
	var recorded int64
	through, backlog, err = store.ReadWhile(ctx, r.log, after, events.KindsOf(events.TelemetryKind), func(record *events.Record) (bool, error) {
		read, recorded = read+1, record.RecordedAt.UnixMilli()
		id, deviceID := record.Stream.Split()
		if record.Type == events.PointsRetractedType {
			if e, err := events.Decode(record); err == nil && !e.(*events.PointsRetracted).Erased {
				b, retracted := batchOf(id), e.(*events.PointsRetracted)
				b.retractions = append(b.retractions, retraction{deviceID, retracted.From, retracted.To})
			}
		}
		eachFix(&r.event, record, func(f proximity.Fix) {
			b := batchOf(id)
			b.fixes = append(b.fixes, f)
			read++
		})
		return read < 2*eventsPerRead, nil
	})
	if err == nil && len(batches) > 0 {
		err = r.registry.ReadOn(ctx)
	}
	if err != nil {
		return after, false, err
	} else if backlog {
		clock = recorded
	}
	for id, b := range batches {
		b.through = through.Position
		r.tenant(ctx, id).give(b)
	}
	for _, t := range r.tenants {
		t.advanceClock(clock)
	}
	return through, backlog, r.save(ctx, through)
}

// eachFix passes over an event that cannot be read. The recorder and the views report that.
func eachFix(e *events.PointsRecorded, record *events.Record, visit func(proximity.Fix)) {
	if record.Type != events.PointsRecordedType || !e.MayFly(record) || e.DecodeReadings(record) != nil {
		return
	}
	_, deviceID := record.Stream.Split()
	for i := range e.Points {
		if f, flies := proximity.FixOf(deviceID, &e.Points[i]); flies {
			visit(f)
		}
	}
}

// save moves the cursor as far as every tenant has saved what it made of the log.
func (r *reader) save(ctx context.Context, through events.Mark) error {
	if time.Since(r.savedAt) < saveEvery {
		return nil
	}
	for _, t := range r.tenants {
		if oldest, waits := t.oldestUnsaved(); waits && oldest.Position.Before(through.Position) {
			through = oldest
		}
	}
	if r.savedAt = time.Now(); through == r.saved {
		return nil
	}
	err := r.log.Put(ctx, entry(cursorKey, through))
	if err == nil {
		r.saved = through
	}
	return err
}
