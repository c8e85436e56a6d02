package e2e

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"
)

func init() {
	allow(map[string]string{
		"POST /plans/{id}/emergency": "admin approver pilot", "POST /fences/check": "admin approver",
		"POST /series/{id}/approve": "admin approver", "POST /series/{id}/reject": "admin approver", "POST /series/{id}/cancel": "admin approver pilot",
	})
}

func (w tenant) statusOf(planID string) object {
	plan := w.read("/plans/" + planID)
	gist := object{"status": plan["status"]}
	if setback, is := plan["setback"].(object); is {
		gist["cause"] = setback["cause"]
	}
	return gist
}

func TestClosingAnArea(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless, object{"autoApprove": true})
	ann, cat := w.pilotOf("ann"), w.pilotOf("cat")
	w.pilotOf("bob")
	w.pilotOf("far")
	cat.create("/plans", w.plan("later", "cat", circle(stadium.moved(8, 0), 50)))
	w.send(w.flying("ann", 0, stadium.moved(1, 0)), w.flying("bob", 0, stadium.moved(0, 8), object{"heading": 180}), w.flying("far", 0, stadium.moved(0, 30), object{"heading": 180}))
	told := ann.stream("?types=AlertRaised")

	w.post("/fences", merge(w.noFly("fire"), object{"kind": "keep_in", "closure": true})).blames("closure")
	w.create("/fences", merge(circle(stadium, 250), object{"id": "fire", "name": "A fire", "kind": "no_fly", "closure": true}))
	board := "?fenceId=fire&type=AREA_CLOSED"
	same(t, "who is told", pick(w.awaitAlerts(board, 3), "deviceId", "cause", "severity", "bearingDeg"), list{
		object{"deviceId": "ann", "cause": "inside", "severity": "critical", "bearingDeg": 90},
		object{"deviceId": "bob", "cause": "approaching", "severity": "critical"}, object{"deviceId": "cat", "cause": "plan_nearby", "severity": "warning"},
	})
	notification := told.next()
	same(t, "the area", pick([]object{field[object](t, notification, "area")}, "name", "radiusM", "geometry"), list{merge(circle(stadium, 250), object{"name": "A fire"})})

	notice := "/alerts/" + field[string](t, notification, "resourceId")
	cat.post(notice+"/confirm", nil).refused(http.StatusNotFound, "alert_not_found")
	same(t, "a second click", ann.command(notice+"/confirm", nil)["confirmation"], ann.command(notice+"/confirm", nil)["confirmation"])
	out := field[[]any](t, ann.read(notice), "wayOut")
	w.send(w.flying("ann", 30, place{out[0].(float64), out[1].(float64)}.moved(0.3, 0)))
	left := w.read(notice)
	same(t, "who has left", list{left["status"], left["clearReason"], field[object](t, left, "confirmation")["by"]}, list{"cleared", "left", "ann"})

	w.command("/fences/fire/retire", nil)
	w.awaitAlerts(board+"&status=cleared", 3)
}

func TestANewRouteInFlight(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{})
	w := d.tenant(t)
	ann, bob := w.pilotOf("ann"), w.pilotOf("bob")
	ann.create("/plans", merge(w.plan("p", "ann"), object{"purpose": "Roof survey"}))
	w.command("/plans/p/approve", nil)
	ann.command("/plans/p/start", nil)
	blocked := func(over place) bool {
		return len(field[[]any](t, bob.post("/plans/check", w.plan("q", "bob", circle(over, 50))).is(http.StatusOK), "conflicts")) > 0
	}
	ask := func() actor {
		asked := ann.do(http.MethodPut, "/plans/p", w.plan("p", "ann", circle(stadium, 200), object{"end": w.now.Add(3 * time.Hour)})).is(http.StatusOK)
		same(t, "asked", list{asked["status"], asked["end"]}, list{"active", w.now.Add(time.Hour)})
		return w.with("If-Match", fmt.Sprint(asked["version"]))
	}
	same(t, "rejected", ask().command("/plans/p/reject", nil)["status"], "active")
	reviewer := ask()
	d.crash(t)
	same(t, "the old route holds", list{blocked(home), blocked(stadium)}, list{true, false})
	w.send(w.flying("ann", -290, home))
	w.post("/plans/p/approve", nil).refused(http.StatusPreconditionFailed, "if_match_required")
	approved := reviewer.command("/plans/p/approve", nil)
	same(t, "approved", pick([]object{approved}, "status", "end", "purpose", "change"), list{object{"status": "active", "end": w.now.Add(3 * time.Hour), "purpose": "Roof survey"}})
	w.post("/plans/p/approve", nil).refused(http.StatusConflict, "plan_active")
	d.crash(t)
	same(t, "the new route holds", list{blocked(home), blocked(stadium)}, list{false, true})
	w.send(w.flying("ann", 100, stadium))
	w.alerts("?type=ROUTE_DEVIATION")
	w.send(w.flying("ann", 200, home))
	w.alerts("?type=ROUTE_DEVIATION", alert("ROUTE_DEVIATION", "open", 1, object{"cause": "ground"}))
	same(t, "approvals in its timeline", strings.Count(string(w.get("/plans/p/timeline").Body), "checkedAgainst"), 2)
	same(t, "routes on the evidence's map", strings.Count(w.unzip("/plans/p/evidence").text("report.html"), "Planned volume"), 2)
}

func TestAnEmergencyTakesItsAirspace(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, object{"autoApprove": true})
	ann, bob := w.pilotOf("ann"), w.pilotOf("bob")
	cat := w.pilotOf("cat")
	ann.create("/plans", w.plan("p", "ann", circle(home, 100)))
	bob.create("/plans", merge(w.plan("flying", "bob", circle(home.moved(4, 0), 50)), object{"priority": 9}))
	bob.command("/plans/flying/start", nil)
	cat.create("/plans", w.plan("waiting", "cat", circle(home.moved(-4, 0), 50)))
	w.send(w.flying("ann", 0, home))
	told := cat.stream("?types=PlanDisplaced")

	bob.post("/plans/p/emergency", nil).refused(http.StatusNotFound, "plan_not_found")
	ann.post("/plans/p/emergency", object{"volumes": list{circle(home, 50_000)}}).blames("volumes")
	declared := ann.command("/plans/p/emergency", object{"reason": "A motor has failed."})
	same(t, "declared", list{declared["status"], field[object](t, declared, "emergency")["by"], field[object](t, declared, "approval")["emergency"]}, list{"active", "ann", true})
	same(t, "a second click", ann.command("/plans/p/emergency", nil)["version"], declared["version"])
	same(t, "the others", list{w.statusOf("flying"), w.statusOf("waiting")}, list{object{"status": "active", "cause": "emergency"}, object{"status": "pending", "cause": "emergency"}})
	same(t, "what cat is told", told.next()["data"], object{"cause": "emergency"})
	w.awaitAlerts("?type=EMERGENCY&status=open", 1)

	// No priority takes it back, and a second emergency shares it.
	cat.create("/plans", merge(w.plan("urgent", "cat", circle(home, 50)), object{"priority": 99}))
	w.post("/plans/urgent/approve", object{"waive": list{"p"}}).refused(http.StatusConflict, "airspace_conflict")
	bob.command("/plans/flying/emergency", nil)
	same(t, "the first", w.statusOf("p"), object{"status": "active"})
	ann.command("/plans/p/abort", nil)
	w.awaitAlerts("?type=EMERGENCY&status=cleared", 1)
}

func TestAnEmergencyKeepsWhatHasBeenFlown(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, object{"autoApprove": true})
	ann, turn := w.pilotOf("ann"), w.now.Add(-time.Minute)
	ann.create("/plans", merge(w.plan("p", "ann"), object{"volumes": list{merge(w.volume(), object{"end": turn}), merge(w.volume(), object{"start": turn})}}))
	ann.post("/plans/p/emergency", object{"volumes": list{circle(home, 50_000)}}).blames("volumes")
	started := ann.command("/plans/p/emergency", object{"reason": "A motor has failed."})
	same(t, "the refusal started nothing", field[object](t, started, "departure")["reason"], "A motor has failed.")
	same(t, "its flight begins", w.read("/plans/p/flight")["from"], w.now.Add(-time.Hour))
}

func TestEachDayOfASeriesStandsAlone(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, object{"timeZone": "Europe/Zurich"})
	ann := w.pilotOf("ann")
	// Summer time begins on Sunday 25 March 2040.
	round := merge(w.plan("round", "ann", object{"start": "2040-03-22T08:00:00Z", "end": "2040-03-22T09:00:00Z"}),
		object{"repeat": object{"days": list{"thu", "fri", "mon", "tue"}, "until": "2040-03-27"}})
	ann.post("/plans", merge(round, object{"repeat": object{"until": "2042-01-01"}})).blames("repeat.until")
	items := func(answer object) (all []object) {
		for _, item := range field[[]any](t, answer, "items") {
			all = append(all, item.(object))
		}
		return all
	}
	keyed := ann.with("Idempotency-Key", "k")
	days := items(keyed.create("/plans", round))
	same(t, "a retry", items(keyed.create("/plans", round)), days)
	same(t, "days", column[string](t, days, "start"), list{"2040-03-22T08:00:00Z", "2040-03-23T08:00:00Z", "2040-03-26T07:00:00Z", "2040-03-27T07:00:00Z"})
	ann.post("/plans", merge(round, object{"repeat": object{"days": list{"sat"}, "until": "2040-03-27"}})).refused(http.StatusConflict, "series_exists")

	ban := func(id, day string) object {
		return merge(circle(home, 50), object{"id": id, "kind": "no_fly", "start": day + "T07:50:00Z", "end": day + "T08:10:00Z"})
	}
	w.create("/fences", ban("first", "2040-03-23"))
	decided := items(w.with("Idempotency-Key", "k").command("/series/round/approve", nil))
	same(t, "approved together", column[string](t, decided, "status"), list{"approved", "pending", "approved", "approved"})
	same(t, "why not", field[object](t, decided[1], "refusal")["code"], "airspace_conflict")

	effects := w.command("/fences/check", ban("second", "2040-03-26"))
	same(t, "what a ban would displace", field[[]any](t, effects, "displaced")[0].(object)["id"], "round.2040-03-26")
	w.create("/fences", ban("second", "2040-03-26"))
	same(t, "and does", column[string](t, w.list("/plans"), "status"), list{"approved", "pending", "pending", "approved"})
	w.pilotOf("bob").post("/series/round/cancel", nil).refused(http.StatusNotFound, "series_not_found")
	same(t, "cancelled", column[string](t, items(ann.command("/series/round/cancel", nil)), "status"), list{"cancelled", "cancelled", "cancelled", "cancelled"})
}

func TestTheFencesThatASeriesNamesCountTowardsItsSize(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	var ring list
	for i := range 2001 {
		sin, cos := math.Sincos(2 * math.Pi * float64(i%2000) / 2000)
		ring = append(ring, list{8 + cos/10, 47 + sin/10})
	}
	w.create("/fences", object{"id": "park", "kind": "advisory", "geometry": object{"type": "Polygon", "coordinates": list{ring}}})
	w.post("/plans", object{
		"deviceId": "d1", "repeat": object{"until": "2040-12-30"},
		"volumes": list{object{"fenceId": "park", "start": "2040-01-02T08:00:00Z", "end": "2040-01-02T09:00:00Z"}},
	}).blames("repeat")
}

func TestAGapBetweenPlans(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, object{"autoApprove": true})
	w.drones("d1", "d2", "d3")
	w.create("/plans", w.plan("p", "d1", circle(home, 100), object{"ceiling": agl(50)}))
	w.create("/plans", w.plan("touches", "d3", circle(home.moved(0, -1.9), 100), object{"ceiling": agl(50)}))
	w.patch("/tenants/"+w.id, object{"planGapM": 100, "planGapHeightM": 20, "planGapS": 600})
	w.command("/plans/touches/start", nil)
	after := func(seconds time.Duration) object {
		return object{"start": w.now.Add(time.Hour + seconds*time.Second), "end": w.now.Add(3 * time.Hour)}
	}
	for i, c := range []struct {
		change object
		clear  bool
	}{
		{circle(home.moved(0, 2.2), 50), false}, {circle(home.moved(0, 2.3), 50), true},
		{object{"floor": agl(69)}, false}, {object{"floor": agl(70)}, true}, {after(599), false}, {after(600), true},
	} {
		found := w.post("/plans/check", w.plan("q", "d2", c.change)).is(http.StatusOK)
		same(t, fmt.Sprint("case ", i), len(field[[]any](t, found, "conflicts")) == 0, c.clear)
	}
}

func TestWhomAFenceWouldHaveCaught(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	w.drones("in", "over", "old", "away")
	w.create("/devices", object{"id": "van", "kind": "vehicle"})
	const day = 86_400
	w.send(w.flying("in", -3*day, stadium), w.flying("over", -3*day, stadium, object{"alt": 110}), w.flying("old", -40*day, stadium),
		w.flying("away", -3*day, home), w.report("van", -3*day, stadium.fields()))
	caught := func(changes object) (ids []any) {
		for _, item := range field[[]any](t, w.command("/fences/check?after="+w.writes.farthest.String(), merge(circle(stadium, 100), changes)), "caught") {
			ids = append(ids, item.(object)["deviceId"])
		}
		return ids
	}
	same(t, "by a low ban", caught(object{"kind": "no_fly", "ceiling": agl(100)}), list{"in"})
	same(t, "by a pen", caught(object{"kind": "keep_in"}), list{"away"})
	w.lists("/fences")
}
