package recorder

import (
	"context"
	"log/slog"
	"time"

	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/events"
)

const (
	// A snapshot is taken after this many events, or when it is this old. That bounds what a load reads.
	eventsPerSnapshot = 128
	snapshotAge       = 30 * time.Second

	// warmUpTurn is how long points wait for devices to be loaded on the timers' account.
	warmUpTurn = 20 * time.Millisecond
)

// WarmUp loads some of the devices that have not spoken since the start, so that their timers run too.
// It reports whether more remain.
func (r *Recorder) WarmUp(ctx context.Context) (more bool) {
	fleets := map[*authority.Authority][]*authority.Craft{}
	r.registry.ReadAll(func(tenants map[string]*authority.Authority) {
		for _, a := range tenants {
			fleets[a] = a.Fleet[r.known[a]:]
		}
	})
	deadline := time.Now().Add(warmUpTurn)
	for a, crafts := range fleets {
		for _, craft := range crafts {
			if time.Now().After(deadline) {
				return true
			}
			r.loadAll(ctx, []*device{r.deviceOf(craft)})
			r.known[a]++
		}
	}
	return false
}

// Tick records what the passing of time has done: links lost, fences lifted. It also takes the
// snapshots that are due, which is all of them when the recorder is idle.
func (r *Recorder) Tick(ctx context.Context, clock watch.Clock, idle bool) {
	round := r.round[:0]
	var due []*device
	for _, d := range r.all {
		if !d.loaded || d.state.Airborne || len(d.state.Open) > 0 {
			round = append(round, d)
		}
		if d.dirty() && (idle || clock.Now-d.dirtySince > snapshotAge.Milliseconds()) {
			due = append(due, d)
		}
	}
	r.round = round
	r.snapshot(ctx, due)
	r.commit(ctx, round, func(d *device) *watch.Outcome { return r.decider.Tick(d.craft, &d.state, r.silence, clock) })
}

// Close takes the last snapshots, so that the next start reads no events.
func (r *Recorder) Close(ctx context.Context) { r.snapshot(ctx, r.all) }

func (d *device) dirty() bool { return d.loaded && d.revision > d.snapshotRevision }

func (r *Recorder) snapshot(ctx context.Context, devices []*device) {
	var memos []events.Memo
	for _, d := range devices {
		if d.dirty() {
			memos = append(append(memos, d.pages...), d.dossier.snapshot())
		}
	}
	if len(memos) == 0 {
		return
	}
	if err := r.log.Remember(ctx, memos...); err != nil {
		slog.Warn("could not save device snapshots; will retry", "error", err)
		return
	}
	for _, d := range devices {
		d.snapshotRevision, d.pages = d.revision, nil
	}
}
