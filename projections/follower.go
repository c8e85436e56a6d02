package projections

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/bus"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	inboxBatches  = 64
	eventsPerFill = 2048
	idleCheck     = time.Second

	// A paced view rests this many times as long as its last commit took, within these bounds,
	// or until the bus falls quiet.
	restFactor   = 24
	shortestRest = 100 * time.Millisecond
	longestRest  = 2 * time.Second
	quietAfter   = 30 * time.Millisecond
)

// follower feeds one generation. It takes batches from the bus and reads the log for whatever they miss.
type follower[G Generation] struct {
	view       *View[G]
	log        events.Log
	edition    Edition
	generation G

	inbox    chan bus.Batch
	hurry    await.Nudge
	progress await.Value[progress]
	changed  func()
	stop     func()
	// storing is held while the rows and the progress that is shown disagree.
	storing sync.Mutex

	// Only its own goroutine uses these.
	stored, applied Checkpoint
	parked          map[events.Stream]bool // the streams of applied.Parked
	restUntil       time.Time
	resumed         bool
	wasAtHead       bool
	traced          events.ID     // the last correlation id that it logged
	order           events.Record // the one that interrupted a read
}

// progress is what a follower shows of itself.
type progress struct {
	Checkpoint
	resumed   bool // the checkpoint is the store's, and of this log
	wasAtHead bool
	failure   error
}

// start sets the follower going, unless it is nil or runs already.
func (f *follower[G]) start(ctx context.Context) {
	if f == nil || f.stop != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	f.stop = func() {
		cancel()
		<-stopped
	}
	go func() {
		defer close(stopped)
		await.Forever(ctx, "update view "+f.view.Name, func(ctx context.Context) error {
			err := f.follow(ctx)
			if ctx.Err() == nil {
				f.show(err)
			}
			if errors.Is(err, errDiverged) {
				<-ctx.Done() // only a rebuild helps
			}
			return err
		})
	}()
}

func (f *follower[G]) halt() {
	if f.stop != nil {
		f.stop()
		f.stop = nil
	}
}

func (f *follower[G]) follows(edition Edition) bool {
	return f != nil && f.edition.Number == edition.Number && f.edition.Version == edition.Version
}

// offer never blocks: a view that cannot keep up must not hold back the others, and can read the log.
func (f *follower[G]) offer(batch bus.Batch) {
	if f == nil {
		return
	}
	select {
	case f.inbox <- batch:
	default:
	}
}

func (f *follower[G]) show(failure error) {
	f.progress.Set(progress{f.stored, f.resumed, f.wasAtHead, failure})
	f.changed()
}

func (f *follower[G]) follow(ctx context.Context) error {
	err := f.resume(ctx)
	if err == nil {
		err = f.catchUp(ctx)
	}
	// One timer serves both: a short wait commits what is gathered, a long one checks on an idle view.
	timer := time.NewTimer(idleCheck)
	defer timer.Stop()
	for err == nil {
		if err := f.toil(ctx); err != nil {
			return err
		}
		if timer.Reset(idleCheck); f.uncommitted() {
			timer.Reset(quietAfter)
		}
		select {
		case batch := <-f.inbox:
			err = f.consume(ctx, &batch)
		case <-f.hurry:
			err = f.catchUp(ctx)
		case <-timer.C:
			if f.uncommitted() {
				err = f.commit(ctx)
			} else {
				err = f.checkIdle(ctx)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

func (f *follower[G]) toil(ctx context.Context) (err error) {
	toiler, more := any(f.generation).(Toiler)
	for more && err == nil {
		if more, err = toiler.Toil(ctx); more && err == nil {
			err = f.catchUp(ctx)
		}
	}
	return diagnose(err)
}

func (f *follower[G]) resume(ctx context.Context) error {
	stored, err := f.generation.Checkpoint(ctx)
	if err != nil {
		return diagnose(err)
	}
	held, err := f.log.Holds(ctx, stored.Mark)
	if err != nil {
		return err
	} else if !held {
		f.stored, f.resumed = Checkpoint{}, false
		return errDiverged
	}
	f.stored, f.applied, f.resumed = stored, stored, true
	f.applied.Parked, f.parked = slices.Clip(stored.Parked), map[events.Stream]bool{}
	for _, letter := range stored.Parked {
		f.parked[letter.Stream] = true
	}
	f.show(f.progress.Get().failure)
	return nil
}

// checkIdle notices a store that was emptied or restored, and a last batch that the bus lost.
func (f *follower[G]) checkIdle(ctx context.Context) error {
	if err := f.resume(ctx); err != nil {
		return err
	}
	return f.catchUp(ctx)
}

func (f *follower[G]) consume(ctx context.Context, batch *bus.Batch) error {
	if batch.After != f.applied.Mark {
		if f.applied.Position.Before(batch.After.Position) {
			if err := f.fill(ctx); err != nil {
				return err
			}
		}
		if !f.applied.Position.Before(batch.Through.Position) {
			return nil
		}
		// The bus may still hold batches of a log that has since been restored.
		if held, err := f.log.Holds(ctx, batch.Through); !held {
			return err
		}
	}
	rest := func() error { return batch.Each(f.applied.Position, f.kinds(), f.take) }
	for interruption := rest(); interruption != nil; interruption = rest() {
		if err := f.obeyIfOrdered(ctx, interruption); err != nil {
			return err
		}
	}
	f.applied.Mark = batch.Through
	return f.commitWhenRested(ctx)
}

func (f *follower[G]) catchUp(ctx context.Context) error {
	if err := f.fill(ctx); err != nil {
		return err
	}
	f.wasAtHead = true
	return f.commit(ctx)
}

// fill reads the log up to its head.
func (f *follower[G]) fill(ctx context.Context) error {
	for gauge := newGauge(f.applied.Position); ; {
		read := 0
		through, err := f.log.Read(ctx, f.applied.Position, f.kinds(), eventsPerFill, func(r *events.Record) error {
			read++
			return f.take(r)
		})
		if err != nil {
			if err := f.obeyIfOrdered(ctx, fmt.Errorf("read the log: %w", err)); err != nil {
				return err
			}
			continue
		}
		if f.applied.Mark = through; read < eventsPerFill {
			f.applied.Pace.finish()
			return nil
		}
		gauge.measure(ctx, f.log, read, &f.applied)
		if err := f.commitWhenRested(ctx); err != nil {
			return err
		}
	}
}

func (f *follower[G]) kinds() events.Kinds {
	return f.view.Kinds | events.KindsOf(events.OperationKind)
}

// take is given the log's events in order.
func (f *follower[G]) take(r *events.Record) error {
	if r.Stream.Kind() == events.OperationKind {
		return f.notice(r)
	}
	f.applied.Mark = r.Mark()
	return f.apply(r)
}

func (f *follower[G]) apply(r *events.Record) error {
	if f.parked[r.Stream] || f.view.Keeps != nil && !f.view.Keeps(r.Stream) {
		return nil
	}
	if err := f.generation.Apply(r); err != nil {
		slog.Error("parked a stream", "correlationId", r.Correlation, "view", f.view.Name, "stream", r.Stream, "revision", r.Revision, "error", err)
		f.applied.Parked, f.parked[r.Stream] = append(f.applied.Parked, DeadLetter{r.Stream, r.Revision, err.Error()}), true
	} else {
		f.trace(r)
	}
	return nil
}

func (f *follower[G]) uncommitted() bool { return f.applied.Mark != f.stored.Mark }

func (f *follower[G]) commitWhenRested(ctx context.Context) error {
	if f.view.Paced && time.Now().Before(f.restUntil) {
		return nil
	}
	return f.commit(ctx)
}

func (f *follower[G]) commit(ctx context.Context) error { return f.store(ctx, f.generation.Commit) }

// store moves the stored checkpoint up to the applied one, by a write that takes rows along.
func (f *follower[G]) store(ctx context.Context, write func(ctx context.Context, from, to Checkpoint) error) error {
	f.storing.Lock()
	defer f.storing.Unlock()
	if f.uncommitted() {
		began := time.Now()
		if err := write(ctx, f.stored, f.applied); err != nil {
			return fmt.Errorf("commit through %s: %w", f.applied.Position, diagnose(err))
		}
		f.stored = f.applied
		f.restUntil = time.Now().Add(min(max(restFactor*time.Since(began), shortestRest), longestRest))
	}
	f.show(nil)
	return nil
}
