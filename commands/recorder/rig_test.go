package recorder_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skyledger/skyledger/commands/recorder"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/pebblelog"
	"github.com/skyledger/skyledger/registry"
)

const (
	second = int64(1000)
	minute = 60 * second

	noon     = int64(1_900_000_000_000) // when flights begin
	received = noon + 7*24*60*minute

	// The airspace lies on the equator, where a degree is this long both ways.
	degreeM = 111_195.08
	baseLng = 30.0
)

// meteredLog counts what is read, and can lose its memos.
type meteredLog struct {
	events.Log
	eventsRead atomic.Int64
	memoPrefix string
}

func (l *meteredLog) ReadStream(ctx context.Context, stream events.Stream, from int64, limit int) ([]events.Record, error) {
	records, err := l.Log.ReadStream(ctx, stream, from, limit)
	l.eventsRead.Add(int64(len(records)))
	return records, err
}

func (l *meteredLog) Recall(ctx context.Context, key string) ([]byte, error) {
	return l.Log.Recall(ctx, l.memoPrefix+key)
}

func (l *meteredLog) Remember(ctx context.Context, memos ...events.Memo) error {
	for i := range memos {
		memos[i].Key = l.memoPrefix + memos[i].Key
	}
	return l.Log.Remember(ctx, memos...)
}

func (l *meteredLog) loseMemos() { l.memoPrefix += "+" }

// rig is a tenant on a real log. Its fences lie in a row, from west to east.
type rig struct {
	t        *testing.T
	log      *meteredLog
	registry *registry.Registry
	recorder *recorder.Recorder
	drones   int
}

func newRig(t *testing.T) *rig {
	t.Helper()
	log, err := pebblelog.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, log.Close()) })
	r := &rig{t: t, log: &meteredLog{Log: log}, registry: registry.New(log, "")}
	r.restart()

	r.given(events.TenantKind, domain.DefaultTenant, &events.TenantCreated{Policy: domain.DefaultPolicy})
	for _, terms := range []events.FenceTerms{
		{Name: "tower", Kind: events.NoFly, Footprint: circle(0, 100)},
		{Name: "low", Kind: events.NoFly, Footprint: circle(150, 50), Band: events.Band{Ceiling: &events.Height{M: 80, Ref: events.AGL}}},
		{Name: "mast", Kind: events.NoFly, Footprint: circle(400, 10), MarginM: new(0.0)},
		{Name: "parade", Kind: events.NoFly, Footprint: circle(600, 50), Start: events.Instant(noon + minute), End: events.Instant(noon + 3*minute)},
		{Name: "campus", Kind: events.Restricted, Footprint: circle(800, 60)},
		{Name: "city", Kind: events.KeepIn, Footprint: circle(0, 1000)},
	} {
		r.draw(terms)
	}
	return r
}

// draw adds a fence that has held since before any flight, unless it has a start.
func (r *rig) draw(terms events.FenceTerms) {
	r.t.Helper()
	created, err := new(domain.Fence).Create(terms, events.Instant(noon-minute))
	must(r.t, err)
	r.given(events.FenceKind, terms.Name, created)
}

func circle(eastM, radiusM float64) events.Footprint {
	centre := fmt.Appendf(nil, "[%v, 0]", baseLng+eastM/degreeM)
	return events.Footprint{Geometry: events.Geometry{Type: "Point", Coordinates: centre}, RadiusM: radiusM}
}

func (r *rig) given(kind events.Kind, id string, history ...events.Event) {
	r.t.Helper()
	add := events.Append{Stream: kind.Stream(domain.DefaultTenant, id)}
	for _, e := range history {
		record, err := events.Encode(e, events.NewOrigin("ana", events.Instant(noon-minute)))
		must(r.t, err)
		add.Records = append(add.Records, record)
	}
	must(r.t, r.log.Append(r.t.Context(), []events.Append{add})[0].Err)
}

// newDrone registers a drone whose plan lasts for the first two minutes.
func (r *rig) newDrone() (drone *authority.Craft) {
	r.t.Helper()
	r.drones++
	id := fmt.Sprint("drone-", r.drones)
	window := events.Volume{Start: events.Instant(noon), End: events.Instant(noon + 2*minute)}
	r.given(events.DeviceKind, id, &events.DeviceRegistered{Kind: events.Drone, Approved: true})
	r.given(events.PlanKind, id, &events.PlanSubmitted{Flight: events.Flight{DeviceID: id, Volumes: []events.Volume{window}}}, &events.PlanApproved{})
	must(r.t, r.registry.CatchUp(r.t.Context()))
	r.registry.Read(domain.DefaultTenant, func(a *authority.Authority) { drone = a.Crafts[id] })
	return drone
}

func (r *rig) newRecorder() *recorder.Recorder {
	return recorder.New(r.log, r.registry, watch.SilenceLimits{events.Drone: 30 * time.Second})
}

// restart replaces the recorder without a last snapshot, as a crash does.
func (r *rig) restart() { r.recorder = r.newRecorder() }

func deliveryOf(drone *authority.Craft, points ...events.Point) *recorder.Delivery {
	delivery := &recorder.Delivery{Origin: events.NewOrigin("gateway", events.Instant(received)), Points: slices.Clone(points)}
	for i := range delivery.Points {
		watch.Receive(&delivery.Points[i], received)
		delivery.Crafts = append(delivery.Crafts, drone)
	}
	return delivery
}

func (r *rig) send(drone *authority.Craft, points ...events.Point) {
	r.t.Helper()
	r.record(deliveryOf(drone, points...))
}

// sendApart makes an event of each point, for the price of one commit.
func (r *rig) sendApart(drone *authority.Craft, points ...events.Point) {
	r.t.Helper()
	deliveries := make([]*recorder.Delivery, len(points))
	for i, p := range points {
		deliveries[i] = deliveryOf(drone, p)
	}
	r.record(deliveries...)
}

func (r *rig) record(deliveries ...*recorder.Delivery) {
	r.t.Helper()
	r.recorder.Record(r.t.Context(), deliveries)
	for _, delivery := range deliveries {
		must(r.t, delivery.Err)
	}
}

// stream returns a drone's track, and the last version of each of its incidents, by number.
func (r *rig) stream(drone *authority.Craft) (track []*events.Point, incidents []events.Incident) {
	r.t.Helper()
	records, err := r.log.Log.ReadStream(r.t.Context(), drone.Telemetry, 1, events.NoLimit)
	must(r.t, err)
	byNumber := map[int64]*events.Incident{}
	for i := range records {
		e, err := events.Decode(&records[i])
		must(r.t, err)
		switch e := e.(type) {
		case *events.PointsRecorded:
			for i := range e.Points {
				track = append(track, &e.Points[i])
			}
			for _, progress := range e.Progress {
				byNumber[progress.Number].Progress = progress
			}
		case *events.IncidentChanged:
			byNumber[e.Number] = &e.Incident
		}
	}
	slices.SortFunc(track, events.ComparePoints)
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		incidents = append(incidents, *byNumber[number])
	}
	return track, incidents
}

// account is all that must not depend on how a flight was delivered.
type account struct {
	Track     []events.Point
	Incidents []string
}

func (r *rig) accountOf(drone *authority.Craft) (a account) {
	r.t.Helper()
	track, incidents := r.stream(drone)
	for _, p := range track {
		p.Flags &^= events.Jump // it tells of the neighbours that the point had when it came
		a.Track = append(a.Track, *p)
	}
	for _, i := range incidents {
		if !i.Superseded {
			a.Incidents = append(a.Incidents, describe(&i))
		}
	}
	slices.Sort(a.Incidents)
	return a
}

func describe(i *events.Incident) string {
	seconds := func(at int64) float64 { return float64(at-noon) / float64(second) }
	text := fmt.Sprintf("%s %s %v-%v x%d", i.Type, cmp.Or(i.FenceID, i.Alarm, "-"), seconds(i.First), seconds(i.Last), i.Fixes)
	if i.ClearedAt != 0 {
		text += fmt.Sprint(" cleared ", seconds(i.ClearedAt))
	}
	return text
}

func fix(seconds int, eastM float64) events.Point {
	p := events.Point{Stated: noon + int64(seconds)*second}
	p.Set(events.Lng, baseLng+eastM/degreeM)
	p.Set(events.Lat, 0)
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
