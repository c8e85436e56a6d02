// Package archive moves old telemetry out of the log into segments in a bucket, and hides that from the log's readers.
//
// Segments hold one stretch of the log each, and never change. Every 16 get an index above them, every 16 indexes
// another, and so on. The catalog is the list of objects that have no index above them yet. An event records it,
// and appending that event is what commits a change: see commit.
package archive

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/internal/bucket"
)

// placeKey holds where the objects were last known to be.
const placeKey = "archive/place"

// Options says where a log's archive is.
type Options struct {
	// Bucket is nil to keep the objects in the log's own key-value store.
	Bucket Bucket
	// Place names the bucket to people, and tells a start whether it was given another one. It is the bucket's own name by default.
	Place string
	// Shared says that the log is on a server, where other processes may use it.
	Shared bool
}

// Log is a store whose old telemetry lies in a bucket. Set its fields before it is used.
type Log struct {
	store.Store
	// Commits takes the archive's own events. It is the backend, unless something must vet them first.
	Commits store.Log
	// BeforeTrim, unless nil, is told the last revision that each stream is about to lose to the archive.
	BeforeTrim func(ctx context.Context, lengths map[events.Stream]int64) error

	backend store.Backend
	objects *objects
	options Options
	catalog atomic.Pointer[catalog]
	turn    chan struct{} // full while this process changes the archive
	sizes   sizes

	nodes   *cache[string, *node]
	entries *cache[streamKey, entry]
	parts   *cache[partKey, []events.Record]
	decoded *cache[partKey, *atomic.Int64] // how many events of each stream that was read lately
	cursors cursors
	damage  damage
}

// sizes shape the catalog. Tests make them small.
type sizes struct {
	children                int   // of an index
	segmentEvents           int64 // ends a segment before the format does
	mergeEvents, mergeBytes int64 // see small
}

// small reports whether a segment is to take in the next events. Each stream costs a segment
// as much as ten points do, so one with few events for each may grow four times as large.
func (s sizes) small(r ref) bool {
	const eventsPerStream = 64
	return r.Size < s.mergeBytes && r.events < min(max(s.mergeEvents, eventsPerStream*r.streams), 4*s.mergeEvents, s.segmentEvents)
}

var defaultSizes = sizes{children: 16, segmentEvents: store.NoLimit, mergeEvents: 500_000, mergeBytes: 16 << 20}

// Open takes a backend over. It refuses a bucket other than the one that holds the log's segments, but not one that is down.
func Open(ctx context.Context, backend store.Backend, options Options) (*Log, error) {
	l := newLog(backend, options)
	err := l.Refresh(ctx)
	if err == nil {
		err = l.checkPlace(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	return l, nil
}

func newLog(backend store.Backend, options Options) *Log {
	l := &Log{
		Store: backend, Commits: backend, backend: backend, objects: newObjects(backend, options),
		options: options, turn: make(chan struct{}, 1), sizes: defaultSizes,
		nodes:   newCache[string](2048, func(*node) int { return 1 }),
		entries: newCache[streamKey](16384, func(entry) int { return 1 }),
		parts:   newCache[partKey](32<<20, bytesOf),
		decoded: newCache[partKey](256, func(*atomic.Int64) int { return 1 }),
	}
	l.catalog.Store(new(catalog))
	return l
}

// checkPlace reads the bucket only if it is not the one of the last start.
func (l *Log) checkPlace(ctx context.Context) error {
	c := l.catalog.Load()
	known, err := l.Get(ctx, placeKey)
	if err != nil || len(c.edge) == 0 || string(known) == l.objects.place {
		return err
	}
	for _, r := range c.edge {
		if err := l.objects.probe(ctx, r.Object); errors.Is(err, ErrUnavailable) {
			return nil
		} else if !errors.Is(err, bucket.ErrMissing) {
			return l.notePlace(ctx)
		}
	}
	if known == nil {
		known = []byte("another place")
	}
	return fmt.Errorf("the log's archived telemetry (%d points) is not in %s; it was last in %s. Set --archive as before, or use `skyledger archive move`",
		c.stats().Points, l.objects.place, known)
}

func (l *Log) notePlace(ctx context.Context) error {
	if known, err := l.Get(ctx, placeKey); err != nil || string(known) == l.objects.place {
		return err
	}
	return l.Put(ctx, store.Entry{Key: placeKey, Value: []byte(l.objects.place)})
}

// Backend returns the log without its archive.
func (l *Log) Backend() store.Backend { return l.backend }

// Options returns what opens a copy of this log with the same archive.
func (l *Log) Options() Options { return l.options }

// Place says where the objects are.
func (l *Log) Place() string { return l.objects.place }

// Redact is the backend's, since business events are never archived.
func (l *Log) Redact(ctx context.Context, records []events.Record) error {
	return l.backend.Redact(ctx, records)
}

// Purge is the backend's.
func (l *Log) Purge(ctx context.Context) error { return l.backend.Purge(ctx) }

// Through names the last archived event that this process knows of.
func (l *Log) Through() events.Mark { return l.catalog.Load().through() }

// Refresh learns what other processes have archived. It does not touch the bucket.
func (l *Log) Refresh(ctx context.Context) error {
	_, err := l.fresh(ctx)
	return err
}

// Follow refreshes every second until ctx ends.
func (l *Log) Follow(ctx context.Context) {
	for await.Sleep(ctx, time.Second) {
		await.Success(ctx, "follow the archive", l.Refresh)
	}
}

// Stats sums the archive up.
type Stats struct {
	Segments, Events, Points int64
	Bytes                    int64 // with the indexes
	Through                  events.Mark
	// Oldest and Newest are when the archived events were recorded.
	Oldest, Newest time.Time
}

// Stats does not touch the bucket.
func (l *Log) Stats(ctx context.Context) (Stats, error) {
	c, err := l.fresh(ctx)
	if err != nil {
		return Stats{}, err
	}
	return c.stats(), nil
}

// Waiting returns when the oldest telemetry that is not archived was recorded, or zero if there is none.
func (l *Log) Waiting(ctx context.Context) (since time.Time, err error) {
	c, err := l.fresh(ctx)
	if err == nil {
		_, err = l.anyDue(ctx, c, func(r *events.Record) bool {
			since = r.RecordedAt
			return false
		})
	}
	return since, err
}
