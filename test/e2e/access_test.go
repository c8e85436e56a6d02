package e2e

import (
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
)

const (
	watchers = "admin approver pilot dispatcher auditor"
	anyUser  = watchers + " gateway operator"
)

// access says who may call each route. A device's token counts as role device. Role operator is of
// tenant default, and every other of a tenant that is not.
var access = map[string]string{
	"GET /me": anyUser + " device",

	"POST /tenants":             "admin",
	"GET /tenants":              "admin",
	"GET /tenants/{id}":         anyUser,
	"PATCH /tenants/{id}":       "admin",
	"POST /tenants/{id}/revoke": "admin",

	"POST /users":                              "admin",
	"GET /users":                               "admin auditor",
	"GET /users/{id}":                          "admin auditor",
	"PATCH /users/{id}":                        "admin",
	"POST /users/{id}/revoke":                  "admin",
	"POST /users/{id}/erase":                   "admin",
	"POST /users/{id}/tokens":                  "admin",
	"POST /users/{id}/tokens/{tokenId}/revoke": "admin",

	"POST /devices":                              "admin pilot",
	"GET /devices":                               watchers,
	"GET /devices/{id}":                          watchers,
	"PATCH /devices/{id}":                        "admin pilot",
	"POST /devices/{id}/approve":                 "admin approver",
	"POST /devices/{id}/suspend":                 "admin approver",
	"POST /devices/{id}/tokens":                  "admin pilot",
	"POST /devices/{id}/tokens/{tokenId}/revoke": "admin pilot",

	"POST /fences":             "admin approver",
	"POST /fences/import":      "admin approver",
	"GET /fences/export":       watchers,
	"GET /fences":              watchers,
	"GET /fences/{id}":         watchers,
	"PUT /fences/{id}":         "admin approver",
	"POST /fences/{id}/retire": "admin approver",

	"POST /plans":               "admin pilot",
	"POST /plans/import":        "admin pilot",
	"GET /plans":                watchers,
	"GET /plans/{id}":           watchers,
	"PUT /plans/{id}":           "admin pilot",
	"POST /plans/check":         "admin approver pilot",
	"GET /plans/{id}/preflight": "admin approver pilot dispatcher",
	"POST /plans/{id}/approve":  "admin approver",
	"POST /plans/{id}/reject":   "admin approver",
	"POST /plans/{id}/cancel":   "admin approver pilot",
	"POST /plans/{id}/start":    "admin pilot",
	"POST /plans/{id}/complete": "admin pilot",
	"POST /plans/{id}/abort":    "admin approver pilot",

	"POST /telemetry":          "admin gateway device",
	"GET /latest":              watchers,
	"GET /devices/{id}/latest": watchers,
	"GET /devices/{id}/track":  watchers,

	"GET /alerts":                   watchers,
	"GET /alerts/{id}":              watchers,
	"POST /alerts/{id}/acknowledge": "admin dispatcher",
	"POST /alerts/{id}/dismiss":     "admin dispatcher",

	"GET /stream":                       watchers,
	"POST /webhooks":                    "admin",
	"GET /webhooks":                     "admin",
	"GET /webhooks/{id}":                "admin",
	"PATCH /webhooks/{id}":              "admin",
	"POST /webhooks/{id}/rotate-secret": "admin",
	"POST /webhooks/{id}/test":          "admin",
	"POST /webhooks/{id}/retire":        "admin",
	"GET /webhooks/{id}/dead-letters":   "admin",
	"POST /webhooks/{id}/redeliver":     "admin",
	"GET /webhooks/{id}/events":         "admin auditor",

	"GET /events":                        "admin auditor",
	"GET /users/{id}/events":             "admin auditor",
	"GET /devices/{id}/events":           "admin auditor",
	"GET /devices/{id}/telemetry/events": "admin auditor",
	"GET /fences/{id}/events":            "admin auditor",
	"GET /plans/{id}/events":             "admin auditor",
	"GET /alerts/{id}/events":            "admin auditor",

	"GET /projections":                 "operator",
	"POST /projections/{name}/rebuild": "operator",
}

// allow adds a feature's routes to the table, from beside that feature's tests.
func allow(routes map[string]string) { maps.Copy(access, routes) }

func admits(route, role string) bool { return slices.Contains(strings.Fields(access[route]), role) }

func TestAccessTableHasEveryRoute(t *testing.T) {
	t.Parallel()
	var spec struct {
		Paths map[string]map[string]struct{ Security list }
	}
	must(t, common.host(t).client.Get(patiently(t), "/openapi.json", &spec))
	var guarded, public []string
	for path, operations := range spec.Paths {
		for method, operation := range operations {
			if route := strings.ToUpper(method) + " " + strings.TrimPrefix(path, api); len(operation.Security) > 0 {
				guarded = append(guarded, route)
			} else {
				public = append(public, route)
			}
		}
	}
	slices.Sort(guarded)
	same(t, "routes that need a token", guarded, slices.Sorted(maps.Keys(access)))
	slices.Sort(public)
	same(t, "routes that need none", public, list{
		"GET /session/methods", "POST /invitations/accept", "POST /session", "POST /session/oidc", "POST /session/oidc/finish", "POST /setup",
	})
}

func TestRoles(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	callers := map[string]actor{
		"admin":    w.actor,
		"device":   w.holding(w.create("/devices/d1/tokens", nil)),
		"operator": common.host(t).user(rand.Text(), "operator"),
	}
	for _, role := range []string{"approver", "pilot", "dispatcher", "auditor", "gateway"} {
		callers[role] = w.user(role, role)
	}

	for route := range access {
		t.Run(route, func(t *testing.T) {
			// With unknown ids and a broken body, those who get in change nothing.
			method, path, _ := strings.Cut(strings.NewReplacer("{", "no-", "}", "").Replace(route), " ")
			call := func(caller actor) answer {
				return caller.in(t).with("Last-Event-ID", "{").do(method, path, []byte("{"))
			}

			call(w.as("")).refused(http.StatusUnauthorized, "missing_token")
			call(w.as("made-up")).refused(http.StatusUnauthorized, "invalid_token")
			for role, caller := range callers {
				got := call(caller)
				if !admits(route, role) {
					got.request += " as " + role
					got.refused(http.StatusForbidden, "role_required")
				} else if !slices.Contains([]int{http.StatusOK, http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity}, got.Status) {
					t.Errorf("%s; want %s let in", got, role)
				}
			}
		})
	}
}

// request is a well-formed call of a route on something that exists.
type request struct {
	route, method, path, noun string
	body                      any
}

// bodiesByRoute has a well-formed body for each route of a feature that needs one. It is filled from beside that feature's tests.
var bodiesByRoute = map[string]any{}

// requestsByID fills a tenant, and aims every route that takes an id at what it holds.
func (w tenant) requestsByID() (requests []request) {
	w.t.Helper()
	w.populate()
	ids := map[string]string{
		"tenant": w.id, "user": "reviewer", "device": "d1", "fence": "stadium", "plan": "p1",
		"alert": strings.TrimPrefix(w.theBreach(), "/alerts/"), "webhook": w.idleWebhook(),
		"group":   field[string](w.t, w.create("/groups", object{"id": "ours"}), "id"),
		"rule":    field[string](w.t, w.create("/rules", speedLimit(30)), "id"),
		"hold":    field[string](w.t, w.create("/holds", merge(why, object{"deviceId": "d1", "from": 1, "to": 2})), "id"),
		"erasure": field[string](w.t, w.command("/devices/d1/erase", merge(why, object{"from": 3, "to": 4})), "id"),
	}
	w.create("/plans", merge(w.plan("round", "d1", object{"start": "2040-03-22T08:00:00Z", "end": "2040-03-22T09:00:00Z"}), object{"repeat": object{"until": "2040-03-23"}}))
	ids["series"] = "round"
	tokenIDs := map[string]string{
		"user":   field[string](w.t, w.create("/users/reviewer/tokens", nil), "tokenId"),
		"device": field[string](w.t, w.create("/devices/d1/tokens", nil), "tokenId"),
	}
	bodies := map[string]any{"PATCH /users/{id}": object{"roles": list{"pilot"}}, "PUT /fences/{id}": w.noFly("stadium")}
	bodies["POST /webhooks/{id}/redeliver"] = object{"eventId": noSuchEvent}
	bodies["PUT /rules/{id}"] = speedLimit(30)
	bodies["PUT /devices/{id}/signing-key"] = object{"passphrase": "a long enough passphrase"}
	bodies["PUT /plans/{id}"] = w.plan("p1", "d1")
	maps.Copy(bodies, bodiesByRoute)
	for route := range access {
		method, path, _ := strings.Cut(route, " ")
		if collection, _, takesID := strings.Cut(path, "s/{id}"); takesID {
			noun := strings.Replace(collection[1:], "serie", "series", 1)
			path = strings.NewReplacer("{id}", ids[noun], "{tokenId}", tokenIDs[noun]).Replace(path)
			requests = append(requests, request{route, method, path, noun, bodies[route]})
			if method == http.MethodGet {
				same(w.t, route, w.get(path).Status, http.StatusOK) // or a stranger's 404 would prove nothing
			}
		}
	}
	return requests
}

func TestTenantsSeeNothingOfEachOther(t *testing.T) {
	t.Parallel()
	w, stranger := common.tenant(t), common.tenant(t)
	requests := w.requestsByID()
	before := w.snapshot(everythingAbout("d1")...)

	for _, r := range requests {
		if got := stranger.do(r.method, r.path, r.body); r.route == "POST /tenants/{id}/revoke" {
			got.refused(http.StatusForbidden, "role_required")
		} else {
			got.refused(http.StatusNotFound, r.noun+"_not_found")
		}
	}
	stranger.post("/plans", w.plan("p2", "d1")).refused(http.StatusNotFound, "device_not_found")
	stranger.post("/telemetry", w.flying("d1", 30, home)).refused(http.StatusNotFound, "device_not_found")
	for _, path := range []string{"/devices", "/fences", "/plans", "/alerts", "/latest"} {
		stranger.lists(path)
	}
	stranger.lists("/tenants", stranger.id)
	stranger.lists("/users", "admin")
	same(t, "events", column[string](t, stranger.list("/events"), "type"), list{"TenantCreated", "UserCreated"})

	// The same id is another device, and the neighbour's fence does not bind it.
	stranger.drones("d1")
	point := stranger.flying("d1", 40, stadium)
	stranger.send(point)
	same(t, "track", stranger.list("/devices/d1/track"), list{point})
	stranger.alerts("?type=FENCE_BREACH")

	identical(t, "the first tenant", w.snapshot(everythingAbout("d1")...), before)
}

func TestPilotsSeeOnlyWhatTheyFly(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	requests, pilot := w.requestsByID(), w.user("airman", "pilot")

	for _, r := range requests {
		if admits(r.route, "pilot") && r.noun != "tenant" && r.noun != "fence" && r.noun != "group" {
			pilot.do(r.method, r.path, r.body).refused(http.StatusNotFound, r.noun+"_not_found")
		}
	}
	pilot.post("/plans", w.plan("p2", "d1")).refused(http.StatusNotFound, "device_not_found")
	for _, path := range []string{"/devices", "/plans", "/plans?pilotId=admin", "/alerts", "/alerts?deviceId=d1", "/latest"} {
		pilot.lists(path)
	}
	pilot.lists("/fences", "stadium")

	// One of its pilots sees and flies a drone, but neither manages it nor sees the others' plans.
	w.patch("/devices/d1", object{"pilotIds": list{"airman"}, "from": 0})
	shown := []string{"/devices", "/devices/d1", "/devices/d1/track", "/devices/d1/latest", "/latest", "/alerts?type=FENCE_BREACH", w.theBreach()}
	identical(t, "what its pilot sees", pilot.snapshot(shown...), w.snapshot(shown...))
	same(t, "the plans that its alerts and flights name", pick(append(pilot.list("/alerts"), pilot.list("/reports/trips")...), "planId"), list{object{}, object{}, object{}})
	pilot.create("/plans", w.plan("p2", "d1"))
	pilot.lists("/plans", "p2")
	for _, r := range requests {
		if admits(r.route, "pilot") && r.noun == "device" && r.method != http.MethodGet && r.route != "POST /devices/{id}/import" {
			pilot.do(r.method, r.path, r.body).refused(http.StatusForbidden, "not_owner")
		}
	}
	pilot.post("/devices", merge(drone("d2"), object{"ownerId": "reviewer"})).refused(http.StatusForbidden, "not_owner")
	pilot.post("/plans", merge(w.plan("p3", "d1"), object{"pilotId": "admin"})).refused(http.StatusForbidden, "not_pilot")

	w.patch("/devices/d1", object{"pilotIds": list{}, "from": 0})
	pilot.get("/devices/d1/track").refused(http.StatusNotFound, "device_not_found")
}
