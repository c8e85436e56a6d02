package reports

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/sqlkit"
	"github.com/skyledger/skyledger/projections"
)

// rowsPerDrop keeps the deletion of an old generation from holding up the other views.
const rowsPerDrop = 2000

// shelf implements projections.Shelf for the view that fills these tables. The first gives its name.
type shelf struct {
	db     *DB
	tables []string
}

func (s shelf) Catalog(ctx context.Context) (c projections.Catalog, err error) {
	err = sqlkit.EachRow(ctx, s.db.read, "SELECT live_number, live_version, next_number, next_version FROM view_catalogs WHERE name = ?",
		[]any{s.tables[0]}, func(row *sql.Rows) error {
			return row.Scan(&c.Live.Number, &c.Live.Version, &c.Next.Number, &c.Next.Version)
		})
	return c, err
}

func (s shelf) SetCatalog(ctx context.Context, from, to projections.Catalog) error {
	values := []any{to.Live.Number, to.Live.Version, to.Next.Number, to.Next.Version, s.tables[0]}
	return s.db.transact(ctx, func(tx *sql.Tx) error {
		if from == (projections.Catalog{}) {
			return compareAndSet(ctx, tx, s.db.insertNew+` view_catalogs (live_number, live_version, next_number, next_version, name)
				VALUES (?, ?, ?, ?, ?)`, values...)
		}
		return compareAndSet(ctx, tx, `UPDATE view_catalogs SET live_number = ?, live_version = ?, next_number = ?, next_version = ?
			WHERE name = ? AND live_number = ? AND next_number = ?`, append(values, from.Live.Number, from.Next.Number)...)
	})
}

func (s shelf) DropBefore(ctx context.Context, generation int) error {
	// The checkpoints go first, so that a follower which still runs somewhere stops writing.
	_, err := s.db.write.ExecContext(ctx, "DELETE FROM view_checkpoints WHERE name = ? AND generation < ?", s.tables[0], generation)
	for _, table := range s.tables {
		for deleted := int64(rowsPerDrop); err == nil && deleted == rowsPerDrop; {
			deleted, err = sqlkit.Affect(ctx, s.db.write, s.db.deleteOld(table), generation, rowsPerDrop)
		}
	}
	return err
}

func (s shelf) checkpoint(ctx context.Context, generation int) (checkpoint projections.Checkpoint, err error) {
	err = sqlkit.EachRow(ctx, s.db.read, "SELECT checkpoint FROM view_checkpoints WHERE name = ? AND generation = ?",
		[]any{s.tables[0], generation}, func(row *sql.Rows) error { return scanJSON(row, &checkpoint) })
	return checkpoint, err
}

func (s shelf) moveCheckpoint(ctx context.Context, tx *sql.Tx, generation int, from, to projections.Checkpoint) error {
	text, err := json.Marshal(to)
	if err != nil {
		return err
	}
	values := []any{to.ID.String(), string(text), s.tables[0], generation}
	if from.Mark == (events.Mark{}) {
		// A follower that slept through a rebuild must not start its dropped generation again.
		return compareAndSet(ctx, tx, s.db.insertNew+` view_checkpoints (event_id, checkpoint, name, generation) SELECT ?, ?, ?, ?
			FROM (SELECT COUNT(*) AS newer FROM view_catalogs WHERE name = ? AND live_number > ?) AS live WHERE newer = 0`,
			append(values, s.tables[0], generation)...)
	}
	return compareAndSet(ctx, tx, "UPDATE view_checkpoints SET event_id = ?, checkpoint = ? WHERE name = ? AND generation = ? AND event_id = ?",
		append(values, from.ID.String())...)
}

// scanJSON decodes a row's first column, and scans any others.
func scanJSON(row *sql.Rows, into any, others ...any) error {
	var text sql.RawBytes
	if err := row.Scan(append([]any{&text}, others...)...); err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
