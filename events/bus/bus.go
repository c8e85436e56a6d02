// Package bus carries the log to the views as one ordered sequence of batches, over Watermill.
package bus

import (
	"fmt"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/pubsub/gochannel"
)

// Topic is where the batches travel.
const Topic = "skyledger.log"

// Bus delivers batches at least once. It may also lose them: a view fills any gap from the log.
type Bus interface {
	message.Publisher
	// Subscriber returns the subscriber of one consumer group. Every group gets every batch, in order.
	Subscriber(group string) (message.Subscriber, error)
}

type embedded struct{ *gochannel.GoChannel }

// NewEmbedded returns a bus within this process.
func NewEmbedded() Bus {
	// Without blocking, GoChannel neither keeps order nor bounds its goroutines.
	config := gochannel.Config{BlockPublishUntilSubscriberAck: true}
	return embedded{gochannel.NewGoChannel(config, watermill.NopLogger{})}
}

func (b embedded) Subscriber(string) (message.Subscriber, error) { return b.GoChannel, nil }

// Publish sends one batch.
func Publish(bus Bus, batch Batch) error {
	if err := bus.Publish(Topic, message.NewMessage(batch.Through.ID.String(), batch.encode())); err != nil {
		return fmt.Errorf("publish events through %s: %w", batch.Through.Position, err)
	}
	return nil
}
