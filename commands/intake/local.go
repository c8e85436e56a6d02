package intake

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/skyledger/skyledger/commands/recorder"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/internal/gather"
)

const (
	tickEvery = 500 * time.Millisecond
	// A gap this long between ticks means that the server itself was not listening.
	stallAfter = 5 * time.Second
)

// ErrOverloaded refuses a whole request while the queue is full.
var ErrOverloaded = domain.Refuse(domain.Overloaded, "overloaded", "too much telemetry is waiting; nothing was taken, so send it again")

// Local is the Sink of a single process: a bounded queue in front of one recorder.
type Local struct {
	recorder *recorder.Recorder
	queue    *gather.Queue[job]
	capacity int64

	waiting   atomic.Int64 // points
	deafUntil atomic.Int64 // when a point was last turned away, or could not have been heard

	// Only the queue's goroutine uses these.
	ticked int64
	busy   bool // whether points came since then
}

// job is a delivery, or else a chore that needs the recorder's goroutine.
type job struct {
	delivery *recorder.Delivery
	chore    func()
}

// NewLocal returns a sink that lets up to capacity points wait.
func NewLocal(rec *recorder.Recorder, capacity int) *Local {
	l := &Local{recorder: rec, capacity: int64(capacity)}
	l.queue = gather.New(l.work)
	l.missed()
	return l
}

// Deliver implements Sink. A batch larger than the whole queue is taken when it is alone.
func (l *Local) Deliver(_ context.Context, d *recorder.Delivery) {
	size := int64(len(d.Points))
	defer l.waiting.Add(-size)
	if waiting := l.waiting.Add(size); waiting > l.capacity && waiting > size {
		d.Err = ErrOverloaded
	} else if err := l.queue.Do(job{delivery: d}); err != nil {
		d.Err = err
	}
	if d.Err != nil {
		l.missed()
	}
}

func (l *Local) missed() { l.deafUntil.Store(time.Now().UnixMilli()) }

// work records deliveries before it does chores, so that no timer overtakes a point.
func (l *Local) work(jobs []job) {
	deliveries := make([]*recorder.Delivery, 0, len(jobs))
	for _, j := range jobs {
		if j.delivery != nil {
			deliveries = append(deliveries, j.delivery)
		}
	}
	if len(deliveries) > 0 {
		// No caller's context applies: the round is shared, and finishes even during shutdown.
		l.recorder.Record(context.Background(), deliveries)
		l.busy = true
	}
	for _, j := range jobs {
		if j.chore != nil {
			j.chore()
		}
	}
}

// Run drives the devices' timers until ctx ends.
func (l *Local) Run(ctx context.Context) {
	for {
		last := time.Now()
		for warming := true; warming && time.Since(last) < tickEvery; {
			if l.queue.Do(job{chore: func() { warming = l.recorder.WarmUp(ctx) }}) != nil || ctx.Err() != nil {
				return
			}
		}
		if !await.Sleep(ctx, tickEvery-time.Since(last)) {
			return
		}
		now := time.Now()
		_ = l.queue.Do(job{chore: func() { l.tick(ctx, now) }}) // closed only after Run returns
	}
}

func (l *Local) tick(ctx context.Context, now time.Time) {
	// By the wall clock, so that a suspended host or a stepped clock counts as a gap too.
	if gap := time.Now().UnixMilli() - l.ticked; gap > stallAfter.Milliseconds() {
		l.missed()
	}
	l.ticked = now.UnixMilli()
	l.recorder.Tick(ctx, watch.Clock{Now: now.UnixMilli(), ListeningSince: l.deafUntil.Load()}, !l.busy)
	l.busy = false
}

// Close records what still waits and takes the last snapshots.
func (l *Local) Close() error {
	l.queue.Close()
	l.recorder.Close(context.Background())
	return nil
}
