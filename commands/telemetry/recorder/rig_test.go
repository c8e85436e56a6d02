package recorder_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/pebble"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/registry"
)

const (
	second = int64(1000)
	minute = 60 * second

	noon     = int64(1_900_000_000_000) // when flights begin
	received = noon + 7*24*60*minute

	// The airspace lies on the equator, where a degree is this long both ways.
	degreeM = 111_319.49
	baseLng = 30.0
)

// meteredLog counts what is read, and can lose its memos.
type meteredLog struct {
	store.Store
	eventsRead atomic.Int64
	memoPrefix string
}

func (l *meteredLog) ReadStream(ctx context.Context, stream events.Stream, from int64, limit int) ([]events.Record, error) {
	records, err := l.Store.ReadStream(ctx, stream, from, limit)
	l.eventsRead.Add(int64(len(records)))
	return records, err
}

func (l *meteredLog) Get(ctx context.Context, key string) ([]byte, error) {
	return l.Store.Get(ctx, l.memoPrefix+key)
}

func (l *meteredLog) Put(ctx context.Context, entries ...store.Entry) error {
	for i := range entries {
		entries[i].Key = l.memoPrefix + entries[i].Key
	}
	return l.Store.Put(ctx, entries...)
}

func (l *meteredLog) loseMemos() { l.memoPrefix += "+" }

// rig is a tenant on a real log. Its fences lie in a row, from west to east.
type rig struct {
	t         *testing.T
	log       *meteredLog
	registry  *registry.Registry
	recorder  *recorder.Recorder
	drones    int
	revisions map[events.Stream]int64
}

func newRig(t *testing.T) *rig {
	t.Helper()
	log, err := pebble.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, log.Close()) })
	r := &rig{t: t, log: &meteredLog{Store: log}, registry: registry.New(log, ""), revisions: map[events.Stream]int64{}}
	r.restart()

	r.given(events.TenantKind, domain.DefaultTenant, &events.TenantCreated{Policy: domain.DefaultPolicy})
	for _, terms := range []events.FenceTerms{
		{Name: "tower", Kind: events.NoFly, Footprint: circle(0, 100)},
		{Name: "low", Kind: events.NoFly, Footprint: circle(150, 50), Band: events.Band{Ceiling: &events.Height{M: 80, Ref: events.AGL}}},
		{Name: "mast", Kind: events.NoFly, Footprint: circle(400, 10), MarginM: new(0.0)},
		{Name: "parade", Kind: events.NoFly, Footprint: circle(600, 50), Start: events.Instant(noon + minute), End: events.Instant(noon + 3*minute)},
		{Name: "campus", Kind: events.Restricted, Footprint: circle(800, 60)},
		{Name: "school", Kind: events.NoFly, Footprint: circle(-300, 40), Schedule: []events.Period{period(20, 45), period(47, 50), period(90, 200), period(700, 900)}},
		{Name: "range", Kind: events.Restricted, Footprint: circle(250, 30), Schedule: []events.Period{period(0, 70), period(100, 800)}},
		{Name: "city", Kind: events.KeepIn, Footprint: circle(0, 1000)},
	} {
		r.draw(terms)
	}
	return r
}

// draw adds a fence that has held since before any flight, unless it has a start.
func (r *rig) draw(terms events.FenceTerms) {
	r.t.Helper()
	created, err := new(domain.Fence).Create(terms, domain.DefaultPolicy, events.Instant(noon-minute))
	must(r.t, err)
	r.given(events.FenceKind, terms.Name, created)
}

func moment(seconds int64) time.Time { return events.Instant(noon + seconds*second) }

func period(from, until int64) events.Period {
	return events.Period{Start: moment(from), End: moment(until), TimeZone: "UTC"}
}

func circle(eastM, radiusM float64) events.Footprint {
	centre := fmt.Appendf(nil, "[%v, 0]", baseLng+eastM/degreeM)
	return events.Footprint{Geometry: events.Geometry{Type: "Point", Coordinates: centre}, RadiusM: radiusM}
}

// fact is an event of the tenant's, some seconds past noon.
type fact struct {
	seconds int64
	kind    events.Kind
	id      string
	event   events.Event
}

func (r *rig) given(kind events.Kind, id string, e events.Event) {
	r.t.Helper()
	r.learn(fact{-60, kind, id, e})
}

func (r *rig) learn(facts ...fact) {
	r.t.Helper()
	for _, f := range facts {
		record, err := events.Encode(f.event, events.NewOrigin("airman", moment(f.seconds)))
		must(r.t, err)
		stream := f.kind.Stream(domain.DefaultTenant, f.id)
		must(r.t, r.log.Append(r.t.Context(), []store.Append{{Stream: stream, Expected: r.revisions[stream], Records: []events.Record{record}}})[0].Err)
		r.revisions[stream]++
	}
	must(r.t, r.registry.CatchUp(r.t.Context()))
}

// volume reaches from the ground up to 60 m.
func volume(where events.Footprint, from, until int64) events.Volume {
	return events.Volume{Footprint: where, Band: events.Band{Ceiling: &events.Height{M: 60, Ref: events.AGL}}, Start: moment(from), End: moment(until)}
}

// approval is the facts of a plan that was approved before any flight.
func approval(id string, drone *airspace.DeviceRef, waived events.Waiver, volumes ...events.Volume) []fact {
	reserved := &events.AirspaceReserved{Plan: events.Versioned{ID: id, Version: 1}, Clearance: events.Clearance{Waived: waived}}
	return []fact{
		{-60, events.PlanKind, id, &events.PlanSubmitted{Flight: events.Flight{DeviceID: drone.ID, Volumes: volumes}}},
		{-60, events.AirspaceKind, events.AirspaceID, reserved},
		{-60, events.PlanKind, id, &events.PlanApproved{}},
	}
}

func (r *rig) newDrone() *airspace.DeviceRef { return r.newDevice(events.Drone) }

func (r *rig) newDevice(kind events.DeviceClass) *airspace.DeviceRef {
	r.t.Helper()
	r.drones++
	id := fmt.Sprint("drone-", r.drones)
	r.given(events.DeviceKind, id, &events.DeviceRegistered{Kind: kind, Approved: true})
	return r.registry.State(domain.DefaultTenant).DeviceState(id).Ref
}

// tick runs the timers at a time, without counting any silence.
func (r *rig) tick(now int64) {
	keeper := func(events.Stream) (alerting.Clock, bool) { return alerting.Clock{Now: now, ListeningSince: now}, true }
	for r.recorder.WarmUp(r.t.Context(), domain.DefaultTenant, keeper) {
	}
	r.recorder.Tick(r.t.Context(), keeper, false)
}

func (r *rig) newRecorder() *recorder.Recorder {
	return recorder.New(r.log, r.registry, alerting.SilenceLimits{events.Drone: 30 * time.Second})
}

// restart replaces the recorder without a last snapshot, as a crash does.
func (r *rig) restart() { r.recorder = r.newRecorder() }

func deliveryOf(drone *airspace.DeviceRef, points ...point.Point) *recorder.Delivery {
	return deliveryAt(received, drone, points...)
}

func deliveryAt(received int64, drone *airspace.DeviceRef, points ...point.Point) *recorder.Delivery {
	delivery := &recorder.Delivery{Tenant: drone.TenantID, Origin: events.NewOrigin("gateway", events.Instant(received)), Points: slices.Clone(points)}
	for i := range delivery.Points {
		alerting.Receive(&delivery.Points[i], received)
		delivery.Devices = append(delivery.Devices, drone)
	}
	return delivery
}

func (r *rig) send(drone *airspace.DeviceRef, points ...point.Point) {
	r.t.Helper()
	r.record(deliveryOf(drone, points...))
}

// sendApart makes an event of each point, for the price of one commit.
func (r *rig) sendApart(drone *airspace.DeviceRef, points ...point.Point) {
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
func (r *rig) stream(drone *airspace.DeviceRef) (track []*point.Point, incidents []events.Incident) {
	r.t.Helper()
	records, err := r.log.Store.ReadStream(r.t.Context(), drone.Telemetry, 1, store.NoLimit)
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
		case *events.PointsRetracted:
			track = slices.DeleteFunc(track, e.Takes)
		case *events.IncidentChanged:
			byNumber[e.Number] = &e.Incident
		}
	}
	slices.SortFunc(track, point.Compare)
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		incidents = append(incidents, *byNumber[number])
	}
	return track, incidents
}

// account is all that must not depend on how a flight was delivered.
type account struct {
	Track     []point.Point
	Incidents []string
}

func (r *rig) accountOf(drone *airspace.DeviceRef) (a account) {
	r.t.Helper()
	track, incidents := r.stream(drone)
	for _, p := range track {
		p.Flags &^= point.Jump // it tells of the neighbours that the point had when it came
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
	fence, _, _ := strings.Cut(i.FenceID, ".") // a drone's own fence ends in its id
	text := fmt.Sprintf("%s %s %v-%v x%d", i.Type, cmp.Or(fence, i.Alarm, "-"), seconds(i.First), seconds(i.Last), i.Fixes)
	if i.Cause != "" {
		text += " " + i.Cause
	}
	if i.RuleID != "" {
		text += fmt.Sprint(" rule v", i.RuleVersion, " at ", i.Value, " confirmed ", max(0, i.ConfirmedAt-noon))
	}
	if i.Imported || i.LiveAt != 0 {
		text += fmt.Sprint(" imported until ", max(0, i.LiveAt-noon))
	}
	if i.Doubted {
		text += fmt.Sprint(" doubted until ", max(0, i.ConfirmedAt-noon))
	}
	if i.LeftAt != 0 {
		text += fmt.Sprint(" left ", seconds(i.LeftAt))
	}
	if i.FenceVersion > 1 {
		text += fmt.Sprint(" v", i.FenceVersion)
	}
	if i.ClearedAt != 0 {
		text += fmt.Sprint(" ", i.ClearReason, " ", seconds(i.ClearedAt))
	}
	return text
}

func fix(seconds int, eastM float64) point.Point {
	p := point.Point{Stated: noon + int64(seconds)*second}
	p.Set(point.Lng, baseLng+eastM/degreeM)
	p.Set(point.Lat, 0)
	return p
}

var must = testkit.Must
