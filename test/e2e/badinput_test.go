package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestBadFieldIsNamedAndNothingIsWritten(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	before := w.snapshot("/events", "/devices/d1/telemetry/events")
	fence := func(changes object) object { return merge(w.noFly("f1"), changes) }
	polygon := func(ring ...place) object {
		return fence(object{"radiusM": nil, "geometry": object{"type": "Polygon", "coordinates": list{ring}}})
	}
	point := func(changes object) object { return w.flying("d1", 0, home, changes) }
	corners := square(home, 1)

	for _, tc := range []struct {
		path, field string
		body        any
	}{
		{"/users", "roles", object{"id": "u"}},
		{"/users", "roles[0]", object{"roles": list{"king"}}},
		{"/users", "roles", object{"roles": list{"operator"}}},

		{"/devices", "id", drone("")},
		{"/devices", "id", drone("a/b")},
		{"/devices", "id", drone(strings.Repeat("x", 65))},
		{"/devices", "kind", object{"kind": "boat"}},
		{"/devices", "colour", merge(drone("d2"), object{"colour": "red"})},
		{"/devices", "pilotIds[0]", merge(drone("d2"), object{"pilotIds": list{"nobody"}})},
		{"/devices", "[1].kind", list{drone("d2"), object{"id": "d3"}}},
		{"/devices", "[1].id", list{drone("d2"), drone("d2")}},
		{"/devices", "body", list{}},

		{"/fences", "radiusM", fence(object{"radiusM": nil})},
		{"/fences", "geometry", fence(object{"geometry": nil})},
		{"/fences", "geometry", fence(circle(place{home[1], home[0]}, 100))},
		{"/fences", "geometry", polygon(corners[0], corners[1], corners[0])},
		{"/fences", "geometry", polygon(corners[0], corners[2], corners[1], corners[3], corners[0])},
		{"/fences", "ceiling", fence(object{"floor": agl(100), "ceiling": agl(50)})},
		{"/fences", "ceiling.ref", fence(object{"ceiling": object{"m": 50}})},
		{"/fences", "start", fence(object{"start": "noon"})},
		{"/fences", "end", fence(object{"end": w.now.Add(-2 * time.Hour)})},
		{"/fences", "[1].radiusM", list{fence(nil), fence(object{"id": "f2", "radiusM": nil})}},

		{"/plans", "volumes", object{"deviceId": "d1", "volumes": list{}}},
		{"/plans", "volumes", w.plan("p1", "d1", object{"end": w.now.Add(-time.Minute)})},
		{"/plans", "volumes[0].end", w.plan("p1", "d1", object{"start": w.now.Add(2 * time.Hour)})},
		{"/plans", "volumes[0].fenceId", merge(w.plan("p1", "d1"), object{"volumes": list{merge(w.volume(), object{"geometry": nil, "fenceId": "none"})}})},

		{"/telemetry", "deviceId", point(object{"deviceId": nil})},
		{"/telemetry", "ts", point(object{"ts": nil})},
		{"/telemetry", "ts", point(object{"ts": "yesterday"})},
		{"/telemetry", "lat", point(object{"lat": nil})},
		{"/telemetry", "lng", point(object{"lng": 181})},
		{"/telemetry", "battery", point(object{"battery": 101})},
		{"/telemetry", "speed", point(object{"speed": "fast"})},
		{"/telemetry", "altRef", point(object{"altRef": "roof"})},
		{"/telemetry", "crs", point(object{"crs": "mars"})},
	} {
		t.Run(tc.path+" "+tc.field, func(t *testing.T) { w.in(t).post(tc.path, tc.body).blames(tc.field) })
	}
	w.do(http.MethodPatch, "/tenants/"+w.id, object{"timeZone": "Mars/Olympus"}).blames("timeZone")
	identical(t, "the log", w.snapshot("/events", "/devices/d1/telemetry/events"), before)
}

func TestUnreadableBodyWritesNothing(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	points := encode(t, w.hover("d1", 0, 3))
	zipped, zipping := gzipped(t, points), w.with("Content-Encoding", "gzip")

	w.post("/devices", []byte(`{"id":"d2","kind":"drone"`)).refused(http.StatusBadRequest, "malformed_json")
	w.post("/devices", slices.Repeat(list{object{"kind": "drone"}}, 10_001)).refused(http.StatusRequestEntityTooLarge, "too_many_items")
	w.post("/telemetry", nil).refused(http.StatusBadRequest, "no_points")
	w.post("/telemetry", points[:len(points)-5]).refused(http.StatusBadRequest, "malformed_json")
	w.post("/telemetry", zipped).refused(http.StatusBadRequest, "unreadable_body")
	zipping.post("/telemetry", points).refused(http.StatusBadRequest, "unreadable_body")
	zipping.post("/telemetry", zipped[:len(zipped)-4]).refused(http.StatusBadRequest, "unreadable_body")
	zipping.post("/telemetry", gzipped(t, bytes.Repeat([]byte(" "), 33<<20))).refused(http.StatusRequestEntityTooLarge, "body_too_large")
	w.with("Content-Encoding", "br").post("/telemetry", points).refused(http.StatusUnsupportedMediaType, "unsupported_media_type")

	w.lists("/devices", "d1")
	w.lists("/devices/d1/telemetry/events")
}

func TestBadQueryIsNamed(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	for path, name := range map[string]string{
		"/devices?limit=0":             "limit",
		"/devices?limit=10001":         "limit",
		"/devices?cursor=!":            "cursor",
		"/devices?after=!":             "after",
		"/devices?stauts=active":       "stauts",
		"/alerts?type=UFO":             "type",
		"/latest?near=22.5,113.9":      "near",
		trackOfD1 + "?from=yesterday":  "from",
		trackOfD1 + "?from=200&to=100": "to",
		trackOfD1 + "?metric=mode":     "metric",
	} {
		t.Run(path, func(t *testing.T) { w.in(t).do(http.MethodGet, path, nil).blames(name) })
	}
	w.get("/nowhere").refused(http.StatusNotFound, "not_found")
}

func TestWholeNumberMayHaveAPoint(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	same(t, "priority", w.create("/plans", merge(w.plan("p1", "d1"), object{"priority": json.Number("5.0")}))["priority"], 5)
}
