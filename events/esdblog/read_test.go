package esdblog_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/test/esdbstandin"
)

func remember(t *testing.T, log events.Log, times int) {
	t.Helper()
	must(t, log.Remember(t.Context(), slices.Repeat([]events.Memo{{Key: "cursor", Value: []byte("x")}}, times)...))
}

func TestReadsLongStretches(t *testing.T) {
	server, log := fresh(t)
	plans := add(t, log, plan, 0, 1500) // the first sits at the server's position 0
	points := add(t, log, track, 0, 3000)
	plans = append(plans, add(t, log, plan, 1500, 2)...)
	last := add(t, log, track, 3000, 1)[0]
	remember(t, log, 300)

	for _, reader := range []events.Log{log, open(t, server.URL())} {
		for _, skipped := range []int{0, 1, 1500, 1502} {
			var after events.Position
			if skipped > 0 {
				after = plans[skipped-1].Position
			}
			got, through := read(t, reader, after, events.BusinessKinds)
			equal(t, "plans", []any{got, through}, []any{plans[skipped:], last.Mark()})
		}
		got, err := reader.ReadStream(t.Context(), track, 1, events.NoLimit)
		must(t, err)
		equal(t, "points", got, append(points, last))

		through, err := reader.Read(t.Context(), events.Position{}, events.AllKinds, 1100, func(*events.Record) error { return nil })
		must(t, err)
		equal(t, "stopped by the limit", through, plans[1099].Mark())
	}
}

func TestReadsNearTheHeadTakeOneCall(t *testing.T) {
	server, log := fresh(t)
	old := add(t, log, track, 0, 500)[499]
	for range 100 { // an idle system, whose memos bury the head
		remember(t, log, 3)
		head(t, log)
	}
	want := add(t, log, track, 500, 1)

	before := server.Calls()
	for range 2 {
		got, _ := read(t, log, old.Position, events.AllKinds)
		equal(t, "news", got, want)
	}
	equal(t, "head", head(t, log), want[0].Mark())
	equal(t, "calls", server.Calls(), esdbstandin.Calls{Appends: before.Appends, Reads: before.Reads + 3})
}

func TestOnlyOurEventsAreHistory(t *testing.T) {
	server, log := fresh(t)
	ours := add(t, log, plan, 0, 1)
	ctx, cancel := context.WithCancel(t.Context())
	woken := waiter(ctx, t, server, log, ours[0].Position)

	remember(t, log, 3)
	foreign := add(t, open(t, server.URL()+"&prefix=skyledger-2"), plan, 0, 1)[0]
	held, err := log.Holds(ctx, foreign.Mark())
	must(t, err)
	equal(t, "history", []any{all(t, log), head(t, log), held}, []any{ours, ours[0].Mark(), false})

	untilSubscribed(t, server, server.DropSubscriptions)
	cancel()
	equal(t, "slept on", errors.Is(<-woken, context.Canceled), true)
}

func TestWaitOutlivesItsSubscription(t *testing.T) {
	server, log := fresh(t)
	woken := waiter(t.Context(), t, server, log, events.Position{})
	untilSubscribed(t, server, server.DropSubscriptions)
	add(t, log, plan, 0, 1)
	must(t, <-woken)
}
