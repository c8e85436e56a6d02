package sky

import (
	"reflect"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain/proximity"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/pebble"
	"github.com/skyledger/skyledger/internal/testkit"
)

func TestACopyOfTheLogKnowsTheOpenEncounters(t *testing.T) {
	open := func() store.Store {
		log, err := pebble.Open(t.TempDir())
		testkit.Must(t, err)
		t.Cleanup(func() { testkit.Must(t, log.Close()) })
		return log
	}
	from, to := open(), open()
	created, err := events.Encode(&events.TenantCreated{}, events.NewOrigin("admin", time.Now()))
	testkit.Must(t, err)
	testkit.Must(t, from.Append(t.Context(), []store.Append{{Stream: events.TenantKind.Stream("t", "t"), Records: []events.Record{created}}})[0].Err)
	want := state{Ongoing: []proximity.Report{{DeviceID: "a"}}}
	testkit.Must(t, from.Put(t.Context(), entry(keyOf("t", stateName), want)))

	testkit.Must(t, CopyState(t.Context(), from, to))
	var got state
	if _, err := load(t.Context(), to, keyOf("t", stateName), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
