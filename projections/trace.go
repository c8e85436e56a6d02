package projections

import (
	"context"
	"log/slog"

	"github.com/skyledger/skyledger/events"
)

// trace logs that a request has reached the view, once however many events it wrote in a row.
// Points, what they set off, and history that is read again are too many for any level but debug.
func (f *follower[G]) trace(r *events.Record) {
	level := slog.LevelDebug
	if r.Stream.Kind() != events.TelemetryKind && f.wasAtHead && r.Actor != events.SystemActor {
		level = slog.LevelInfo
	}
	if ctx := context.Background(); slog.Default().Enabled(ctx, level) && r.Correlation != f.traced {
		f.traced = r.Correlation
		slog.Log(ctx, level, "applied an event", "correlationId", f.traced, "view", f.view.Name, "stream", r.Stream, "revision", r.Revision, "type", r.Type)
	}
}
