package e2e

import (
	"testing"
	"time"
)

// cleared gives drone d1 an approved plan p1 over home.
func (w tenant) cleared(approval any, changes ...object) {
	w.t.Helper()
	w.create("/plans", w.plan("p1", "d1", changes...))
	w.user("reviewer", "approver").command("/plans/p1/approve", approval)
}

func TestRouteDeviationEndsWithItsPlan(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	w.cleared(nil)
	w.command("/plans/p1/start", nil)
	// The plan closes in the server's time, so these points must not run ahead of it.
	flying := func(second int, over place) object {
		return w.flying("d1", 0, over, object{"ts": w.now.Add(time.Duration(second) * time.Second).UnixMilli()})
	}
	deviation := func(status string) object { return alert("ROUTE_DEVIATION", status, 2, object{"cause": "ground"}) }

	w.send(flying(-20, home), flying(-15, home.moved(3.1, 0))) // outside, but within tolerance
	w.alerts("?type=ROUTE_DEVIATION")
	w.send(flying(-10, home.moved(4, 0)), flying(-5, home.moved(5, 0)))
	w.alerts("?type=ROUTE_DEVIATION", deviation("open"))

	w.command("/plans/p1/abort", nil)
	eventually(t, "it clears", func() bool { return len(w.list("/alerts?type=ROUTE_DEVIATION&status=cleared")) > 0 })
	same(t, "alerts", pick(w.list("/alerts?type=ROUTE_DEVIATION"), "planId", "clearReason"), list{object{"planId": "p1", "clearReason": "plan_closed"}})
}

func TestWaiverIsForOneFlight(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	w.drones("d2")
	w.create("/fences", w.noFly("stadium"))
	w.cleared(object{"waive": list{"stadium"}, "reason": "police"}, circle(stadium, 300))

	w.send(w.flying("d1", 0, stadium), w.flying("d2", 0, stadium))
	w.alerts("?deviceId=d1")
	w.alerts("?deviceId=d2", breach("stadium", "open", 1))
}

func TestRestrictedAirspaceNeedsAPlanWhereNoneIsRequired(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	w.drones("d2")
	w.create("/fences", merge(w.noFly("campus"), circle(home, 150), object{"kind": "restricted"}))
	w.cleared(nil)

	w.send(w.flying("d1", 0, home), w.flying("d2", 0, home))
	w.alerts("?deviceId=d1")
	w.alerts("?deviceId=d2", alert("UNAUTHORIZED_FLIGHT", "open", 1, object{"fenceId": "campus", "cause": "no_plan"}))
}

func TestLostAirspaceIsOneAlertAcrossACrash(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{})
	w := d.tenant(t)
	w.drones("d1")
	w.cleared(nil)
	w.command("/plans/p1/start", nil)
	lost := func(status string) object { return alert("UNAUTHORIZED_FLIGHT", status, 1, object{"cause": "fence"}) }

	w.create("/fences", merge(w.noFly("fire"), circle(home.moved(2, 0), 50)))
	eventually(t, "it is raised without a point", func() bool { return len(w.list("/alerts")) > 0 })
	d.crash(t)
	w.send(w.flying("d1", 0, home), w.flying("d1", 20, home, object{"alt": 0, "speed": 0, "airborne": false}))
	w.alerts("", lost("open"))

	w.command("/plans/p1/abort", nil)
	eventually(t, "it clears", func() bool { return len(w.list("/alerts?status=open")) == 0 })
	w.alerts("", lost("cleared"))
	same(t, "reason", w.read(w.theAlert())["clearReason"], "plan_closed")
}

func TestBacklogMeetsTheScheduleOfItsTime(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	ago := func(minutes int) time.Time { return w.now.Add(-time.Duration(minutes) * time.Minute) }
	w.create("/fences", merge(w.noFly("stadium"), object{
		"start": ago(300), "schedule": list{object{"start": ago(240), "end": ago(200)}, object{"start": ago(180), "end": ago(120)}},
	}))
	for _, minutes := range []int{100, 150, 190, 210, 230, 260} {
		w.send(object{"deviceId": "d1", "ts": ago(minutes).UnixMilli(), "lng": stadium[0], "lat": stadium[1]})
	}

	lifted := func(occurrences, minutes int) object {
		return object{"occurrences": occurrences, "late": true, "clearReason": "fence_lifted", "clearedAt": ago(minutes)}
	}
	same(t, "alerts", pick(w.list("/alerts"), "occurrences", "late", "clearReason", "clearedAt"), list{lifted(1, 120), lifted(2, 200)})
}
