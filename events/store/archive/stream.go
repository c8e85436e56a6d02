package archive

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/archive/segment"
)

const (
	// A short read decodes only the events that it asks for. Once a stream has had shortRead events decoded of late,
	// its reader is likely to go on, and eventsPerPart are fetched at a time.
	shortRead     = 256
	eventsPerPart = 1024
)

// partKey names some of a stream's events in a segment.
type partKey struct {
	streamKey
	first, count int64
	contentOnly  bool
}

func bytesOf(records []events.Record) (size int) {
	const envelope = 256
	for i := range records {
		size += envelope + len(records[i].Data)
	}
	return size
}

// ReadStream implements store.Log.
func (l *Log) ReadStream(ctx context.Context, stream events.Stream, from int64, limit int) ([]events.Record, error) {
	from = max(from, 1)
	var archived []events.Record
	for len(archived) < limit {
		recent, err := l.backend.ReadStream(ctx, stream, from+int64(len(archived)), limit-len(archived))
		if len(archived) > 0 && err == nil {
			return append(archived, recent...), nil
		} else if !errors.Is(err, store.ErrTrimmed) || store.IsRecentOnly(ctx) {
			return recent, err
		}
		s := &streamReading{stream: stream, from: from, limit: limit, records: archived}
		if err := l.withCatalog(ctx, func(c *catalog) error { return l.readStream(ctx, c.edge, s) }); err != nil {
			return nil, err
		} else if len(s.records) == len(archived) {
			return nil, fmt.Errorf("revision %d of %s: %w", s.next(), stream, errBeyondCatalog)
		}
		archived = s.records
	}
	return archived, nil
}

// streamReading is a ReadStream under way.
type streamReading struct {
	stream  events.Stream
	from    int64
	limit   int
	records []events.Record
}

func (s *streamReading) next() int64 { return s.from + int64(len(s.records)) }
func (s *streamReading) full() bool  { return len(s.records) == s.limit }

func (l *Log) readStream(ctx context.Context, refs []ref, s *streamReading) error {
	refs, err := l.fromRevision(ctx, refs, s.stream, s.next())
	for ; err == nil && len(refs) > 0 && !s.full(); refs = refs[1:] {
		var n *node
		var e entry
		switch n, e, err = l.lookUp(ctx, refs[0], s.stream); {
		case err != nil || e.Stream == "":
		case n.segment == nil:
			err = l.readStream(ctx, e.holders(n), s)
		default:
			err = refs[0].named(l.readParts(ctx, &refs[0], n.segment, e, s))
		}
	}
	return err
}

// fromRevision leaves out, by bisection, the objects in which a stream ends before a revision.
func (l *Log) fromRevision(ctx context.Context, refs []ref, stream events.Stream, revision int64) ([]ref, error) {
	low, high := 0, len(refs)
	for low < high {
		middle := (low + high) / 2
		var e entry
		at := middle
		for ; at < high && e.Stream == ""; at++ {
			var err error
			if _, e, err = l.lookUp(ctx, refs[at], stream); err != nil {
				return nil, err
			}
		}
		switch {
		case e.Stream == "" || e.First > revision:
			high = middle
		case e.Last < revision:
			low = at
		default:
			return refs[at-1:], nil
		}
	}
	return refs[low:], nil
}

func (l *Log) readParts(ctx context.Context, r *ref, reader *segment.Reader, e entry, s *streamReading) error {
	key, read := partKey{streamKey: streamKey{r.Name, s.stream}, contentOnly: store.IsContentOnly(ctx, r.last.Position)}, reader.ReadStream
	if key.contentOnly {
		read = reader.ReadContents
	}
	decoded, err := l.decoded.get(ctx, key, func() (*atomic.Int64, error) { return new(atomic.Int64), nil })
	if err != nil {
		return err
	}
	for !s.full() && s.next() <= e.Last {
		if s.next() < e.First {
			return fmt.Errorf("revision %d of %s: %w", s.next(), s.stream, errBeyondCatalog)
		}
		key.first, key.count = s.next(), min(int64(s.limit-len(s.records)), e.Last-s.next()+1)
		if decoded.Load()+key.count > shortRead {
			key.first -= (key.first - e.First) % eventsPerPart
			key.count = min(eventsPerPart, e.Last-key.first+1)
		}
		records, err := l.parts.get(ctx, key, func() ([]events.Record, error) {
			decoded.Add(key.count)
			return read(ctx, s.stream, key.first, int(key.count))
		})
		if err != nil {
			return err
		} else if int64(len(records)) != key.count {
			return fmt.Errorf("%w: it lacks events of %s", segment.ErrDamaged, s.stream)
		}
		for i := s.next() - key.first; i < key.count && !s.full(); i++ {
			s.records = append(s.records, records[i].Clone())
		}
	}
	return nil
}
