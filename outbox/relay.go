// Package outbox carries events out of the log. The log is the outbox: nothing is written twice.
package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/bus"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	batchBytes = 256 << 10
	// linger lets a batch grow under load, since each one wakes every view.
	linger = 8 * time.Millisecond
)

var errBatchFull = errors.New("batch is full")

// Relay publishes the log's new events to the bus until ctx ends. It starts at the head and needs no
// cursor: each view knows how far it has come, and fills from the log whatever the bus did not bring.
func Relay(ctx context.Context, log events.Log, to bus.Bus) {
	var (
		batch   bus.Builder
		reached *events.Mark
	)
	await.Forever(ctx, "relay the log to the bus", func(ctx context.Context) error {
		if reached == nil {
			head, err := log.Head(ctx)
			if err != nil {
				return err
			}
			reached = &head
		}
		if err := log.Wait(ctx, reached.Position); err != nil {
			return err
		}

		batch.Reset(*reached)
		_, err := log.Read(ctx, reached.Position, events.AllKinds, events.NoLimit, func(r *events.Record) error {
			if batch.Size() >= batchBytes {
				return errBatchFull
			}
			batch.Add(r)
			return nil
		})
		backlog := errors.Is(err, errBatchFull)
		if err != nil && !backlog {
			return err
		}
		if err := bus.Publish(to, batch.Batch); err != nil {
			return err
		}
		if *reached = batch.Through; !backlog {
			await.Sleep(ctx, linger)
		}
		return nil
	})
}
