package mysql

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/internal/commits"
	"github.com/skyledger/skyledger/events/store/internal/forget"
	"github.com/skyledger/skyledger/internal/sqlkit"
)

// Commits are fetched in pages that grow, since many readers stop early.
const (
	firstPage   = 16
	largestPage = 128
)

// rooms hold pages of telemetry, which several readers each fetch in full.
var rooms = sync.Pool{New: func() any { return new([]byte) }}

// Read implements store.Log. It reads up to the head as that was at the start.
func (l *Log) Read(ctx context.Context, after events.Position, kinds events.Kinds, limit int, visit store.Visitor) (events.Mark, error) {
	h, err := l.readHead(ctx)
	if err != nil {
		return events.Mark{}, err
	}
	reading := commits.Reading{After: after, Limit: limit, Visit: visit}
	return reading.Result(h.Mark, l.walk(ctx, h, after, kinds, firstPage, reading.Take))
}

// walk visits whole commits, from that of a position up to a head. It holds no connection while it does.
func (l *Log) walk(ctx context.Context, h head, after events.Position, kinds events.Kinds, pageSize int, visit store.Visitor) error {
	isTrimmed := func(through events.Position) bool { return kinds.Has(events.TelemetryKind) && after.Before(through) }
	if isTrimmed(h.trimmed) {
		return store.ErrTrimmed
	} else if !after.Before(h.Position) {
		return nil
	}
	var room *[]byte
	if kinds.Has(events.TelemetryKind) {
		room = rooms.Get().(*[]byte)
		defer rooms.Put(room)
	}
	for from := max(after.Commit, 1); ; pageSize = min(2*pageSize, largestPage) {
		query := h.selectPage(from, kinds, pageSize)
		if query == "" {
			return nil
		}
		page, trimmed, err := l.fetch(ctx, query, nil, room)
		if err != nil {
			return err
		} else if isTrimmed(trimmed) {
			return store.ErrTrimmed
		}
		if err := visitEach(page, visit); err != nil || len(page) < pageSize {
			return err
		}
		from = page[len(page)-1].number + 1
		after = events.Position{Commit: from - 1, Offset: eventsPerCommit}
	}
}

// selectPage merges a range of the index for each kind that has commits left. It is empty when none has.
func (h *head) selectPage(from uint64, kinds events.Kinds, size int) string {
	var ranges []string
	unwanted := false
	for kind, last := range h.lastCommit {
		if last >= from && kinds.Has(events.Kind(kind)) {
			ranges = append(ranges, fmt.Sprintf(` FROM log_commits FORCE INDEX (log_commits_by_kind)
				WHERE kind = %d AND number BETWEEN %d AND %d ORDER BY number LIMIT %d)`, kind, from, last, size))
		} else if last >= from {
			unwanted = true
		}
	}
	// A merge takes the server temporary tables, which most readers can do without.
	switch {
	case len(ranges) == 0:
		return ""
	case !unwanted:
		return fmt.Sprintf("(SELECT number, packed FROM log_commits FORCE INDEX (PRIMARY) WHERE number BETWEEN %d AND %d ORDER BY number LIMIT %d)", from, h.Position.Commit, size)
	case len(ranges) == 1:
		return "(SELECT number, packed" + ranges[0]
	}
	return fmt.Sprintf(`SELECT c.number, c.packed FROM (SELECT number FROM ((SELECT number%s) AS merged ORDER BY number LIMIT %d) AS page
		STRAIGHT_JOIN log_commits c FORCE INDEX (PRIMARY) ON c.number = page.number`, strings.Join(ranges, " UNION ALL (SELECT number"), size)
}

// fetch returns commits in order, and how far telemetry was trimmed at that moment. One statement reads both.
// Unless room is nil, the commits overwrite it.
func (l *Log) fetch(ctx context.Context, query string, args []any, room *[]byte) (page []commit, trimmed events.Position, err error) {
	if room != nil {
		*room = (*room)[:0]
	}
	err = l.eachRow(ctx, query+" UNION ALL SELECT 0, trimmed FROM log_head", args, func(row *sql.Rows) error {
		var c commit
		var packed sql.RawBytes
		if err := row.Scan(&c.number, &packed); err != nil || c.number == 0 {
			return cmp.Or(err, trimmed.UnmarshalText(packed))
		} else if room == nil {
			c.packed = bytes.Clone(packed)
		} else {
			*room = append(*room, packed...)
			c.packed = slices.Clip((*room)[len(*room)-len(packed):])
		}
		page = append(page, c)
		return nil
	})
	if err != nil {
		return nil, trimmed, fmt.Errorf("fetch events: %w", err)
	}
	// The server would sort blobs on disk.
	slices.SortFunc(page, func(a, b commit) int { return cmp.Compare(a.number, b.number) })
	return page, trimmed, nil
}

func visitEach(page []commit, visit store.Visitor) error {
	for _, c := range page {
		if err := c.each(visit); err != nil {
			return err
		}
	}
	return nil
}

// visitNumbered visits the commits that have the given numbers, which rise. It returns how far telemetry was trimmed by then.
func (l *Log) visitNumbered(ctx context.Context, numbers []uint64, visit store.Visitor) (trimmed events.Position, err error) {
	for part := range slices.Chunk(numbers, largestPage) {
		var page []commit
		page, trimmed, err = l.fetch(ctx, "SELECT number, packed FROM log_commits WHERE number IN ("+sqlkit.Repeat("?", len(part))+")", sqlkit.Args(part), nil)
		if err = cmp.Or(err, visitEach(page, visit)); err != nil {
			break
		}
	}
	return trimmed, err
}

// ReadStream implements store.Log.
func (l *Log) ReadStream(ctx context.Context, stream events.Stream, from int64, limit int) ([]events.Record, error) {
	from = max(from, 1)
	numbers, err := l.commitsOf(ctx, stream, from, limit)
	if err != nil {
		return nil, err
	}
	count := len(numbers)
	records := make([]events.Record, 0, count)
	trimmed, err := l.visitNumbered(ctx, slices.Compact(numbers), func(r *events.Record) error {
		if r.Stream == stream && r.Revision == from+int64(len(records)) && len(records) < count {
			records = append(records, r.Clone())
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case commits.BeginsTrimmed(stream, numbers, records, trimmed):
		return nil, forget.Lacks(stream, from, true)
	case len(records) < count:
		return nil, forget.Lacks(stream, from+int64(len(records)), false)
	}
	return records, nil
}

// Holds implements store.Log.
func (l *Log) Holds(ctx context.Context, mark events.Mark) (bool, error) {
	if mark == (events.Mark{}) {
		return true, nil
	}
	var there *events.Record
	trimmed, err := l.visitNumbered(ctx, []uint64{mark.Position.Commit}, func(r *events.Record) error {
		if r.Position == mark.Position {
			there = new(*r)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	return forget.Held(mark, there, trimmed)
}
