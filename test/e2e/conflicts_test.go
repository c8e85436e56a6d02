package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"
)

// tower is a tenant with an approver, whose plans each get a drone of their own.
type tower struct {
	tenant
	approver actor
}

func newTower(t *testing.T, policy ...object) tower {
	t.Helper()
	t.Parallel()
	w := common.tenant(t, policy...)
	return tower{w, w.user("reviewer", "approver")}
}

// file submits a plan for a new drone of the same id.
func (w tower) file(id string, priority int, changes ...object) object {
	w.t.Helper()
	w.drones(id)
	return w.create("/plans", merge(w.plan(id, id, changes...), object{"priority": priority}))
}

// book files a plan that must be approved.
func (w tower) book(id string, changes ...object) {
	w.t.Helper()
	w.file(id, 0, changes...)
	w.approve(id).is(http.StatusOK)
}

func (w tower) approve(id string, terms ...object) answer {
	w.t.Helper()
	return w.approver.post("/plans/"+id+"/approve", merge(terms...))
}

// hours is a window, counted from now.
func (w tower) hours(from, until time.Duration) object {
	return object{"start": w.now.Add(from * time.Hour), "end": w.now.Add(until * time.Hour)}
}

func between(floorM, ceilingM float64) object {
	return object{"floor": agl(floorM), "ceiling": agl(ceilingM)}
}

type explanation struct{ Conflicts, Suggestions []object }

// blockedBy checks a refusal's conflicts, each as its id and reason.
func (a answer) blockedBy(want ...string) (e explanation) {
	a.t.Helper()
	a.refused(http.StatusConflict, "airspace_conflict")
	a.decode(http.StatusConflict, &e)
	var got []string
	for _, c := range e.Conflicts {
		got = append(got, fmt.Sprint(c["id"], " ", c["reason"]))
	}
	same(a.t, a.request, got, want)
	return e
}

func (w tower) check(plan object) (e explanation) {
	w.t.Helper()
	w.post("/plans/check", plan).decode(http.StatusOK, &e)
	return e
}

func TestRefusalExplainsItself(t *testing.T) {
	w := newTower(t)
	w.book("first", w.hours(2, 5), between(0, 60))
	asked := merge(w.hours(4, 6), between(40, 80))
	w.drones("second")
	checked := w.check(w.plan("second", "second", asked))
	w.lists("/plans", "first")
	w.create("/plans", w.plan("second", "second", asked))

	got := w.approve("second").blockedBy("first same_airspace")
	shared := w.hours(4, 5)
	same(t, "conflicts", got.Conflicts, list{merge(shared, between(40, 60), object{
		"kind": "plan", "id": "first", "version": 1, "reason": "same_airspace", "volume": 0, "place": home, "waivable": false,
		"detail": fmt.Sprintf(`volume 0 meets plan "first" at [113.94210, 22.54030], from 40 m agl up to 60 m agl, from %s to %s`,
			shared["start"].(time.Time).Format(time.RFC3339), shared["end"].(time.Time).Format(time.RFC3339)),
	})})
	same(t, "suggestions", got.Suggestions, list{
		object{"kind": "time", "shiftSeconds": 3600, "volumes": list{merge(w.volume(), asked, w.hours(5, 7))}},
		merge(between(60, 100), object{"kind": "height", "volumes": list{merge(w.volume(), asked, between(60, 100))}}),
	})
	same(t, "the check", checked, got)

	for _, s := range got.Suggestions {
		id := field[string](t, s, "kind")
		w.create("/plans", object{"id": id, "deviceId": "second", "volumes": s["volumes"]})
		w.approve(id).is(http.StatusOK)
		w.command("/plans/"+id+"/cancel", nil)
	}
}

func TestWhatConflicts(t *testing.T) {
	w := newTower(t)
	ring := object{"geometry": object{"type": "Polygon", "coordinates": list{square(home, 9), square(home, 5)}}}
	w.drones("ring", "d1")
	w.create("/plans", object{"id": "ring", "deviceId": "ring", "volumes": list{merge(w.hours(2, 4), between(30, 60), ring)}})
	w.approve("ring").is(http.StatusOK)
	airport := home.moved(50, 0)
	w.create("/fences", merge(w.noFly("airport"), circle(airport, 100)))

	amsl := func(floorM, ceilingM float64) object {
		return object{"floor": object{"m": floorM, "ref": "amsl"}, "ceiling": object{"m": ceilingM, "ref": "amsl"}}
	}
	ground := object{"ground": object{"m": 8.3, "ref": "amsl"}}
	met := list{object{"id": "ring", "reason": "same_airspace"}}
	for name, tc := range map[string]struct {
		plan, volume object
		want         list
	}{
		"across it":                {nil, nil, met},
		"in its hole":              {nil, circle(home, 400), nil},
		"ending as it starts":      {nil, w.hours(1, 2), nil},
		"starting as it ends":      {nil, w.hours(4, 5), nil},
		"on top of it":             {nil, between(60, 90), nil},
		"above it, by the sea":     {ground, amsl(68.3, 128.3), nil},
		"within it, by the sea":    {ground, amsl(68.2, 128.3), met},
		"over unknown ground":      {nil, amsl(500, 550), list{object{"id": "ring", "reason": "same_airspace", "heightsUncertain": true}}},
		"its drone, elsewhere":     {object{"deviceId": "ring"}, circle(home, 100), list{object{"id": "ring", "reason": "same_device"}}},
		"itself, by another drone": {object{"id": "ring"}, nil, nil},
		"above the ceiling":        {nil, between(60, 121), list{object{"id": "ceiling", "reason": "above_ceiling"}}},
		"in a fence's margin":      {nil, circle(airport.moved(0, 2), 80), list{object{"id": "airport", "reason": "no_fly"}}},
		"beyond that margin":       {nil, circle(airport.moved(0, 2), 70), nil},
	} {
		found := w.check(merge(w.plan("p1", "d1", circle(home, 600), w.hours(3, 5), tc.volume), tc.plan))
		same(t, name, pick(found.Conflicts, "id", "reason", "heightsUncertain"), tc.want)
	}
}

func TestFenceSchedule(t *testing.T) {
	w := newTower(t, object{"timeZone": "Asia/Shanghai"})
	w.create("/fences", merge(w.noFly("match"), object{"schedule": list{object{"days": list{"sat"}, "from": "22:00", "to": "02:00"}}}))
	w.post("/fences", merge(w.noFly("bad"), object{"schedule": list{object{"from": "25:00"}}})).blames("schedule[0].from")
	window := func(start, end string) object {
		return object{"start": "2091-05-05T" + start + ":00Z", "end": "2091-05-05T" + end + ":00Z"}
	}

	w.book("before", circle(stadium, 50), window("13:00", "14:00"))
	w.file("sunday", 0, circle(stadium, 50), window("17:30", "19:00"))
	got := w.approve("sunday").blockedBy("match no_fly")
	same(t, "when", pick(got.Conflicts, "start", "end"), list{window("17:30", "18:00")})
	same(t, "suggestions", pick(got.Suggestions, "kind", "shiftSeconds"), list{object{"kind": "time", "shiftSeconds": 1800}})
}

func TestOneOfManyConflictingApprovalsWins(t *testing.T) {
	w := newTower(t)
	const rivals = 20
	for i := range rivals {
		w.file(fmt.Sprint("p", i), 0)
	}
	answers := w.approver.raceTo(rivals, func(i int) (string, any) { return fmt.Sprintf("/plans/p%d/approve", i), nil })
	winner := field[string](t, only(t, w.list("/plans?status=approved")), "id")
	for i, got := range answers {
		if fmt.Sprint("p", i) == winner {
			got.is(http.StatusOK)
		} else {
			got.blockedBy(winner + " same_airspace")
		}
	}
}

func TestInterUSSPairs(t *testing.T) {
	var answers struct {
		Intents map[string]struct {
			Vertices []struct{ Lng, Lat float64 }
			Lower    float64 `json:"lower_m_w84"`
			Upper    float64 `json:"upper_m_w84"`
		}
		Pairs []struct {
			A, B     string
			Conflict bool
		}
	}
	must(t, json.Unmarshal(sample(t, "plans/interuss-conflict-answers.json"), &answers))
	same(t, "pairs", len(answers.Pairs), 37)
	w := newTower(t)
	file := func(id, name string, hour time.Duration) {
		intent, ring := answers.Intents[name], []place{}
		for _, v := range intent.Vertices {
			ring = append(ring, place{v.Lng, v.Lat})
		}
		w.drones(id)
		w.create("/plans", object{"id": id, "deviceId": id, "volumes": list{merge(w.hours(hour, hour+1), object{
			"geometry": object{"type": "Polygon", "coordinates": list{append(ring, ring[0])}},
			"floor":    object{"m": intent.Lower, "ref": "wgs84"}, "ceiling": object{"m": intent.Upper, "ref": "wgs84"},
		})}})
	}
	for i, pair := range answers.Pairs {
		a, b := fmt.Sprint(i, ":", pair.A), fmt.Sprint(i, ":", pair.B)
		file(a, pair.A, time.Duration(i))
		file(b, pair.B, time.Duration(i))
		w.approve(a).is(http.StatusOK)
		if got := w.approve(b); pair.Conflict {
			got.blockedBy(a + " same_airspace")
		} else {
			got.is(http.StatusOK)
		}
	}
}
