package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"
)

func TestPlanLifeCycle(t *testing.T) {
	t.Parallel()
	steps := map[string]struct{ by, status, recordedAs string }{
		"approve":  {"reviewer", "approved", "approval"},
		"reject":   {"reviewer", "rejected", "closure"},
		"cancel":   {"airman", "cancelled", "closure"},
		"start":    {"airman", "active", "departure"},
		"complete": {"airman", "completed", "closure"},
		"abort":    {"reviewer", "aborted", "closure"},
	}
	allowed := map[string][]string{
		"pending":  {"approve", "reject", "cancel"},
		"approved": {"start", "cancel"},
		"active":   {"complete", "abort"},
	}
	for name, actions := range map[string][]string{
		"completed":               {"approve", "start", "complete"},
		"aborted":                 {"approve", "start", "abort"},
		"rejected":                {"reject"},
		"cancelled while pending": {"cancel"},
		"cancelled once approved": {"approve", "cancel"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := common.tenant(t)
			users := map[string]actor{"airman": w.user("airman", "pilot"), "reviewer": w.user("reviewer", "approver")}
			w.create("/devices", merge(drone("d1"), object{"ownerId": "airman"}))

			want := merge(w.plan("p1", "d1"), object{
				"version": 1, "status": "pending", "pilotId": "airman", "submittedBy": "airman", "priority": 0,
				"start": w.volume()["start"], "end": w.volume()["end"],
			})
			refusesOtherSteps := func(status string) {
				for action, step := range steps {
					if !slices.Contains(allowed[status], action) {
						users[step.by].post("/plans/p1/"+action, nil).refused(http.StatusConflict, "plan_"+status)
					}
				}
			}
			w.shows("/plans/p1", users["airman"].create("/plans", w.plan("p1", "d1")), want)
			refusesOtherSteps("pending")

			for i, action := range actions {
				step := steps[action]
				decision := object{"by": step.by, "reason": action}
				if action == "approve" {
					decision["basis"] = 3 // the tenant, the drone and the plan
				}
				want = merge(want, object{"version": i + 2, "status": step.status, step.recordedAs: decision})
				w.shows("/plans/p1", users[step.by].command("/plans/p1/"+action, object{"reason": action}), want)
				refusesOtherSteps(step.status)
			}
		})
	}
}

func TestNobodyDecidesOnTheirOwnPlan(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	for id, pilot := range map[string]actor{"admin": w.actor, "airman": w.user("airman", "pilot", "approver")} {
		w.create("/devices", merge(drone(id), object{"ownerId": id}))
		pilot.create("/plans", w.plan(id, id))
		pilot.post("/plans/"+id+"/approve", nil).refused(http.StatusForbidden, "own_plan")
		pilot.post("/plans/"+id+"/reject", nil).refused(http.StatusForbidden, "own_plan")
	}
	w.lists("/plans?status=pending", "admin", "airman")
}

func TestPlanNeedsAnActiveDeviceAndAnOpenWindow(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	pilot := w.user("airman", "pilot")
	pilot.drones("d1")
	pilot.create("/plans", w.plan("now", "d1"))
	w.post("/plans/now/approve", nil).refused(http.StatusConflict, "device_pending")
	w.command("/devices/d1/approve", nil)
	w.command("/plans/now/approve", nil)

	pilot.create("/plans", w.plan("tomorrow", "d1", object{"start": w.now.Add(24 * time.Hour), "end": w.now.Add(25 * time.Hour)}))
	w.command("/plans/tomorrow/approve", nil)
	pilot.post("/plans/tomorrow/start", nil).refused(http.StatusConflict, "window_not_open")

	w.command("/devices/d1/suspend", nil)
	pilot.post("/plans/now/start", nil).refused(http.StatusConflict, "plan_pending")
	w.post("/plans/now/approve", nil).refused(http.StatusConflict, "device_suspended")
}

func TestPlanExpires(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	eventually(t, "a short plan arrives before its end", func() bool {
		return w.post("/plans", w.plan("p1", "d1", object{"end": time.Now().Add(time.Second)})).Status == http.StatusCreated
	})
	eventually(t, "it expires", func() bool { return w.read("/plans/p1")["status"] == "expired" })

	same(t, "closure", w.read("/plans/p1")["closure"], object{"by": "@system"})
	w.user("reviewer", "approver").post("/plans/p1/approve", nil).refused(http.StatusConflict, "plan_expired")
}

func TestOneOfFiftyRacingApprovalsWins(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	w.create("/plans", w.plan("p1", "d1"))

	var winners []object
	for _, got := range w.user("reviewer", "approver").race(50, "/plans/p1/approve", func(int) any { return nil }) {
		if got.Status == http.StatusOK {
			winners = append(winners, got.is(http.StatusOK))
		} else {
			got.refused(http.StatusConflict, "plan_approved")
		}
	}
	identical(t, "plan", w.read("/plans/p1"), only(t, winners))
	same(t, "events", column[string](t, w.list("/plans/p1/events"), "type"), list{"PlanSubmitted", "PlanApproved"})
}
