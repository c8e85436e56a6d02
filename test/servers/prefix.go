package servers

import (
	"context"
	"errors"
	"strings"

	"github.com/IBM/sarama"
	"github.com/redis/go-redis/v9"
)

// Kafka returns the broker's address. The topics under prefix are deleted when the test ends.
func Kafka(t T, prefix string) string {
	t.Helper()
	broker := URL(t, "KAFKA")
	t.Cleanup(func() {
		must(t, "delete the topics of "+prefix, func(context.Context) error {
			admin, err := sarama.NewClusterAdmin([]string{broker}, sarama.NewConfig())
			if err != nil {
				return err
			}
			topics, err := admin.DescribeTopics(nil)
			for _, topic := range topics {
				if strings.HasPrefix(topic.Name, prefix+".") {
					err = errors.Join(err, admin.DeleteTopic(topic.Name))
				}
			}
			return errors.Join(err, admin.Close())
		})
	})
	return broker
}

// Redis returns the URL of server, which is "REDIS" or "REDIS_CLUSTER".
// The keys that hold prefix are deleted when the test ends.
func Redis(t T, server, prefix string) string {
	t.Helper()
	serverURL := URL(t, server)
	sweep := func(ctx context.Context, node *redis.Client) error {
		keys := node.Scan(ctx, 0, "*"+prefix+"*", 1000).Iterator()
		for key := range keys.Vals(ctx) {
			if err := node.Del(ctx, key).Err(); err != nil {
				return err
			}
		}
		return keys.Err()
	}
	t.Cleanup(func() {
		must(t, "delete the keys of "+prefix, func(ctx context.Context) error { return onEachRedisNode(ctx, serverURL, sweep) })
	})
	return serverURL
}

func onEachRedisNode(ctx context.Context, serverURL string, do func(context.Context, *redis.Client) error) error {
	if scheme, rest, clustered := strings.Cut(serverURL, "+cluster"); clustered {
		options, err := redis.ParseClusterURL(scheme + rest)
		if err != nil {
			return err
		}
		cluster := redis.NewClusterClient(options)
		return errors.Join(cluster.ForEachMaster(ctx, do), cluster.Close())
	}
	options, err := redis.ParseURL(serverURL)
	if err != nil {
		return err
	}
	node := redis.NewClient(options)
	return errors.Join(do(ctx, node), node.Close())
}
