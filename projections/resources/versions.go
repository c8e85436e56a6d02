package resources

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/sqlkit"
	"github.com/skyledger/skyledger/projections/sqlview"
)

// The views of devices, fences and plans have a second table, with a row for each version of a resource.
// Besides the columns of the first, it has the span in which that version held, by recorded time and by position.
var spanColumns = []string{"from_ms", "from_commit", "from_offset", "until_ms", "until_commit", "until_offset", "ms_scale", "commit_scale"}

// logMoment is one end of a version's span.
type logMoment struct{ ms, commit, offset int64 }

// never ends the span of a current version.
var never = logMoment{math.MaxInt64, math.MaxInt64, math.MaxInt64}

// next is when an event took effect. Its time is never before that of the event before it, even if two nodes' clocks differ.
func (m logMoment) next(r *events.Record) logMoment {
	return logMoment{max(m.ms, r.RecordedAt.UnixMilli()), int64(r.Position.Commit), int64(r.Position.Offset)}
}

// spanValues are those of spanColumns.
func spanValues(from, until logMoment) []any {
	return []any{from.ms, from.commit, from.offset, until.ms, until.commit, until.offset, sqlview.Scale(from.ms, until.ms), sqlview.Scale(from.commit, until.commit)}
}

// versions describes the table of versions.
type versions[A any] struct {
	columns  []column[A] // those that only this table has
	statuses []domain.Status
	// indexes names those that a filter may use on this table.
	indexes []string
}

func (t *table[A, P]) versionsTable() string { return t.Tables[1] }

// endVersion ends the stored version of a resource at the event that follows it, and returns that moment.
func (t *table[A, P]) endVersion(ctx context.Context, tx *sql.Tx, revision int64, next *events.Record) (logMoment, error) {
	var from logMoment
	if revision == 0 {
		return from.next(next), nil
	}
	tenant, id := next.Stream.Split()
	where := sqlview.All(t.Within(tenant), sqlview.Where("id = ? AND revision = ?", id, revision))
	err := sqlkit.EachRow(ctx, tx, "SELECT from_ms, from_commit, from_offset FROM "+t.versionsTable()+" WHERE "+where.Text, where.Args,
		func(row *sql.Rows) error { return row.Scan(&from.ms, &from.commit, &from.offset) })
	until := from.next(next)
	if err == nil {
		_, err = tx.ExecContext(ctx, "UPDATE "+t.versionsTable()+" SET "+strings.Join(spanColumns, " = ?, ")+" = ? WHERE "+where.Text,
			append(spanValues(from, until), where.Args...)...)
	}
	return until, err
}

// heldAt matches the versions that held at a cut and, unless it is empty, had a status. Its index starts with the status,
// so that the plans which were pending at some time are found without reading those that were closed by then.
func (h *versions[A]) heldAt(cut *events.Cut, status domain.Status) sqlview.Filter {
	f, unit, at := sqlview.Filter{Where: sqlview.Where("from_ms <= ? AND until_ms > ?", cut.Time, cut.Time), Index: "time"}, "ms", cut.Time
	if p := cut.Position; p != nil {
		unit, at = "commit", int64(p.Commit)
		f = sqlview.Filter{Index: "position", Where: sqlview.Where("(from_commit < ? OR from_commit = ? AND from_offset <= ?) AND (until_commit > ? OR until_commit = ? AND until_offset > ?)",
			at, at, int64(p.Offset), at, at, int64(p.Offset))}
	}
	statuses := h.statuses
	if status != "" {
		statuses = []domain.Status{status}
	}
	among := sqlview.OneOf("status", statuses...)
	for _, starts := range sqlview.StartsInReach(unit+"_scale", "from_"+unit, at, at) {
		f.Ranges = append(f.Ranges, sqlview.All(among, starts, sqlview.Where("until_"+unit+" >= ?", at)))
	}
	return f
}

// searchAsOf turns a search of the current rows into one of the versions that held at a cut.
func (t *table[A, P]) searchAsOf(s *sqlview.Search, cut *events.Cut, status domain.Status) {
	s.Table, s.Key = t.versionsTable(), s.Key+", revision"
	for i, f := range s.Filters {
		if !slices.Contains(t.versions.indexes, f.Index) {
			s.Filters[i].Index = ""
		}
	}
	if !slices.Contains(t.versions.indexes, s.Whole) {
		s.Whole = ""
	}
	s.Filters = slices.Insert(s.Filters, 0, t.versions.heldAt(cut, status))
}
