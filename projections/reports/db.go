// Package reports is the views that are kept in SQL: devices, fences, plans and alerts.
// A row is an aggregate as the API shows it, beside the columns that lists filter by.
package reports

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"github.com/skyledger/skyledger/migrations"
)

// DB is the database of the report views.
type DB struct {
	read, write *sql.DB
	// among is a condition that a column is one of any number of texts.
	among func(column string, values []string) condition
}

// OpenSQLite opens or creates the embedded database in a file.
func OpenSQLite(ctx context.Context, path string) (*DB, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// A power cut may lose the last commits, checkpoint and all, and the log brings them back.
	source := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() +
		"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=cache_size(-16000)"
	read, readErr := sql.Open("sqlite", source)
	write, writeErr := sql.Open("sqlite", source+"&_txlock=immediate")
	if err := errors.Join(readErr, writeErr); err != nil {
		return nil, err
	}
	read.SetMaxOpenConns(8)
	read.SetMaxIdleConns(8)
	write.SetMaxOpenConns(1) // SQLite has one writer, and Go queues more fairly than its busy handler

	db := &DB{read: read, write: write, among: func(column string, values []string) condition {
		list, _ := json.Marshal(append([]string{}, values...)) // text always encodes
		return condition{column + " IN (SELECT value FROM json_each(?))", []any{string(list)}}
	}}
	if err := db.migrate(ctx, goose.DialectSQLite3); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s (it can be deleted, and is then rebuilt): %w", path, err), db.Close())
	}
	return db, nil
}

func (db *DB) migrate(ctx context.Context, dialect goose.Dialect) error {
	files, err := fs.Sub(migrations.Reports, "reports")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db.write, files)
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

// Close closes the database.
func (db *DB) Close() error { return errors.Join(db.read.Close(), db.write.Close()) }

func (db *DB) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := db.write.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the first error says more
		return err
	}
	return tx.Commit()
}
