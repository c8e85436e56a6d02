package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// traccarStandIn answers the four lists of Traccar's API. Like the real one, it cuts a history short without saying so.
type traccarStandIn struct {
	sync.Mutex
	t            *testing.T
	lists        map[string][]object
	links        map[string][]int // the geofences of "deviceId=1" or "groupId=1"
	maxPositions int
	served       int                         // positions of history
	fails        func(*http.Request) int     // a status, or 0
	check        func(*http.Request, []byte) // holds an exchange to the OpenAPI document
}

func (s *traccarStandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	user, password, _ := r.BasicAuth()
	if r.Header.Get("Authorization") != "Bearer theirs" && user+":"+password != "ann@example.org:secret" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	} else if status := s.fails(r); status != 0 {
		w.WriteHeader(status)
		return
	}
	path, query := strings.TrimPrefix(r.URL.Path, "/api"), r.URL.Query()
	from, _ := time.Parse(time.RFC3339, query.Get("from"))
	to, _ := time.Parse(time.RFC3339, query.Get("to"))
	answer := []object{}
	for _, item := range s.lists[path] {
		wanted := true
		switch {
		case query.Has("id"):
			wanted = query.Get("id") == strconv.Itoa(item["id"].(int))
		case path == "/positions":
			at := item["fixTime"].(time.Time)
			if wanted = !at.Before(from) && !at.After(to) && query.Get("deviceId") == strconv.Itoa(item["deviceId"].(int)) && len(answer) < s.maxPositions; wanted {
				s.served++
			}
		case query.Has("deviceId"):
			wanted = slices.Contains(s.links["deviceId="+query.Get("deviceId")], item["id"].(int))
		case query.Has("groupId"):
			wanted = slices.Contains(s.links["groupId="+query.Get("groupId")], item["id"].(int))
		}
		if wanted {
			answer = append(answer, item)
		}
	}
	body, _ := json.Marshal(answer[:min(len(answer), 50)])
	s.check(r, body)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // the reader may have had enough
}

func (s *traccarStandIn) add(device int, at time.Time, more object) {
	s.Lock()
	defer s.Unlock()
	s.lists["/positions"] = append(s.lists["/positions"], merge(object{
		"id": len(s.lists["/positions"]) + 1, "deviceId": device, "protocol": "gt06", "fixTime": at, "deviceTime": at, "serverTime": at,
		"valid": true, "latitude": 48.0, "longitude": 9.0, "altitude": 0, "speed": 0, "course": 0, "accuracy": 0, "attributes": object{},
	}, more))
}

// traccarContract checks an exchange against Traccar's OpenAPI document, given as JSON. The project may not hold a copy of it.
func traccarContract(t *testing.T) func(*http.Request, []byte) {
	path := os.Getenv("SKYLEDGER_TEST_TRACCAR_OPENAPI")
	if path == "" {
		return func(*http.Request, []byte) {}
	}
	type schema struct {
		Type       any
		Format     string
		Ref        string `json:"$ref"`
		Items      *schema
		Properties map[string]schema
	}
	var document struct {
		Paths map[string]struct {
			Get struct {
				Parameters []struct {
					Name   string
					Schema schema
				}
				Responses map[string]struct {
					Content map[string]struct{ Schema schema }
				}
			}
		}
		Components struct{ Schemas map[string]schema }
	}
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(text, &document))
	fits := func(s schema, value any) bool {
		kind := map[string]string{"string": "string", "bool": "boolean", "float64": "number", "<nil>": "null", "[]interface {}": "array", "map[string]interface {}": "object"}[fmt.Sprintf("%T", value)]
		n, _ := value.(float64)
		_, err := time.Parse(time.RFC3339, fmt.Sprint(value))
		types := fmt.Sprint(s.Type)
		return (strings.Contains(types, kind) || kind == "number" && n == float64(int64(n)) && strings.Contains(types, "integer")) && (s.Format != "date-time" || err == nil)
	}
	return func(r *http.Request, body []byte) {
		operation, query := document.Paths[strings.TrimPrefix(r.URL.Path, "/api")].Get, r.URL.Query()
		for _, parameter := range operation.Parameters {
			var value any = query.Get(parameter.Name)
			if _ = json.Unmarshal([]byte(query.Get(parameter.Name)), &value); fits(parameter.Schema, value) {
				query.Del(parameter.Name)
			}
		}
		answer := operation.Responses["200"].Content[r.Header.Get("Accept")].Schema
		var items []object
		if len(query) > 0 || r.Method != http.MethodGet || answer.Items == nil || json.Unmarshal(body, &items) != nil {
			t.Errorf("the document does not allow %s %s", r.Method, r.URL)
			return
		}
		properties := document.Components.Schemas[filepath.Base(answer.Items.Ref)].Properties
		for _, item := range items {
			for _, name := range slices.Sorted(maps.Keys(item)) {
				if !fits(properties[name], item[name]) {
					t.Errorf("the document does not allow %s: %v in the answer to %s", name, item[name], r.URL)
				}
			}
		}
	}
}

// traccarMove is a stand-in, and a tenant to move it into.
type traccarMove struct {
	*traccarStandIn
	w            tenant
	url, journal string
}

func newTraccarMove(t *testing.T, lists map[string][]object) traccarMove {
	s := &traccarStandIn{t: t, lists: lists, maxPositions: 50_000, fails: func(*http.Request) int { return 0 }, check: traccarContract(t)}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return traccarMove{s, common.tenant(t), server.URL, filepath.Join(t.TempDir(), "journal")}
}

// run checks the command's exit code, and that it has said some things, whatever the spaces.
func (m traccarMove) run(flags string, code int, wants ...string) {
	m.t.Helper()
	cmd := program(m.t, append([]string{"import", "traccar", "--url", m.url, "--server", m.w.client.BaseURL, "--token", m.w.client.Token, "--journal", m.journal},
		strings.Fields(flags)...)...)
	output, _ := cmd.CombinedOutput()
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(string(output)), " "), want) || cmd.ProcessState.ExitCode() != code {
			m.t.Fatalf("exit code %d after\n%s\nwant %d and %q", cmd.ProcessState.ExitCode(), output, code, want)
		}
	}
}

var traccarDay = time.Date(2023, 5, 1, 8, 0, 0, 0, time.UTC)

func TestMovingInFromTraccar(t *testing.T) {
	t.Parallel()
	m := newTraccarMove(t, map[string][]object{
		"/groups": {{"id": 2, "name": "North", "groupId": 1}, {"id": 1, "name": "Vans", "groupId": 0}},
		"/devices": {
			{"id": 1, "name": "Van 1", "uniqueId": "860000000042001", "groupId": 2, "positionId": 1, "model": "GT06N", "category": nil},
			{"id": 2, "name": "Ann", "uniqueId": "moved-phone", "groupId": nil, "positionId": 7},
			{"id": 3, "name": "Sold", "uniqueId": "860000000042003", "disabled": true},
			{"id": 4, "name": "Trailer", "uniqueId": "4100042004", "positionId": 8},
		},
		"/geofences": {
			{"id": 1, "name": "Depot", "area": "CIRCLE (47.5 8.5, 100)", "description": "Gate 2"},
			{"id": 2, "name": "Bow tie", "area": "POLYGON ((47 8, 47.1 8.1, 47 8.1, 47.1 8))", "calendarId": 1, "attributes": object{"ceiling": 600}},
			{"id": 3, "name": "Road", "area": "LINESTRING (46 8, 46.1 8)", "attributes": object{"polylineDistance": "40"}},
		},
	})
	m.links, m.maxPositions = map[string][]int{"groupId=1": {1}, "deviceId=2": {1, 3}}, 3
	minute := func(n int) time.Time { return traccarDay.Add(time.Duration(n) * time.Minute) }
	depot := object{"latitude": 47.5, "longitude": 8.5}
	m.add(1, minute(0), merge(object{"latitude": 47.52, "longitude": 8.5, "speed": 10, "course": 90, "altitude": 410.5},
		object{"attributes": object{"ignition": true, "batteryLevel": 80, "odometer": 1200, "sat": 9, "alarm": "powerCut", "key": int64(1<<60 + 1)}}))
	m.add(1, minute(5), depot)
	m.add(1, minute(10), depot)
	m.add(1, minute(10), depot) // a heartbeat repeats the last fix
	m.add(1, minute(12), object{"valid": false})
	m.add(1, minute(15), object{"latitude": 47.52, "longitude": 8.5, "speed": 20})
	m.add(2, minute(0), merge(object{"protocol": "osmand"}, depot))
	m.add(4, minute(0), merge(object{"protocol": "h02"}, depot))

	m.run("--traccar-token wrong", 1, "401 Unauthorized; check its token")
	m.run("--traccar-token theirs", 0, "Groups 2 2 Devices 4 4 Geofences 3 3 Positions 8 8 Of those, on a track 7 7",
		"1 devices last reported by the protocol h02", `device "Sold" has no identifier`, `"Bow tie" has a calendar`, `"Bow tie" is linked to no device`)
	w := m.w
	w.create("/devices/traccar-1/tokens", nil) // so that the reads below come after the move
	van := w.read("/devices/traccar-1")
	same(t, "van", list{van["name"], van["groupId"], van["status"], van["identifiers"], w.read("/groups/traccar-2")["parentId"]},
		list{"Van 1", "traccar-2", "active", object{"imei": "860000000042001"}, "traccar-1"})
	same(t, "phone", w.read("/devices/traccar-2")["identifiers"], object{"osmand": "sha256:7d094f3f6385e34cd8c7c55b71ca6528"})
	first := w.list("/devices/traccar-1/track")[0]
	same(t, "point", list{first["ts"], first["lat"], first["speed"], first["alt"], first["battery"], first["odometerM"], first["eventType"], first["metrics"]},
		list{traccarDay.UnixMilli(), 47.52, 5.14, 410.5, 80, 1200, "POWER_LOST", object{"ignition": true, "satellites": 9, "alarm": "powerCut", "key": "1152921504606846977"}})
	same(t, "road", list{w.read("/fences/traccar-3")["radiusM"], w.read("/fences/traccar-3")["geometry"]}, list{40, object{"type": "LineString", "coordinates": list{list{8, 46}, list{8, 46.1}}}})
	same(t, "ceiling", w.read("/fences/traccar-2")["ceiling"], object{"m": 600, "ref": "amsl"})
	depotFence := w.read("/fences/traccar-1")
	same(t, "depot", list{depotFence["kind"], depotFence["deviceIds"], depotFence["groupIds"], depotFence["message"]}, list{"place", list{"traccar-2"}, list{"traccar-1"}, "Gate 2"})
	eventually(t, "the van has visited the depot, which binds its group", func() bool {
		visitors := column[string](t, w.list("/reports/visits?fenceId=traccar-1"), "deviceId")
		return slices.Contains(visitors, "traccar-1") && !slices.Contains(visitors, "traccar-4")
	})

	// A later run keeps edits, and brings only what is new. Without its journal, it still adds nothing twice.
	w.patch("/devices/traccar-1", object{"name": "Renamed"})
	m.add(1, minute(20), nil)
	m.run("--traccar-user ann@example.org --traccar-password secret", 0, "Positions 9 9 Of those, on a track 8 8")
	must(t, os.Remove(m.journal))
	m.run("--traccar-token theirs --json", 0, `"positions":{"traccar":9,"skyledger":9},"fixes":{"traccar":8,"skyledger":8}`)
	same(t, "name", w.read("/devices/traccar-1")["name"], "Renamed")
	m.run("--traccar-token theirs --prefix other", 1, "is the journal of another move")

	// Whatever cannot be brought is named.
	must(t, os.Remove(m.journal))
	m.Lock()
	m.lists["/geofences"] = append(m.lists["/geofences"], object{"id": 4, "name": "Odd", "area": "POINT (1 2)"})
	m.lists["/devices"][3]["uniqueId"] = "another"
	m.Unlock()
	m.add(1, minute(25), object{"latitude": 95})
	for _, at := range []int{30, 30, 30, 30, 35} {
		m.add(2, minute(at), nil)
	}
	m.run("--traccar-token theirs", 1, "Devices 4 3 Geofences 4 3", `geofence "Odd": its area`, "traccar-4 is already another device",
		"1 of its 8 positions were refused, such as position 10", "cut its answer within the time 2023-05-01T08:30:00Z", "4 items were not brought whole")
}

func TestAMoveFromTraccarGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	m := newTraccarMove(t, map[string][]object{"/devices": {{"id": 1, "name": "Van", "uniqueId": "resumed-van"}}})
	const positions = 12_000
	for i := range positions {
		m.add(1, traccarDay.Add(time.Duration(i)*time.Minute), nil)
	}
	outages := 1
	m.fails = func(*http.Request) int {
		if outages--; outages >= 0 {
			return http.StatusServiceUnavailable
		} else if m.served >= positions {
			return http.StatusUnauthorized
		}
		return 0
	}
	m.run("--traccar-token theirs --from 2023-04-01", 1, "the same command goes on from here")
	m.Lock()
	m.fails, m.served = func(*http.Request) int { return 0 }, 0
	m.Unlock()
	m.run("--traccar-token theirs --from 2023-04-01", 0, "Positions 12000 12000 Of those, on a track 12000 12000")
	m.Lock()
	defer m.Unlock()
	same(t, "positions asked for in the second run, the last of them twice", m.served, 2001)
}
