package kafkaintake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/internal/kafkaconn"
	"github.com/skyledger/skyledger/internal/wire"
	"github.com/skyledger/skyledger/registry"
)

// archivePatience is how long a partition waits for the archived neighbours of late points, before it skips them for now.
const archivePatience = time.Second

// Owner records the points of the partitions that Kafka assigns to this process. After a rebalance or a
// crash some points come twice, or to two owners at once; identity and the expected revision absorb both.
// It uses sarama itself, since Watermill's subscriber hands over one message at a time and hides rebalances.
type Owner struct {
	// Appends limits the appends to the log. Set it before Run.
	Appends AppendLimit

	cluster  *kafkaconn.Cluster
	kv       store.KV
	queue    *recorder.Queue
	registry *registry.Registry
	link     *kafkaconn.Link[sarama.ConsumerGroup]
	began    time.Time
}

// NewOwner returns an owner that Run sets going.
func NewOwner(cluster *kafkaconn.Cluster, kv store.KV, reg *registry.Registry, queue *recorder.Queue) (*Owner, error) {
	link, err := kafkaconn.NewLink(cluster, topicOf(cluster), func() (sarama.ConsumerGroup, error) {
		config := cluster.Config()
		config.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{sarama.NewBalanceStrategySticky()}
		config.Consumer.Offsets.AutoCommit.Interval = linger // readers wait for these offsets
		// Their commit shares a connection with the fetch, and a broker answers one request at a time.
		// Waiting for a round's worth keeps each message from costing a fetch of its own.
		config.Consumer.MaxWaitTime, config.Consumer.Fetch.Min = linger, roundBytes
		config.ChannelBufferSize = 256
		return sarama.NewConsumerGroup(cluster.Brokers, cluster.Name(groupName), config)
	})
	return &Owner{cluster: cluster, kv: kv, queue: queue, registry: reg, link: link, began: time.Now()}, err
}

// Run takes part in the consumer group until ctx ends.
func (o *Owner) Run(ctx context.Context) {
	await.Forever(ctx, "record the intake topic", func(ctx context.Context) error {
		return o.link.Use(func(group sarama.ConsumerGroup, topic string, partitions int32) error {
			return group.Consume(ctx, []string{topic}, &assignment{Owner: o, partitions: make([]partitionTime, partitions)})
		})
	})
}

// Close leaves the group, so that the others need not wait for this process to time out.
func (o *Owner) Close() error { return o.link.Close() }

// assignment is the partitions that this process owns between two rebalances. It implements sarama.ConsumerGroupHandler.
type assignment struct {
	*Owner
	timers sync.WaitGroup
	// gathering counts the partitions that may be holding points.
	gathering atomic.Int32

	mu         sync.Mutex
	partitions []partitionTime
}

// partitionTime is that of the last message read from a partition, and zero when it is not ours. A device whose points
// wait in a lane has none. So no backlog, and no outage of Kafka or of the senders, counts as a device's silence.
type partitionTime struct {
	clock alerting.Clock
	lanes *lanes
}

func (a *assignment) Setup(session sarama.ConsumerGroupSession) error {
	a.queue.Forget(session.Context()) // another owner may have moved these devices on
	a.timers.Go(func() { a.queue.RunTimers(session.Context(), a.timekeeper) })
	return nil
}

func (a *assignment) Cleanup(sarama.ConsumerGroupSession) error {
	a.timers.Wait()
	return nil
}

func (a *assignment) timekeeper() recorder.Timekeeper {
	if a.gathering.Load() > 0 {
		a.queue.ExpectPoints()
	}
	a.mu.Lock()
	partitions := slices.Clone(a.partitions)
	a.mu.Unlock()
	return func(stream events.Stream) (alerting.Clock, bool) {
		at := partitions[stream.Shard(len(partitions))]
		return at.clock, at.clock.Now != 0 && !at.lanes.mayHold(stream)
	}
}

func (a *assignment) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	kafkaconn.DropStaleOffset(session, claim)
	ctx, stop := context.WithCancel(session.Context())
	var retries sync.WaitGroup
	defer retries.Wait()
	defer stop()
	var waiting *skipped
	if !await.Success(ctx, "load the list of skipped points", func(ctx context.Context) (err error) {
		waiting, err = loadSkipped(ctx, a.kv, claim.Topic(), claim.Partition())
		return err
	}) {
		return nil
	}
	retries.Go(func() {
		waiting.retry(ctx, func(stream events.Stream, offsets offsetRange) error {
			return a.recordAgain(ctx, claim.Topic(), claim.Partition(), stream, offsets)
		})
	})
	reader := &partitionReader{assignment: a, session: session, claim: claim, skipped: waiting, gatherer: newGatherer(a.Appends, len(a.partitions))}
	reader.lanes = &lanes{work: reader, busy: map[string]*lane{}}
	for more := true; more; {
		more = reader.step(ctx)
	}
	return nil
}

// read decodes some messages. Unless refusals is nil, it adds theirs to it.
func read(round []*sarama.ConsumerMessage, refusals recorder.Refusals) (stamps []stamp, requests []request, err error) {
	for _, m := range round {
		s, held, err := decode(m.Value)
		if errors.Is(err, wire.ErrNewer) {
			return nil, nil, fmt.Errorf("partition %d, offset %d: %w", m.Partition, m.Offset, err)
		} else if err != nil {
			slog.Error("skipped a message in the intake topic that is not ours", "partition", m.Partition, "offset", m.Offset, "error", err)
			continue
		}
		if stamps, requests = append(stamps, s), append(requests, held...); refusals != nil {
			readRefusals(m, refusals)
		}
	}
	return stamps, requests, nil
}

// record records the points of some requests, or only one device's unless only is empty. It returns the devices that could not be loaded.
func (a *assignment) record(ctx context.Context, requests []request, only events.Stream) (failed map[events.Stream]error, err error) {
	if len(requests) == 0 {
		return nil, nil
	}
	deliveries, unknown := a.resolve(requests)
	if unknown > 0 {
		if err := a.registry.CatchUp(ctx); err != nil {
			return nil, err
		}
		if deliveries, unknown = a.resolve(requests); unknown > 0 {
			slog.Error("skipped points of devices that this log does not know; does another installation use the same --prefix?", "points", unknown)
		}
	}
	if only != "" {
		for i, r := range requests {
			for j, stream := range r.streams {
				if stream != only {
					deliveries[i].Devices[j] = nil
				}
			}
		}
	} else {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, archivePatience)
		defer cancel()
	}
	err, failed = a.queue.Record(ctx, deliveries...), map[events.Stream]error{}
	for _, d := range deliveries {
		err = cmp.Or(err, d.Err)
		maps.Copy(failed, d.Failed)
	}
	return failed, err
}

func (a *assignment) resolve(requests []request) (deliveries []*recorder.Delivery, unknown int) {
	now := events.Instant(time.Now().UnixMilli())
	for _, r := range requests {
		origin := *r.origin
		origin.RecordedAt = now
		d := &recorder.Delivery{Tenant: r.tenant(), Origin: &origin, Points: r.points, Devices: make([]*airspace.DeviceRef, len(r.points))}
		state := a.registry.State(d.Tenant)
		for i, stream := range r.streams {
			_, id := stream.Split()
			if device := state.Telemetry(id); device != nil {
				d.Devices[i] = device.Ref
			} else {
				unknown++
			}
		}
		deliveries = append(deliveries, d)
	}
	return deliveries, unknown
}

func (a *assignment) publish(partition int32, at partitionTime) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if int(partition) < len(a.partitions) { // or else the topic has just grown
		a.partitions[partition] = at
	}
}
