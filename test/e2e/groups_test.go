package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func init() {
	allow(map[string]string{
		"POST /groups": "admin", "GET /groups": watchers, "GET /groups/{id}": watchers, "PATCH /groups/{id}": "admin",
		"POST /groups/{id}/retire": "admin", "GET /groups/{id}/events": "admin auditor",
	})
	bodiesByRoute["PATCH /groups/{id}"] = object{"name": "Ours"}
}

// wholeTenant lists the routes that refuse a member of a group, whatever their role.
var wholeTenant = []string{
	"POST /users/{id}/unlink",
	"POST /tenants", "PATCH /tenants/{id}", "POST /tenants/{id}/revoke", "PUT /tenants/{id}/tiles", "PUT /sources",
	"GET /tenants/{id}/sign-in", "PUT /tenants/{id}/sign-in/provider", "POST /tenants/{id}/sign-in/provider/remove", "PUT /tenants/{id}/sign-in/passwords",
	"POST /plans/{id}/approve", "POST /plans/{id}/reject", "POST /fences/import", "POST /fences/import/preview",
	"POST /devices/{id}/erase", "POST /devices/{id}/retract", "GET /retention", "GET /exchange", "GET /audit/pack", "GET /reports/approvers",
	"POST /holds", "GET /holds", "GET /holds/{id}", "GET /holds/{id}/events", "POST /holds/{id}/release",
	"POST /traffic", "POST /fences/check", "POST /series/{id}/approve", "POST /series/{id}/reject",
	"GET /erasures", "GET /erasures/{id}", "GET /erasures/{id}/events",
}

// member adds a user to a group.
func (a actor) member(id, groupID string, roles ...string) actor {
	a.t.Helper()
	return a.holding(a.create("/users", object{"id": id, "roles": roles, "groupId": groupID}))
}

// company adds a group at the top, and returns the tenant as its admin acts in it.
func (w tenant) company(id string) tenant {
	w.t.Helper()
	w.create("/groups", object{"id": id})
	w.actor = w.member(id+"-admin", id, "admin")
	return w
}

func TestMembersReachNothingOfAnotherGroup(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	requests, rival := w.requestsByID(), w.company("rival")
	w.patch("/devices/d1", object{"groupId": "ours", "from": 0})
	before := w.snapshot(everythingAbout("d1")...)

	for route := range access {
		method, path, _ := strings.Cut(strings.NewReplacer("{", "no-", "}", "").Replace(route), " ")
		got := rival.with("Last-Event-ID", "{").do(method, path, []byte("{"))
		same(t, route+" is for the whole tenant", strings.Contains(string(got.Body), "whole_tenant"), slices.Contains(wholeTenant, route))
	}
	for _, r := range requests {
		switch got := rival.do(r.method, r.path, r.body); {
		case slices.Contains(wholeTenant, r.route):
			got.refused(http.StatusForbidden, "whole_tenant")
		case r.noun != "tenant" && r.noun != "fence" && r.noun != "rule":
			got.refused(http.StatusNotFound, r.noun+"_not_found")
		case r.method == http.MethodGet: // they bind the rival too
			got.is(http.StatusOK)
		default:
			got.refused(http.StatusForbidden, "set_above")
		}
	}
	rival.post("/plans", w.plan("p2", "d1")).refused(http.StatusNotFound, "device_not_found")
	rival.post("/telemetry", w.flying("d1", 30, home)).refused(http.StatusNotFound, "device_not_found")
	rival.post("/fences", w.noFly("ban")).refused(http.StatusForbidden, "whole_tenant")
	rival.post("/rules", merge(speedLimit(30), object{"deviceIds": list{"d1"}})).blames("deviceIds[0]")
	rival.post("/rules", merge(speedLimit(30), object{"groupIds": list{"ours"}})).blames("groupIds[0]")
	rival.post("/users", object{"roles": list{"auditor"}, "groupId": "ours"}).blames("groupId")
	rival.post("/groups", object{"parentId": "ours"}).blames("parentId")
	rival.post("/devices", merge(drone("d2"), object{"groupId": "ours"})).blames("groupId")
	rival.post("/devices", merge(drone("d2"), object{"pilotIds": list{"reviewer"}})).blames("pilotIds[0]")
	rival.get("/devices?groupId=ours").blames("groupId")
	rival.lists("/groups", "rival")
	rival.lists("/users", "rival-admin")
	after := w.snapshot(everythingAbout("d1")...)
	delete(before, "/events") // the rival's exports are on record
	delete(after, "/events")
	identical(t, "the other group", after, before)
}

func TestAGroupInTheDefaultTenantRunsNothing(t *testing.T) {
	t.Parallel()
	w := tenant{actor: deploy(t, settings{}).host(t)}
	member := w.company("acme")
	member.get("/projections").refused(http.StatusForbidden, "role_required")
	member.post("/users", object{"roles": list{"operator"}}).blames("roles")
	w.create("/tenants", object{"id": "other"})
	member.lists("/tenants", "default")
	w.do(http.MethodPatch, "/users/admin", object{"groupId": "acme"}).refused(http.StatusConflict, "user_protected")
}

func TestCompaniesShareOneSky(t *testing.T) {
	t.Parallel()
	w := deployWebhooks(t).tenant(t)
	acme, rival, city := w.company("acme"), w.company("rival"), w.user("city", "approver")
	acme.create("/groups", object{"id": "north", "name": "North depot"})
	pilot, dispatcher := acme.member("airman", "north", "pilot"), acme.user("duty", "dispatcher")
	hook, rivalHook := acme.webhook("acme", list{"PlanDisplaced", "AlertRaised"}), rival.webhook("rival", list{"PlanSubmitted", "AlertRaised"})
	live := dispatcher.stream("")
	w.create("/fences", w.noFly("stadium"))

	same(t, "a new device's group", pilot.create("/devices", drone("a1"))["groupId"], "north")
	acme.command("/devices/a1/approve", nil)
	pilot.create("/plans", w.plan("secret-a", "a1"))
	city.command("/plans/secret-a/approve", nil)
	rival.drones("r1")
	urgent := merge(w.plan("secret-r", "r1"), object{"priority": 9})
	if check := rival.post("/plans/check", urgent); strings.Contains(string(check.Body), "secret-a") || len(field[list](t, check.is(http.StatusOK), "conflicts")) != 1 {
		t.Errorf("%s; want one conflict that names nobody", check)
	}
	rival.create("/plans", urgent)
	city.command("/plans/secret-r/approve", object{"waive": list{"secret-a"}})
	displaced := hook.next() // before the breach, whose alert would go first
	acme.send(w.flying("a1", 0, stadium))
	same(t, "what the webhook is told", list{gist(displaced), displaced["data"]}, list{"PlanDisplaced secret-a", object{"cause": "higher_priority"}})
	live.gets("PlanSubmitted secret-a", "PlanApproved secret-a", "PlanDisplaced secret-a")
	rivalHook.gets("PlanSubmitted secret-r")
	acme.lists("/plans", "secret-a")
	w.lists("/plans?groupId=rival", "secret-r")
	w.lists("/devices?groupId=acme", "a1")
	rival.lists("/alerts")
	for other, reader := range map[string]tenant{"secret-r": acme, "secret-a": rival} {
		own := map[string]string{"secret-r": "secret-a", "secret-a": "secret-r"}[other]
		for _, path := range []string{"/events", "/events?order=newest", "/events/export", "/plans", "/plans/" + own + "/events", "/plans/" + own + "/timeline"} {
			if got := reader.get(path); strings.Contains(string(got.Body), other) || !strings.Contains(string(got.Body), own) {
				t.Errorf("%s; want %s and not %s", got, own, other)
			}
		}
		reader.get("/plans/"+own+"/evidence").refused(http.StatusForbidden, "names_others")
	}
	for _, order := range []string{"oldest", "newest"} {
		path := "/events?resource=plan&order=" + order
		same(t, "pages of "+path, acme.list(path+"&limit=1"), acme.list(path))
	}

	// The city's word outlasts the company's.
	city.command("/devices/r1/suspend", nil)
	rival.post("/devices/r1/approve", nil).refused(http.StatusForbidden, "suspended_above")
	acme.post("/groups/north/retire", nil).refused(http.StatusConflict, "group_not_empty")
}

func TestAGroupGetsEvidenceOfItsOwnFlight(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	acme := w.company("acme")
	w.create("/fences", w.noFly("stadium"))
	w.drones("d1")
	w.patch("/devices/d1", object{"groupId": "acme"})
	acme.create("/plans", w.plan("p1", "d1", object{"start": time.Now()}))
	w.command("/plans/p1/approve", nil)
	acme.send(w.flying("d1", 0, home), w.flying("d1", 20, stadium))
	for _, path := range []string{"/plans/p1/evidence", "/devices/d1/evidence"} {
		invoke(t, true, "Intact", "audit", "verify", acme.unzip(path).save(t), "--key", w.auditKey())
	}
}

func TestFencesAndRulesTakeGroups(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	acme, rival := w.company("acme"), w.company("rival")
	acme.drones("a1")
	rival.drones("r1")
	w.create("/fences", merge(w.noFly("acme-only"), object{"groupIds": list{"acme"}}))
	w.create("/fences", merge(circle(home.moved(50, 0), 10), object{"id": "both", "kind": "no_fly", "deviceIds": list{"a1", "r1"}}))
	rival.create("/fences", merge(circle(stadium, 500), object{"id": "customer", "kind": "place"}))
	w.create("/rules", merge(speedLimit(5), object{"id": "city", "deviceKinds": list{"drone"}}))
	// A company's own limit for a device adds to the city's, and does not replace it.
	rival.create("/rules", merge(speedLimit(50), object{"id": "lax", "deviceKinds": nil, "deviceIds": list{"r1"}}))
	acme.create("/rules", merge(speedLimit(1), object{"id": "strict", "deviceKinds": list{"drone"}}))
	w.send(w.flying("a1", 0, stadium), w.flying("r1", 0, stadium))

	found := func(by tenant) (names []string) {
		for _, alert := range by.list("/alerts") {
			names = append(names, fmt.Sprint(alert["deviceId"], " ", alert["fenceId"], " ", alert["ruleId"]))
		}
		return slices.Sorted(slices.Values(names))
	}
	same(t, "acme's alerts", found(acme), list{"a1 <nil> city", "a1 <nil> strict", "a1 acme-only <nil>"})
	same(t, "the rival's", found(rival), list{"r1 <nil> city"})
	acme.lists("/fences", "acme-only", "both")
	rival.lists("/fences?limit=1", "both", "customer")
	rival.lists("/rules", "city", "lax")
	same(t, "the devices that a shared fence shows", rival.read("/fences/both")["deviceIds"], list{"r1"})

	// What bound the device in its former group lets go of it.
	w.patch("/devices/a1", object{"groupId": "rival"})
	w.send(w.flying("a1", 1, stadium))
	same(t, "what is still open", pick(w.list("/alerts?deviceId=a1&status=open"), "ruleId", "fenceId"), list{object{"ruleId": "city"}})
}

func TestAccessEndsOnADate(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, object{"timeZone": "Asia/Shanghai"})
	grant := w.create("/users", object{"id": "visitor", "roles": list{"admin"}, "accessUntil": "2999-05-31"})
	same(t, "the end of the last day", grant["accessUntil"], "2999-05-31T16:00:00Z")
	visitor := w.holding(grant)
	visitor.lists("/devices")
	visitor.do(http.MethodPatch, "/users/visitor", object{"accessUntil": ""}).refused(http.StatusForbidden, "access_too_long")
	visitor.post("/users/admin/tokens", nil).refused(http.StatusForbidden, "access_too_long")
	visitor.post("/users", object{"roles": list{"admin"}}).refused(http.StatusForbidden, "access_too_long")

	w.patch("/users/visitor", object{"accessUntil": w.now})
	visitor.get("/devices").refused(http.StatusUnauthorized, "access_ended")
	w.patch("/users/visitor", object{"accessUntil": ""})
	visitor.lists("/devices")
	w.do(http.MethodPatch, "/users/visitor", object{"accessUntil": "31/05/2030"}).blames("accessUntil")
}

func TestATenantOfOnePersonFlies(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.submit("d1")
	w.post("/plans/d1/approve", nil).refused(http.StatusForbidden, "own_plan")
	w.patch("/tenants/"+w.id, object{"selfApprove": true})
	same(t, "status", w.command("/plans/d1/approve", nil)["status"], "approved")

	const log = "ts,lng,lat,alt,airborne\n2024-05-01T08:00:00Z,113.9,22.5,30,true\n2024-05-01T08:00:30Z,113.901,22.5,30,true\n"
	w.post("/devices/d1/import", []byte(log)).is(http.StatusAccepted)
	same(t, "flights in the logbook", len(w.list("/reports/trips")), 1)
	w.alerts("")
}

func TestAVanIsInOrderInAnyOfItsDepots(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.create("/devices", object{"id": "van", "kind": "vehicle"})
	for id, centre := range map[string]place{"home": home, "stadium": stadium} {
		w.create("/fences", merge(circle(centre, 100), object{"id": id, "kind": "keep_in"}))
	}
	parked := func(second int, at place) object { return w.report("van", second, at.fields(), object{"speed": 0}) }
	// The last two have wandered 5 m over the edge.
	w.send(parked(0, home), parked(10, home), parked(20, home.moved(0, 0.85)), parked(30, home.moved(0, 0.95)), parked(40, home.moved(0, 0.95)))
	w.alerts("")
	w.send(w.report("van", 60, home.moved(0, 3).fields(), object{"speed": 12}))
	same(t, "alerts outside both", len(w.list("/alerts?status=open")), 2)
	w.send(parked(200, stadium), parked(230, stadium), parked(260, stadium), parked(290, stadium))
	w.alerts("?status=open")
}
