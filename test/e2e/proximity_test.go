package e2e

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func init() {
	allow(map[string]string{"POST /traffic": "admin gateway", "GET /traffic": watchers, "POST /alerts/{id}/confirm": "admin pilot"})
}

var watchful = object{"requirePlan": false, "proximity": true}

// awaitAlerts returns a list once it has so many, by device.
func (a actor) awaitAlerts(query string, count int) (alerts []object) {
	a.t.Helper()
	eventually(a.t, fmt.Sprint(count, " of /alerts", query), func() bool {
		alerts = a.list("/alerts" + query)
		return len(alerts) == count
	})
	slices.SortStableFunc(alerts, func(x, y object) int { return cmp.Compare(x["deviceId"].(string), y["deviceId"].(string)) })
	return alerts
}

// pilotOf adds a pilot with a drone of the same name.
func (w tenant) pilotOf(id string) actor {
	pilot := w.user(id, "pilot")
	w.create("/devices", merge(drone(id), object{"ownerId": id}))
	return pilot
}

func TestBothPilotsAreToldAndNeitherLearnsWho(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, watchful)
	ann := w.pilotOf("ann")
	w.pilotOf("bob")
	told := ann.stream("?types=AlertRaised")
	w.send(w.flying("ann", 0, home))
	w.send(w.flying("bob", 1, home.moved(0, 0.3), object{"alt": 40}))

	notification := string(encode(t, told.next()))
	if strings.Contains(notification, "bob") || !strings.Contains(notification, `"rangeM":33`) {
		t.Errorf("ann was told %s", notification)
	}
	fields := []string{"deviceId", "severity", "otherId", "otherKind", "bearingDeg", "rangeM", "aboveM"}
	anns := object{"deviceId": "ann", "severity": "critical", "otherKind": "drone", "bearingDeg": 0, "rangeM": 33, "aboveM": -10}
	same(t, "the overseer's", pick(w.awaitAlerts("?type=PROXIMITY", 2), fields...), list{
		merge(anns, object{"otherId": "bob"}), merge(anns, object{"deviceId": "bob", "otherId": "ann", "bearingDeg": 180, "aboveM": 10}),
	})
	same(t, "ann's", pick(ann.list("/alerts?type=PROXIMITY"), fields...), list{anns})
	for _, path := range []string{"/airspace?include=alerts&at=" + fmt.Sprint(w.at(2).UnixMilli()), "/airspace/alerts", "/alerts/ann.1"} {
		if got := ann.get(path); got.Status != http.StatusOK || strings.Contains(string(got.Body), "bob") {
			t.Error(got)
		}
	}

	w.send(w.flying("ann", 20, home), w.flying("bob", 20, stadium))
	w.awaitAlerts("?type=PROXIMITY&status=cleared", 2)
}

func TestLateFixesMeetEarlierOnesAndRetractedOnesDoNot(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{})
	w := d.tenant(t, watchful)
	w.drones("a", "b", "c")
	// Two hours ago, a and b crossed. C flew the same way five minutes later.
	track := func(id string, from int, east, north float64) (points []object) {
		for second := -60; second <= 60; second++ {
			points = append(points, w.flying(id, from+second, home.moved(east*float64(second)/10, north*float64(second)/10), object{"airborne": second < 60}))
		}
		return points
	}
	w.send(track("a", -7500, 1, 0)...)
	w.send(track("c", -7200, 0, 1)...)
	d.crash(t)
	w.send(track("b", -7500, 0, 1)...)
	gist := func(id, other string) object {
		return object{"deviceId": id, "otherId": other, "startedAt": w.at(-7523), "lastSeenAt": w.at(-7497), "late": true}
	}
	eventually(t, "the whole encounter", func() bool {
		return !slices.ContainsFunc(w.awaitAlerts("?type=PROXIMITY&status=cleared", 2), func(a object) bool { return a["occurrences"].(float64) < 25 })
	})
	same(t, "alerts", pick(w.awaitAlerts("?type=PROXIMITY", 2), "deviceId", "otherId", "startedAt", "lastSeenAt", "late"), list{gist("a", "b"), gist("b", "a")})

	w.command("/devices/b/retract", object{"reason": "It is another drone's log.", "from": w.at(-8000), "to": w.at(-7000)})
	w.awaitAlerts("?type=PROXIMITY&status=superseded", 2)
}

func TestAircraftThatAreNotOurs(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, watchful)
	ann := w.pilotOf("ann")
	w.create("/devices", merge(drone("known"), object{"identifiers": object{"remoteId": "1581F4"}}))
	w.create("/fences", w.noFly("arena"))
	w.patch("/devices/ann", object{"ground": amsl(10)})
	seen := func(id string, over place, more ...object) object {
		return merge(object{"aircraftId": id, "ts": w.at(0).UnixMilli(), "alt": 60}, over.fields(), merge(more...))
	}
	w.send(w.flying("ann", 0, home))
	got := w.post("/traffic", list{
		seen("1581f4", home.moved(20, 0)), seen("stray", home.moved(-20, 0)), seen("intruder", stadium), seen("no/good", home),
		seen("heli", home.moved(0, 5), object{"crewed": true, "alt": 200}), seen("jet", stadium, object{"crewed": true, "alt": 9000}),
	}).is(http.StatusAccepted)
	same(t, "accepted", got["accepted"], 5)

	alerts := pick(w.awaitAlerts("", 3), "type", "severity", "aircraftId", "fenceId", "otherId", "otherKind")
	slices.SortFunc(alerts, func(a, b object) int { return cmp.Compare(fmt.Sprint(a["aircraftId"]), fmt.Sprint(b["aircraftId"])) })
	same(t, "alerts", alerts, list{
		object{"type": "PROXIMITY", "severity": "critical", "otherId": "heli", "otherKind": "crewed"},
		object{"type": "UNIDENTIFIED_AIRCRAFT", "severity": "critical", "aircraftId": "intruder", "fenceId": "arena"},
		object{"type": "UNIDENTIFIED_AIRCRAFT", "severity": "warning", "aircraftId": "stray"},
	})
	w.command(w.theAlertIn("/alerts?severity=warning")+"/acknowledge", nil)
	same(t, "a pilot's", pick(ann.list("/alerts"), "type", "otherId"), list{object{"type": "PROXIMITY"}})

	eventually(t, "the map", func() bool { return len(w.list("/traffic")) == 4 })
	same(t, "the map", column[string](t, w.list("/traffic"), "aircraftId"), list{"heli", "intruder", "jet", "stray"})
	same(t, "a pilot's map", pick(ann.list("/traffic?bbox=113.9,22.54,113.93,22.55"), "aircraftId", "kind"), list{object{"kind": "unidentified"}})
	replay := fmt.Sprintf("/airspace/tracks?from=%d&to=%d", w.at(-5).UnixMilli(), w.at(5).UnixMilli())
	same(t, "the replay", column[string](t, w.list(replay), "deviceId"), list{"ann", "known", "~heli", "~intruder", "~jet", "~stray"})
	same(t, "a pilot's replay", column[string](t, ann.list(replay), "deviceId"), list{"ann"})
	same(t, "the fleet", column[string](t, w.list("/latest"), "deviceId"), list{"ann", "known"})
	w.post("/telemetry", w.flying("~traffic", 1, home)).is(http.StatusNotFound)

	var swarm list
	for i := range 1000 {
		swarm = append(swarm, seen(fmt.Sprint("u", i), home.moved(50, float64(i)), object{"airborne": false}))
	}
	refused := field[[]any](t, w.post("/traffic", append(swarm, swarm[0], seen("one-more", home.moved(50, 0)))).is(http.StatusAccepted), "rejected")
	same(t, "past the limit", refused[len(refused)-1].(object)["code"], "too_many_aircraft")
}

func TestOldTrafficExpires(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{})
	w := d.tenant(t, watchful)
	for _, days := range []int{40, 20} {
		w.post("/traffic", merge(home.fields(), object{"aircraftId": "heli", "crewed": true, "ts": w.now.AddDate(0, 0, -days).UnixMilli()})).accepts(1)
	}
	replay := fmt.Sprintf("/airspace/tracks?from=%d", w.now.AddDate(0, 0, -50).UnixMilli()) + fmt.Sprint("&to=", w.now.UnixMilli())
	points := func() int { return len(field[[]any](t, only(t, w.list(replay)), "points")) }
	same(t, "before", points(), 2)
	d.host(t).command("/archive/run", object{"before": time.Now().Add(time.Second)})
	eventually(t, "the older to go", func() bool { return points() == 1 })
	same(t, "the log is sound", d.host(t).command("/audit/verify", nil)["intact"], true)
}

func TestAnADSBReceiversFeed(t *testing.T) {
	t.Parallel()
	receiver, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { must(t, receiver.Close()) }()
	host := deploy(t, settings{nodeFlags: []string{"--adsb", receiver.Addr().String()}}).host(t)
	// It dials again when the receiver has restarted.
	for i, address := range []string{"ABC123", "DEF456"} {
		conn, err := receiver.Accept()
		must(t, err)
		_, err = fmt.Fprintf(conn, "MSG,4,1,1,%[1]s,1,,,,,,,100,90,,,0,,,,,0\r\nMSG,3,1,1,%[1]s,1,,,,,,1000,,,47.1,8.2,,,0,0,0,0\r\n", address)
		must(t, cmp.Or(err, conn.Close()))
		eventually(t, address, func() bool { return len(host.list("/traffic")) == i+1 })
	}
	same(t, "the first", pick(host.list("/traffic")[:1], "aircraftId", "kind", "amsl", "speed", "heading"),
		list{object{"aircraftId": "ABC123", "kind": "crewed", "amsl": 305, "speed": 51, "heading": 90}})
}
