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
	return b.withStack(ctx, fleetSize+b.Runs, func(s *skyledger) error {
		single, err := b.ingestOnStack(ctx, s, singleTraffic, jvmWarmUp, b.Duration, atLeast(4))
		if err != nil {
			return err
		}
		return b.importRuns(ctx, s, "Import, production stack", csvLog, largeLog, b.pastFleet(fleetSize + b.Runs)[fleetSize:], single)
	})
}

// Kafka acknowledges batches many times faster than the views take them, so a short burst makes a full run.
func (b *bench) stackBatched(ctx context.Context) error {
	return b.withStack(ctx, fleetSize, func(s *skyledger) error {
		_, err := b.ingestOnStack(ctx, s, batchedTraffic, warmUp/2, b.Duration/10, atLeast(8))
		return err
	})
}

func (b *bench) ingestOnStack(ctx context.Context, s *skyledger, t traffic, warmUp, length time.Duration, goal target) (float64, error) {
	t.name += ", production stack"
	rate, err := b.ingestRuns(ctx, s, t, warmUp, length)
	if err != nil {
		return 0, err
	}
	return rate, b.reportIngest(ctx, t, rate, goal)
}

// withStack runs one node, with all roles, on servers of its own. The log is MySQL, or the
// EventStoreDB that SKYLEDGER_TEST_ESDB names.
func (b *bench) withStack(ctx context.Context, drones int, use func(*skyledger) error) (err error) {
	if _, err := b.measureDirect(ctx); err != nil { // before the stack can slow it
		return err
	}
	dir, err := os.MkdirTemp(b.scratch, "stack-")
	if err != nil {
		return err
	}
	stores := stack.Stack{Dir: dir, Tools: b.Tools, Benchmark: true}
	defer cleanUp(&err, stores.Down)
	if err := stores.Up(ctx, stack.MySQL, stack.Kafka, stack.Redis, stack.Mongo); err != nil {
		return err
	}
	env, err := stores.ProductEnv()
	if err != nil {
		return err
	}
	if esdb := os.Getenv("SKYLEDGER_TEST_ESDB"); esdb != "" {
		separator := "?"
		if strings.Contains(esdb, "?") {
			separator = "&"
		}
		env = append(env, "SKYLEDGER_LOG="+esdb+separator+"prefix="+servers.Name())
	}
	return b.withSkyledger(ctx, drones, use, env...)
}
