package notify

import (
	"slices"
	"testing"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/pebblelog"
	"github.com/skyledger/skyledger/registry"
)

func TestAnImportedAlertIsToldOnlyOnceItIsLive(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	log, err := pebblelog.Open(t.TempDir())
	must(err)
	t.Cleanup(func() { must(log.Close()) })
	logged, life := events.Finding{Incident: events.Incident{Imported: true}}, events.Append{Stream: events.AlertKind.Stream("t", "d.1")}
	for _, e := range []events.Event{
		&events.AlertRaised{Finding: logged}, &events.AlertAcknowledged{}, &events.AlertCleared{Finding: logged}, &events.AlertRaised{}, &events.AlertDismissed{},
	} {
		record, err := events.Encode(e, events.NewOrigin(events.SystemActor, time.Now()))
		must(err)
		life.Records = append(life.Records, record)
	}
	must(log.Append(t.Context(), []events.Append{life})[0].Err)

	page, _, _, err := NewFeed(log, registry.New(log, "")).read(t.Context(), events.Position{})
	must(err)
	var told []int64
	for _, n := range page {
		told = append(told, n.Revision)
	}
	if !slices.Equal(told, []int64{4, 5}) {
		t.Errorf("told of revisions %v, want 4 and 5", told)
	}
}
