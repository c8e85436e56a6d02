package kafkaintake

import (
	"context"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/internal/gather"
	"github.com/skyledger/skyledger/internal/kafkaconn"
)

const (
	heartbeatEvery = time.Second
	// longestHoldBack is less than a terminal waits for its acknowledgement.
	longestHoldBack = 2 * time.Second
)

// Sink implements intake.Sink.
type Sink struct {
	gate     *intake.Gate
	throttle *throttle
	queue    *gather.Queue[*recorder.Delivery] // nil asks for a heartbeat
	link     *kafkaconn.Link[sarama.SyncProducer]
}

// NewSink returns a sink that lets up to capacity points wait for the broker.
func NewSink(cluster *kafkaconn.Cluster, backlog *Backlog, capacity int) (*Sink, error) {
	link, err := kafkaconn.NewProducer(cluster, topicOf(cluster), func(config *sarama.Config) {
		config.Producer.Partitioner = sarama.NewManualPartitioner
		// So that a round's messages leave in one request.
		config.Producer.Flush.Frequency = 200 * time.Microsecond
	})
	if err != nil {
		return nil, err
	}
	s := &Sink{gate: intake.NewGate(capacity), link: link}
	s.throttle = newThrottle(capacity, backlog.taken)
	s.queue = gather.New(s.send)
	return s, nil
}

// Deliver implements intake.Sink.
func (s *Sink) Deliver(ctx context.Context, d *recorder.Delivery) {
	verdict := s.throttle.judge(d.Tenant)
	if verdict != harmless && s.gate.Refuse(d) {
		return
	}
	// A terminal's link is not read while its points wait. A broker or a UDP port would drop points instead, and other tenants' too.
	switch d.Points[0].Protocol {
	case point.JT808, point.GB32960, point.GT06, point.Teltonika, point.OsmAnd:
		for began := time.Now(); verdict == overloads && time.Since(began) < longestHoldBack && await.Sleep(ctx, checkEvery); {
			verdict = s.throttle.judge(d.Tenant)
		}
	}
	s.gate.Pass(d, func() error { return s.queue.Do(d) })
}

// Run sends heartbeats, and follows what has been recorded, until ctx ends.
func (s *Sink) Run(ctx context.Context) {
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() { s.throttle.run(ctx) })
	for await.Sleep(ctx, heartbeatEvery) {
		_ = s.queue.Do(nil) // closed only after Run returns
	}
}

// Close sends what still waits.
func (s *Sink) Close() error {
	s.queue.Close()
	return s.link.Close()
}

func (s *Sink) send(round []*recorder.Delivery) {
	err := s.link.Use(func(producer sarama.SyncProducer, topic string, partitions int32) error {
		horizon := events.Horizon{Intake: events.Offsets{}, Queued: time.Now().UnixMilli()}
		messages := s.compose(round, topic, partitions)
		if err := producer.SendMessages(messages); err != nil {
			return err
		}
		// The round's deliveries share their answer. Waiting for a neighbour's partition costs little.
		for _, m := range messages {
			horizon.Intake[m.Partition] = max(horizon.Intake[m.Partition], m.Offset+1)
		}
		for _, d := range round {
			if d != nil {
				d.Horizon = horizon
				s.throttle.sent(d.Tenant, len(d.Points), horizon.Intake)
			}
		}
		return nil
	})
	for _, d := range round {
		if d != nil {
			d.Err = err
		}
	}
}

func (s *Sink) compose(round []*recorder.Delivery, topic string, partitions int32) (messages []*sarama.ProducerMessage) {
	now := stamp{sent: time.Now().UnixMilli()}
	var refusals recorder.Refusals
	refusals, now.failedAt = s.gate.Missed()
	composers := make([]composer, partitions)
	seal := func(partition int) {
		c := &composers[partition]
		m := &sarama.ProducerMessage{Topic: topic, Partition: int32(partition), Value: sarama.ByteEncoder(c.buf)}
		if c.refused != nil {
			m.Headers = []sarama.RecordHeader{{Key: []byte(refusedHeader), Value: c.refused}}
		}
		messages, *c = append(messages, m), composer{}
	}
	// Adding partitions moves devices, whose points may then overtake each other. They count as late.
	composerOf := func(stream events.Stream) *composer {
		partition := stream.Shard(int(partitions))
		c := &composers[partition]
		if len(c.buf)+len(c.refused) > messageBytes {
			seal(partition)
		}
		if c.buf == nil {
			c.begin(now)
		}
		return c
	}
	for stream, at := range refusals {
		composerOf(stream).addRefusal(stream, at)
	}
	heartbeat := false
	for _, d := range round {
		if d == nil {
			heartbeat = true
			continue
		}
		for i, device := range d.Devices {
			composerOf(device.Telemetry).add(d.Origin, device.Telemetry, &d.Points[i])
		}
	}
	for partition := range composers {
		if c := &composers[partition]; heartbeat && c.buf == nil {
			c.begin(now)
		}
		if composers[partition].buf != nil {
			seal(partition)
		}
	}
	return messages
}
