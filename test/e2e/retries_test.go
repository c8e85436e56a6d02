package e2e

import (
	"net/http"
	"testing"
)

func TestIfMatch(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	first := w.post("/devices", drone("d1")).Header.Get("ETag")
	same(t, "ETag of a read", w.get("/devices/d1").Header.Get("ETag"), first)

	suspended := w.with("If-Match", first).post("/devices/d1/suspend", nil)
	want := suspended.is(http.StatusOK)
	w.with("If-Match", first).post("/devices/d1/approve", nil).refused(http.StatusPreconditionFailed, "version_changed")
	identical(t, "after the stale command", w.read("/devices/d1"), want)

	w.with("If-Match", suspended.Header.Get("ETag")).command("/devices/d1/approve", nil)
}

func TestRetryGetsTheFirstAnswer(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{})
	w := d.tenant(t)
	w.populate()
	pilot := w.user("airman", "pilot")
	w.patch("/devices/d1", object{"pilotIds": list{"airman"}})

	// Where they can, these leave the id to the server, which must then make the same one again.
	requests := []struct {
		by   actor
		path string
		body any
	}{
		{d.host(t), "/tenants", nil},
		{w.actor, "/users", object{"roles": list{"pilot"}}},
		{w.actor, "/users/airman/tokens", nil},
		{w.actor, "/devices", list{object{"kind": "drone"}, object{"kind": "vehicle"}}},
		{w.actor, "/devices/d1/tokens", nil},
		{w.actor, "/fences", merge(w.noFly(""), object{"id": nil})},
		{pilot, "/plans", w.plan("p2", "d1")},
		{w.actor, "/plans/p2/reject", object{"reason": "wind"}},
		{w.actor, w.theBreach() + "/dismiss", nil},
	}
	try := func() object {
		answers := object{}
		for _, r := range requests {
			got := r.by.with("Idempotency-Key", r.path).post(r.path, r.body)
			var body object
			must(t, got.Decode(&body))
			answers[r.path] = merge(body, object{"HTTP status": got.Status, "ETag": got.Header.Get("ETag")})
		}
		return answers
	}
	first, want := try(), object{}
	for path := range first {
		want[path] = merge(field[object](t, first, path), object{"token": nil}) // a token is shown once
	}
	// What has happened since does not change the answer.
	w.command("/devices/d1/suspend", nil)
	w.create("/users/airman/tokens", nil)
	events := w.list("/events")

	identical(t, "retried", try(), want)
	d.crash(t)
	identical(t, "retried after kill -9", try(), want)
	identical(t, "events", w.list("/events"), events)
	w.holding(field[object](t, first, "/devices/d1/tokens")).read("/me")
}

func TestIdempotencyKeyNamesOneRequestOfOneUser(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	keyed := w.with("Idempotency-Key", "k")

	// A refusal is not remembered.
	keyed.post("/devices", object{"id": "d1"}).blames("kind")
	keyed.drones("d1")

	keyed.post("/devices", drone("d2")).refused(http.StatusUnprocessableEntity, "idempotency_key_reused")
	keyed.post("/devices/d1/suspend", nil).refused(http.StatusUnprocessableEntity, "idempotency_key_reused")
	w.user("airman", "pilot").with("Idempotency-Key", "k").drones("d3")
	w.lists("/devices", "d1", "d3")

	neighbour := common.tenant(t)
	neighbour.with("Idempotency-Key", "k").drones("d1")
	neighbour.lists("/devices", "d1")
}

func TestRacingRetriesActOnce(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	answers := w.with("Idempotency-Key", "k").race(20, "/devices", func(int) any { return object{"kind": "drone"} })
	device := only(t, w.list("/devices"))
	for _, got := range answers {
		identical(t, "answer", got.is(http.StatusCreated), device)
	}
}
