package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain/logbook"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/pebble"
	"github.com/skyledger/skyledger/events/timeindex"
	"github.com/skyledger/skyledger/internal/wire"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/sqlview"
	"github.com/skyledger/skyledger/projections/viewtest"
	"github.com/skyledger/skyledger/test/sqlrig"
)

// fleetRig runs the view over a real log, one step at a time.
type fleetRig struct {
	*sqlrig.Rig
	log  *countingLog
	view *Days
}

type countingLog struct {
	store.Store
	eventsRead int
}

func (l *countingLog) ReadStream(ctx context.Context, stream events.Stream, from int64, limit int) ([]events.Record, error) {
	records, err := l.Store.ReadStream(ctx, stream, from, limit)
	l.eventsRead += len(records)
	return records, err
}

func newFleetRig(r *sqlrig.Rig) *fleetRig {
	log, err := pebble.Open(r.TempDir())
	r.Must(err)
	r.Cleanup(func() { r.Must(log.Close()) })
	f := &fleetRig{Rig: r, log: &countingLog{Store: log}}
	f.start(1)
	return f
}

// start opens a generation afresh, as after a crash.
func (f *fleetRig) start(generation int) { f.view = sqlrig.Open(f.Rig, View(f.DB, f.log), generation) }

func (f *fleetRig) happen(stream events.Stream, happened ...events.Event) {
	a := store.Append{Stream: stream, Expected: f.Lengths[stream]}
	for _, e := range happened {
		record, err := events.Encode(e, events.NewOrigin("someone", sqlrig.Noon))
		f.Must(err)
		a.Records = append(a.Records, record)
	}
	f.Lengths[stream] += int64(len(happened))
	f.Must(f.log.Append(f.Context(), []store.Append{a})[0].Err)
}

// send records each point as an event of its own.
func (f *fleetRig) send(id string, points ...point.Point) {
	var happened []events.Event
	for i := range points {
		happened = append(happened, &events.PointsRecorded{Points: points[i : i+1]})
	}
	f.happen(events.TelemetryKind.Stream("t", id), happened...)
}

func (f *fleetRig) catchUp() {
	from, err := f.view.Checkpoint(f.Context())
	f.Must(err)
	last := from.Mark
	commit := func(to events.Mark) {
		if to != from.Mark {
			f.Must(f.view.Commit(f.Context(), from, projections.Checkpoint{Mark: to}))
			from.Mark = to
		}
	}
	to, err := f.log.Read(f.Context(), from.Position, View(f.DB, f.log).Kinds, store.NoLimit, func(r *events.Record) error {
		if r.Type != events.PointsRetractedType {
			last = r.Mark()
			return f.view.Apply(r)
		}
		commit(last)
		before := from
		from.Mark, last = r.Mark(), r.Mark()
		return inspection.Retract(f.Context(), f.view, r.Clone().Stream, nil, before, from)
	})
	f.Must(err)
	commit(to)
}

func (f *fleetRig) work() {
	for more := true; more; {
		var err error
		more, err = f.view.Work(f.Context())
		f.Must(err)
	}
}

// shown is everything that the view has of a device.
func (f *fleetRig) shown(id string) (lines []string) {
	f.catchUp()
	f.work()
	f.Must(f.view.EachDay(f.Context(), DayFilter{Tenant: "t", To: 1 << 20, DeviceIDs: []string{id}}, func(day *DeviceDay) error {
		hours, err := f.view.Hours(f.Context(), "t", day)
		lines = append(lines, fmt.Sprintf("%s %x %v", day.Date, day.AppendTo(nil), hours))
		return err
	}))
	return lines
}

// eventful is some days of two sources, with stops, silences, ties, wild readings and a change of the clocks.
func eventful(random *rand.Rand) (points []point.Point) {
	now, lat, odometer := time.Date(2030, 10, 25, 20, 0, 0, 0, time.UTC).UnixMilli(), 47.0, 5e6
	for i := range 400 {
		now += []int64{0, 1, 5, 20, 20, 20, 90, 400, 7000}[random.IntN(9)] * 1000
		if i%150 == 149 {
			now += 40 * time.Hour.Milliseconds()
		}
		step := []float64{0, 0, 8, 150}[random.IntN(4)]
		lat, odometer = lat+step/111_000, odometer+step
		p := point.Point{Time: now, Stated: now, Source: []string{"", "", "lte"}[random.IntN(3)], EventID: fmt.Sprint(i)}
		wild := float64(random.IntN(20) / 19)
		p.Set(point.Lng, 8+wild)
		p.Set(point.Lat, lat)
		if p.Source == "" && i/100 != 1 {
			p.Set(point.Odometer, odometer*(1-wild))
		}
		if random.IntN(3) == 0 {
			p.Metrics = point.MetricsOf([]point.Metric{{Name: "lot", Value: fmt.Sprint(i / 9)}, {Name: "output", Value: float64(i%70) / 10}}...)
		}
		points = append(points, p)
	}
	slices.SortFunc(points, func(a, b point.Point) int { return point.Compare(&a, &b) })
	return points
}

func daysDoNotDependOnArrival(r *sqlrig.Rig) {
	f, seed := newFleetRig(r), rand.Uint64()
	random, tenant := rand.New(rand.NewPCG(seed, 0)), events.TenantKind.Stream("t", "t")
	r.Logf("seed %d", seed)
	points := eventful(random)
	arrivals := map[string][]point.Point{"ordered": points, "reversed": slices.Clone(points), "shuffled": slices.Clone(points), "jostled": slices.Clone(points)}
	slices.Reverse(arrivals["reversed"])
	shuffle := func(p []point.Point) { random.Shuffle(len(p), func(i, j int) { p[i], p[j] = p[j], p[i] }) }
	shuffle(arrivals["shuffled"])
	for few := range slices.Chunk(arrivals["jostled"], 7) {
		shuffle(few)
	}
	arrivals["backlog"] = slices.Concat(points[:100], points[300:], points[100:300])

	f.happen(tenant, &events.TenantCreated{Policy: events.Policy{TimeZone: "Asia/Tokyo"}})
	for sent := 0; sent < len(points); sent += 25 {
		if sent == 100 {
			f.happen(tenant, &events.TenantChanged{Policy: events.Policy{TimeZone: "Europe/Zurich"}})
		}
		for id, points := range arrivals {
			f.send(id, points[sent:sent+25]...)
		}
		switch f.catchUp(); random.IntN(4) {
		case 0:
			f.start(1)
		case 1, 2:
			f.shown("shuffled")
		}
	}

	// The rules alone, given the points in order, say what is right.
	zone, err := time.LoadLocation("Europe/Zurich")
	r.Must(err)
	var want []string
	var day logbook.Day
	var hours []logbook.Hour
	for i := range points {
		if points[i].Time >= day.Until {
			day, hours = day.Next(logbook.DateOf(points[i].Time, zone), zone), nil
			want = append(want, "")
		}
		if ended := day.Add(&points[i]); ended != nil {
			hours = append(hours, *ended)
		}
		sofar := hours
		if last := day.LastHour(); last != nil {
			sofar = append(slices.Clip(hours), *last)
		}
		want[len(want)-1] = fmt.Sprintf("%s %x %v", day.Date, day.AppendTo(nil), sofar)
	}
	for generation := 1; generation <= 2; generation++ {
		for id := range arrivals {
			r.Equal(fmt.Sprintf("%s, in generation %d", id, generation), f.shown(id), want)
		}
		f.start(2)
	}
}

func aNewZoneHoldsUpNoReader(r *sqlrig.Rig) {
	f, tenant := newFleetRig(r), events.TenantKind.Stream("t", "t")
	at := func(hours time.Duration) point.Point {
		ms := time.Date(2030, 5, 1, 0, 0, 0, 0, time.UTC).Add(hours * time.Hour).UnixMilli()
		return point.Point{Time: ms, Stated: ms}
	}
	dates := func(tenant string) (dates []string) {
		f.catchUp()
		r.Must(f.view.EachDay(r.Context(), DayFilter{Tenant: tenant, To: 1 << 20}, func(day *DeviceDay) error {
			dates = append(dates, day.Date.String())
			return nil
		}))
		left, err := f.view.InFormerZone(r.Context(), tenant)
		if r.Must(err); left > 0 {
			dates = append(dates, fmt.Sprint(left, " in the former zone"))
		}
		return dates
	}
	f.happen(tenant, &events.TenantCreated{Policy: events.Policy{TimeZone: "UTC"}})
	f.send("a", at(20), at(68), at(92))
	r.Equal("before", dates("t"), []string{"2030-05-01", "2030-05-03", "2030-05-04"})

	f.happen(tenant, &events.TenantChanged{Policy: events.Policy{TimeZone: "Asia/Tokyo"}})
	f.happen(events.TelemetryKind.Stream("other", "a"), &events.PointsRecorded{Points: []point.Point{at(20)}})
	f.send("a", at(116))
	r.Equal("another tenant", dates("other"), []string{"2030-05-01"})
	r.Must(f.view.Close())
	f.start(1)
	r.Equal("its own, after a restart", dates("t"), []string{"2030-05-01", "2030-05-03", "2030-05-04", "2030-05-05", "1 in the former zone"})

	f.work()
	f.send("a", at(19)) // it must not bring the old zone's days back
	r.Equal("afterwards", dates("t"), []string{"2030-05-02", "2030-05-04", "2030-05-05", "2030-05-06"})
}

func TestANewZoneIsSavedInSmallParts(t *testing.T) {
	const devices, days = 3 * rowsPerSave / 200, 100
	f := newFleetRig(sqlrig.New(t, sqlrig.SQLite))
	f.register(devices)
	f.happenToEach(events.TelemetryKind, devices, func(int) events.Event {
		e := &events.PointsRecorded{Points: make([]point.Point, days)}
		for day := range e.Points {
			at := sqlrig.Noon.AddDate(0, 0, day).UnixMilli()
			e.Points[day] = point.Point{Time: at, Stated: at}
		}
		return e
	})
	f.catchUp()
	f.Must(f.view.behind.Save(f.Context()))
	f.happen(events.TenantKind.Stream("t", "t"), &events.TenantChanged{Policy: events.Policy{TimeZone: "Asia/Tokyo"}})
	f.catchUp()

	var saved []int
	f.view.behind.Write = func(ctx context.Context, from, to projections.Checkpoint) error {
		rows := 0
		for _, d := range f.view.memory.devices {
			if d.pending != nil {
				rows += len(d.pending.days)
			}
		}
		saved = append(saved, rows)
		return f.view.save(ctx, from, to)
	}
	f.work()
	f.Must(f.view.Close())
	if slices.Max(saved) > rowsPerSave+days || len(saved) > 2 {
		t.Errorf("the saves had %v rows", saved)
	}
}

// A device that keeps sending a little out of order must not have its whole day read each time.
func disorderCostsOnlyItsOwnStretch(r *sqlrig.Rig) {
	f := newFleetRig(r)
	at := func(second int) point.Point {
		ms := sqlrig.Noon.Add(time.Duration(second) * time.Second).UnixMilli()
		return point.Point{Time: ms, Stated: ms}
	}
	const earlier, rounds = 3000, 20
	var points []point.Point
	for second := range earlier {
		points = append(points, at(second))
	}
	f.send("a", points...)
	for round := range rounds {
		f.send("a", at(earlier+2*round+1), at(earlier+2*round))
		f.snapshot("a")
		f.shown("a")
	}
	if f.log.eventsRead < earlier || f.log.eventsRead > 2*earlier {
		r.Errorf("read %d events again; want the day's %d about once", f.log.eventsRead, earlier)
	}
}

// snapshot saves a device's time index, as the recorder does.
func (f *fleetRig) snapshot(id string) {
	stream := events.TelemetryKind.Stream("t", id)
	records, err := f.log.Store.ReadStream(f.Context(), stream, 1, store.NoLimit)
	f.Must(err)
	var index timeindex.Index
	var entries []store.Entry
	for i := range records {
		e, err := events.Decode(&records[i])
		f.Must(err)
		entries = append(entries, index.Add(stream, records[i].Revision, e)...)
	}
	saved := index.AppendTo(wire.AppendUint(wire.AppendUint(nil, timeindex.SnapshotFormat), len(records)))
	f.Must(f.log.Put(f.Context(), append(entries, store.Entry{Key: timeindex.SnapshotKey(stream), Value: saved})...))
}

func (f *fleetRig) asJSON(rows []projections.Row, err error) string {
	f.Must(err)
	text, err := json.Marshal(rows)
	f.Must(err)
	return string(text)
}

func daysAreComparedAndRepaired(r *sqlrig.Rig) {
	f, stream := newFleetRig(r), events.TelemetryKind.Stream("t", "a")
	f.send("a", eventful(rand.New(rand.NewPCG(1, 1)))...)
	f.catchUp()
	reached, err := f.view.Checkpoint(r.Context())
	r.Must(err)
	scope := projections.Scope{Stream: stream, Generation: 1}
	stored := func() string { return f.asJSON(inspection.Stored(r.Context(), f.view, scope)) }
	derived, err := inspection.Derive(r.Context(), projections.History{Log: f.log, Checkpoint: reached}, scope)
	want := f.asJSON(derived, err)
	r.Equal("sound rows", stored(), want)
	subjects, err := inspection.Subjects(r.Context(), f.view, 1)
	r.Equal("subjects", []any{subjects, err}, []any{[]events.Stream{stream}, nil})

	_, err = r.DB.Write.ExecContext(r.Context(), "UPDATE fleet_hours SET start_ms = start_ms + 86400000 * 1000 WHERE start_ms % 7200000 = 0")
	r.Must(err)
	r.Equal("damaged rows look sound", stored() == want, false)
	r.Must(inspection.Replace(r.Context(), f.view, scope, derived, reached, sqlrig.NewCheckpoint()))
	r.Equal("repaired rows", stored(), want)
}

func daysAreListedInOrderAcrossQueries(r *sqlrig.Rig) {
	f, ids := newFleetRig(r), []string{"a", "a-", "b"}
	var want, got []string
	for i, id := range ids {
		// Their newest days differ, and lie among the others' rows.
		var points []point.Point
		for day := range 500 + 400*i {
			at := sqlrig.Noon.AddDate(0, 0, day)
			points, want = append(points, point.Point{Time: at.UnixMilli(), Stated: at.UnixMilli()}), append(want, at.Format(time.DateOnly)+id)
		}
		f.send(id, points...)
	}
	f.catchUp()
	r.Must(f.view.EachDay(r.Context(), DayFilter{Tenant: "t", To: 1 << 20}, func(day *DeviceDay) error {
		got = append(got, day.Date.String()+day.DeviceID)
		return nil
	}))
	slices.Sort(want)
	r.Equal("days", got, want)
	r.Equal("events read again, though all came in order", f.log.eventsRead, 0)
}

// BenchmarkFleet is the cost of a point that comes in order, with its share of saving.
func BenchmarkFleet(b *testing.B) {
	const devices, perCommit = 200_000, 1000
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	db, err := sqlview.OpenSQLite(b.Context(), b.TempDir()+"/reports.DB")
	must(err)
	log, err := pebble.Open(b.TempDir())
	must(err)
	view, err := View(db, log).Open(b.Context(), 1)
	must(err)
	streams := make([]events.Stream, devices)
	for i := range streams {
		streams[i] = events.TelemetryKind.Stream("t", fmt.Sprint("drone-", i))
	}
	var record events.Record
	var reached projections.Checkpoint
	for n := 0; b.Loop(); n++ {
		if round := n / devices; n%devices == 0 {
			p := point.Point{Time: sqlrig.Noon.UnixMilli() + int64(round)*1000, Flags: point.InAir, Alt: point.HeightTakeoff}
			for reading, value := range map[point.Reading]float64{point.Lng: 8, point.Lat: 47 + float64(round)/1e4, point.Speed: 11, point.HeightTakeoff: 50} {
				p.Set(reading, value)
			}
			p.Stated = p.Time
			record = events.PointsRecord((&events.PointsRecorded{Points: []point.Point{p}}).AppendTo(nil), nil)
		}
		record.Stream = streams[viewtest.Sender(n, devices)]
		if must(view.Apply(&record)); n%perCommit == 0 {
			next := sqlrig.NewCheckpoint()
			must(view.Commit(b.Context(), reached, next))
			reached = next
		}
	}
	must(view.Close())
	must(log.Close())
	must(db.Close())
}

func TestConformance(t *testing.T) {
	sqlrig.OnEachBackend(t, map[string]func(*sqlrig.Rig){
		"days do not depend on arrival":  daysDoNotDependOnArrival,
		"days are listed in order":       daysAreListedInOrderAcrossQueries,
		"a new zone holds up no reader":  aNewZoneHoldsUpNoReader,
		"reports agree with the log":     reportsAgreeWithTheLog,
		"a date that changes is summed":  aDateThatChangesMeanwhileIsSummedAgain,
		"disorder needs no save":         disorderInTheNewestDayNeedsNoSave,
		"a page costs the same":          aPageCostsNoMoreInALargeFleet,
		"comparing a day is cheap":       comparingADayReadsOnlyThatDay,
		"disorder is cheap":              disorderCostsOnlyItsOwnStretch,
		"days are compared and repaired": daysAreComparedAndRepaired,
	})
}
