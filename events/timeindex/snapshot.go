package timeindex

import (
	"context"
	"fmt"
	"slices"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/wire"
)

const eventsPerRead = 1000

// SnapshotFormat opens a stream's snapshot. Its revision and its index follow, then its State.
const SnapshotFormat = 4

// formatWithRetractions is that of a stream that has any. They come before the revision.
const formatWithRetractions = 5

// SnapshotKey is the key under which a stream's snapshot is stored.
func SnapshotKey(stream events.Stream) string { return "snapshot/" + string(stream) }

// State is what a snapshot holds of a device besides its index.
type State interface {
	// Read takes it from a snapshot. Given bytes that it cannot read, it fails the reader and is left empty.
	Read(in *wire.Reader)
	// Evolve applies the stream's next event.
	Evolve(e events.Event)
}

// Indexed is a telemetry stream's index up to a revision.
type Indexed struct {
	Stream   events.Stream
	Revision int64
	// SnapshotRevision is how far the stored snapshot goes.
	SnapshotRevision int64
	Retracted

	index Index
	pages []store.Entry // filled since the snapshot
}

// Load reads a stream's snapshot and then the events after it, up to a position unless through is nil. It also fills an
// empty state, unless that is nil. A snapshot that cannot be read costs only time, since the stream holds everything.
func Load(ctx context.Context, log store.Store, stream events.Stream, through *events.Position, state State) (Indexed, error) {
	ctx = store.ContentOnly(ctx, through)
	x := Indexed{Stream: stream}
	snapshot, err := log.Get(ctx, SnapshotKey(stream))
	in := wire.NewReader(snapshot)
	if format := in.Uint(); format == SnapshotFormat || format == formatWithRetractions {
		if format == formatWithRetractions {
			x.read(&in)
		}
		x.Revision = int64(in.Uint())
		x.SnapshotRevision = x.Revision
		if x.index.Read(&in); state != nil {
			state.Read(&in)
		}
		if in.Err() != nil {
			x = Indexed{Stream: stream}
		}
	}
	for more := true; more && err == nil; {
		var records []events.Record
		if records, err = readThrough(ctx, log, stream, x.Revision+1, eventsPerRead, through); err == nil {
			more, err = len(records) == eventsPerRead, x.replay(records, state)
		}
	}
	if err == nil && through != nil && len(x.Revisions) > 0 && x.Revision == x.SnapshotRevision {
		err = x.forgetAfter(ctx, log, through)
	}
	if err != nil {
		return Indexed{Stream: stream}, fmt.Errorf("load %s: %w", stream, err)
	}
	return x, nil
}

func (x *Indexed) replay(records []events.Record, state State) error {
	for i := range records {
		e, err := events.Decode(&records[i])
		if err != nil {
			return err
		}
		if x.Add(e); state != nil {
			if points, ok := e.(*events.PointsRecorded); ok {
				points.Attribute(&records[i])
				x.Retractions.Apply(points)
			}
			state.Evolve(e)
		}
	}
	return nil
}

func readThrough(ctx context.Context, log store.Log, stream events.Stream, first, count int64, through *events.Position) ([]events.Record, error) {
	records, err := log.ReadStream(ctx, stream, first, int(count))
	return slices.DeleteFunc(records, func(e events.Record) bool { return through != nil && through.Before(e.Position) }), err
}

// Add takes in the stream's next event.
func (x *Indexed) Add(e events.Event) {
	x.Revision++
	switch e := e.(type) {
	case *events.PointsRetracted:
		if x.Note(*e, x.Revision); e.Erased {
			x.erase(e)
		}
	case *events.PointsExpired:
		x.noteExpiry(e)
	}
	x.pages = append(x.pages, x.index.Add(x.Stream, x.Revision, e)...)
}

// ReadAhead touches the memory that Add will use, to bring it into the cache. The result means nothing.
func (x *Indexed) ReadAhead() int64 {
	return x.Revision + x.index.whole[statedTimes].to + x.index.leaf[liveTimes].to + int64(len(x.pages))
}

// Tree returns the index as it stands, for searching.
func (x *Indexed) Tree(source Source) Tree {
	return Tree{Stream: x.Stream, Length: x.Revision, Index: &x.index, Source: source, Retracted: x.Retracted}
}

// UnsavedPage returns a page of the index that was filled after the snapshot, or nil.
func (x *Indexed) UnsavedPage(key string) []byte {
	if at := slices.IndexFunc(x.pages, func(page store.Entry) bool { return page.Key == key }); at >= 0 {
		return x.pages[at].Value
	}
	return nil
}

// Snapshot appends the entries that make a new snapshot. Call Saved once they are stored.
func (x *Indexed) Snapshot(entries []store.Entry, appendState func([]byte) []byte) []store.Entry {
	head := append(make([]byte, 0, 256), SnapshotFormat)
	if len(x.Revisions) > 0 {
		head = x.appendTo(append(head[:0], formatWithRetractions))
	}
	head = wire.AppendUint(head, x.Revision)
	return append(append(entries, x.pages...), store.Entry{Key: SnapshotKey(x.Stream), Value: appendState(x.index.AppendTo(head))})
}

// Saved notes that the entries from Snapshot are stored.
func (x *Indexed) Saved() { x.SnapshotRevision, x.pages = x.Revision, nil }
