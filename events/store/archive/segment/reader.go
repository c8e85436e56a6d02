package segment

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/wire"
)

// Reader reads one segment, and checks each part that it reads. It is safe for concurrent use.
// It keeps the indexes and dictionaries that it has needed, and no events.
type Reader struct {
	file            file
	directory, runs *Table
	shared          *dictionaries
	indexRef        Ref
	index           atomic.Pointer[blockIndex]
}

// Open reads a segment's root.
func Open(ctx context.Context, source Source, root Ref) (*Reader, error) {
	f, content, err := openFile(ctx, source, root)
	if err != nil {
		return nil, err
	}
	content, isSegment := bytes.CutPrefix(content, []byte(magic))
	if !isSegment {
		return nil, damaged("it is not a segment")
	}
	in := wire.NewReader(content)
	if found := in.Uint(); found != format {
		return nil, fmt.Errorf("segment format %d is %w", found, wire.ErrNewer)
	}
	r := &Reader{file: f, shared: newDictionaries(), indexRef: readRef(&in)}
	r.directory, r.runs = newTable(f, in.Field(), false), newTable(f, in.Field(), false)
	r.shared.forms.table, r.shared.shapes.table = newTable(f, in.Field(), true), newTable(f, in.Field(), true)
	if r.shared.templates.table = newTable(f, in.Field(), true); in.Err() != nil {
		return nil, damaged("its root is malformed")
	}
	return r, nil
}

// Points visits a stream's points in a period of device time, both ends included, in the order of their revisions.
// They have their receipt time and sender, and no frame. Copies are left out. Visit may keep a point by value.
func (r *Reader) Points(ctx context.Context, stream events.Stream, from, to int64, visit func(revision int64, p *point.Point) error) error {
	var e event
	return r.eachRun(ctx, stream, func(row int, entry Entry) error {
		if !entry.Overlaps(from, to) {
			return nil
		}
		run, err := openRun(ctx, r.runs, row, entry)
		if err != nil {
			return err
		}
		for run.frames = nil; run.more(); {
			if err := run.next(ctx, r.shared, &e); err != nil {
				return err
			}
			points := run.pointsOf(&e)
			for i := range points {
				if p := &points[i]; from <= p.Time && p.Time <= to {
					p.Received = e.points.Received
					p.Attribute(run.actor(&e))
					if err := visit(run.revision, p); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
}

// ReadStream returns up to limit of a stream's records, from the given revision on.
func (r *Reader) ReadStream(ctx context.Context, stream events.Stream, from int64, limit int) ([]events.Record, error) {
	index, err := r.blockIndex(ctx)
	if err != nil {
		return nil, err
	}
	var b block
	first, last := index.refs[0], index.refs[len(index.refs)-1]
	blocks := r.file.readingAhead(first.Offset, last.End())
	return r.readStream(ctx, stream, from, limit, index, func(number int64, row, before int) (*envelope, error) {
		if err := b.load(ctx, blocks, index, number); err != nil {
			return nil, err
		}
		return b.envelope(b.find(row, before))
	})
}

// ReadContents is ReadStream without the blocks. The records have no id, position, time, correlation id or idempotency key.
func (r *Reader) ReadContents(ctx context.Context, stream events.Stream, from int64, limit int) ([]events.Record, error) {
	blank := &envelope{ownTime: true}
	return r.readStream(ctx, stream, from, limit, new(blockIndex), func(int64, int, int) (*envelope, error) { return blank, nil })
}

// envelopeFinder returns the envelope of a run's event that has so many of the run's events before it in a block.
type envelopeFinder func(block int64, row, before int) (*envelope, error)

func (r *Reader) readStream(ctx context.Context, stream events.Stream, from int64, limit int, index *blockIndex, find envelopeFinder) ([]events.Record, error) {
	var records []events.Record
	var e event
	err := r.eachRun(ctx, stream, func(row int, entry Entry) error {
		if entry.Last < from || len(records) >= limit {
			return nil
		}
		run, err := openRun(ctx, r.runs, row, entry)
		if err != nil {
			return err
		}
		for inBlock, before := int64(-1), 0; run.more() && len(records) < limit; before++ {
			if err := run.next(ctx, r.shared, &e); err != nil {
				return err
			}
			if number := run.block(index); number != inBlock {
				inBlock, before = number, 0
			}
			if run.revision < from {
				continue
			}
			envelope, err := find(inBlock, row, before)
			if err != nil {
				return err
			}
			var record events.Record
			if err := run.fill(ctx, r.shared, &e, envelope, &record); err != nil {
				return err
			}
			records = append(records, record)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return records, nil
}

// Holds reports whether the marked event is in the segment. A mark with no id stands for any event at its position.
func (r *Reader) Holds(ctx context.Context, mark events.Mark) (bool, error) {
	index, err := r.blockIndex(ctx)
	if err != nil {
		return false, err
	}
	number, _ := slices.BinarySearchFunc(index.lasts, mark.Position, events.Position.Compare)
	if number == len(index.lasts) {
		return false, nil
	}
	var b block
	if err := b.load(ctx, r.file, index, int64(number)); err != nil {
		return false, err
	}
	for i := 0; ; i++ {
		e, err := b.envelope(i)
		if err != nil {
			return false, err
		}
		if !e.position.Before(mark.Position) {
			return mark.Matches(events.Mark{Position: e.position, ID: e.id}), nil
		}
	}
}

func (r *Reader) blockIndex(ctx context.Context) (*blockIndex, error) {
	if index := r.index.Load(); index != nil {
		return index, nil
	}
	data, err := r.file.part(ctx, r.indexRef)
	if err != nil {
		return nil, err
	}
	index, err := parseBlockIndex(data)
	if err == nil {
		r.index.Store(index)
	}
	return index, err
}
