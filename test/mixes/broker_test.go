package mixes

import (
	"encoding/json"
	"io"
	"testing"

	"github.com/IBM/sarama"

	"github.com/skyledger/skyledger/test/servers"
)

// kafka is one test's prefix on the broker, seen as another team's client would see it.
type kafka struct {
	t              *testing.T
	broker, prefix string
	client         sarama.Client
}

func newKafka(t *testing.T) kafka {
	t.Helper()
	prefix := servers.Name()
	broker, config := servers.Kafka(t, prefix), sarama.NewConfig()
	config.Metadata.Full, config.Metadata.AllowAutoTopicCreation = false, false
	config.Producer.Return.Successes, config.Producer.Partitioner = true, sarama.NewManualPartitioner
	client, err := sarama.NewClient([]string{broker}, config)
	closeLater(t, client, err)
	return kafka{t, broker, prefix, client}
}

func closeLater(t *testing.T, opened io.Closer, err error) {
	t.Helper()
	must(t, err)
	t.Cleanup(func() { must(t, opened.Close()) })
}

func (k kafka) flags(more ...string) []string {
	return append([]string{"--kafka", k.broker, "--prefix", k.prefix}, more...)
}

func (k kafka) fullName(topic string) string { return k.prefix + "." + topic }

func (k kafka) partitions(topic string) []int32 {
	k.t.Helper()
	partitions, err := k.client.Partitions(k.fullName(topic))
	must(k.t, err)
	return partitions
}

// litter writes a value to every partition of a topic.
func (k kafka) litter(topic, value string) {
	k.t.Helper()
	producer, err := sarama.NewSyncProducerFromClient(k.client)
	closeLater(k.t, producer, err)
	for _, partition := range k.partitions(topic) {
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: k.fullName(topic), Partition: partition, Value: sarama.StringEncoder(value)})
		must(k.t, err)
	}
}

// messages returns what a topic holds now, one partition after another.
func (k kafka) messages(topic string) (all []*sarama.ConsumerMessage) {
	k.t.Helper()
	consumer, err := sarama.NewConsumerFromClient(k.client)
	closeLater(k.t, consumer, err)
	ctx := patiently(k.t)
	for _, partition := range k.partitions(topic) {
		end, err := k.client.GetOffset(k.fullName(topic), partition, sarama.OffsetNewest)
		must(k.t, err)
		if end == 0 {
			continue
		}
		reader, err := consumer.ConsumePartition(k.fullName(topic), partition, sarama.OffsetOldest)
		must(k.t, err)
		for range end {
			select {
			case m := <-reader.Messages():
				all = append(all, m)
			case <-ctx.Done():
				k.t.Fatalf("read %s: %v", topic, ctx.Err())
			}
		}
		must(k.t, reader.Close())
	}
	return all
}

// published waits until a public topic has so many ids, and returns its JSON by key, without repeats.
func (k kafka) published(topic string, count int) (byKey map[string][]object) {
	k.t.Helper()
	eventually(k.t, "the topic of "+topic+" is filled", func() bool {
		byKey = map[string][]object{}
		seen, partitionOf := map[any]bool{}, map[string]int32{}
		for _, m := range k.messages(topic) {
			key, value := string(m.Key), object{}
			must(k.t, json.Unmarshal(m.Value, &value))
			if partition, known := partitionOf[key]; known && partition != m.Partition {
				k.t.Fatalf("key %s is on partitions %d and %d", key, partition, m.Partition)
			}
			if partitionOf[key] = m.Partition; !seen[value["id"]] {
				seen[value["id"]], byKey[key] = true, append(byKey[key], value)
			}
		}
		return len(seen) >= count
	})
	return byKey
}
