package bus

import (
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/skyledger/skyledger/internal/kafkaconn"
)

// One partition keeps the order. A view that is further behind than the retention reads the log.
var kafkaTopic = kafkaconn.Topic{Name: topicName, Partitions: 1, Retention: time.Hour}

// The default marshaler sets no key, and would scatter batches over a topic that someone made with more partitions.
var marshaler = kafka.NewWithPartitioningMarshaler(func(topic string, _ *message.Message) (string, error) { return topic, nil })

type kafkaBus struct {
	cluster *kafkaconn.Cluster
	*kafkaconn.Link[*kafka.Publisher]
}

// NewKafka returns a bus between processes.
func NewKafka(cluster *kafkaconn.Cluster) (Bus, error) {
	link, err := kafkaconn.NewLink(cluster, kafkaTopic, func() (*kafka.Publisher, error) {
		return kafka.NewPublisher(kafka.PublisherConfig{Brokers: cluster.Brokers, Marshaler: marshaler, OverwriteSaramaConfig: cluster.Config()}, Logger())
	})
	return kafkaBus{cluster, link}, err
}

// Publish takes no context because Watermill's publisher would ignore it. The cluster's timeouts bound it.
func (b kafkaBus) Publish(batch *Batch) error {
	payload := batch.encode()
	if len(payload) > kafkaconn.MaxMessageBytes {
		return nil // one huge event must not stop the rest; views will read it from the log
	}
	return b.Use(func(publisher *kafka.Publisher, topic string, _ int32) error {
		return publisher.Publish(topic, message.NewMessage(batch.Through.ID.String(), payload))
	})
}

func (kafkaBus) Linger() time.Duration { return 25 * time.Millisecond }

func (b kafkaBus) Subscriber(group string) (string, message.Subscriber, error) {
	config := b.cluster.Config()
	// A view catches up from the log, so a new group has no use for old batches.
	config.Consumer.Offsets.Initial = sarama.OffsetNewest
	config.Consumer.Return.Errors = true
	subscriber, err := kafka.NewSubscriber(kafka.SubscriberConfig{
		Brokers: b.cluster.Brokers, Unmarshaler: marshaler, OverwriteSaramaConfig: config, ConsumerGroup: b.cluster.Name("view." + group),
		Tracer: claimHook{},
	}, Logger())
	return b.cluster.Name(topicName), subscriber, err
}

// claimHook is a tracer, because Watermill offers no other way to a group's claims.
// The subscriber of a group calls only this one of a tracer's methods.
type claimHook struct{ kafka.SaramaTracer }

func (claimHook) WrapConsumerGroupHandler(handler sarama.ConsumerGroupHandler) sarama.ConsumerGroupHandler {
	return hookedHandler{handler}
}

type hookedHandler struct{ sarama.ConsumerGroupHandler }

func (h hookedHandler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	kafkaconn.DropStaleOffset(session, claim)
	return h.ConsumerGroupHandler.ConsumeClaim(session, claim)
}
