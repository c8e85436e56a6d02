package reports

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/internal/sqlkit"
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

type term struct{ column, value string }

// ledBy matches a condition, which may be none, and every term that has a value. It leaves only the first one's index of use.
func ledBy(where condition, terms ...term) condition {
	for _, t := range terms {
		if where.text != "" {
			t.column = "COALESCE(" + t.column + ", '')"
		}
		where = all(where, equal(t.column, t.value))
	}
	return where
}

// replaceRows inserts or overwrites rows, given as their values one after another.
func replaceRows(ctx context.Context, tx *sql.Tx, table string, columns []string, values []any) error {
	return sqlkit.Insert{Into: "REPLACE INTO " + table, Columns: columns, MostRows: rowsPerStatement}.Run(ctx, tx, values)
}

// updateRows is replaceRows for rows that mostly exist. It changes them in place, and leaves their key's index alone.
func (d dialect) updateRows(ctx context.Context, tx *sql.Tx, table string, key, columns []string, values []any) error {
	var sets []string
	for _, column := range columns {
		sets = append(sets, column+" = "+fmt.Sprintf(d.offered, column))
	}
	return sqlkit.Insert{
		Into: "INSERT INTO " + table, Columns: slices.Concat(key, columns), Suffix: d.overwrite + " " + strings.Join(sets, ", "), MostRows: rowsPerStatement,
	}.Run(ctx, tx, values)
}

// compareAndSet runs a statement that must change a row.
func compareAndSet(ctx context.Context, tx *sql.Tx, statement string, args ...any) error {
	changed, err := sqlkit.Affect(ctx, tx, statement, args...)
	if err == nil && changed == 0 {
		return projections.ErrMoved
	}
	return err
}
