package e2e

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"testing"
)

func TestAuditorSeesWhoDidWhat(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	pilot, approver, auditor := w.user("airman", "pilot"), w.user("reviewer", "approver"), w.user("aud", "auditor")
	pilot.drones("d1")
	approver.command("/devices/d1/approve", nil)
	approver.create("/fences", w.noFly("f1"))
	pilot.create("/plans", w.plan("p1", "d1"))
	approver.command("/plans/p1/reject", object{"reason": "wind"})
	approver.command("/fences/f1/retire", nil)

	event := func(revision int, kind, by string, data object) object {
		return object{"revision": revision, "type": kind, "actor": by, "data": data}
	}
	histories := map[string][]object{
		"/devices/d1": {
			event(1, "DeviceRegistered", "airman", object{"kind": "drone", "ownerId": "airman", "altRef": "takeoff"}),
			event(2, "DeviceApproved", "reviewer", object{}),
		},
		"/fences/f1": {
			event(1, "FenceCreated", "reviewer", merge(w.noFly(""), object{"id": nil, "marginM": 50, "deviceKinds": list{"drone"}})),
			event(2, "FenceRetired", "reviewer", object{}),
		},
		"/plans/p1": {
			event(1, "PlanSubmitted", "airman", merge(w.plan("", "d1"), object{"id": nil, "pilotId": "airman", "priority": 0})),
			event(2, "PlanRejected", "reviewer", object{"reason": "wind"}),
		},
	}
	for path, want := range histories {
		events, resource := auditor.list(path+"/events"), auditor.read(path)
		same(t, path, pick(events, "revision", "type", "actor", "data"), want)
		same(t, "when", column[string](t, events, "recordedAt"), list{resource["createdAt"], resource["updatedAt"]})
	}
	same(t, "all events", column[string](t, auditor.list("/events"), "type"), list{
		"TenantCreated", "UserCreated", "UserCreated", "UserCreated", "UserCreated",
		"DeviceRegistered", "DeviceApproved", "FenceCreated", "PlanSubmitted", "PlanRejected", "FenceRetired",
	})
}

func TestAuditOfAnAlert(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.populate()
	// The incident went on after it was acknowledged, which costs no event.
	same(t, "events", pick(w.list(w.theBreach()+"/events"), "type", "actor"),
		list{object{"type": "AlertRaised", "actor": "@system"}, object{"type": "AlertAcknowledged", "actor": "admin"}})
}

func TestTokensAreShownOnlyOnce(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	user := w.create("/users", object{"id": "airman", "roles": list{"pilot"}})
	device := w.create("/devices/d1/tokens", nil)

	// These are whole events, so no hash of a token rides along either.
	envelope := []string{"actor", "correlationId", "data", "id", "position", "recordedAt", "revision", "schemaVersion", "stream", "type"}
	for path, want := range map[string]object{
		"/users/airman/events": {"roles": list{"pilot"}, "tokenId": user["tokenId"]},
		"/devices/d1/events":   {"tokenId": device["tokenId"]},
	} {
		events := w.list(path)
		last := events[len(events)-1]
		same(t, path, last["data"], want)
		same(t, "fields", slices.Sorted(maps.Keys(last)), envelope)
	}

	shown := append(encode(t, w.snapshot("/events", "/users", "/devices", "/tenants")), common.output()...)
	for _, holder := range []actor{w.actor, w.holding(user), w.holding(device)} {
		holder.get("/me").is(http.StatusOK)
		if bytes.Contains(shown, []byte(holder.client.Token)) {
			t.Errorf("token %s appears in %s", holder.client.Token, shown)
		}
	}
}
