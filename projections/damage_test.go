package projections_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/wire"
	"github.com/skyledger/skyledger/projections"
)

func TestUnreadableRowsRebuildTheViewOnce(t *testing.T) {
	w := newWorld(t)
	w.Offer(w.add(a, "E"))
	w.expect(projections.Live, 1, revisions{a: {1}})
	w.store.do(func() { w.store.down[1], w.store.down[2] = wire.ErrMalformed, &json.SyntaxError{} })
	w.Offer(w.add(a, "E"))
	w.eventually("the rebuild fails too", func() bool {
		status := w.Status(w.Context())
		return status.Rebuild != nil && status.State == projections.Stalled
	})

	w.store.do(func() { w.store.down[2] = nil })
	w.expect(projections.Live, 2, revisions{a: {1, 2}})
	w.refuses(&events.RollbackOrdered{}, "no_former_generation")
}

func TestRetentionTrimsEveryStreamAtThePublishedCut(t *testing.T) {
	w := newWorld(t)
	cuts, failed := map[events.Stream]int64{}, false
	w.start(1, func(view *projections.View[*generation]) {
		view.Inspection.Subjects = func(context.Context, *generation, int) ([]events.Stream, error) { return []events.Stream{a, b}, nil }
		view.Retention = projections.Retention[*generation]{
			For: time.Hour, GrainMs: 1000, Grace: time.Millisecond,
			Trim: func(_ context.Context, g *generation, stream events.Stream, before int64) (err error) {
				g.do(func() {
					if stream == b && !failed {
						failed, err = true, errDown
					} else {
						cuts[stream] = before
					}
				})
				if before > w.Catalog().Live.KeptFrom || before > time.Now().Add(-time.Hour).UnixMilli() {
					t.Errorf("trimmed before %d, where readers still look", before)
				}
				return err
			},
		}
	})
	w.eventually("both streams are trimmed, in spite of a failure", func() (done bool) {
		kept := w.Catalog().Live.KeptFrom
		w.store.do(func() { done = kept > 0 && cuts[a] == kept && cuts[b] == kept })
		return done
	})
}

var errDown = errors.New("store is down")
