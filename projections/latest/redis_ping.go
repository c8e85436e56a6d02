package latest

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Ping reports whether the server answers, or in a cluster every primary.
func (r *Redis) Ping(ctx context.Context) error {
	if cluster, ok := r.client.(*redis.ClusterClient); ok {
		return cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error { return node.Ping(ctx).Err() })
	}
	return r.client.Ping(ctx).Err()
}

// Evicts reports whether the server would drop keys that have no expiry, as ours, when its memory is full.
func (r *Redis) Evicts(ctx context.Context) (bool, error) {
	info := redis.NewInfoCmd(ctx, "info", "memory")
	err := r.client.Process(ctx, info)
	return info.Item("Memory", "maxmemory") != "0" && strings.HasPrefix(info.Item("Memory", "maxmemory_policy"), "allkeys"), err
}

// Time reads the server's clock.
func (r *Redis) Time(ctx context.Context) (time.Time, error) { return r.client.Time(ctx).Result() }

func init() { redis.SetLogger(clientLog{}) }

// clientLog takes the client's remarks on broken connections, which also reach callers as errors, and are not JSON.
type clientLog struct{}

func (clientLog) Printf(_ context.Context, format string, args ...any) {
	slog.Debug("Redis client", "says", fmt.Sprintf(format, args...))
}
