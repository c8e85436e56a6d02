// Package faults strikes Skyledger with one fault after another, under a steady load: one embedded process, and a
// deployment of split roles on real servers. After each fault, the views must show exactly what was acknowledged.
package faults

import (
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/skyledger/skyledger/test/stack"
)

// length is "short" or "long", or else empty, which skips the faults.
var length = os.Getenv("SKYLEDGER_TEST_FAULTS")

// seed picks the faults and their moments. What the processes were doing at those is still up to the scheduler.
var seed uint64 = 1

func TestMain(m *testing.M) {
	if err := configure(); err != nil {
		fmt.Println(err)
		os.Exit(2)
	}
	m.Run()
}

func configure() (err error) {
	switch length {
	case "":
		return nil
	case "short":
	case "long":
		seed = uint64(rand.Uint32())
	default:
		return fmt.Errorf("FAULTS is %q; it must be short or long", length)
	}
	if given := os.Getenv("SKYLEDGER_TEST_SEED"); given != "" {
		if seed, err = strconv.ParseUint(given, 10, 64); err != nil {
			return fmt.Errorf("SEED must be a whole number: %w", err)
		}
	}
	fmt.Printf("To repeat this run: make test-faults FAULTS=%s SEED=%d\n", length, seed)
	// Only servers that these tests have started may be struck.
	for _, name := range stack.Names() {
		if err := os.Unsetenv(name.Variable()); err != nil {
			return err
		}
	}
	return nil
}

func needFaults(t *testing.T) {
	if length == "" {
		t.Skip("run make test-faults")
	}
	t.Parallel()
}

func byLength[T any](short, long T) T {
	if length == "long" {
		return long
	}
	return short
}

// dice follow from the seed and the test's name alone, so that a test draws the same when run by itself.
func dice(t *testing.T) *rand.Rand {
	return rand.New(rand.NewPCG(seed, crc64.Checksum([]byte(t.Name()), crc64.MakeTable(crc64.ISO))))
}

// world is a deployment and the load on it.
type world struct {
	*deployment
	*load
}

// A fault returns once it has ended whatever it must. The recovery is the deployment's own.
type fault func(*testing.T, world)

func (w world) step(t *testing.T, name string, run fault) {
	if !t.Run(name, func(t *testing.T) { run(t, w) }) {
		t.FailNow() // the later steps would only repeat it
	}
}

// survives strikes while an incident is open.
func (w world) survives(t *testing.T, name string, strike fault) {
	w.step(t, name, func(t *testing.T, w world) {
		w.beginTrespass(t)
		strike(t, w)
		w.recovers(t)
	})
}

// recovers waits until all work goes on, the views are right and any bus feeds them.
func (w world) recovers(t *testing.T) {
	t.Helper()
	telemetryGoesOn(t, w)
	approvalsGoOn(t, w)
	w.endTrespass() // occurrences can be compared with a track only once both stand still
	acknowledged := w.ledger.copy()
	eventually(t, "the views show what was acknowledged", func() error { return w.check(t.Context(), acknowledged) })
	if !w.embedded() {
		w.busFlows(t)
	}
}

// conclude ends the load, and checks all that it has left.
func (w world) conclude(t *testing.T) {
	w.step(t, "backfill is accepted", backfillGoesOn)
	w.step(t, "the clerks get in each other's way", clerksCollide)
	w.step(t, "real silence is still noticed", func(t *testing.T, w world) { w.fallSilent(t) })
	w.step(t, "racing commands are linearizable", contestsAreLinearizable)
	w.step(t, "no two rivals were ever approved together", rivalsNeverOverlapped)
	w.step(t, "the log holds each point once", logHoldsEachPointOnce)
	w.step(t, "the log verifies, and the views agree with it", audited)
	w.step(t, "every view equals its rebuild", viewsEqualTheirRebuilds)
	e := w.ledger.copy()
	t.Logf("acknowledged: %d live points, %d late ones and %d approvals; %d contests", e.acceptedLive, e.acceptedLate, e.approvals, len(e.contests))
}
