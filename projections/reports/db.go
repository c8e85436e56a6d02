// Package reports is the views that are kept in SQL: devices, fences, plans, alerts, and the fleet's days.
// In all but the last, a row is an aggregate as the API shows it, beside the columns that lists filter by.
package reports

import (
	"context"
	"database/sql"
	"errors"
	"io"

	"github.com/skyledger/skyledger/internal/sqlkit"
)

const migrationsFolder = "reports"

// DB is the database of the report views.
type DB struct {
	read  pool
	write *sql.DB
	dialect
	// private means that no other process uses it, so a view may keep in memory what it has yet to store.
	private bool
	scratch scratch
}

type pool interface {
	sqlkit.Session
	io.Closer
}

// dialect is the little that SQLite and MySQL cannot say alike.
type dialect struct {
	// insertNew begins an INSERT that leaves a row alone if it is there already.
	insertNew string
	// overwrite follows an INSERT, and sets columns of a row that is there already. Offered is the format of a column's new value.
	overwrite, offered string
	// among is a condition that a column is one of any number of texts.
	among func(column string, values []string) condition
	// deleteOld deletes rows of a generation, up to a limit. It takes those two arguments.
	deleteOld func(table string) string
}

// Close closes the database.
func (db *DB) Close() error {
	return errors.Join(db.read.Close(), db.write.Close(), db.scratch.close())
}

func (db *DB) transact(ctx context.Context, work func(*sql.Tx) error) error {
	return sqlkit.Transact(ctx, db.write, work)
}

// Ping reports whether the database answers.
func (db *DB) Ping(ctx context.Context) error { return db.write.PingContext(ctx) }
