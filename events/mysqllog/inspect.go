package mysqllog

import (
	"context"
	"database/sql"

	"github.com/skyledger/skyledger/events"
)

// Memos returns a log that is good only for Recall, or nil if the database holds none yet. Unlike Open, it migrates nothing.
func Memos(ctx context.Context, db *sql.DB) (events.Log, error) {
	const query = "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'log_memos'"
	var tables int
	if err := db.QueryRowContext(ctx, query).Scan(&tables); err != nil || tables == 0 {
		return nil, err
	}
	return &Log{db: db}, nil
}
