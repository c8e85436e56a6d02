package mixes

import "time"

// place is a longitude and a latitude.
type place [2]float64

var (
	home    = place{113.9421, 22.5403}
	stadium = place{113.9480, 22.5370} // 700 m from home
)

func around(centre place) object { return object{"type": "Point", "coordinates": centre} }

func flying(deviceID string, at time.Time, over place) object {
	return object{"deviceId": deviceID, "ts": float64(at.UnixMilli()), "lng": over[0], "lat": over[1], "alt": 50, "airborne": true}
}

// soon is a device time that runs a little fast, so that no point is late however slow the test.
func soon() time.Time { return time.Now().Add(5 * time.Minute) }

func (n *node) drone(id string) {
	n.t.Helper()
	n.post("/devices", object{"id": id, "kind": "drone"})
}

// mainJob approves a plan for d1, flies it into a fence, and checks every view.
// It returns the tokens that it was given: an approver's, then the drone's.
func (n *node) mainJob() (tokens []string) {
	n.t.Helper()
	start, end := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	n.drone("d1")
	for _, grant := range []object{n.post("/users", object{"id": "reviewer", "roles": []string{"approver"}}), n.post("/devices/d1/tokens", nil)} {
		token, _ := grant["token"].(string) // a missing one fails below
		tokens = append(tokens, token)
	}
	n.post("/fences", object{"id": "stadium", "kind": "no_fly", "geometry": around(stadium), "radiusM": 150, "start": start})
	n.post("/plans", object{"id": "p1", "deviceId": "d1", "volumes": []object{{
		"geometry": around(home), "radiusM": 300, "start": start, "end": end,
		"floor": object{"m": 0, "ref": "agl"}, "ceiling": object{"m": 120, "ref": "agl"},
	}}})
	n.postAs(tokens[0], "/plans/p1/approve", nil)
	same(n.t, "devices", column(n.list("/devices"), "id"), []any{"d1"})
	same(n.t, "fences", column(n.list("/fences"), "id"), []any{"stadium"})
	same(n.t, "plans", column(n.list("/plans"), "status"), []any{"approved"})

	points := []object{flying("d1", soon(), home), flying("d1", soon().Add(20*time.Second), stadium)}
	n.postAs(tokens[1], "/telemetry", points)
	same(n.t, "track", column(n.list("/devices/d1/track"), "ts"), column(points, "ts"))
	same(n.t, "latest", column(n.list("/latest"), "ts"), column(points[1:], "ts"))
	same(n.t, "alerts", column(n.list("/alerts"), "type"), []any{"ROUTE_DEVIATION", "FENCE_BREACH"})
	return tokens
}
