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

var viewNames = []string{"alerts", "devices", "fences", "latest", "plans", "tracks"}

// withKafka connects afresh, since the broker may have been restarted.
func withKafka(addr string, use func(sarama.Client, sarama.ClusterAdmin) error) error {
	config := sarama.NewConfig()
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
	before, err := busEnd(addr)
	must(t, err)
	must(t, withKafka(addr, func(_ sarama.Client, admin sarama.ClusterAdmin) error { return admin.DeleteTopic(busTopic) }))
	eventually(t, "the topic starts afresh", func() error {
		end, err := busEnd(addr)
		return errors.Join(err, expect(end < before, "it ends at %d, and ended at %d", end, before))
	})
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
