package proximity

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

const noon = 1_800_000_000_000

type scene struct {
	*airspace.State
	t         testing.TB
	revisions map[events.Stream]int64
}

func newScene(t testing.TB) *scene {
	s := &scene{airspace.New(), t, map[events.Stream]int64{}}
	s.given(events.TenantKind, "t", &events.TenantCreated{})
	return s
}

func (s *scene) given(kind events.Kind, id string, e events.Event) {
	stream := kind.Stream("t", id)
	s.revisions[stream]++
	if err := s.Evolve(e, &events.Record{Stream: stream, Revision: s.revisions[stream], Origin: events.NewOrigin("admin", events.Instant(noon-1))}); err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) planned(id, pilot string) {
	area := events.Footprint{Geometry: events.Geometry{Type: "Point", Coordinates: []byte("[10,0]")}, RadiusM: 100}
	s.given(events.DeviceKind, id, &events.DeviceRegistered{Kind: events.Drone, Approved: true})
	s.given(events.PlanKind, id, &events.PlanSubmitted{Flight: events.Flight{DeviceID: id, PilotID: pilot, Volumes: []events.Volume{
		{Footprint: area, Start: events.Instant(noon), End: events.Instant(noon).Add(time.Hour)},
	}}})
	s.given(events.AirspaceKind, events.AirspaceID, &events.AirspaceReserved{Plan: events.Versioned{ID: id, Version: 1}})
	s.given(events.PlanKind, id, &events.PlanApproved{})
}

// flier flies straight and level, from some metres east and north of a place.
type flier struct {
	id                                  string
	lng, lat                            float64
	east, north, height, speed, heading float64
	flags                               point.Flags
	foreign                             bool
}

func (f flier) at(ms int64) Fix {
	eastM, northM := geo.DegreeM(f.lat)
	sin, cos := math.Sincos(f.heading * math.Pi / 180)
	flown := f.speed * float64(ms) / 1000
	return Fix{
		ID: f.id, Time: noon + ms, Received: noon + ms, Lng: math.Remainder(f.lng+(f.east+flown*sin)/eastM, 360), Lat: f.lat + (f.north+flown*cos)/northM,
		Sea: float32(f.height), Low: unknown, Speed: float32(f.speed), Heading: float32(f.heading), Flags: f.flags | point.InAir, Foreign: f.foreign,
	}
}

func told(reports []Report) (all []string) {
	for _, r := range reports {
		text := fmt.Sprint(r.DeviceID, " ", r.Type, " ", r.AircraftID, r.OtherID, r.FenceID)
		if r.RangeM != nil {
			text += fmt.Sprintf(" %v° %vm", *r.BearingDeg, *r.RangeM)
		}
		if r.AboveM != nil {
			text += fmt.Sprintf(" %+vm", *r.AboveM)
		}
		all = append(all, text)
	}
	slices.Sort(all)
	return all
}

func TestWhoIsTold(t *testing.T) {
	a := flier{id: "a", lng: 10, height: 100}
	for name, c := range map[string]struct {
		others []flier
		want   []string
	}{
		"at one point":         {[]flier{{id: "b", height: 100}}, []string{"a PROXIMITY b 0° 0m 0m", "b PROXIMITY a 0° 0m 0m"}},
		"just within":          {[]flier{{id: "b", east: 49.9, height: 114.9}}, []string{"a PROXIMITY b 90° 50m 15m", "b PROXIMITY a 270° 50m -15m"}},
		"just beside":          {[]flier{{id: "b", north: 50.1, height: 100}}, nil},
		"just above":           {[]flier{{id: "b", height: 115.1}}, nil},
		"closing in time":      {[]flier{{id: "b", north: 249, speed: 10, heading: 180, height: 100}}, []string{"a PROXIMITY b 0° 249m 0m", "b PROXIMITY a 180° 249m 0m"}},
		"closing later":        {[]flier{{id: "b", north: 251, speed: 10, heading: 180, height: 100}}, nil},
		"parting":              {[]flier{{id: "b", north: 60, speed: 10, height: 100}}, nil},
		"the nearer of two":    {[]flier{{id: "b", east: 45, height: 100}, {id: "c", east: -10, height: 100}}, []string{"a PROXIMITY c 270° 10m 0m", "b PROXIMITY a 270° 45m 0m", "c PROXIMITY a 90° 10m 0m"}},
		"a helicopter":         {[]flier{{id: "h", east: 590, height: 240, flags: point.Crewed, foreign: true}}, []string{"a PROXIMITY h 90° 590m 140m"}},
		"an unknown drone":     {[]flier{{id: "u", east: 590, height: 100, foreign: true}}, []string{"~traffic UNIDENTIFIED_AIRCRAFT u"}},
		"one of its pilot's":   {[]flier{{id: "wing", height: 100}}, nil},
		"another pilot's plan": {[]flier{{id: "rival", east: 5, height: 100}}, []string{"a PROXIMITY rival 90° 5m 0m", "rival PROXIMITY a 270° 5m 0m"}},
	} {
		s, sky := newScene(t), NewSky(nil, 0)
		s.planned("a", "ann")
		s.planned("wing", "ann")
		s.planned("rival", "bob")
		sky.See(s.State, nil, a.at(0))
		for _, other := range c.others {
			other.lng = a.lng
			sky.See(s.State, nil, other.at(0))
		}
		if got := told(sky.Changes(noon)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFastClockHidesNobody(t *testing.T) {
	a, b := flier{id: "a", lng: 10, height: 100}, flier{id: "b", lng: 10, north: 300, height: 100, speed: 10, heading: 180}
	fast := func(f Fix, ms int64) Fix {
		f.Time += ms
		return f
	}
	// B comes within 20 s of a's separation at 6 s.
	for name, c := range map[string]struct {
		fixesOfA func(ms int64) []Fix
		firstOfA int64
	}{
		"GPS time":        {func(ms int64) []Fix { return []Fix{fast(a.at(ms), 18_000)} }, 24_000},
		"a second sender": {func(ms int64) []Fix { return []Fix{fast(a.at(ms), 60_000), a.at(ms)} }, 6000},
		"one wrong time": {func(ms int64) []Fix {
			if ms == 2000 {
				return []Fix{fast(a.at(ms), 300_000)}
			}
			return []Fix{a.at(ms)}
		}, 6000},
	} {
		s, sky := newScene(t), NewSky(nil, 0)
		for ms := int64(0); ms <= 6000; ms += 2000 {
			for _, f := range append(c.fixesOfA(ms), b.at(ms)) {
				sky.See(s.State, nil, f)
			}
		}
		reports := sky.Changes(noon + 6000)
		if got, want := told(reports), []string{"a PROXIMITY b 0° 240m 0m", "b PROXIMITY a 180° 240m 0m"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		for _, r := range reports {
			if want := map[string]int64{"a": c.firstOfA, "b": 6000}[r.DeviceID]; r.First-noon != want {
				t.Errorf("%s: the alert of %s begins at %d ms, want %d", name, r.DeviceID, r.First-noon, want)
			}
		}
	}
}

func TestASlowLinkHidesNobody(t *testing.T) {
	const delay = 12_000
	a, b := flier{id: "a", lng: 10, height: 100}, flier{id: "b", lng: 10, north: 440, height: 100, speed: 10, heading: 180}
	s, sky := newScene(t), NewSky(nil, 0)
	for ms := int64(delay); ms <= 20_000; ms += 2000 {
		slow := b.at(ms - delay)
		slow.Received += delay
		sky.See(s.State, nil, slow)
		sky.See(s.State, nil, a.at(ms))
	}
	if got, want := told(sky.Changes(noon+20_000)), []string{"a PROXIMITY b 0° 240m 0m", "b PROXIMITY a 180° 240m 0m"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// oracle steps every pair through every moment, a twentieth of a second at a time. It returns when each flier's spells began and ended.
// A pair that comes within a hair of a limit could go either way, so it runs with the limits a little narrower or wider.
func oracle(fliers []flier, times [][]int64, slackM float64) map[string][][2]int64 {
	spells := map[string][][2]int64{}
	for i, a := range fliers {
		var hits []int64
		for j, b := range fliers {
			if i == j || math.Abs(a.height-b.height) >= 15 {
				continue
			}
			sinA, cosA := math.Sincos(a.heading * math.Pi / 180)
			sinB, cosB := math.Sincos(b.heading * math.Pi / 180)
			for _, at := range slices.Concat(times[i], times[j]) {
				for ahead := at; ahead <= at+20_000 && at >= max(times[i][0], times[j][0]); ahead += 50 {
					seconds := float64(ahead) / 1000
					apart := math.Hypot(b.east-a.east+(b.speed*sinB-a.speed*sinA)*seconds, b.north-a.north+(b.speed*cosB-a.speed*cosA)*seconds)
					if apart < 50+slackM {
						hits = append(hits, at)
					}
					if apart < 50+slackM || apart > 60+(a.speed+b.speed)*float64(at+20_000-ahead)/1000 {
						break
					}
				}
			}
		}
		slices.Sort(hits)
		for _, at := range hits {
			if n := len(spells[a.id]); n > 0 && at-spells[a.id][n-1][1] <= 10_000 {
				spells[a.id][n-1][1] = at
			} else {
				spells[a.id] = append(spells[a.id], [2]int64{at, at})
			}
		}
	}
	return spells
}

func covers(wide, narrow [][2]int64) bool {
	return !slices.ContainsFunc(narrow, func(n [2]int64) bool {
		return !slices.ContainsFunc(wide, func(w [2]int64) bool { return w[0] <= n[0] && n[1] <= w[1] })
	})
}

func TestAgreesWithBruteForce(t *testing.T) {
	for seed, place := range [][2]float64{{10, 0}, {179.999, -17}, {-20, 61}} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		fliers, times := make([]flier, 60), make([][]int64, 60)
		var fixes []Fix
		for i := range fliers {
			fliers[i] = flier{
				id: fmt.Sprint(i), lng: place[0], lat: place[1], east: 2000*random.Float64() - 1000, north: 2000*random.Float64() - 1000,
				height: float64(4 * random.IntN(12)), speed: float64(random.IntN(25)), heading: float64(random.IntN(360)),
			}
			for at, interval := random.Int64N(2000), 1000+random.Int64N(1000); at < 60_000; at += interval {
				times[i], fixes = append(times[i], at), append(fixes, fliers[i].at(at))
			}
		}
		random.Shuffle(len(fixes), func(i, j int) { fixes[i], fixes[j] = fixes[j], fixes[i] })
		got := map[string][][2]int64{}
		for _, r := range Replay(newScene(t).State, nil, fixes) {
			got[r.DeviceID] = append(got[r.DeviceID], [2]int64{r.First - noon, r.Last - noon})
		}
		least, most := oracle(fliers, times, -1), oracle(fliers, times, 1)
		for _, f := range fliers {
			if !covers(got[f.id], least[f.id]) || !covers(most[f.id], got[f.id]) {
				t.Errorf("near %v, %s: got %v, want from %v to %v", place, f.id, got[f.id], least[f.id], most[f.id])
			}
		}
		if len(least) < 15 || len(most) > 55 {
			t.Errorf("near %v, %d to %d fliers meet, which tests little", place, len(least), len(most))
		}
	}
}

func crowd(count int) []flier {
	random, fliers := rand.New(rand.NewPCG(1, 1)), make([]flier, count)
	for i := range fliers {
		fliers[i] = flier{id: fmt.Sprint(i), lng: 10, east: 300 * random.Float64(), north: 300 * random.Float64(), height: 30 + 75*random.Float64(), speed: 5, heading: 360 * random.Float64()}
	}
	return fliers
}

func TestACrowdCostsTheSameForEachDrone(t *testing.T) {
	s, sky, fliers, looked := newScene(t), NewSky(nil, 0), crowd(20_000), 0
	for _, f := range fliers {
		sky.See(s.State, nil, f.at(0))
	}
	if reports := sky.Changes(noon); len(reports) != len(fliers) {
		t.Fatalf("%d reports", len(reports))
	}
	for _, f := range fliers[:50] {
		sky.See(s.State, nil, f.at(1000))
		for _, other := range sky.ours {
			if other.searched == sky.searches {
				looked++
			}
		}
	}
	if looked > 50*2*searchedLater {
		t.Errorf("50 fixes looked at %d drones", looked)
	}
}

func TestAnEncounterOutlastsARestartAndThenEnds(t *testing.T) {
	s, sky := newScene(t), NewSky(nil, 0)
	a, b := flier{id: "a", lng: 10}, flier{id: "b", lng: 10, east: 20}
	sky.See(s.State, nil, a.at(0))
	sky.See(s.State, nil, b.at(0))
	sky.Changes(noon)
	sky = NewSky(sky.Ongoing(), noon+3000)
	sky.See(s.State, nil, a.at(4000))
	sky.See(s.State, nil, b.at(4000))
	if reports := sky.Changes(noon + 16_000); len(reports) > 0 {
		t.Errorf("got %v again", told(reports))
	}
	reports := sky.Changes(noon + 16_001)
	slices.SortFunc(reports, func(a, b Report) int { return cmp.Compare(a.DeviceID, b.DeviceID) })
	if len(reports) != 2 || reports[0].First != noon || reports[0].Until != noon+14_000 {
		t.Errorf("got %+v", reports)
	}
	if sky.Forget(noon + 70_000); !sky.Empty() || len(sky.cells) > 0 {
		t.Errorf("%d drones and %d cells are left", len(sky.ours), len(sky.cells))
	}
}

func BenchmarkSee(b *testing.B) {
	for name, spread := range map[string]float64{"a block": 1, "a region": 700} {
		for _, count := range []int{2000, 20_000} {
			b.Run(fmt.Sprint(count, " in ", name), func(b *testing.B) {
				s, sky, fliers := newScene(b), NewSky(nil, 0), crowd(count)
				for i := 0; b.Loop(); i++ {
					f := fliers[i%count]
					f.east, f.north = f.east*spread, f.north*spread
					sky.See(s.State, nil, f.at(int64(i/count*100)))
				}
			})
		}
	}
}
