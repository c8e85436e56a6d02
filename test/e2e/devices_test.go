package e2e

import (
	"net/http"
	"net/url"
	"testing"
)

// shows checks a command's answer, and that a read of the resource then agrees with it.
func (a actor) shows(path string, answered, want object) {
	a.t.Helper()
	same(a.t, "the answer about "+path, answered, want)
	identical(a.t, path, a.read(path), answered)
}

func TestDeviceLifeCycle(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	pilot, approver := w.user("airman", "pilot"), w.user("reviewer", "approver")
	const path = "/devices/d1"

	body := merge(drone("d1"), object{"model": "M300", "identifiers": object{"remoteId": "1581F"}})
	want := merge(body, object{"version": 1, "status": "pending", "ownerId": "airman", "altRef": "takeoff"})
	pilot.shows(path, pilot.create("/devices", body), want)
	pilot.post("/devices", body).refused(http.StatusConflict, "device_exists")

	want = merge(want, object{"version": 2, "status": "active", "decision": object{"by": "reviewer"}})
	pilot.shows(path, approver.command(path+"/approve", nil), want)
	approver.post(path+"/approve", nil).refused(http.StatusConflict, "device_active")

	want = merge(want, object{"version": 3, "model": "M350"})
	pilot.shows(path, pilot.patch(path, object{"model": "M350"}), want)
	pilot.do(http.MethodPatch, path, object{"altRef": "amsl"}).refused(http.StatusForbidden, "device_vetted")

	want = merge(want, object{"version": 4, "status": "suspended", "decision": object{"by": "reviewer", "reason": "cracked arm"}})
	pilot.shows(path, approver.command(path+"/suspend", object{"reason": "cracked arm"}), want)

	want = merge(want, object{"version": 5, "status": "active", "decision": object{"by": "reviewer"}})
	pilot.shows(path, approver.command(path+"/approve", nil), want)
}

func TestAdminRegistersAFleet(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	fleet := []object{drone("A:1"), {"id": "a:1", "kind": "vehicle"}} // case matters
	registered := object{"version": 1, "status": "active", "ownerId": "admin"}
	want := list{merge(fleet[0], registered, object{"altRef": "takeoff"}), merge(fleet[1], registered, object{"altRef": "amsl"})}

	same(t, "answer", w.create("/devices", fleet), object{"items": want})
	same(t, "list", w.list("/devices"), want)
	same(t, "by an escaped id", w.read("/devices/"+url.QueryEscape("a:1")), want[1])

	w.post("/devices", list{drone("new"), drone("A:1")}).refused(http.StatusConflict, "device_exists")
	w.lists("/devices", "A:1", "a:1")
}

func TestAnIdentifierHasOneBearer(t *testing.T) {
	t.Parallel()
	w, neighbour := common.tenant(t), common.tenant(t)
	bearing := func(id string, identifiers object) object {
		return merge(drone(id), object{"identifiers": identifiers})
	}
	const taken = "identifier_taken"

	w.create("/devices", bearing("d1", object{"jt808": "099900000001", "plate": "粤B12345"}))
	w.post("/devices", bearing("d2", object{"plate": "粤b12345"})).refused(http.StatusConflict, taken)
	w.post("/devices", list{bearing("d2", object{"vin": "TWICE"}), bearing("d3", object{"vin": "twice"})}).refused(http.StatusConflict, taken)
	w.lists("/devices", "d1")

	// A frame names no tenant, so a terminal number is one device's in all of them. A plate routes nothing.
	neighbour.create("/devices", bearing("d1", object{"plate": "粤B12345"}))
	moved := object{"identifiers": object{"jt808": "99900000001"}}
	neighbour.do(http.MethodPatch, "/devices/d1", moved).refused(http.StatusConflict, taken)
	w.patch("/devices/d1", object{"identifiers": object{}})
	neighbour.patch("/devices/d1", moved)
}
