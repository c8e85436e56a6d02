package main

import (
	"context"

	"os"
	"strings"
	"time"

	"github.com/skyledger/skyledger/test/servers"
	"github.com/skyledger/skyledger/test/stack"
)

// jvmWarmUp lets Kafka's hot paths be compiled, as they are on any broker that has run for a minute.
const jvmWarmUp = 15 * time.Second

func (b *bench) stackSingle(ctx context.Context) error {
	return b.ingestOnStack(ctx, singleTraffic, jvmWarmUp, b.Duration, atLeast(4))
}

// Kafka acknowledges batches many times faster than the views take them, so a short burst makes a full run.
func (b *bench) stackBatched(ctx context.Context) error {
	return b.ingestOnStack(ctx, batchedTraffic, warmUp/2, b.Duration/10, atLeast(8))
}

// ingestOnStack runs one node, with all roles, on servers of its own. The log is MySQL, or the
// EventStoreDB that SKYLEDGER_TEST_ESDB names.
func (b *bench) ingestOnStack(ctx context.Context, t traffic, warmUp, length time.Duration, goal target) error {
	t.name += ", production stack"
	rate, err := b.withStack(ctx, func(env []string) (float64, error) { return b.measureIngest(ctx, t, warmUp, length, env...) })
	if err != nil {
		return err
	}
	return b.reportIngest(ctx, t, rate, goal)
}

func (b *bench) withStack(ctx context.Context, measure func(env []string) (float64, error)) (rate float64, err error) {
	dir, err := os.MkdirTemp(b.scratch, "stack-")
	if err != nil {
		return 0, err
	}
	stores := stack.Stack{Dir: dir, Tools: b.Tools, Benchmark: true}
	defer cleanUp(&err, stores.Down)
	if err := stores.Up(ctx, stack.MySQL, stack.Kafka, stack.Redis, stack.Mongo); err != nil {
		return 0, err
	}
	env, err := stores.ProductEnv()
	if err != nil {
		return 0, err
	}
	if esdb := os.Getenv("SKYLEDGER_TEST_ESDB"); esdb != "" {
		separator := "?"
		if strings.Contains(esdb, "?") {
			separator = "&"
		}
		env = append(env, "SKYLEDGER_LOG="+esdb+separator+"prefix="+servers.Name())
	}
	return measure(env)
}
