package sky

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/skyledger/skyledger/domain/proximity"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
)

const (
	minuteMs = 60_000
	// mostStretches bounds the entry of a minute. Further stretches widen its last.
	mostStretches = 32
)

// index says, for each minute of device time, which stretches of the log have a tenant's airborne fixes.
// It holds what has yet to be saved. It says nothing of where anybody was, so it outlives expiry and erasure.
type index struct {
	minutes map[int64]*minute
	last    *minute // nearly every fix is of the same minute and batch as the one before
	lastKey int64
	lastOf  *batch
}

type minute struct {
	Stretches []stretch
	// Sole is the hash of the only drone that flew. It is 0 once there is anything to compare.
	Sole uint64 `json:",omitempty"`
}

type stretch struct {
	After, Through events.Position
	Received       int64
}

func (x *index) note(f *proximity.Fix, b *batch) {
	key := f.Time / minuteMs
	if x.last == nil || key != x.lastKey || b != x.lastOf {
		if x.minutes == nil {
			x.minutes = map[int64]*minute{}
		}
		if x.minutes[key] == nil {
			x.minutes[key] = &minute{Sole: soleOf(f)}
		}
		x.last, x.lastKey, x.lastOf = x.minutes[key], key, b
		x.last.add(stretch{b.after.Position, b.through, f.Received})
	}
	if x.last.Sole != 0 && x.last.Sole != soleOf(f) {
		x.last.Sole = 0
	}
}

func soleOf(f *proximity.Fix) uint64 {
	if f.Foreign {
		return 0
	}
	return uint64(events.Stream(f.ID).Shard(1<<31-1)) + 1
}

// add takes stretches in the order of the log. One may come again after a restart.
func (m *minute) add(s stretch) {
	if n := len(m.Stretches); n == 0 || n < mostStretches && m.Stretches[n-1].Through.Before(s.After) && s.Received-m.Stretches[n-1].Received > minuteMs {
		m.Stretches = append(m.Stretches, s)
	} else if last := &m.Stretches[n-1]; last.Through.Before(s.Through) {
		last.Through, last.Received = s.Through, s.Received
	}
}

func (t *tenant) minuteKey(key int64) string { return keyOf(t.id, strconv.FormatInt(key, 10)) }

// saveIndex keeps what it could not save for the next call.
func (t *tenant) saveIndex(ctx context.Context) error {
	t.indexing.Lock()
	defer t.indexing.Unlock()
	if err := t.saveMinutes(ctx); err != nil {
		return err
	}
	t.mu.Lock()
	t.unsavedMinutes, t.index = t.index.minutes, index{}
	t.mu.Unlock()
	return t.saveMinutes(ctx)
}

func (t *tenant) saveMinutes(ctx context.Context) error {
	var entries []store.Entry
	for _, key := range slices.Sorted(maps.Keys(t.unsavedMinutes)) {
		added := t.unsavedMinutes[key]
		stored := minute{}
		found, err := load(ctx, t.log, t.minuteKey(key), &stored)
		if err != nil {
			return err
		}
		if !found {
			stored.Sole = added.Sole
		} else if stored.Sole != added.Sole {
			stored.Sole = 0
		}
		for _, s := range added.Stretches {
			stored.add(s)
		}
		entries = append(entries, entry(t.minuteKey(key), stored))
	}
	if len(entries) > 0 {
		if err := t.log.Put(ctx, entries...); err != nil {
			return err
		}
	}
	t.unsavedMinutes = nil
	return nil
}

// stretchesOf returns, in order and apart, the stretches of a period. There are none if only one drone flew.
func (t *tenant) stretchesOf(ctx context.Context, from, to int64) (apart []stretch, err error) {
	var all []stretch
	drones := map[uint64]bool{}
	for key := from / minuteMs; key <= to/minuteMs; key++ {
		var m minute
		if found, err := load(ctx, t.log, t.minuteKey(key), &m); err != nil {
			return nil, err
		} else if found {
			all, drones[m.Sole] = append(all, m.Stretches...), true
		}
	}
	if len(drones) == 1 && !drones[0] {
		return nil, nil
	}
	slices.SortFunc(all, func(a, b stretch) int { return a.After.Compare(b.After) })
	for _, s := range all {
		if n := len(apart); n > 0 && !apart[n-1].Through.Before(s.After) {
			apart[n-1].Through = apart[n-1].Through.Max(s.Through)
		} else {
			apart = append(apart, s)
		}
	}
	return apart, nil
}
