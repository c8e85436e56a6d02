package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/test/rig"
)

const (
	// patience bounds every wait. No test depends on how long anything takes within it.
	patience  = 5 * time.Minute
	pollEvery = 200 * time.Millisecond
)

func patiently(t *testing.T) context.Context { return testkit.Within(t, patience) }

// eventually repeats a check until it has no complaint.
func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	ctx := patiently(t)
	for err := check(); err != nil; err = check() {
		if rig.Sleep(ctx, pollEvery) != nil {
			t.Fatalf("waited in vain until %s: %.3000v", what, err)
		}
	}
}

// dawdle lets a random part of a time pass, to place a fault. Nothing is asserted on its account.
func dawdle(t *testing.T, draw *rand.Rand, most time.Duration) {
	must(t, rig.Sleep(t.Context(), upTo(draw, most)))
}

func upTo(draw *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(draw.Float64() * float64(most))
}

// expect returns the complaint unless ok.
func expect(ok bool, complaint string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(complaint, args...)
}

var must = testkit.Must
