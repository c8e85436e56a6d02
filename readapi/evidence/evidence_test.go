package evidence

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/events/pebblelog"
)

// A bundle's signature cannot catch these, since whoever has the key can sign it again.
func TestAnEventMustBeTheOneThatIsProved(t *testing.T) {
	record, err := events.Encode(&events.PlanRejected{Grounds: events.Grounds{Reason: "<wind>"}}, events.NewOrigin("approver", time.Now()))
	shown, shownErr := record.Public()
	if err != nil || shownErr != nil {
		t.Fatal(err, shownErr)
	}
	proof := merkle.Inclusion{Canonical: record.AppendCanonical(nil)}
	checkpoint := &merkle.Checkpoint{Size: 1, Root: tlog.RecordHash(proof.Canonical)}
	if err := checkEvent(&shown, &proof, checkpoint); err != nil {
		t.Fatal(err)
	}

	record.Data, shown.Data = []byte("{}"), json.RawMessage("{}")
	if checkEvent(&shown, &proof, checkpoint) == nil {
		t.Error("other data has passed beside a true proof")
	}
	if checkEvent(&shown, &merkle.Inclusion{Canonical: record.AppendCanonical(nil)}, checkpoint) == nil {
		t.Error("an event that is not in the log has passed")
	}
}

func TestChartHoldsAcrossTheAntimeridian(t *testing.T) {
	west, east := []float64{179.99, 60}, []float64{-179.99, 60}
	m := frame([][]float64{west, east}, 0)
	got := [2]spot{m.spot(west), m.spot(east)}
	if want := [2]spot{{X: 88, Y: 240}, {X: 792, Y: 240}}; got != want || math.Round(704/m.perMetre) != 1112 {
		t.Errorf("got %v, %.0f m apart; want %v, 1112 m apart", got, 704/m.perMetre, want)
	}
}

func TestEventsBesideThePeriodAreProvedToo(t *testing.T) {
	log, err := pebblelog.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	all := make([]events.Record, 8)
	for i := range all {
		all[i] = events.PointsRecord(nil, events.NewOrigin("gateway", time.Now()))
	}
	appended := log.Append(t.Context(), []events.Append{{Stream: events.TelemetryKind.Stream("default", "d1"), Records: all}})
	neighbours, err := neighboursOf(t.Context(), log, slices.Concat(all[:2], all[5:7]))
	var got []int64
	for _, r := range neighbours {
		got = append(got, r.Revision)
	}
	if err = errors.Join(appended[0].Err, err, log.Close()); err != nil || !slices.Equal(got, []int64{3, 5, 8}) {
		t.Errorf("got revisions %v, %v; want 3, 5 and 8", got, err)
	}
}
