// Package faults strikes a deployment of split roles with one fault after another, under a steady load.
// After each, and with nobody's help, the views must show exactly what was acknowledged.
package faults

import (
	"syscall"
	"testing"

	"github.com/skyledger/skyledger/test/rig"
	"github.com/skyledger/skyledger/test/stack"
)

// world is a deployment and the load on it.
type world struct {
	*deployment
	*load
}

// A fault returns once it has ended whatever it must. The recovery is the deployment's own.
type fault func(*testing.T, world)

var faults = []struct {
	name   string
	strike fault
}{
	{"no fault", func(*testing.T, world) {}},
	{"stop Redis", outage(stack.Redis, stack.Stack.Stop, approvalsGoOn, stalled("latest"))},
	{"stop MongoDB", outage(stack.Mongo, stack.Stack.Stop, approvalsGoOn, stalled("tracks"))},
	{"stop Kafka", outage(stack.Kafka, stack.Stack.Stop, approvalsGoOn, outlastSilence)},
	{"kill Kafka", outage(stack.Kafka, stack.Stack.Kill, approvalsGoOn)},
	{"stop MySQL", outage(stack.MySQL, stack.Stack.Stop, telemetryGoesOn, stalled("plans"), outlastSilence)},
	{"kill MySQL", outage(stack.MySQL, stack.Stack.Kill, telemetryGoesOn)},
	{"kill the relay", kill("relay")},
	{"kill the projector", kill("view/tracks")},
	{"kill an intake owner", kill("managers")},
	{"pause the relay", pause("relay")},
	{"pause the projector", pause("view/alerts")},
	{"flush Redis", flushRedis},
	{"drop the MongoDB database", dropMongo},
	{"delete the bus topic", deleteBusTopic},
	{"leave offsets beyond the end of the bus", leaveStaleOffsets},
	{"terminate every role", terminateEveryRole},
}

func TestFaults(t *testing.T) {
	d := deploy(t)
	w := world{d, startLoad(t, d)}
	step := func(name string, run fault) {
		if !t.Run(name, func(t *testing.T) { run(t, w) }) {
			t.FailNow() // the later steps would only repeat it
		}
	}

	for _, f := range faults {
		step(f.name, func(t *testing.T, w world) {
			w.beginTrespass(t)
			f.strike(t, w)
			w.recovers(t)
		})
	}
	step("real silence is still noticed", silenceIsNoticed)
	step("every view equals its rebuild", viewsEqualTheirRebuilds)
	step("the check notices a lost point", lostPointIsNoticed)
}

// recovers waits until all work goes on, the views are right and the bus feeds them.
func (w world) recovers(t *testing.T) {
	t.Helper()
	telemetryGoesOn(t, w)
	approvalsGoOn(t, w)
	w.endTrespass() // occurrences can be compared with a track only once both stand still
	acknowledged := w.ledger.copy()
	eventually(t, "the views show what was acknowledged", func() error { return w.check(t.Context(), acknowledged) })
	w.busFlows(t)
}

// outage ends a server, checks what must hold meanwhile, and starts it again.
func outage(server stack.Name, end serverEnder, meanwhile ...fault) fault {
	return func(t *testing.T, w world) {
		must(t, end(w.stack, t.Context(), server))
		for _, holds := range meanwhile {
			holds(t, w)
		}
		must(t, w.stack.Start(t.Context(), server))
	}
}

// outlastSilence keeps an outage going until every drone would have lost its link, if outages counted.
func outlastSilence(t *testing.T, _ world) { must(t, rig.Sleep(t.Context(), silenceLimit)) }

// kill has the spare do all the work before the lease's holder comes back.
func kill(lease string) fault {
	return func(t *testing.T, w world) {
		holder := w.holderOf(t, lease)
		must(t, holder.Kill())
		w.recovers(t)
		must(t, holder.Restart(patiently(t)))
	}
}

// pause wakes a holder that still believes in its lease, after the spare has moved everything on.
func pause(lease string) fault {
	return func(t *testing.T, w world) {
		holder := w.holderOf(t, lease)
		must(t, holder.Signal(syscall.SIGSTOP))
		defer func() { must(t, holder.Signal(syscall.SIGCONT)) }()
		eventually(t, "the spare takes over", func() error {
			return expect(w.holderOf(t, lease) != holder, "%s still holds %s", holder.name, lease)
		})
		w.recovers(t)
	}
}

// terminateEveryRole is a rolling restart. Stop fails unless the exit status is 0.
func terminateEveryRole(t *testing.T, w world) {
	for _, n := range w.nodes {
		if n.role == "api" {
			w.postAcrossShutdown(t, n)
		} else {
			must(t, n.Stop())
		}
		must(t, n.Restart(patiently(t)))
	}
}
