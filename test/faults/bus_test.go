package faults

import (
	"errors"
	"testing"

	"github.com/IBM/sarama"

	"github.com/skyledger/skyledger/test/stack"
)

const (
	busTopic  = "skyledger.log"
	viewGroup = "skyledger.view."
)

var viewNames = []string{"alerts", "devices", "fences", "fleet", "history", "latest", "plans", "tracks"}

// withKafka connects afresh, since the broker may have been restarted.
func withKafka(addr string, use func(sarama.Client, sarama.ClusterAdmin) error) error {
	config := sarama.NewConfig()
	config.Version = sarama.V2_8_0_0 // the first with topic ids
	config.Metadata.AllowAutoTopicCreation = false
	client, err := sarama.NewClient([]string{addr}, config)
	if err != nil {
		return err
	}
	admin, err := sarama.NewClusterAdminFromClient(client)
	if err == nil {
		err = use(client, admin)
	}
	return errors.Join(err, client.Close())
}

func deleteBusTopic(t *testing.T, w world) {
	addr := w.addrOf(t, stack.Kafka)
	old, err := busID(addr)
	must(t, err)
	must(t, withKafka(addr, func(_ sarama.Client, admin sarama.ClusterAdmin) error { return admin.DeleteTopic(busTopic) }))
	// The broker may serve the old topic for a moment more.
	eventually(t, "the topic is made anew", func() error {
		id, err := busID(addr)
		return errors.Join(err, expect(id != old, "it is still the old one"))
	})
}

func busID(addr string) (id sarama.Uuid, err error) {
	err = withKafka(addr, func(_ sarama.Client, admin sarama.ClusterAdmin) error {
		topics, err := admin.DescribeTopics([]string{busTopic})
		if err != nil {
			return err
		}
		id = topics[0].Uuid
		return expect(errors.Is(topics[0].Err, sarama.ErrNoError), "describe the topic: %w", topics[0].Err)
	})
	return id, err
}

// leaveStaleOffsets sets up what a deleted topic leaves only now and then, when a commit lands on its successor.
func leaveStaleOffsets(t *testing.T, w world) {
	for _, n := range w.inRole("projections") {
		must(t, n.Stop())
	}
	for _, view := range viewNames {
		eventually(t, "the group of "+view+" is empty, and takes an offset", func() error {
			return withKafka(w.addrOf(t, stack.Kafka), func(client sarama.Client, _ sarama.ClusterAdmin) error {
				return commitOffset(client, viewGroup+view, 1<<40)
			})
		})
	}
	for _, n := range w.inRole("projections") {
		must(t, n.Restart(patiently(t)))
	}
}

func commitOffset(client sarama.Client, group string, offset int64) error {
	coordinator, err := client.Coordinator(group)
	if err != nil {
		return err
	}
	request := &sarama.OffsetCommitRequest{Version: 3, ConsumerGroup: group, ConsumerGroupGeneration: sarama.GroupGenerationUndefined, RetentionTime: -1}
	request.AddBlock(busTopic, 0, offset, 0, "")
	answer, err := coordinator.CommitOffset(request)
	if err != nil {
		return err
	}
	refusal := answer.Errors[busTopic][0]
	return expect(errors.Is(refusal, sarama.ErrNoError), "commit an offset: %w", refusal)
}

func busEnd(addr string) (end int64, err error) {
	err = withKafka(addr, func(client sarama.Client, _ sarama.ClusterAdmin) error {
		end, err = client.GetOffset(busTopic, 0, sarama.OffsetNewest)
		return err
	})
	return end, err
}

// busFlows waits until every view has consumed a batch that was published after the call.
// The views alone would not show it, because without the bus they read the log.
func (d *deployment) busFlows(t *testing.T) {
	t.Helper()
	addr := d.addrOf(t, stack.Kafka)
	var before int64
	eventually(t, "the bus topic answers", func() (err error) {
		before, err = busEnd(addr)
		return err
	})
	for _, view := range viewNames {
		eventually(t, "the bus feeds "+view, func() error {
			return withKafka(addr, func(client sarama.Client, admin sarama.ClusterAdmin) error {
				offsets, err := admin.ListConsumerGroupOffsets(viewGroup+view, map[string][]int32{busTopic: {0}})
				if err != nil {
					return err
				}
				block := offsets.GetBlock(busTopic, 0)
				if block == nil {
					return errors.New("its group has no offset")
				}
				// An offset beyond the end is one of a deleted topic.
				end, err := client.GetOffset(busTopic, 0, sarama.OffsetNewest)
				return errors.Join(err, expect(before < block.Offset && block.Offset <= end,
					"its group is at %d, and the topic went from %d to %d", block.Offset, before, end))
			})
		})
	}
}
