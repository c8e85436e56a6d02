package projections

import (
	"context"
	"log/slog"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/skyledger/skyledger/events/bus"
)

// Route feeds the projections from the bus, one consumer group each, until ctx ends.
//
// A batch is acknowledged once it is handed over. What counts is the view's checkpoint, so
// nothing is lost by that, and no retry or poison queue is needed.
func Route(ctx context.Context, from bus.Bus, runners []Runner) error {
	quiet := map[slog.Level]slog.Level{slog.LevelInfo: slog.LevelDebug}
	router, err := message.NewRouter(message.RouterConfig{}, watermill.NewSlogLoggerWithLevelMapping(slog.Default(), quiet))
	if err != nil {
		return err
	}
	for _, runner := range runners {
		subscriber, err := from.Subscriber(runner.Name())
		if err != nil {
			return err
		}
		router.AddConsumerHandler(runner.Name(), bus.Topic, subscriber, func(msg *message.Message) error {
			if batch, err := bus.Decode(msg.Payload); err != nil {
				slog.Warn("skipped an unreadable batch; the log will fill the gap", "view", runner.Name(), "error", err)
			} else {
				runner.Offer(batch)
			}
			return nil
		})
	}
	return router.Run(ctx)
}
