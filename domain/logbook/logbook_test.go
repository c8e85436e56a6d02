package logbook

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/wire"
)

var midnight = time.Date(2030, 5, 1, 0, 0, 0, 0, time.UTC).UnixMilli()

type change func(*point.Point)

func at(seconds int64, changes ...change) point.Point {
	p := point.Point{Time: midnight + seconds*second}
	for _, change := range changes {
		change(&p)
	}
	return p
}

func with(r point.Reading, value float64) change { return func(p *point.Point) { p.Set(r, value) } }
func km(value float64) change                    { return with(point.Odometer, value*1000) }
func by(source string) change                    { return func(p *point.Point) { p.Source = source } }
func flagged(f point.Flags) change               { return func(p *point.Point) { p.Flags = f } }

// offset is a place near the equator, in metres.
func offset(east, north float64) change {
	return func(p *point.Point) {
		p.Set(point.Lng, 10+east/111_319.49)
		p.Set(point.Lat, north/110_574.28)
	}
}

func north(metres float64) change { return offset(0, metres) }

// daysOf folds points that are in order, and passes every state through its stored form.
func daysOf(t *testing.T, drone bool, points ...point.Point) []Day {
	days := []Day{{Drone: drone}}
	for i := range points {
		if last := &days[len(days)-1]; points[i].Time >= last.Until {
			days = append(days, last.Next(DateOf(points[i].Time, time.UTC), time.UTC))
		}
		today := &days[len(days)-1]
		today.Add(&points[i])
		in := wire.NewReader(today.AppendTo(nil))
		if today.Read(&in); in.Err() != nil || in.More() {
			t.Fatalf("the day does not read back: %v", in.Err())
		}
	}
	return days[1:]
}

func equal(t *testing.T, what string, got, want any, margin float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, margin), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func mileageOf(days []Day) (metres []float64) {
	for i := range days {
		ranked, _ := days[i].Mileage(nil)
		metres = append(metres, ranked[0].DistanceM)
	}
	return metres
}

func TestMileage(t *testing.T) {
	type points = []point.Point
	const tomorrow = 86_400
	random := rand.New(rand.NewPCG(1, 2))
	var parked, creeping points
	for s := range int64(1001) {
		parked = append(parked, at(s, offset(20*random.Float64(), 20*random.Float64())))
		creeping = append(creeping, at(s, north(float64(s)*0.7)))
	}
	for name, c := range map[string]struct {
		points points
		want   []float64
	}{
		"from the last earlier reading": {points{at(0, km(10)), at(900, km(15)), at(3*tomorrow, km(22)), at(3*tomorrow+900, km(23))}, []float64{5000, 8000}},
		"a reset":                       {points{at(0, km(900)), at(900, km(905)), at(1800, km(0)), at(2700, km(3))}, []float64{8000}},
		"a reset overnight":             {points{at(0, km(900)), at(tomorrow, km(1)), at(tomorrow+900, km(3))}, []float64{0, 2000}},
		"a dropout to zero":             {points{at(0, km(50)), at(3600, km(0)), at(3700, km(0)), at(7200, km(60))}, []float64{10_000}},
		"a spike":                       {points{at(0, km(50)), at(60, km(9999)), at(120, km(52))}, []float64{2000}},
		"a spike that ends the day":     {points{at(0, km(50)), at(80_000, km(5000)), at(tomorrow, km(52))}, []float64{0, 2000}},
		"a spike after a night":         {points{at(0, km(150)), at(tomorrow, km(2100)), at(tomorrow+3600, km(160)), at(tomorrow+7200, km(200))}, []float64{0, 50_000}},
		"a spike a day later":           {points{at(0, km(200)), at(tomorrow, km(5100)), at(2*tomorrow, km(260))}, []float64{0, 0, 60_000}},
		"a long haul, then a reset":     {points{at(0, km(900)), at(40_000, km(1800)), at(41_000, km(0)), at(42_000, km(3))}, []float64{903_000}},
		"a new odometer":                {points{at(0, km(50)), at(60, km(70_000)), at(120, km(70_001))}, []float64{1000}},
		"rounding backwards":            {points{at(0, km(50)), at(1, km(49.95)), at(2, km(49.99)), at(60, km(50.5))}, []float64{500}},
		"the odometer before the track": {points{at(0, km(1), north(0)), at(60, km(2), north(700))}, []float64{1000}},
		"round a corner":                {points{at(0, north(0)), at(30, north(300)), at(60, offset(400, 300))}, []float64{700}},
		"across midnight":               {points{at(tomorrow-60, north(0)), at(tomorrow-30, north(300)), at(tomorrow, north(500))}, []float64{300, 200}},
		"a wild fix":                    {points{at(0, north(0)), at(10, north(90_000)), at(20, north(200))}, []float64{200}},
		"a wild first fix":              {points{at(0, north(90_000)), at(10, north(0)), at(20, north(200))}, []float64{200}},
		"a stretch of wild fixes":       {points{at(0, north(0)), at(1, north(9000)), at(2, north(9000)), at(3, north(0)), at(9, north(100))}, []float64{100}},
		"parked":                        {parked, []float64{0}},
		"creeping":                      {creeping, []float64{700}},
		"short legs at speed":           {points{at(0, north(0)), at(1, north(9), with(point.Speed, 9)), at(2, north(0), with(point.Speed, 9))}, []float64{18}},
		"a drone that was carried":      {points{at(0, north(0), flagged(point.OnGround)), at(3600, north(9000), flagged(point.InAir))}, []float64{0}},
	} {
		equal(t, name, mileageOf(daysOf(t, false, c.points...)), c.want, 0.5)
	}
}

func TestDaysOfOtherLengths(t *testing.T) {
	for _, c := range []struct {
		zone, date, start string
		hours             float64
	}{
		{"Europe/Zurich", "2025-03-30", "2025-03-29T23:00:00Z", 23},
		{"Europe/Zurich", "2025-10-26", "2025-10-25T22:00:00Z", 25},
		{"America/Havana", "2025-03-09", "2025-03-09T05:00:00Z", 23}, // it has no midnight
		{"America/Havana", "2025-11-02", "2025-11-02T04:00:00Z", 25}, // it has two
		{"Pacific/Kiritimati", "2025-01-01", "2024-12-31T10:00:00Z", 24},
	} {
		zone, zoneErr := timetable.Zone(c.zone)
		date, err := ParseDate(c.date)
		if zoneErr != nil || err != nil {
			t.Fatal(zoneErr, err)
		}
		d := new(Day).Next(date, zone)
		equal(t, c.zone, []any{events.Instant(d.Start).Format(time.RFC3339), float64(d.Until-d.Start) / hour, DateOf(d.Until-1, zone).String()},
			[]any{c.start, c.hours, c.date}, 0)
	}
}

func TestElection(t *testing.T) {
	sound := []point.Point{at(0, by("a"), km(10)), at(600, by("a"), km(11))}
	for reason, c := range map[string]struct {
		rival      []point.Point
		priorities map[string]int
		winner     string
		distanceM  float64
	}{
		"only_source":   {[]point.Point{at(1, by("b"))}, map[string]int{"b": 9}, "a", 1000},
		"priority":      {[]point.Point{at(1, by("b"), km(500)), at(601, by("b"), km(502))}, map[string]int{"a": -1}, "b", 2000},
		"odometer":      {[]point.Point{at(1, by("b"), north(0)), at(2, by("b"), north(0)), at(3, by("b"), north(0))}, nil, "a", 1000},
		"fewer_faults":  {[]point.Point{at(1, by("b"), km(500)), at(2, by("b"), km(0)), at(601, by("b"), km(502))}, nil, "a", 1000},
		"more_readings": {[]point.Point{at(1, by("b"), km(500)), at(2, by("b"), km(500)), at(601, by("b"), km(502))}, nil, "b", 2000},
		"name":          {[]point.Point{at(1, by("b"), km(500)), at(601, by("b"), km(502))}, nil, "a", 1000},
	} {
		ranked, why := daysOf(t, false, append(c.rival, sound...)...)[0].Mileage(c.priorities)
		equal(t, reason, []any{why, ranked[0].Source, ranked[0].DistanceM}, []any{reason, c.winner, c.distanceM}, 0)
	}
}

// tripsOf gives each trip's first and last second, distance and stops.
func tripsOf(days []Day) (trips [][4]float64) {
	for i := range days {
		for _, trip := range days[i].Trips(func(date Date) *Day {
			if next := int(date - days[0].Date); next < len(days) {
				return &days[next]
			}
			return nil
		}) {
			trips = append(trips, [4]float64{float64(trip.Start-midnight) / second, float64(trip.End-midnight) / second, trip.DistanceM(), float64(trip.Stops)})
		}
	}
	return trips
}

func TestTrips(t *testing.T) {
	type want = [][4]float64
	air, ground := flagged(point.InAir), flagged(point.OnGround)
	equal(t, "a stop, then parking", tripsOf(daysOf(t, false,
		at(0, north(0)), at(100, north(0)), at(160, north(600)), at(250, north(600)), at(300, north(1000)),
		at(600, north(1000)), at(660, north(400)), at(5000, north(400)), at(5010, north(450)),
	)), want{{100, 300, 1000, 1}, {600, 660, 600, 0}}, 0.1)
	equal(t, "a bounce, a landing, and a flight that falls silent", tripsOf(daysOf(t, true,
		at(0, north(0), ground), at(10, north(0), air), at(30, north(200), ground), at(35, north(200), air), at(50, north(310), ground), at(55, north(310), ground),
		at(90, north(310), air), at(100, north(410), air), at(800, north(410), air), at(810, ground),
	)), want{{10, 50, 310, 0}, {90, 100, 100, 0}, {800, 810, 0, 0}}, 0.1)
	equal(t, "over midnight, by two links", tripsOf(daysOf(t, true,
		at(86_390, north(0), air), at(86_401, north(100), air, by("lte")), at(86_410, north(200), air),
		at(86_419, north(300), air, by("lte")), at(86_420, north(300), ground),
	)), want{{86_390, 86_420, 300, 0}}, 0.1)
}

func TestCounter(t *testing.T) {
	var g gauge
	for _, value := range []float64{100, 130, 129, 131, 4, 10} { // a correction, and then a restart
		g.add(point.NumberValue(value))
	}
	equal(t, "increase and sum", []float64{g.counter.Increase, g.counter.Sum}, []float64{30 + 2 + 4 + 6, 504}, 0)
	g.add(point.NumberValue(math.MaxFloat64))
	g.add(point.NumberValue(math.MaxFloat64))
	equal(t, "a sum too large", g.counter.Sum, math.MaxFloat64, 0)
}

func TestADaysDistanceIsShownOnce(t *testing.T) {
	type points = []point.Point
	const tuesday, wednesday, thursday = 86_400, 2 * 86_400, 3 * 86_400
	phone := by("phone")
	monday := points{at(0, km(100)), at(900, km(110))}
	byPhone := points{at(tuesday, phone, north(0)), at(tuesday+900, phone, north(30_000))}
	for name, c := range map[string]struct {
		later points
		want  []float64
	}{
		"another source":       {append(byPhone, at(wednesday, km(145)), at(wednesday+900, km(160))), []float64{30_000, 20_000}},
		"its own track":        {points{at(tuesday, north(0)), at(tuesday+900, north(30_000)), at(wednesday, km(160))}, []float64{30_000, 20_000}},
		"for two days":         {append(byPhone, at(wednesday, phone, north(35_000)), at(thursday, km(160))), []float64{30_000, 5000, 15_000}},
		"that showed too much": {append(byPhone, at(wednesday, km(139)), at(wednesday+900, km(149))), []float64{30_000, 10_000}},
		"then a dropout":       {append(byPhone, at(wednesday, km(0)), at(wednesday+900, km(160))), []float64{30_000, 20_000}},
		"then a reset":         {append(byPhone, at(wednesday, km(0)), at(wednesday+900, km(7))), []float64{30_000, 7000}},
		"a track that was silent": {
			append(byPhone, at(wednesday, km(140)), at(wednesday+900, km(150)), at(thursday, phone, north(45_000))), []float64{30_000, 10_000, 5000},
		},
	} {
		equal(t, name, mileageOf(daysOf(t, false, slices.Concat(monday, c.later)...))[1:], c.want, 0.5)
	}
}
