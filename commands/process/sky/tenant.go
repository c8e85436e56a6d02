package sky

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/proximity"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	// mostWaiting bounds the fixes that wait for a tenant. Further ones are compared later, as if they had come late.
	mostWaiting = 250_000
	// A fix is out of order if it lies this far behind the newest, or ahead of its own receipt.
	simultaneous = 3_000

	lookEvery   = 500 * time.Millisecond
	forgetEvery = 10 * time.Second
	// encountersPerAppend keeps an append small, even that of all the unknown drones.
	encountersPerAppend = 250
)

// batch is a tenant's part of a stretch of the log.
type batch struct {
	after       events.Mark
	through     events.Position
	fixes       []proximity.Fix
	retractions []retraction
}

type retraction struct {
	DeviceID string
	From, To int64
}

// tenant watches one tenant's sky.
type tenant struct {
	*Watch
	id    string
	wake  await.Nudge
	clock atomic.Int64 // the server's time, as far as the log has been read

	indexing       sync.Mutex
	unsavedMinutes map[int64]*minute

	mu      sync.Mutex
	waiting []*batch
	count   int
	unsaved []events.Mark // where each batch began
	index   index
	reviews reviews
	newest  int64

	// Only run uses these.
	sky                           *proximity.Sky
	unwritten                     []proximity.Report
	savedAt, shownAt, forgottenAt time.Time
	shown, sighted, busy          bool // busy says that the saved state is not empty
}

// state is what a tenant needs to go on after a restart.
type state struct {
	Ongoing, Unwritten []proximity.Report
	Minutes            []int64
	Retractions        []retraction
}

func (s *state) busy() bool {
	return len(s.Ongoing)+len(s.Unwritten)+len(s.Minutes)+len(s.Retractions) > 0
}

func newTenant(w *Watch, id string) *tenant {
	return &tenant{Watch: w, id: id, wake: await.NewNudge(), newest: time.Now().UnixMilli(), reviews: reviews{wake: await.NewNudge(), minutes: map[int64]*review{}}}
}

const stateName = "state"

func keyOf(tenant, name string) string { return "sky/" + tenant + "/" + name }

// give never waits for the tenant's own work.
func (t *tenant) give(b *batch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	shed := t.count > mostWaiting
	for i := range b.fixes {
		if f := &b.fixes[i]; f.Airborne() {
			if t.index.note(f, b); shed || f.Time < t.newest-simultaneous || f.Time > f.Received+simultaneous {
				t.reviews.note(f)
			}
			t.newest = max(t.newest, min(f.Time, f.Received))
		}
	}
	if t.reviews.retractions = append(t.reviews.retractions, b.retractions...); !shed {
		t.waiting, t.count = append(t.waiting, b), t.count+len(b.fixes)
	}
	t.unsaved = append(t.unsaved, b.after)
	t.wake.Send()
}

func (t *tenant) advanceClock(now int64) { t.clock.Store(now) }

func (t *tenant) oldestUnsaved() (_ events.Mark, waits bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.unsaved) == 0 {
		return events.Mark{}, false
	}
	return t.unsaved[0], true
}

func (t *tenant) run(ctx context.Context) {
	var saved state
	await.Success(ctx, "load a tenant's sky", func(ctx context.Context) error {
		_, err := load(ctx, t.log, keyOf(t.id, stateName), &saved)
		return err
	})
	t.sky, t.unwritten, t.busy = proximity.NewSky(saved.Ongoing, time.Now().UnixMilli()), saved.Unwritten, saved.busy()
	t.mu.Lock()
	t.reviews.restore(saved)
	t.mu.Unlock()
	var reviewing sync.WaitGroup
	defer reviewing.Wait()
	reviewing.Go(func() { t.runReviews(ctx) })

	for ctx.Err() == nil {
		var due <-chan time.Time
		if idle, err := t.look(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("will retry", "job", "watch the sky", "error", err)
			await.Sleep(ctx, time.Second)
			continue
		} else if !idle {
			due = time.After(lookEvery)
		}
		select {
		case <-t.wake:
		case <-due:
		case <-ctx.Done():
		}
	}
}

// look takes what waits, records what that shows, and now and then saves. It reports whether only a new fix can change anything.
func (t *tenant) look(ctx context.Context) (idle bool, err error) {
	now := t.clock.Load() // before the batches, so that it is ahead of none that is still to come
	t.mu.Lock()
	batches, taken := t.waiting, len(t.unsaved)
	t.waiting, t.count = nil, 0
	t.mu.Unlock()

	a, past := t.registry.State(t.id), t.registry.Past(ctx, t.id)
	for _, b := range batches {
		for i := range b.fixes {
			t.sky.See(a, past, b.fixes[i])
			t.sighted = t.sighted || b.fixes[i].Foreign
		}
	}
	t.unwritten = t.record(ctx, append(t.unwritten, t.sky.Changes(now)...))
	if time.Since(t.forgottenAt) > forgetEvery {
		t.forgottenAt = time.Now()
		t.sky.Forget(now)
	}
	if t.reviews.wake.Send(); (t.sighted || t.shown) && time.Since(t.shownAt) > lookEvery/2 {
		err = t.show(ctx)
	}
	if idle = t.sky.Empty() && len(t.unwritten) == 0 && !t.shown; err == nil && (idle || time.Since(t.savedAt) > saveEvery) {
		err = t.save(ctx, taken)
	}
	return idle, err
}

// record returns the reports that it could not write yet, in their order.
func (t *tenant) record(ctx context.Context, reports []proximity.Report) []proximity.Report {
	for len(reports) > 0 {
		a, encounters := t.registry.State(t.id), map[*airspace.DeviceRef][]alerting.Encounter{}
		refs := make([]*airspace.DeviceRef, len(reports))
		for i := range reports {
			if device := a.Telemetry(reports[i].DeviceID); device != nil && len(encounters[device.Ref]) < encountersPerAppend {
				refs[i], encounters[device.Ref] = device.Ref, append(encounters[device.Ref], reports[i].Encounter)
			}
		}
		t.recording.Meet(ctx, t.id, encounters)
		var left []proximity.Report
		for i, ref := range refs {
			if ref == nil || encounters[ref] != nil {
				left = append(left, reports[i])
			}
		}
		if len(left) == len(reports) {
			break
		}
		reports = left
	}
	return reports
}

// show stores the aircraft that are not the tenant's, for any node's map to read.
func (t *tenant) show(ctx context.Context) error {
	sightings, key := t.sky.Sightings(time.Now().UnixMilli()), proximity.SightingsKey(t.id)
	if t.shownAt, t.sighted, t.shown = time.Now(), false, len(sightings) > 0; t.shown {
		return t.log.Put(ctx, entry(key, sightings))
	}
	return t.log.Delete(ctx, key)
}

// save stores all that the first so many batches have led to.
func (t *tenant) save(ctx context.Context, batches int) error {
	if err := t.saveIndex(ctx); err != nil {
		return err
	}
	s := state{Ongoing: t.sky.Ongoing(), Unwritten: t.unwritten}
	t.mu.Lock()
	s.Minutes, s.Retractions = t.reviews.list()
	t.mu.Unlock()
	if busy := s.busy(); busy || t.busy {
		if err := t.log.Put(ctx, entry(keyOf(t.id, stateName), s)); err != nil {
			return err
		}
		t.busy = busy
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.savedAt, t.unsaved = time.Now(), slices.Delete(t.unsaved, 0, batches)
	return nil
}
