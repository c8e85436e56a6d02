package e2e

import (
	"net/http"
	"testing"
	"time"
)

func init() {
	allow(map[string]string{
		"PUT /sources":                      "admin",
		"GET /reports/mileage":              watchers,
		"GET /reports/trips":                watchers,
		"GET /reports/totals":               watchers,
		"GET /reports/flight-hours":         watchers,
		"GET /reports/active-devices":       watchers,
		"GET /reports/ranking":              watchers,
		"GET /reports/plans":                watchers,
		"GET /reports/approvers":            "admin approver dispatcher auditor",
		"GET /reports/alerts":               watchers,
		"GET /devices/{id}/metrics":         watchers,
		"GET /devices/{id}/metrics/history": watchers,
		"GET /devices/{id}/alarms":          watchers,
	})
}

// reading is a point at an RFC 3339 time.
func reading(deviceID, at string, readings ...object) object {
	return merge(object{"deviceId": deviceID, "ts": at}, merge(readings...))
}

// tabulates checks some fields of a report, read two items at a time. Each wanted item lists their values.
func (a actor) tabulates(path string, fields []string, want ...list) {
	a.t.Helper()
	var got []list
	for _, item := range a.list(withQuery(path, "limit", "2")) {
		var values list
		for _, name := range fields {
			values = append(values, item[name])
		}
		got = append(got, values)
	}
	same(a.t, path, got, want)
}

func (a actor) exports(path, want string) {
	a.t.Helper()
	got := a.get(withQuery(path, "format", "csv"))
	same(a.t, path, list{got.Status, got.Header.Get("Content-Type"), string(got.Body)}, list{http.StatusOK, "text/csv; charset=utf-8", "\uFEFF" + want})
}

func TestMileage(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, object{"timeZone": "Europe/Zurich"})
	w.create("/devices", list{object{"id": "van", "kind": "vehicle"}, object{"id": "bus", "kind": "vehicle"}})
	km := func(at string, km float64) object {
		return reading("van", at, object{"odometerM": km * 1000, "source": "车机"})
	}
	mileage := func(query string, want ...list) {
		t.Helper()
		w.tabulates("/reports/mileage"+query, []string{"date", "deviceId", "distanceM", "source", "reason"}, want...)
	}
	van := func(date string, km float64) list { return list{date, "van", km * 1000, "车机", "only_source"} }

	// The 26th has 25 hours, and the 28th no reading.
	w.send(km("2025-10-25T08:00:00+02:00", 100), km("2025-10-25T20:00:00+02:00", 130), km("2025-10-26T00:00:00+02:00", 140),
		km("2025-10-26T23:30:00+01:00", 200), km("2025-10-27T00:00:00+01:00", 205), km("2025-10-29T09:00:00+01:00", 250))
	mileage("?deviceId=van", van("2025-10-25", 30), van("2025-10-26", 70), van("2025-10-27", 5), van("2025-10-29", 45))
	w.send(km("2025-10-25T23:00:00+02:00", 138), km("2025-10-28T12:00:00+01:00", 220), km("2025-10-25T08:00:00+02:00", 100))
	mileage("", van("2025-10-25", 38), van("2025-10-26", 62), van("2025-10-27", 5), van("2025-10-28", 15), van("2025-10-29", 30))

	w.patch("/tenants/"+w.id, object{"timeZone": "UTC"})
	mileage("?to=2025-10-28", van("2025-10-25", 40), van("2025-10-26", 65), van("2025-10-28", 15))

	phone := func(id, at string, north float64) object {
		return reading(id, at, home.moved(0, north).fields(), object{"source": "=phone"})
	}
	w.send(phone("van", "2025-10-29T07:00:00Z", 0), phone("van", "2025-10-29T07:05:00Z", 10), phone("bus", "2025-10-29T07:00:00Z", 0))
	mileage("?from=2025-10-29", list{"2025-10-29", "bus", 0, "=phone", "only_source"}, list{"2025-10-29", "van", 30_000, "车机", "odometer"})
	ranked := w.do(http.MethodPut, "/sources", object{"priorities": object{"=phone": 5}}).is(http.StatusOK)
	same(t, "priorities", ranked["sourcePriorities"], object{"=phone": 5})
	w.exports("/reports/mileage?deviceId=van&from=2025-10-29", "date,deviceId,distanceM,source,method,reason,candidates\r\n"+
		`2025-10-29,van,1107.38,'=phone,track,priority,"'=phone: 1107.38 m by track, priority 5, 2 readings, 0 faults; `+
		`车机: 30000.00 m by odometer, priority 0, 1 readings, 0 faults"`+"\r\n")
	w.tabulates("/reports/active-devices?from=2025-10-26", []string{"date", "devices", "moved"}, list{"2025-10-26", 1, 1}, list{"2025-10-28", 1, 1}, list{"2025-10-29", 2, 1})
	w.tabulates("/reports/trips", []string{"kind", "start", "durationS", "distanceM"}, list{"trip", "2025-10-29T07:00:00Z", 300, 1107.38})

	w.get("/reports/mileage?from=2025-02-30").blames("from")
	w.get("/reports/mileage?from=2025-10-29&to=2025-10-28").blames("to")
	w.do(http.MethodPut, "/sources", object{"priorities": object{"a": 1e7}}).blames("priorities")
	for _, stranger := range []actor{w.user("pilot", "pilot"), common.tenant(t).actor} {
		stranger.tabulates("/reports/mileage", nil)
		stranger.get("/reports/mileage?deviceId=van").refused(http.StatusNotFound, "device_not_found")
	}
}

func TestFlightPlanAndAlertReports(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	w.drones("d1", "d2")
	reviewer := w.user("reviewer", "approver")
	for _, id := range []string{"p1", "p2", "p3"} {
		w.create("/plans", w.plan(id, "d1"))
	}
	reviewer.command("/plans/p1/approve", nil)
	reviewer.command("/plans/p2/reject", object{"reason": "a copy"})
	w.create("/fences", merge(w.noFly("north"), circle(home.moved(0, 10), 50)))

	// From second 20 to second 45 it is a kilometre off its plan, in the fence.
	away, landed := home.moved(0, 10), object{"airborne": false, "alt": 0, "speed": 0}
	w.send(w.flying("d1", 0, home), w.flying("d1", 20, away, object{"alt": 80, "speed": 21.5}), w.flying("d1", 45, away), w.flying("d1", 65, home),
		w.flying("d1", 100, home, landed), w.flying("d2", 0, home), w.flying("d2", 36, home, landed))
	flight := func(id string) list {
		return list{only(t, w.list("/reports/trips?deviceId="+id))}
	}
	whole := object{
		"kind": "flight", "driverId": "admin", "start": w.at(0), "stops": 0, "heightRef": "takeoff",
		"startLng": home[0], "startLat": home[1], "endLng": home[0], "endLat": home[1],
	}
	same(t, "planned", flight("d1"), list{merge(whole, object{
		"deviceId": "d1", "end": w.at(100), "durationS": 100, "distanceM": 2214.75, "topSpeed": 21.5, "topHeightM": 80,
		"planId": "p1", "pilotId": "admin", "withinPlanPercent": 75,
	})})
	same(t, "unplanned", flight("d2"), list{merge(whole, object{"deviceId": "d2", "end": w.at(36), "durationS": 36, "distanceM": 0, "topSpeed": 8, "topHeightM": 50})})
	w.tabulates("/reports/flight-hours", []string{"id", "flights", "hours"}, list{"d1", 1, 0.028}, list{"d2", 1, 0.01})
	w.tabulates("/reports/flight-hours?by=pilot", []string{"id", "durationS"}, list{"", 36}, list{"admin", 100})
	w.tabulates("/reports/flight-hours?by=pilot&limit=1", []string{"id"}, list{""}, list{"admin"})
	w.tabulates("/reports/flight-hours?limit=1", []string{"id"}, list{"d1"}, list{"d2"})
	w.tabulates("/reports/trips?pilotId=admin", []string{"deviceId"}, list{"d1"})
	w.tabulates("/reports/trips?pilotId=reviewer", nil)
	w.tabulates("/reports/trips?kind=trip", nil)

	wait := func(path, decision string) time.Duration {
		answered := w.read(path)
		return timeField(t, field[object](t, answered, decision), "at").Sub(timeField(t, answered, "createdAt"))
	}
	inSeconds := func(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }
	first, second := wait("/plans/p1", "approval"), wait("/plans/p2", "closure")
	w.tabulates("/reports/plans", []string{"status", "plans"}, list{"approved", 1}, list{"pending", 1}, list{"rejected", 1})
	w.tabulates("/reports/plans?to=2020-01-01", nil)
	w.tabulates("/reports/approvers", []string{"approverId", "approved", "rejected", "meanWaitS", "longestWaitS"},
		list{"reviewer", 1, 1, inSeconds((first + second) / 2), inSeconds(max(first, second))})

	w.command(w.theBreach()+"/acknowledge", nil)
	counts, taken := []string{"key", "alerts", "acknowledged", "meanWaitS"}, inSeconds(wait(w.theBreach(), "acknowledgement"))
	w.tabulates("/reports/alerts?by=type", counts, list{"FENCE_BREACH", 1, 1, taken}, list{"ROUTE_DEVIATION", 1, 0, nil})
	w.tabulates("/reports/alerts?by=fence", counts, list{"north", 1, 1, taken})
	w.tabulates("/reports/alerts?by=device", counts, list{"d1", 2, 1, taken})
	pilot := w.user("pilot", "pilot")
	for _, report := range []string{"trips", "flight-hours", "plans", "alerts"} {
		pilot.tabulates("/reports/"+report, nil)
	}
}

func TestEquipmentReports(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, object{"timeZone": "Asia/Kolkata"})
	for _, id := range []string{"press", "lathe", "oven"} {
		w.create("/devices", object{"id": id, "kind": "equipment"})
	}
	at := func(clock string) string { return "2025-05-0" + clock + ":00+05:30" }
	press := func(clock string, fields object) object { return reading("press", at(clock), fields) }
	w.send(press("1T08:10", object{"output": 100, "temperature": 20.1, "lot": "甲"}), press("1T09:00", object{"output": 7, "temperature": 30}),
		press("2T00:00", object{"output": 10, "eventType": "JAM"}), press("2T03:20", object{"eventType": "OVERHEAT"}),
		reading("lathe", at("1T08:00"), object{"output": 1, "battery": 90}),
		reading("lathe", at("1T09:00"), object{"output": 58, "battery": 81, "alt": 12}), reading("oven", at("1T08:00"), object{"output": 9}))
	w.tabulates("/reports/ranking?metric=output&top=1&to=2025-05-01", []string{"deviceId"}, list{"lathe"})
	w.send(press("1T08:59", object{"output": 150, "temperature": 20.3, "lot": "=乙"}))

	w.tabulates("/reports/ranking?metric=output", []string{"date", "rank", "deviceId", "value"},
		list{"2025-05-01", 1, "lathe", 57}, list{"2025-05-01", 1, "press", 57}, list{"2025-05-01", 3, "oven", 0}, list{"2025-05-02", 1, "press", 3})
	w.tabulates("/devices/press/metrics", []string{"name", "value", "at"}, list{"lot", "=乙", at("1T08:59")}, list{"output", 10, at("2T00:00")}, list{"temperature", 30, at("1T09:00")})
	history, bucket := "/devices/press/metrics/history", []string{"start", "count", "min", "max", "mean", "last"}
	w.tabulates(history+"?name=temperature", bucket, list{at("1T08:00"), 2, 20.1, 20.3, 20.2, 20.3}, list{at("1T09:00"), 1, 30, 30, 30, 30})
	w.tabulates(history+"?name=output&bucket=15m&from=2025-05-01T03:29:30Z", bucket,
		list{at("1T08:45"), 1, 150, 150, 150, 150}, list{at("1T09:00"), 1, 7, 7, 7, 7}, list{at("2T00:00"), 1, 10, 10, 10, 10})
	same(t, "buckets of a second", pick(w.list("/devices/lathe/metrics/history?name=battery&bucket=1s"), "last"), list{object{"last": 90}, object{"last": 81}})
	w.tabulates("/devices/lathe/metrics/history?name=battery&bucket=1d", bucket, list{at("1T00:00"), 2, 81, 90, 85.5, 81})
	w.tabulates("/devices/lathe/metrics/history?name=alt", bucket, list{at("1T09:00"), 1, 12, 12, 12, 12})
	w.exports(history+"?bucket=1d&to=2025-05-01T00:00:00Z", "start,name,count,min,max,mean,last\r\n"+
		at("1T00:00")+",lot,2,,,,'=乙\r\n"+at("1T00:00")+",output,3,7,150,85.6666666667,7\r\n"+at("1T00:00")+",temperature,3,20.1,30,23.4666666667,30\r\n")
	w.tabulates("/reports/active-devices", []string{"date", "devices"}, list{"2025-05-01", 3}, list{"2025-05-02", 1})
	w.tabulates("/devices/press/alarms?last=1", []string{"alarm", "startedAt"}, list{"OVERHEAT", at("2T03:20")})
	w.tabulates("/reports/alerts?by=hour", []string{"key", "alerts"}, list{at("2T00:00"), 1}, list{at("2T03:00"), 1})
	w.tabulates("/reports/alerts?from=2025-05-02", []string{"key", "alerts"}, list{"2025-05-02", 2})
}
