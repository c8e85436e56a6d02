package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"
)

func init() {
	allow(map[string]string{
		"GET /events/export":         "admin auditor",
		"GET /plans/{id}/timeline":   "admin auditor",
		"GET /devices/{id}/timeline": "admin auditor",
		"GET /airspace":              watchers,
		"GET /exchange":              "admin approver dispatcher auditor",
		"GET /airspace/alerts":       watchers,
		"GET /airspace/tracks":       watchers,
		"GET /airspace/presence":     watchers,
	})
}

// instant returns a time after all that has been recorded, and before all that will be.
func (w tenant) instant() int64 {
	w.t.Helper()
	w.list("/alerts")
	at := time.Now().UnixMilli()
	eventually(w.t, "the clock moves on", func() bool { return time.Now().UnixMilli() > at })
	return at
}

func TestSearchAndExportEvents(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	pilot, approver := w.user("airman", "pilot"), w.user("reviewer", "approver")
	pilot.drones("x", "d2")
	w.create("/rules", object{"type": "OVERSPEED", "deviceKinds": list{"vehicle"}, "above": 30})
	before := w.instant()
	approver.command("/devices/x/approve", nil)
	approver.create("/fences", w.noFly("x"))
	approver.command("/fences/x/retire", object{"reason": "=1+1, \"quoted\"\n界"})
	common.tenant(t).drones("x")

	for query, want := range map[string]list{
		"resourceId=x":                               {"DeviceRegistered", "DeviceApproved", "FenceCreated", "FenceRetired"},
		"resource=device":                            {"DeviceRegistered", "DeviceRegistered", "DeviceApproved"},
		"resource=fence&resourceId=x":                {"FenceCreated", "FenceRetired"},
		"actor=reviewer&resource=device":             {"DeviceApproved"},
		"actor=Reviewer":                             nil,
		"type=DeviceRegistered&actor=airman":         {"DeviceRegistered", "DeviceRegistered"},
		"resource=rule":                              {"RuleCreated"},
		fmt.Sprint("from=", before+1):                {"DeviceApproved", "FenceCreated", "FenceRetired"},
		fmt.Sprint("resourceId=x&to=", before):       {"DeviceRegistered"},
		"from=2001-01-01T00:00:00Z&to=1000000000000": nil,
	} {
		same(t, query, column[string](t, w.list("/events?limit=1&"+query), "type"), want)
		slices.Reverse(want)
		same(t, query+", newest first", column[string](t, w.list("/events?order=newest&limit=1&"+query), "type"), want)
	}
	same(t, "the index against the log", w.list("/events?resource=fence"), w.list("/fences/x/events"))
	w.get("/events?type=planApproved").blames("type")
	w.get("/events/export?type=PointsRecorded").blames("type")

	// More than one fetch of the export.
	var many []object
	for i := range 1100 {
		many = append(many, drone(fmt.Sprint("n", i)))
	}
	w.create("/devices", many)
	var lines []object
	listed := w.list("/events") // the export will add its own record
	for line := range bytes.Lines(w.get("/events/export").Body) {
		lines = append(lines, nil)
		must(t, json.Unmarshal(line, &lines[len(lines)-1]))
	}
	same(t, "NDJSON", lines, listed)

	rows, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(w.get("/events/export?format=csv&type=FenceRetired").Body, []byte("\ufeff")))).ReadAll()
	must(t, err)
	same(t, "CSV", list{len(rows), rows[0][1:7], rows[1][1:7]}, list{2,
		list{"resource", "resourceId", "revision", "type", "actor", "data"},
		list{"fence", "x", "2", "FenceRetired", "reviewer", `{"reason":"=1+1, \"quoted\"\n界"}`}})
}

func TestAsOfShowsWhatStood(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	pilot, other, approver := w.user("airman", "pilot"), w.user("other", "pilot"), w.user("reviewer", "approver")
	pilot.drones("d1", "d2")
	other.drones("d3")
	approver.command("/devices/d1/approve", nil)
	w.create("/fences", w.noFly("f1"))
	position := pilot.post("/plans", w.plan("p1", "d1")).Header.Get("Log-Position")
	ofAPoint := w.post("/telemetry", w.report("d3", 0, object{"battery": 90})).Header.Get("Log-Position")
	at := w.instant()

	read := func(suffix string) map[string]list {
		answers := map[string]list{}
		for name, who := range map[string]actor{"admin": w.actor, "pilot": pilot, "other": other} {
			for _, path := range []string{
				"/devices?limit=1", "/devices?status=pending", "/devices?ownerId=airman&kind=drone", "/fences?status=active", "/fences?kind=keep_in",
				"/plans?status=pending&deviceId=d1", "/plans?pilotId=airman", "/plans?decidedBy=reviewer", "/plans?to=1000000000000",
			} {
				answers[name+path] = list{who.pages(path + suffix)}
			}
			for _, path := range []string{"/devices/d1?", "/devices/d4?", "/fences/f1?", "/fences/f2?", "/plans/p1?"} {
				got := who.get(path + suffix)
				answers[name+path] = list{got.Status, got.Header.Get("ETag"), string(got.Body)}
			}
		}
		return answers
	}
	stood := read("")

	approver.command("/plans/p1/approve", nil)
	approver.command("/devices/d2/approve", nil)
	approver.command("/devices/d1/suspend", nil)
	approver.command("/fences/f1/retire", nil)
	w.create("/fences", w.noFly("f2"))
	pilot.drones("d4")
	same(t, "as of a position", read("&asOf="+position), stood)
	same(t, "as of a point", read("&asOf="+ofAPoint), stood)
	same(t, "as of a time", read(fmt.Sprint("&asOf=", at)), stood)

	w.patch("/devices/d2", object{"ownerId": "other"})
	pilot.lists("/devices?asOf="+position, "d1")
	other.lists("/devices?asOf="+position, "d3")
	pilot.get("/devices/d2?asOf="+position).refused(http.StatusNotFound, "device_not_found")
	w.lists("/devices?asOf=2001-01-01T00:00:00Z")
	for _, bad := range []string{"yesterday", "2030-05", "2030-05-01", "99999999999999-0", "q0-1", "q0-1tx"} {
		w.get("/plans?asOf=" + bad).blames("asOf")
	}
}

func TestAirspaceOnEitherClock(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	pilot := w.user("airman", "pilot")
	w.drones("live", "late")
	w.create("/fences", list{w.noFly("stadium"), merge(w.noFly("tomorrow"), object{"start": w.now.Add(24 * time.Hour)})})
	w.create("/plans", w.plan("p1", "live"))
	w.user("reviewer", "approver").command("/plans/p1/approve", nil)
	ago := func(id string, seconds int, over place) object {
		return w.flying(id, -300-seconds, over)
	}
	w.send(ago("live", 20, home))
	at := w.instant()

	// Only afterwards does the system hear of a breach, of its end, and of a fence that held already.
	outside := stadium.moved(5, 0)
	w.send(ago("late", 10, stadium), ago("live", 5, home.moved(1, 0)))
	w.send(ago("late", -200, outside), ago("late", -210, outside), ago("late", -220, outside))
	w.command(w.theBreach()+"/dismiss", nil)
	w.create("/fences", merge(w.noFly("backdated"), circle(home.moved(50, 0), 100)))
	w.command("/fences/stadium/retire", nil)
	w.command("/plans/p1/cancel", nil)

	gist := func(who actor, query string) object {
		var got struct{ Fences, Plans, Positions, Alerts []object }
		who.get("/airspace?"+query).decode(http.StatusOK, &got)
		breaches := slices.DeleteFunc(got.Alerts, func(a object) bool { return a["type"] != "FENCE_BREACH" })
		return object{
			"fences": column[string](t, got.Fences, "id"), "plans": pick(got.Plans, "id", "status"),
			"positions": pick(got.Positions, "deviceId", "lng"), "alerts": pick(breaches, "deviceId", "status"),
		}
	}
	fix := func(id string, over place) object { return object{"deviceId": id, "lng": over[0]} }
	approved, none := list{object{"id": "p1", "status": "approved"}}, list(nil)
	same(t, "known", gist(w.actor, fmt.Sprint("clock=known&at=", at)),
		object{"fences": list{"stadium"}, "plans": approved, "positions": list{fix("live", home)}, "alerts": none})
	same(t, "actual", gist(w.actor, fmt.Sprint("at=", at)), object{
		"fences": list{"backdated", "stadium"}, "plans": approved,
		"positions": list{fix("late", stadium), fix("live", home.moved(1, 0))}, "alerts": list{object{"deviceId": "late", "status": "open"}},
	})
	same(t, "before the breach", gist(w.actor, fmt.Sprint("include=positions,alerts&at=", w.now.Add(-15*time.Second).UnixMilli())),
		object{"fences": none, "plans": none, "positions": list{fix("live", home)}, "alerts": none})
	same(t, "long after", gist(w.actor, fmt.Sprint("at=", w.now.Add(25*time.Hour).UnixMilli())),
		object{"fences": list{"backdated", "tomorrow"}, "plans": none, "positions": none, "alerts": none})
	same(t, "another's", gist(pilot, fmt.Sprint("at=", at)),
		object{"fences": list{"backdated", "stadium"}, "plans": none, "positions": none, "alerts": none})

	w.send(ago("live", -250, home.moved(50, 0)))
	same(t, "known now", gist(w.actor, fmt.Sprint("clock=known&at=", w.instant()))["alerts"], list{object{"deviceId": "live", "status": "open"}})
	w.get("/airspace?at=999999999999999").blames("at")
}

func TestAlertsAsTheServerLearntOfThem(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	w.create("/fences", w.noFly("stadium"))
	before := w.instant()
	w.send(w.flying("d1", 0, stadium.moved(-5, 0)), w.flying("d1", 60, stadium.moved(5, 0)))
	raised := w.instant()
	w.send(w.flying("d1", 30, stadium.moved(0, 6))) // it went round
	disproved := w.instant()

	changes := func(who actor, from, to int64, more string) (all list) {
		for _, known := range who.list(fmt.Sprintf("/airspace/alerts?from=%d&to=%d%s", from, to, more)) {
			for _, change := range field[list](t, known, "changes") {
				all = append(all, fmt.Sprint(change.(object)["type"], " ", change.(object)["open"]))
			}
		}
		return all
	}
	same(t, "while it stood", changes(w.actor, before, raised, ""), list{"AlertRaised true"})
	same(t, "since", changes(w.actor, raised, disproved, "&deviceId=d1"), list{"AlertRaised true", "AlertSuperseded false"})
	same(t, "before, after, of another device and for another pilot", len(slices.Concat(
		changes(w.actor, 1, before, ""), changes(w.actor, disproved+1, disproved+2, ""),
		changes(w.actor, before, disproved, "&deviceId=d2"), changes(w.user("airman", "pilot"), before, disproved, ""),
	)), 0)
}

func TestReplayIsBounded(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	w.drones("a", "b", "far")
	w.send(w.hover("a", -500, 500)...)
	w.send(w.hover("a", -1000, 500)...)
	w.send(append(w.hover("b", -1000, 1000), w.flying("far", -5, home.moved(100, 0)))...)
	type replay struct {
		StepMs    int64
		Truncated bool
		Items     []struct {
			DeviceID string
			Points   [][]float64
		}
	}
	read := func(query string) (got replay) {
		w.get(fmt.Sprintf("/airspace/tracks?from=%d&to=%d%s", w.at(-1000).UnixMilli(), w.at(0).UnixMilli(), query)).decode(http.StatusOK, &got)
		return got
	}
	whole := read("")
	same(t, "whole", list{len(whole.Items), len(whole.Items[0].Points), whole.Items[2].Points},
		list{3, 1000, list{list{w.at(-5).UnixMilli(), home.moved(100, 0)[0], home[1], 50}}})

	thin := read("&maxPoints=100&bbox=113.9,22.5,114,22.6")
	a := thin.Items[0].Points
	same(t, "thinned", list{len(thin.Items), thin.StepMs, thin.Truncated, len(a), a[0][0], a[len(a)-1][0]},
		list{2, 32768, false, 32, w.at(-1000).UnixMilli(), w.at(-1).UnixMilli()})
	same(t, "whatever the order of arrival", a, thin.Items[1].Points)
	least := read("&maxPoints=4")
	same(t, "no room for all", list{len(least.Items), least.Truncated}, list{2, true})
}

func TestWhoWasInAnArea(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	w.drones("twice", "through", "detour", "high", "unsure", "silent", "away")
	west, east, north := stadium.moved(-5, 0), stadium.moved(5, 0), stadium.moved(0, 9)
	w.send(
		w.flying("twice", -60, stadium), w.flying("twice", -50, stadium), w.flying("twice", -40, north), w.flying("twice", -30, stadium),
		w.flying("through", -400, west), w.flying("through", 0, east),
		w.flying("detour", -60, west), w.flying("detour", 0, east),
		w.flying("high", -20, stadium, object{"alt": 110}), w.flying("unsure", -20, stadium, object{"alt": 900, "altRef": "amsl"}),
		w.flying("silent", -700, west), w.flying("silent", 0, east), w.flying("away", -20, home),
	)
	w.send(w.flying("detour", -30, north)) // late, and it shows that the straight way was not taken
	stranger := common.tenant(t, planless)
	stranger.drones("away")
	stranger.send(w.flying("away", -20, stadium))

	path := func(from, to int, area string) string {
		return fmt.Sprintf("/airspace/presence?limit=2&from=%d&to=%d&%s", w.at(from).UnixMilli(), w.at(to).UnixMilli(), area)
	}
	visit := func(from, to, fixes int) object { return object{"from": w.at(from), "to": w.at(to), "fixes": fixes} }
	seen := func(id string, visits ...object) object {
		return object{"deviceId": id, "kind": "drone", "visits": visits}
	}
	near, corners := fmt.Sprintf("near=%v,%v&radiusM=100", stadium[0], stadium[1]), square(stadium, 1)
	for _, area := range []string{
		near,
		fmt.Sprintf("bbox=%v,%v,%v,%v", corners[0][0], corners[0][1], corners[2][0], corners[2][1]),
		fmt.Sprintf("polygon=%v,%v,%v,%v,%v,%v", corners[0][0], corners[0][1], corners[1][0], corners[1][1], stadium[0], corners[2][1]),
	} {
		same(t, area, w.list(path(-800, 0, area)), list{
			seen("high", visit(-20, -20, 1)), seen("through", visit(-400, 0, 0)),
			seen("twice", visit(-60, -50, 2), visit(-30, -30, 1)), seen("unsure", visit(-20, -20, 1)),
		})
	}
	same(t, "heights", w.list(path(-25, 0, near+"&floorM=100")),
		list{seen("high", visit(-20, -20, 1)), seen("unsure", merge(visit(-20, -20, 1), object{"heightsUncertain": true}))})
	same(t, "a period with no fix in it", w.list(path(-210, -190, near)), list{seen("through", visit(-210, -190, 0))})
	same(t, "before it got there", w.list(path(-390, -300, near)), nil)
	same(t, "a pilot's", w.user("airman", "pilot").list(path(-800, 0, near)), nil)

	w.get(path(-1, 0, near+"&bbox=1,1,2,2")).refused(http.StatusBadRequest, "area_required")
	for area, name := range map[string]string{
		"near=22,113": "near", "near=NaN,1": "near", "bbox=1,2,2,1": "bbox", "bbox=-100,0,100,1": "bbox",
		"polygon=0,0,1,1,1,0,0,1": "polygon", "polygon=0,0,1,1,1,0,0": "polygon", near + "&floorM=low": "floorM", near + "&floorM=9&ceilingM=1": "ceilingM",
	} {
		w.get(path(-1, 0, area)).blames(name)
	}
}

func TestTimelineOfAFlight(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	w.create("/fences", list{w.noFly("stadium"), merge(w.noFly("distant"), circle(home.moved(200, 0), 100))})
	w.do(http.MethodPut, "/fences/stadium", merge(w.noFly("stadium"), object{"name": "before"})).is(http.StatusOK)
	w.create("/plans", w.plan("p1", "d1"))
	w.user("reviewer", "approver").command("/plans/p1/approve", nil)
	w.do(http.MethodPut, "/fences/stadium", merge(w.noFly("stadium"), object{"name": "after"})).is(http.StatusOK)
	w.send(w.flying("d1", 0, home), w.flying("d1", 20, stadium), w.flying("d1", 20, stadium, object{"battery": 79}))
	w.send(w.flying("d1", 40, stadium), w.flying("d1", 10, home), w.flying("d1", -7200, home, object{"airborne": false}))

	gist := func(entries []object) (names []string) {
		for _, e := range entries {
			if e["kind"] == "point" {
				names = append(names, fmt.Sprint((int64(field[float64](t, field[object](t, e, "point"), "ts"))-w.at(0).UnixMilli())/1000))
			} else if event := field[object](t, e, "event"); e["kind"] != "alert" || bytes.Contains(encode(t, event), []byte("FENCE_BREACH")) {
				names = append(names, field[string](t, event, "type"))
			}
		}
		return slices.DeleteFunc(names, func(name string) bool { return name == "AlertCorrected" })
	}
	entries := w.list("/plans/p1/timeline")
	same(t, "timeline", gist(entries), list{
		"TenantCreated", "DeviceRegistered", "FenceCreated", "FenceChanged", "PlanSubmitted", "AirspaceReserved", "PlanApproved", "FenceChanged",
		"0", "10", "20", "20", "AlertRaised", "40",
	})
	same(t, "checked against", entries[6]["checkedAgainst"],
		object{"planVersion": 1, "deviceVersion": 1, "policyVersion": 1, "fences": list{object{"id": "stadium", "version": 2}}})
	same(t, "in pages", w.list("/plans/p1/timeline?limit=1"), entries)
	same(t, "events only", w.list("/plans/p1/timeline?eventsOnly=true&limit=2"), slices.DeleteFunc(entries, func(e object) bool { return e["kind"] == "point" }))

	// The breach began before this period, and goes on.
	during := gist(w.list(fmt.Sprintf("/devices/d1/timeline?from=%d&to=%d", w.at(30).UnixMilli(), w.at(50).UnixMilli())))
	same(t, "a period", during[len(during)-3:], list{"FenceChanged", "AlertRaised", "40"})
	same(t, "a period with no plan", gist(w.list(fmt.Sprint("/devices/d1/timeline?to=", w.at(-7000).UnixMilli()))), list{"-7200", "TenantCreated", "DeviceRegistered"})
}
