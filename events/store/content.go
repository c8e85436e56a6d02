package store

import (
	"context"

	"github.com/skyledger/skyledger/events"
)

type contentOnlyKey struct{}

// ContentOnly returns a context for a reader that needs only each event's revision, type, version, actor and data.
// A ReadStream under it may leave the rest zero, which is most of the work of reading the archive.
// Unless through is nil, an event beyond that position still has its position.
func ContentOnly(ctx context.Context, through *events.Position) context.Context {
	return context.WithValue(ctx, contentOnlyKey{}, through)
}

// IsContentOnly reports whether ctx asks only for the content of all events up to a position.
func IsContentOnly(ctx context.Context, last events.Position) bool {
	through, only := ctx.Value(contentOnlyKey{}).(*events.Position)
	return only && (through == nil || !through.Before(last))
}
