package geo_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// Heights are drawn in decimetres above the ground, where they compare exactly, and then stated in any datum.
func TestOverlapAgreesWithBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		groundDm := rng.IntN(20_000)
		ground := &events.Height{M: float64(groundDm) / 10, Ref: events.AMSL}
		state := func(dm int, ref events.Datum) *events.Height {
			if ref == events.AMSL {
				dm += groundDm
			}
			return &events.Height{M: float64(dm) / 10, Ref: ref}
		}
		draw := func() (floor, ceiling int, band events.Band) {
			datums := []events.Datum{events.AGL, events.Takeoff, events.AMSL}
			floor = rng.IntN(12) * 101
			ceiling = floor + (1+rng.IntN(6))*101
			return floor, ceiling, events.Band{Floor: state(floor, datums[rng.IntN(3)]), Ceiling: state(ceiling, datums[rng.IntN(3)])}
		}
		floorA, ceilingA, a := draw()
		floorB, ceilingB, b := draw()
		var want events.Band
		if floor, ceiling := max(floorA, floorB), min(ceilingA, ceilingB); floor < ceiling {
			want = events.Band{Floor: state(floor, a.Floor.Ref), Ceiling: state(ceiling, a.Ceiling.Ref)}
		}
		wantMet := want.Floor != nil

		for _, grounds := range [][2]*events.Height{{ground, nil}, {nil, ground}, {ground, ground}} {
			got, met, uncertain := overlap(a, b, grounds[0], grounds[1])
			if diff := cmp.Diff([]any{want, wantMet, false}, []any{got, met, uncertain}); diff != "" {
				t.Fatalf("%v to %v and %v to %v over %v (-want +got):\n%s", a.Floor, a.Ceiling, b.Floor, b.Ceiling, ground, diff)
			}
		}
		// Without the ground it may err only towards a conflict, and must say so.
		if _, met, uncertain := overlap(a, b, nil, nil); met != wantMet && (!met || !uncertain) {
			t.Fatalf("%v to %v and %v to %v: met is %v, uncertain %v", a.Floor, a.Ceiling, b.Floor, b.Ceiling, met, uncertain)
		}
	}
}

// overlap compares two flights' bands near Zurich, where sea level lies 47.37 m above the ellipsoid.
func overlap(a, b events.Band, groundA, groundB *events.Height) (shared events.Band, met, uncertain bool) {
	site := geo.SiteAt(8.5189, 47.3566, groundA)
	return site.Overlap(a, b, site.LevelOf(groundB))
}

func TestSeaAndEllipsoidCompareThroughTheGeoid(t *testing.T) {
	low := events.Band{Floor: &events.Height{M: 10, Ref: events.AMSL}, Ceiling: &events.Height{M: 20, Ref: events.AMSL}}
	for floor, want := range map[float64]bool{67.3: true, 67.4: false} {
		if _, met, uncertain := overlap(low, events.Band{Floor: &events.Height{M: floor, Ref: events.WGS84}}, nil, nil); met != want || uncertain {
			t.Errorf("from %v m: met %v, uncertain %v", floor, met, uncertain)
		}
	}
}

// The expected values are PROJ's.
func TestGeoid(t *testing.T) {
	for _, c := range [][3]float64{{10.5, 0.5, 10.236}, {8.5189, 47.3566, 47.368}, {149.1658, -35.3623, 19.441}, {-121.1679, 38.7196, -29.376}, {179.9, -16.8, 52.454}, {180, 90, 13.606}, {-180, -90, -29.534}} {
		if got := geo.GeoidM(c[0], c[1]); math.Abs(got-c[2]) > 0.011 {
			t.Errorf("at %v, %v: got %v, want %v", c[0], c[1], got, c[2])
		}
	}
}

func TestHeightOf(t *testing.T) {
	hill := &events.Height{M: 400, Ref: events.AMSL}
	type readings map[point.Reading]float64
	unknown := math.NaN()
	for name, c := range map[string]struct {
		readings
		takeoff *events.Height
		want    [4]float64 // above take-off, the ground, the sea and the ellipsoid
	}{
		"a DJI aircraft":          {readings{point.HeightTakeoff: 15, point.HeightWGS84: 462.37}, nil, [4]float64{15, 15, 415, 462.37}},
		"only above the sea":      {readings{point.HeightAMSL: 3000}, nil, [4]float64{unknown, unknown, 3000, 3047.37}},
		"with a device's ground":  {readings{point.HeightWGS84: 497.37}, hill, [4]float64{50, 50, 450, 497.37}},
		"with its own take-off":   {readings{point.HeightAMSL: 450, point.TakeoffLevel: 420}, nil, [4]float64{30, 30, 450, 497.37}},
		"over a valley":           {readings{point.HeightTakeoff: 10, point.HeightAGL: 210, point.Ground: 200}, nil, [4]float64{10, 210, 410, 457.37}},
		"only above its take-off": {readings{point.HeightTakeoff: 10}, nil, [4]float64{10, 10, unknown, unknown}},
	} {
		var p point.Point
		p.Set(point.Lng, 8.5189)
		p.Set(point.Lat, 47.3566)
		for r, value := range c.readings {
			p.Set(r, value)
		}
		for i, datum := range events.Datums {
			if got, known := geo.HeightOf(&p, datum, c.takeoff); known == math.IsNaN(c.want[i]) || known && got != c.want[i] {
				t.Errorf("%s, above %s: got %v (known %v), want %v", name, datum, got, known, c.want[i])
			}
		}
	}
}

func TestBandsOverDifferentGrounds(t *testing.T) {
	band := func(floor, ceiling float64, ref events.Datum) events.Band {
		return events.Band{Floor: &events.Height{M: floor, Ref: ref}, Ceiling: &events.Height{M: ceiling, Ref: ref}}
	}
	const takeoff, agl = events.Takeoff, events.AGL
	hill, valley := &events.Height{M: 480, Ref: events.AMSL}, &events.Height{M: 440, Ref: events.AMSL}
	for name, tc := range map[string]struct {
		onHill, other  events.Band
		otherGround    *events.Height
		met, uncertain bool
	}{
		"level above the sea":         {band(0, 40, takeoff), band(40, 80, takeoff), valley, true, false},
		"just above":                  {band(0, 40, takeoff), band(80, 120, takeoff), valley, false, false},
		"alike, and apart":            {band(10, 40, takeoff), band(10, 40, takeoff), valley, false, false},
		"beneath a floor on the hill": {band(0, 40, takeoff), band(10, 30, takeoff), valley, true, false},
		"one above ground":            {band(0, 40, agl), band(40, 80, takeoff), valley, true, false},
		"both above ground":           {band(0, 40, agl), band(40, 80, agl), valley, true, false},
		"both follow the terrain":     {band(10, 40, agl), band(10, 40, agl), valley, true, false},
		"clear either way":            {band(10, 40, agl), band(80, 120, agl), valley, false, false},
		"one ground unknown":          {band(0, 40, takeoff), band(40, 80, takeoff), nil, false, false},
		"grounds in two datums":       {band(0, 40, takeoff), band(40, 80, takeoff), &events.Height{M: 487.37, Ref: events.WGS84}, true, false},
	} {
		shared, met, uncertain := overlap(tc.onHill, tc.other, hill, tc.otherGround)
		_, metBack, _ := overlap(tc.other, tc.onHill, tc.otherGround, hill)
		if met != tc.met || metBack != tc.met || uncertain != tc.uncertain || met && shared.Floor.M >= shared.Ceiling.M {
			t.Errorf("%s: met %v (%v the other way round), uncertain %v, from %v to %v", name, met, metBack, uncertain, shared.Floor, shared.Ceiling)
		}
	}
}
