package alerting_test

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/wire"
)

const (
	noon = int64(1_900_000_000_000)
	// Scenes play on the equator, where a degree is this long.
	degreeM = 111_319.49
	baseLng = 30.0
)

// at is a number of seconds past noon.
func at(seconds float64) int64 { return noon + int64(seconds*1000) }

// scene is a tenant with one drone, and that drone's telemetry in memory.
type scene struct {
	t         testing.TB
	authority *airspace.State
	revisions map[events.Stream]int64

	decider   alerting.Decider
	state     alerting.State
	track     []*point.Point
	incidents map[int64]events.IncidentChanged
}

// device has no Past, since a scene is too short for anything to leave memory.
func (s *scene) device() *airspace.Device {
	return &airspace.Device{DeviceState: s.authority.DeviceState("d"), Tenant: s.authority}
}

// step is something that happens in a scene.
type step func(*scene)

func play(t testing.TB, steps ...step) *scene {
	s := &scene{t: t, authority: airspace.New(), revisions: map[events.Stream]int64{}, incidents: map[int64]events.IncidentChanged{}}
	all(
		happens(-3600, events.TenantKind, domain.DefaultTenant, &events.TenantCreated{Policy: events.Policy{CeilingM: 120}}),
		device(-3600, &events.DeviceRegistered{Kind: events.Drone, Approved: true}),
		all(steps...),
	)(s)
	return s
}

func all(steps ...step) step {
	return func(s *scene) {
		for _, step := range steps {
			step(s)
		}
	}
}

func happens(seconds float64, kind events.Kind, id string, e events.Event) step {
	return func(s *scene) {
		stream := kind.Stream(domain.DefaultTenant, id)
		s.revisions[stream]++
		record := events.Record{Stream: stream, Revision: s.revisions[stream], Origin: events.NewOrigin("airman", events.Instant(at(seconds)))}
		if err := s.authority.Evolve(e, &record); err != nil {
			s.t.Fatal(err)
		}
	}
}

func device(seconds float64, e events.Event) step { return happens(seconds, events.DeviceKind, "d", e) }

// fence gives fence "f" its terms. Unless they say otherwise, it is a no-fly circle of 100 m about the origin.
func fence(seconds float64, terms events.FenceTerms) step {
	if terms.Kind = cmp.Or(terms.Kind, events.NoFly); terms.Geometry.Type == "" {
		terms.Footprint = circle(0, cmp.Or(terms.RadiusM, 100))
	}
	return func(s *scene) {
		e, err := new(domain.Fence).Create(terms, domain.DefaultPolicy, events.Instant(at(seconds)))
		if known := s.authority.Fences.Get("f"); known != nil {
			e, err = known.Change(terms, domain.DefaultPolicy)
		}
		if err != nil {
			s.t.Fatal(err)
		}
		happens(seconds, events.FenceKind, "f", e)(s)
	}
}

func circle(eastM, radiusM float64) events.Footprint {
	centre := fmt.Appendf(nil, "[%v, 0]", baseLng+eastM/degreeM)
	return events.Footprint{Geometry: events.Geometry{Type: "Point", Coordinates: centre}, RadiusM: radiusM}
}

func between(floorM, ceilingM float64, ref events.Datum) events.Band {
	return events.Band{Floor: &events.Height{M: floorM, Ref: ref}, Ceiling: &events.Height{M: ceilingM, Ref: ref}}
}

// volume is a circle of 200 m, from the ground up to 100 m.
func volume(eastM, from, until float64) events.Volume {
	return events.Volume{
		Footprint: circle(eastM, 200), Band: between(0, 100, events.AGL), Start: events.Instant(at(from)), End: events.Instant(at(until)),
	}
}

// approved submits a plan and approves it, well before noon. The approver was shown fence "f", if it was there by then.
func approved(id string, waived events.Waiver, volumes ...events.Volume) step {
	reserve := func(s *scene) {
		clearance := events.Clearance{Waived: waived}
		if f := s.authority.Fences.Get("f"); f != nil && f.Kind == events.Restricted {
			clearance.Restricted = []events.Versioned{{ID: f.ID, Version: f.Version}}
		}
		happens(-600, events.AirspaceKind, events.AirspaceID, &events.AirspaceReserved{Plan: events.Versioned{ID: id, Version: 1}, Clearance: clearance})(s)
	}
	return all(
		happens(-600, events.PlanKind, id, &events.PlanSubmitted{Flight: events.Flight{DeviceID: "d", Volumes: volumes}}),
		reserve,
		happens(-600, events.PlanKind, id, &events.PlanApproved{}),
	)
}

// plan is plan "p", with nothing waived.
func plan(volumes ...events.Volume) step { return approved("p", events.Waiver{}, volumes...) }

func planSees(seconds float64, e events.Event) step { return happens(seconds, events.PlanKind, "p", e) }

var plansRequired = happens(-600, events.TenantKind, domain.DefaultTenant, &events.TenantChanged{Policy: domain.DefaultPolicy})

type detail func(*point.Point)

func reading(r point.Reading, value float64) detail {
	return func(p *point.Point) { p.Set(r, value) }
}
func height(metres float64) detail   { return reading(point.HeightTakeoff, metres) }
func battery(percent float64) detail { return reading(point.Battery, percent) }
func says(eventType string) detail   { return func(p *point.Point) { p.EventType = eventType } }

func east(metres float64) detail {
	return func(p *point.Point) {
		p.Set(point.Lng, baseLng+metres/degreeM)
		p.Set(point.Lat, 0)
	}
}

func pointAt(seconds float64, details ...detail) *point.Point {
	p := &point.Point{Stated: at(seconds)}
	for _, add := range details {
		add(p)
	}
	alerting.Receive(p, at(seconds))
	return p
}

// report sends one point on its own.
func report(seconds float64, details ...detail) step {
	return func(s *scene) {
		s.apply(s.decider.Decide(s.device(), &s.state, s, []*point.Point{pointAt(seconds, details...)}))
	}
}

func fix(seconds, eastM float64, details ...detail) step {
	return report(seconds, append([]detail{east(eastM)}, details...)...)
}

// fixes stays in one place.
func fixes(eastM float64, seconds ...float64) step {
	return func(s *scene) {
		for _, second := range seconds {
			fix(second, eastM)(s)
		}
	}
}

func tick(seconds, listeningSince float64) step {
	return func(s *scene) {
		clock := alerting.Clock{Now: at(seconds), ListeningSince: at(listeningSince)}
		s.apply(s.decider.Tick(s.device(), &s.state, alerting.SilenceLimits{events.Drone: 30 * time.Second}, clock))
	}
}

// timer is a tick at which no silence has been counted.
func timer(seconds float64) step { return tick(seconds, seconds) }

// restart takes the state through a snapshot.
func restart(s *scene) {
	in := wire.NewReader(s.state.AppendTo(nil))
	if s.state.Read(&in); in.Err() != nil {
		s.t.Fatal(in.Err())
	}
	s.decider = alerting.Decider{}
}

func (s *scene) apply(outcome *alerting.Outcome) {
	for _, p := range outcome.Points {
		s.state.Hear(p)
	}
	s.track = append(s.track, outcome.Points...)
	slices.SortFunc(s.track, point.Compare)
	for _, progress := range outcome.Progress {
		s.state.Advance(progress)
	}
	for _, change := range outcome.Changes {
		s.state.Change(&change)
		s.incidents[change.Number] = change
	}
}

func (s *scene) Stating(_, _ int64) []*point.Point { return s.track }

func (s *scene) From(time int64) iter.Seq[*point.Point] {
	return slices.Values(slices.DeleteFunc(slices.Clone(s.track), func(p *point.Point) bool { return p.Time < time }))
}

func (s *scene) Before(time int64) iter.Seq[*point.Point] {
	points := slices.DeleteFunc(slices.Clone(s.track), func(p *point.Point) bool { return p.Time >= time })
	slices.Reverse(points)
	return slices.Values(points)
}

func (s *scene) Incidents(_, _ int64) []events.IncidentChanged {
	return slices.SortedFunc(maps.Values(s.incidents), func(a, b events.IncidentChanged) int { return cmp.Compare(a.Number, b.Number) })
}

// String lists the incidents by number: what, from when to when, how many fixes, and how it ended.
func (s *scene) String() string {
	seconds := func(time int64) float64 { return float64(time-noon) / 1000 }
	var lines []string
	for _, i := range s.Incidents(0, 0) {
		if open := s.state.Incident(i.Number); open != nil {
			i.Incident = *open
		}
		line := fmt.Sprintf("%s %s %s %v-%v x%d", i.Type, i.Alarm, i.Cause, seconds(i.First), seconds(i.Last), i.Fixes)
		if i.FenceVersion > 1 {
			line += fmt.Sprint(" v", i.FenceVersion)
		}
		for _, note := range []struct {
			holds bool
			text  string
		}{
			{i.RuleID != "", fmt.Sprint(i.RuleID, " v", i.RuleVersion)}, {i.Unconfirmed(), "unconfirmed"},
			{i.HeightsUncertain, "uncertain"}, {i.Imported, "imported"}, {i.PartOf != 0, fmt.Sprint("part of ", i.PartOf)},
		} {
			if note.holds {
				line += " " + note.text
			}
		}
		switch {
		case i.SupersededBy != 0:
			line = fmt.Sprint("merged into ", i.SupersededBy)
		case i.Superseded:
			line = "disproved"
		case i.ClearedAt != 0:
			line += fmt.Sprint(" ", i.ClearReason, " ", seconds(i.ClearedAt))
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "; ")
}

type scenes map[string]struct {
	when step
	then string
}

func (table scenes) run(t *testing.T, given ...step) {
	t.Helper()
	for name, tc := range table {
		t.Run(name, func(t *testing.T) {
			if got := play(t, all(given...), tc.when).String(); got != tc.then {
				t.Errorf("\n got %s\nwant %s", got, tc.then)
			}
		})
	}
}
