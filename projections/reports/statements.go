package reports

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/projections"
)

const rowsPerStatement = 50

// condition is a piece of a WHERE clause. Only constants reach its text.
type condition struct {
	text string
	args []any
}

// equal is no condition at all for an empty value.
func equal[T ~string](column string, value T) condition {
	if value == "" {
		return condition{}
	}
	return condition{column + " = ?", []any{string(value)}}
}

// compare is no condition at all for a zero time.
func compare(comparison string, at time.Time) condition {
	if at.IsZero() {
		return condition{}
	}
	return condition{comparison + " ?", []any{at.UnixMilli()}}
}

func all(conditions ...condition) condition {
	var joined condition
	for _, c := range conditions {
		if c.text != "" {
			joined = condition{strings.TrimPrefix(joined.text+" AND "+c.text, " AND "), append(joined.args, c.args...)}
		}
	}
	return joined
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func eachRow(ctx context.Context, db querier, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// replaceRows inserts or overwrites rows, given as their values one after another.
func replaceRows(ctx context.Context, tx *sql.Tx, table string, columns []string, values []any) error {
	row := ",(?" + strings.Repeat(",?", len(columns)-1) + ")"
	for part := range slices.Chunk(values, rowsPerStatement*len(columns)) {
		statement := "REPLACE INTO " + table + " (" + strings.Join(columns, ", ") + ") VALUES " + strings.Repeat(row, len(part)/len(columns))[1:]
		if _, err := tx.ExecContext(ctx, statement, part...); err != nil {
			return err
		}
	}
	return nil
}

// compareAndSet runs a statement that must change a row.
func compareAndSet(ctx context.Context, tx *sql.Tx, statement string, args ...any) error {
	result, err := tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	if err == nil && changed == 0 {
		return projections.ErrMoved
	}
	return err
}
