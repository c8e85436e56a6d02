package projections

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/skyledger/skyledger/events/bus"
	"github.com/skyledger/skyledger/internal/await"
)

// Work runs the projection, fed by a consumer group of its own, until ctx ends. While the bus is down it reads the log.
func (p *Projection[G]) Work(ctx context.Context, from bus.Bus) {
	var routing sync.WaitGroup
	routing.Go(func() {
		await.Forever(ctx, "feed view "+p.view.Name+" from the bus", func(ctx context.Context) error { return p.route(ctx, from) })
	})
	p.Run(ctx)
	routing.Wait()
}

// route acknowledges a batch once it is handed over. What counts is the view's checkpoint,
// so nothing is lost by that, and no retry or poison queue is needed. It never nacks, which would
// block the partition even through a rebalance. Order comes from the subscriber, which sends a batch
// only once the last is acknowledged; the checkpoint fences repeats and a former owner alike.
func (p *Projection[G]) route(ctx context.Context, from bus.Bus) error {
	topic, subscriber, err := from.Subscriber(p.view.Name)
	if err != nil {
		return err
	}
	// A router for each run, since handlers cannot be stopped and added again cleanly.
	router, err := message.NewRouter(message.RouterConfig{}, bus.Logger())
	if err != nil {
		return err
	}
	router.AddConsumerHandler(p.view.Name, topic, subscriber, func(msg *message.Message) error {
		// Decoded here, since an unmarshaler's error would have the consumer meet the same record for ever.
		if batch, err := bus.Open(msg); err != nil {
			slog.Warn("skipped an unreadable batch; the log will fill the gap", "view", p.view.Name, "error", err)
		} else {
			p.Offer(batch)
		}
		return nil
	})
	return errors.Join(router.Run(ctx), subscriber.Close())
}
