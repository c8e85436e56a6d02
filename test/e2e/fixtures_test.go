package e2e

import (
	"crypto/rand"
	"math"
	"testing"
	"time"
)

// tenant is one test's world. It acts as the tenant's admin.
type tenant struct {
	actor
	id  string
	now time.Time // at its founding, in whole seconds
}

// planless is the policy of a tenant whose drones may fly without a plan.
var planless = object{"requirePlan": false}

// tenant has proximity off unless the policy says otherwise, since most tests put all their drones in one place.
func (d *deployment) tenant(t *testing.T, policy ...object) tenant {
	t.Helper()
	host, id := d.host(t), rand.Text()
	grant := host.create("/tenants", merge(object{"proximity": false}, merge(policy...), object{"id": id}))
	return tenant{host.holding(grant), id, time.Now().UTC().Truncate(time.Second)}
}

// user adds a user to the actor's tenant.
func (a actor) user(id string, roles ...string) actor {
	a.t.Helper()
	return a.holding(a.create("/users", object{"id": id, "roles": roles}))
}

func (a actor) drones(ids ...string) {
	a.t.Helper()
	for _, id := range ids {
		a.create("/devices", drone(id))
	}
}

func drone(id string) object { return object{"id": id, "kind": "drone"} }

// place is a longitude and a latitude.
type place [2]float64

var (
	home    = place{113.9421, 22.5403}
	stadium = place{113.9480, 22.5370} // 700 m from home
)

// moved goes east and north by thousandths of a degree, each a little over 100 m.
func (p place) moved(east, north float64) place {
	round := func(degrees float64) float64 { return math.Round(degrees*1e7) / 1e7 }
	return place{round(p[0] + east/1000), round(p[1] + north/1000)}
}

func (p place) fields() object { return object{"lng": p[0], "lat": p[1]} }

func circle(centre place, radiusM float64) object {
	return object{"geometry": object{"type": "Point", "coordinates": centre}, "radiusM": radiusM}
}

// square is a ring that reaches as far to each side as moved does.
func square(centre place, reach float64) []place {
	first := centre.moved(-reach, -reach)
	return []place{first, centre.moved(reach, -reach), centre.moved(reach, reach), centre.moved(-reach, reach), first}
}

func agl(m float64) object { return object{"m": m, "ref": "agl"} }

// noFly is a fence around the stadium that began an hour ago.
func (w tenant) noFly(id string) object {
	return merge(circle(stadium, 150), object{"id": id, "kind": "no_fly", "start": w.now.Add(-time.Hour)})
}

// volume is the air over home, from an hour ago until an hour from now.
func (w tenant) volume() object {
	return merge(circle(home, 300), object{"floor": agl(0), "ceiling": agl(120), "start": w.now.Add(-time.Hour), "end": w.now.Add(time.Hour)})
}

// plan asks for one volume, with any changes to it.
func (w tenant) plan(id, deviceID string, changes ...object) object {
	return object{"id": id, "deviceId": deviceID, "volumes": list{merge(w.volume(), merge(changes...))}}
}

// at is a device time. The clock runs a little fast, so that no point is late however slow the test.
func (w tenant) at(second int) time.Time {
	return w.now.Add(5*time.Minute + time.Duration(second)*time.Second)
}

// report is a point with the given readings only.
func (w tenant) report(deviceID string, second int, readings ...object) object {
	return merge(object{"deviceId": deviceID, "ts": w.at(second).UnixMilli()}, merge(readings...))
}

// flying is a point of a drone in the air.
func (w tenant) flying(deviceID string, second int, over place, changes ...object) object {
	cruise := object{"alt": 50, "altRef": "takeoff", "speed": 8, "battery": 80, "airborne": true}
	return merge(append([]object{w.report(deviceID, second, over.fields(), cruise)}, changes...)...)
}

// hover is n points a second apart.
func (w tenant) hover(deviceID string, from, n int) (points []object) {
	for second := from; second < from+n; second++ {
		points = append(points, w.flying(deviceID, second, home))
	}
	return points
}

// online is the latest state that a point makes by itself.
func online(point object) object { return merge(point, object{"online": true}) }

// alerts checks the gist of every alert in a list.
func (a actor) alerts(query string, want ...object) {
	a.t.Helper()
	same(a.t, "alerts"+query, pick(a.list("/alerts"+query), "type", "status", "occurrences", "fenceId", "cause", "alarm"), want)
}

func alert(kind, status string, occurrences int, more ...object) object {
	return merge(object{"type": kind, "status": status, "occurrences": occurrences}, merge(more...))
}

func breach(fenceID, status string, occurrences int, more ...object) object {
	return merge(alert("FENCE_BREACH", status, occurrences, more...), object{"fenceId": fenceID})
}

// theAlert is the path of the tenant's one alert.
func (a actor) theAlert() string { return a.theAlertIn("/alerts") }

// theBreach is the path of its one fence breach, which a flight with a plan raises beside a deviation.
func (a actor) theBreach() string { return a.theAlertIn("/alerts?type=FENCE_BREACH") }

func (a actor) theAlertIn(path string) string {
	a.t.Helper()
	return "/alerts/" + field[string](a.t, only(a.t, a.list(path)), "id")
}

// populate gives every view something to show, and returns paths that show it.
func (w tenant) populate() []string {
	w.t.Helper()
	w.create("/fences", w.noFly("stadium"))
	w.fly()
	return everythingAbout("d1")
}

// fly has a new drone stray from its approved plan into the stadium.
func (w tenant) fly() {
	w.t.Helper()
	w.drones("d1")
	w.stray()
}

// stray is fly for a drone that exists.
func (w tenant) stray() {
	w.t.Helper()
	w.create("/plans", w.plan("p1", "d1"))
	w.user("reviewer", "approver").command("/plans/p1/approve", nil)
	w.send(w.flying("d1", 0, home), w.flying("d1", 20, stadium))
	w.command(w.theBreach()+"/acknowledge", nil)
	w.send(w.flying("d1", 22, stadium))
}

// everythingAbout lists paths that read every view, and the log.
func everythingAbout(deviceIDs ...string) []string {
	paths := []string{"/devices", "/fences", "/plans", "/alerts", "/latest", "/users", "/events", "/reports/mileage", "/reports/trips"}
	for _, id := range deviceIDs {
		paths = append(paths, "/devices/"+id+"/track", "/devices/"+id+"/latest")
	}
	return paths
}
