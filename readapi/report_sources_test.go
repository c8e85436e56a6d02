package readapi

import (
	"context"
	"errors"
	"testing"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/tracks"
)

var errNoTracks = errors.New("this view holds no tracks")

// awaitedTracks counts the waits for a write.
type awaitedTracks struct {
	atHead[tracks.Generation]
	waits int
}

func (v *awaitedTracks) Await(_ context.Context, position events.Position) error {
	if position != (events.Position{}) {
		v.waits++
	}
	return nil
}

func (*awaitedTracks) Catalog() projections.Catalog { return projections.Catalog{} }

func (*awaitedTracks) Read(context.Context, func(tracks.Generation) error) error { return errNoTracks }

type logThrough struct {
	emptyLog
	head events.Position
}

func (l logThrough) Head(context.Context) (events.Mark, error) {
	return events.Mark{Position: l.head}, nil
}

func TestAReportWaitsOnceForEachSlice(t *testing.T) {
	written, first, second := events.Position{Commit: 1}, new(awaitedTracks), new(awaitedTracks)
	r := Reads{Log: logThrough{head: written}}
	r.Views.Tracks = &projections.Sliced[tracks.Generation]{Parts: []projections.Source[tracks.Generation]{first, second}}
	who := &asker{Caller: &domain.Caller{Tenant: "t"}, Fresh: Fresh{After: events.Horizon{Position: written}}}
	for _, id := range "abcdefgh" {
		if _, err := r.usualInterval(t.Context(), who, events.TelemetryKind.Stream("t", string(id)), "", events.AllTime); !errors.Is(err, errNoTracks) {
			t.Fatal(err)
		}
	}
	if first.waits != 1 || second.waits != 1 {
		t.Errorf("it waited %d and %d times", first.waits, second.waits)
	}
}
