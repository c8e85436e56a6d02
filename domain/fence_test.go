package domain_test

import (
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

func TestFence(t *testing.T) {
	type fence = domain.Fence
	type terms = events.FenceTerms
	asked := terms{Kind: events.NoFly, Footprint: circle}
	settled := terms{Kind: events.NoFly, Footprint: circle, MarginM: new(50.0), Start: noon, DeviceKinds: []events.DeviceClass{events.Drone}}
	create := func(edit func(*terms)) func(*fence) (events.Event, error) {
		return func(f *fence) (events.Event, error) { return f.Create(edited(asked, edit), domain.DefaultPolicy, noon) }
	}
	created := func(edit func(*terms)) events.Event { return &events.FenceCreated{FenceTerms: edited(settled, edit)} }
	change := func(f *fence) (events.Event, error) { return f.Change(asked, domain.DefaultPolicy) }
	during := func(p events.Period) func(*terms) { return func(f *terms) { f.Schedule = []events.Period{p} } }
	asIs := func(*terms) {}
	noMargin := func(f *terms) { f.MarginM = new(0.0) }
	brief := func(f *terms) { f.End = noon.Add(tick) }
	forOne := func(f *terms) { f.DeviceIDs, f.DeviceKinds = []string{"d"}, nil }
	triangle := events.Geometry{Type: "Polygon", Coordinates: []byte("[[[0,0],[1,0],[1,1],[0,0]]]")}
	standing, retired := history{created(asIs)}, history{created(asIs), &events.FenceRetired{}}

	run(t, "f", specs[fence]{
		"with defaults":  {nil, create(asIs), created(asIs)},
		"with no margin": {nil, create(noMargin), created(noMargin)},
		"for one device": {nil, create(forOne), created(forOne)},
		"for an instant": {nil, create(brief), created(brief)},
		"to keep in": {nil, create(func(f *terms) { f.Kind = events.KeepIn }), created(func(f *terms) {
			f.Kind, f.MarginM, f.DeviceKinds = events.KeepIn, new(0.0), []events.DeviceClass{events.Drone, events.Vehicle, events.Equipment}
		})},
		"ending as it starts":   {nil, create(func(f *terms) { f.End = noon }), refused("end")},
		"before 1970":           {nil, create(func(f *terms) { f.Start = time.UnixMilli(-1) }), refused("start")},
		"a point alone":         {nil, create(func(f *terms) { f.RadiusM = 0 }), refused("radiusM")},
		"a polygon with radius": {nil, create(func(f *terms) { f.Geometry = triangle }), refused("radiusM")},
		"no geometry":           {nil, create(func(f *terms) { f.Geometry = events.Geometry{} }), refused("geometry")},
		"a bad device id":       {nil, create(func(f *terms) { f.DeviceIDs = []string{"d", "a/b"} }), refused("deviceIds[1]")},
		"twice":                 {standing, create(asIs), refused("fence_exists")},

		"in the tenant's time zone": {nil, create(during(events.Period{From: "08:00"})), created(during(events.Period{From: "08:00", TimeZone: "UTC"}))},
		"in an unknown time zone":   {nil, create(during(events.Period{TimeZone: "Mars"})), refused("schedule[0].timeZone")},
		"a layer without a shape":   {nil, create(func(f *terms) { f.Layers = []events.Layer{{}} }), refused("layers[0].geometry")},

		"a change keeps the start": {standing, change, &events.FenceChanged{FenceTerms: settled}},
		"change once retired":      {retired, change, refused("fence_retired")},
		"retire":                   {standing, with((*fence).Retire, because), &events.FenceRetired{Grounds: because}},
		"retire twice":             {retired, with((*fence).Retire, because), refused("fence_retired")},
	})
}
