package kafkaconn

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

// Topic is a topic's name, without the prefix, and the settings that it is made with.
type Topic struct {
	Name       string
	Partitions int32
	Retention  time.Duration
}

// Ensure makes a topic unless it exists, and returns how many partitions it has. An existing
// topic is left as its operator set it, and needs no right to create topics.
func (c *Cluster) Ensure(topic Topic) (partitions int32, err error) {
	name := c.Name(topic.Name)
	admin, err := sarama.NewClusterAdmin(c.Brokers, c.Config())
	if err != nil {
		return 0, fmt.Errorf("reach Kafka at %s: %w", strings.Join(c.Brokers, ","), err)
	}
	defer func() { _ = admin.Close() }() // it only read, or has been answered

	// A new topic takes a moment to show in the metadata.
	for range 50 {
		described, err := admin.DescribeTopics([]string{name})
		if err == nil && described[0].Err == sarama.ErrNoError && len(described[0].Partitions) > 0 {
			return int32(len(described[0].Partitions)), nil
		}
		if err == nil {
			err = c.create(admin, name, topic)
		}
		if err != nil && !errors.Is(err, sarama.ErrTopicAlreadyExists) {
			return 0, fmt.Errorf("create Kafka topic %s: %w", name, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return 0, fmt.Errorf("the Kafka topic %s exists, but has no leader", name)
}

func (c *Cluster) create(admin sarama.ClusterAdmin, name string, topic Topic) error {
	brokers, _, err := admin.DescribeCluster()
	if err != nil {
		return err
	}
	replicas := cmp.Or(c.Replicas, int16(min(3, len(brokers))))
	return admin.CreateTopic(name, &sarama.TopicDetail{
		NumPartitions: topic.Partitions, ReplicationFactor: replicas,
		ConfigEntries: map[string]*string{
			"cleanup.policy":      new("delete"),
			"retention.ms":        new(strconv.FormatInt(topic.Retention.Milliseconds(), 10)),
			"min.insync.replicas": new(strconv.Itoa(int(replicas/2 + 1))),
		},
	}, false)
}
