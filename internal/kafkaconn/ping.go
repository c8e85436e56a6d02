package kafkaconn

import (
	"context"
	"fmt"
	"strings"

	"github.com/IBM/sarama"
)

// Ping signs in, and returns the addresses that the brokers advertise. It makes no topic and joins no group.
func (c *Cluster) Ping(ctx context.Context) (brokers []string, err error) {
	type answer struct {
		brokers []string
		err     error
	}
	// Sarama heeds no context, so it is left to its own timeouts.
	answered := make(chan answer, 1)
	go func() {
		brokers, err := c.describe()
		answered <- answer{brokers, err}
	}()
	select {
	case a := <-answered:
		brokers, err = a.brokers, a.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("reach Kafka at %s: %w", strings.Join(c.Brokers, ","), err)
	}
	return brokers, nil
}

func (c *Cluster) describe() (addresses []string, err error) {
	admin, err := sarama.NewClusterAdmin(c.Brokers, c.Config())
	if err != nil {
		return nil, err
	}
	defer func() { _ = admin.Close() }() // it only read
	brokers, _, err := admin.DescribeCluster()
	for _, broker := range brokers {
		addresses = append(addresses, broker.Addr())
	}
	return addresses, err
}
