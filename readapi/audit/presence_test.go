package audit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/pebble"
	"github.com/skyledger/skyledger/projections/history"
)

const noon, minute = int64(1_900_000_000_000), int64(60_000)

// The area lies across the antimeridian, and the fleet reports at all rates and often out of order.
func TestTheSweepFindsWhatEachWholeTrackShows(t *testing.T) {
	t.Run("amid the history", func(t *testing.T) { findsAll(t, noon-20*minute, noon+20*minute) })
	t.Run("at its start", func(t *testing.T) { findsAll(t, noon, noon+20*minute) })
	t.Run("at its end", func(t *testing.T) { findsAll(t, noon-20*minute, noon+minute) })
}

func findsAll(t *testing.T, first, end int64) {
	log, err := pebble.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	shape, err := geo.ShapeOf(events.Footprint{Geometry: events.Geometry{Type: "Point", Coordinates: []byte("[180,10]")}, RadiusM: 1500}, 0)
	if err != nil {
		t.Fatal(err)
	}
	drone := domain.Device{Kind: events.Drone}
	q := &Presence{
		Areas:  []*airspace.FenceLayer{{Span: timetable.Span{From: noon, Until: noon + minute}, Shape: shape, Rule: events.NoFly}},
		Device: func(string) domain.Device { return drone },
	}

	random, origin := rand.New(rand.NewPCG(1, 2)), events.NewOrigin("gateway", time.Now())
	want, passes := map[string][]alerting.Visit{}, 0
	var appends []store.Append
	for i := range 300 {
		id, lookout, e := fmt.Sprint(i), alerting.NewLookout(drone, q.Areas...), &events.PointsRecorded{Received: noon}
		longestGap, reach := []int64{minute / 6, 2 * minute, 14 * minute}[i%3], 0.02+0.1*random.Float64()
		for at := first; at < end; at += 1 + random.Int64N(longestGap) {
			p := point.Point{Time: at, Stated: at}
			p.Set(point.Lng, math.Remainder(180+reach*(random.Float64()-0.5), 360))
			p.Set(point.Lat, 10+reach*(random.Float64()-0.5)+float64(i%7/6))
			if i%5 == 0 && random.IntN(2) == 0 {
				p.Protocol = point.MQTT
			}
			p.Attribute(origin.Actor)
			lookout.See(&p)
			e.Points = append(e.Points, p)
		}
		if i%2 == 0 {
			random.Shuffle(len(e.Points), func(a, b int) { e.Points[a], e.Points[b] = e.Points[b], e.Points[a] })
		}
		if len(lookout.Visits) > 0 {
			if want[id] = lookout.Visits; lookout.Visits[0].Fixes == 0 {
				passes++
			}
		}
		appends = append(appends, store.Append{Stream: events.TelemetryKind.Stream("t", id), Records: []events.Record{events.PointsRecord(e.AppendTo(nil), origin)}})
	}
	if passes < 20 || len(want) > 250 {
		t.Fatalf("%d visitors, %d of them between fixes, make a poor test", len(want), passes)
	}
	whole := []history.Stretch{{Through: log.Append(t.Context(), appends)[len(appends)-1].Position}}
	q.Sweep = func(from, to int64) (*Sweep, error) {
		return &Sweep{Log: log, Tenant: "t", Stretches: whole, From: from, To: to, RecordedBy: math.MaxInt64}, nil
	}
	got, err := q.Visits(t.Context())
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
