package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// operation is a route as the OpenAPI document has it.
type operation struct {
	Parameters []struct {
		Name, In string
		Schema   struct{ Enum []string }
	}
	Responses map[string]struct{ Content object }
}

// queries aims a list at what populate makes: once as widely as it goes, and once more for each filter and form.
func (w tenant) queries(path string, op operation) []string {
	w.t.Helper()
	from, to, layout := w.now.Add(-48*time.Hour), w.now.Add(48*time.Hour), time.RFC3339
	if strings.HasPrefix(path, "/reports/") {
		layout = time.DateOnly
	}
	always := map[string]string{
		"from": from.Format(layout), "to": to.Format(layout), "at": w.at(30).Format(layout), "bbox": "113,22,115,23", "tag": "orderId", "value": "17",
	}
	filters := map[string][]string{
		"deviceId": {"d1"}, "fenceId": {"stadium"}, "pilotId": {"admin"}, "driverId": {"admin"}, "ownerId": {"admin"}, "resourceId": {"p1"}, "planId": {"p1"},
		"groupId": {"ours"}, "ruleId": {"slow"}, "decidedBy": {"reviewer"}, "actor": {"reviewer"}, "asOf": {to.Format(layout)},
	}
	if path == "/latest" {
		filters["near"] = []string{fmt.Sprint(stadium[0], ",", stadium[1])}
	}
	for _, p := range op.Parameters {
		if value, is := always[p.Name]; is {
			path = withQuery(path, p.Name, value)
		}
	}
	queries := []string{path}
	for _, p := range op.Parameters {
		values := filters[p.Name]
		if slices.Contains([]string{"format", "by", "clock"}, p.Name) {
			values = p.Schema.Enum
		} else if values == nil && p.In == "query" && strings.HasSuffix(p.Name, "Id") {
			w.t.Errorf("%s takes %s, which this test must aim at something", path, p.Name)
		}
		for _, value := range values {
			queries = append(queries, withQuery(path, p.Name, value))
		}
	}
	return queries
}

// accessRecord matches, in JSON and in CSV, the events that a test's own exports leave.
var accessRecord = regexp.MustCompile(`(?m),?\{"id":"[^"]+","stream":"access-[^{]+\{[^{}]*(\{[^{}]*\})?\}\}\n?|^[^,]+,access,.*\n`)

// Whatever a list, report or export counts or shows, it must not move when someone else flies.
func TestNoListTellsOfOthers(t *testing.T) {
	t.Parallel()
	w, neighbour := common.tenant(t), common.tenant(t)
	w.create("/fences", w.noFly("stadium")) // which every pilot of the tenant may see
	w.create("/fences", merge(circle(home, 100), object{"id": "depot", "kind": "place"}))
	neighbour.drones("d1")
	owner := w.user("owner", "pilot")
	owner.create("/devices", drone("own"))
	w.create("/groups", object{"id": "ours"})
	outsiders := []struct {
		actor
		who, role string
	}{
		{neighbour.actor, "another tenant", "admin"},
		{w.company("rival").actor, "an admin of another group", "admin"},
		{owner, "a pilot with another drone", "pilot"},
		{w.user("airman", "pilot"), "a pilot with none", "pilot"},
	}

	var spec struct {
		Paths map[string]map[string]operation
	}
	must(t, w.client.Get(patiently(t), "/openapi.json", &spec))
	queries, settings := map[string][]string{}, []string{"/dji/pilot", "/phone-setup", "/terrain", "/terrain/profile"}
	for path, operations := range spec.Paths {
		path = strings.TrimPrefix(path, api)
		// Routes with an id, and streams, have tests of their own. All tenants share the audit tree, and settings list nothing.
		op, route := operations["get"], "GET "+path
		if _, endless := op.Responses["200"].Content["text/event-stream"]; admits(route, "admin") && !endless &&
			!strings.Contains(path, "{") && !strings.HasPrefix(path, "/audit/") && !slices.Contains(settings, path) {
			queries[route] = w.queries(path, op)
		}
	}
	look := func(by actor, role string) map[string]string {
		answers := map[string]string{}
		for route, paths := range queries {
			for _, path := range paths {
				if admits(route, role) {
					got := by.get(path)
					answers[path] = fmt.Sprintf("%d %s", got.Status, accessRecord.ReplaceAll(got.Body, nil))
				}
			}
		}
		return answers
	}

	var before []map[string]string
	for _, o := range outsiders {
		before = append(before, look(o.actor, o.role))
	}
	empty := look(w.actor, "admin")
	w.create("/rules", merge(speedLimit(1), object{"id": "slow", "deviceKinds": list{"drone"}, "groupIds": list{"ours"}}))
	w.drones("d1")
	w.patch("/devices/d1", object{"groupId": "ours", "from": 0})
	w.stray()
	w.send(w.flying("d1", 24, stadium, object{"orderId": 17}))
	w.command("/devices/d1/erase", merge(why, object{"from": 3, "to": 4}))
	w.create("/holds", merge(why, object{"deviceId": "d1", "from": 1, "to": 2}))
	w.read("/latest") // so that the last position lies after every point
	w.idleWebhook()
	filled := look(w.actor, "admin")
	for i, o := range outsiders {
		identical(t, "what is shown to "+o.who, look(o.actor, o.role), before[i])
	}

	// Like its fences, the aircraft in its sky are shown to the whole tenant.
	w.post("/traffic", merge(home.fields(), object{"aircraftId": "heli", "crewed": true, "ts": time.Now().UnixMilli()})).accepts(1)
	eventually(t, "the aircraft shows", func() bool { return len(w.list("/traffic")) == 1 })
	neighbour.lists("/traffic")

	// The sameness proves something only where the tenant's own admin sees a difference.
	var unmoved []string
	for _, route := range slices.Sorted(maps.Keys(queries)) {
		for _, path := range queries[route] {
			if !strings.HasPrefix(filled[path], "200") {
				t.Errorf("%s: %s", path, filled[path])
			}
		}
		if widest := queries[route][0]; filled[widest] == empty[widest] {
			unmoved = append(unmoved, route)
		}
	}
	same(t, "lists that the flight leaves alone", unmoved, list{"GET /exchange", "GET /fences", "GET /fences/export", "GET /groups", "GET /me", "GET /retention", "GET /tenants", "GET /traffic"})
}

func TestNoBodyReachesOthers(t *testing.T) {
	t.Parallel()
	w, stranger := common.tenant(t), common.tenant(t)
	paths := w.populate()
	pilot := w.user("airman", "pilot")
	before := w.snapshot(paths...)
	mission := []byte("QGC WPL 110\n0\t1\t0\t16\t0\t0\t0\t0\t22.54\t113.94\t10\t1\n1\t0\t3\t16\t0\t0\t0\t0\t22.541\t113.941\t50\t1\n")
	upload := "/plans/import?deviceId=d1&start=" + w.at(0).Format(time.RFC3339) + "&end=" + w.at(60).Format(time.RFC3339)

	for _, outsider := range []actor{stranger.actor, pilot} {
		outsider.post("/plans/check", w.plan("p1", "d1")).refused(http.StatusNotFound, "device_not_found")
		outsider.post(upload, mission).refused(http.StatusNotFound, "device_not_found")
	}
	pilot.post(upload+"&id=p1", mission).refused(http.StatusNotFound, "device_not_found")
	pilot.post("/devices/import", []byte("id,kind,model\nd1,drone,taken\n")).refused(http.StatusConflict, "device_exists")
	pilot.post("/devices/import", []byte("id,kind,ownerId\nd2,drone,reviewer\n")).refused(http.StatusForbidden, "not_owner")

	stranger.post("/rules", merge(speedLimit(30), object{"deviceIds": list{"d1"}})).blames("deviceIds[0]")
	stranger.post("/devices", merge(drone("d2"), object{"pilotIds": list{"airman"}})).blames("pilotIds[0]")
	same(t, "devices that the stranger's file creates", stranger.command("/devices/import", []byte("id,kind\nd1,drone\n"))["created"], 1)
	stranger.post("/plans", merge(w.plan("p1", "d1"), object{"pilotId": "airman"})).blames("pilotId")
	inFence := object{"deviceId": "d1", "volumes": list{merge(w.volume(), object{"geometry": nil, "fenceId": "stadium"})}}
	stranger.post("/plans", inFence).blames("volumes[0].fenceId")
	same(t, "conflicts over the neighbour's plan and fence", stranger.command("/plans/check", w.plan("p2", "d1", circle(home, 2000)))["conflicts"], list{})
	stranger.create(upload+"&id=p1", mission)

	identical(t, "the first tenant", w.snapshot(paths...), before)
}
