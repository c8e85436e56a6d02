package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
)

const (
	trackOfD1  = "/devices/d1/track"
	latestOfD1 = "/devices/d1/latest"
)

// oneDrone is a tenant whose drone d1 may fly as it likes.
func oneDrone(t *testing.T) tenant {
	t.Helper()
	w := common.tenant(t, planless)
	w.drones("d1")
	return w
}

func TestPointIdentity(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		first, second object
		secondsApart  int
		points        int
	}{
		"a resend":                   {nil, nil, 0, 1},
		"the same over another link": {object{"source": "lte"}, object{"source": "radio"}, 0, 1},
		"one eventId":                {object{"eventId": "e"}, object{"eventId": "e", "battery": 79}, 0, 1},
		"one seq":                    {object{"seq": 1}, object{"seq": 1, "battery": 79}, 0, 1},
		"two eventIds":               {object{"eventId": "e"}, object{"eventId": "f"}, 0, 2},
		"one seq of two sources":     {object{"seq": 1, "source": "lte"}, object{"seq": 1, "source": "radio", "battery": 79}, 0, 2},
		"two readings at one time":   {nil, object{"battery": 79}, 0, 2},
		"a counter after a reboot":   {object{"seq": 1}, object{"seq": 1}, 60, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := oneDrone(t)
			first, second := w.flying("d1", 0, home, tc.first), w.flying("d1", tc.secondsApart, home, tc.second)
			w.send(first)
			w.send(second, first, second)
			anyOrder := cmpopts.SortSlices(func(a, b any) bool { return string(encode(t, a)) < string(encode(t, b)) })
			identical(t, "track", w.list(trackOfD1), list{first, second}[:tc.points], anyOrder)
		})
	}
}

func TestArrivalOrderDoesNotShapeTheTrack(t *testing.T) {
	t.Parallel()
	w, mirror := oneDrone(t), oneDrone(t)
	points := append(w.hover("d1", 0, 3), w.flying("d1", 2, home, object{"battery": 79}))
	for i := range points {
		w.send(points[i])
		mirror.send(points[len(points)-1-i])
	}
	same(t, "sent backwards", mirror.snapshot(trackOfD1, latestOfD1), w.snapshot(trackOfD1, latestOfD1))
}

func TestLatePointNeverMovesLatestBack(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	newest, old := w.flying("d1", 0, home), w.flying("d1", -3600, stadium)
	w.send(newest)
	w.send(old)
	same(t, "track", w.list(trackOfD1), list{merge(old, object{"flags": list{"late"}}), newest})
	same(t, "latest", w.read(latestOfD1), online(newest))
}

func TestLatestMergesFieldByField(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	w.get(latestOfD1).refused(http.StatusNotFound, "no_telemetry")
	w.send(w.report("d1", 0, home.fields(), object{"battery": 90, "heading": 10}))
	w.send(w.report("d1", 20, object{"battery": 70}))
	w.send(w.report("d1", 10, object{"battery": 80, "heading": 20}))

	ms := func(second int) int64 { return w.at(second).UnixMilli() }
	same(t, "latest", w.read(latestOfD1), online(w.report("d1", 20, home.fields(), object{
		"battery": 70, "heading": 20, "fieldTimes": object{"lng": ms(0), "lat": ms(0), "heading": ms(10)},
	})))
}

func TestPointFromTheFutureIsKeptAtItsReceipt(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	point := w.flying("d1", 3600, home)
	w.send(point)
	received := timeField(t, w.read(latestOfD1), "heardAt")
	w.send(point) // its identity is the time that it stated
	same(t, "track", w.list(trackOfD1), list{merge(point, object{"ts": received.UnixMilli(), "statedTs": point["ts"], "flags": list{"future"}})})
}

func TestGPSRolloverIsUndone(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	point, stated := w.flying("d1", 0, home), w.at(0).Add(-1024*7*24*time.Hour).UnixMilli()
	w.send(merge(point, object{"ts": stated}))
	same(t, "track", w.list(trackOfD1), list{merge(point, object{"statedTs": stated, "flags": list{"rollover"}})})
}

func TestPointWithoutAFixIsAHeartbeat(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	w.create("/fences", w.noFly("stadium"))
	fix := w.flying("d1", 0, home)
	w.send(fix, w.flying("d1", 1, place{0, 0}), w.flying("d1", 2, stadium, object{"fix": false, "battery": 60}))

	same(t, "track", w.list(trackOfD1), list{fix})
	same(t, "latest", w.read(latestOfD1),
		online(w.flying("d1", 2, home, object{"battery": 60, "fieldTimes": object{"lng": fix["ts"], "lat": fix["ts"]}})))
	w.alerts("")
}

func TestImpossibleJumpIsFlaggedAndStillCounts(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	w.create("/fences", w.noFly("stadium"))
	before, after := w.flying("d1", 0, home), w.flying("d1", 1, stadium)
	w.send(before, after)

	flagged := merge(after, object{"flags": list{"jump"}})
	same(t, "track", w.list(trackOfD1), list{before, flagged})
	same(t, "latest", w.read(latestOfD1), online(flagged))
	w.alerts("", breach("stadium", "open", 1))
}

func TestAirborneIsSaidOrShown(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	var want []bool
	for second, tc := range []struct {
		readings object
		airborne bool
	}{
		{object{"alt": 0, "speed": 0}, false},
		{object{"alt": 30, "speed": 0}, true},
		{object{"alt": 0, "speed": 10}, true},
		{object{"alt": 0, "speed": 0, "airborne": true}, true},
		{object{"alt": 30, "speed": 10, "airborne": false}, false},
	} {
		w.send(w.report("d1", second, home.fields(), tc.readings))
		want = append(want, tc.airborne)
	}
	same(t, "airborne", column[bool](t, w.list(trackOfD1), "airborne"), want)
}

func TestChineseCoordinatesAreConvertedOnRequest(t *testing.T) {
	t.Parallel()
	// Tiananmen, on each map.
	places := map[string]place{"wgs84": {116.397755, 39.913596}, "gcj02": {116.404, 39.915}, "bd09": {116.410369, 39.921337}}
	w := oneDrone(t)
	second := 0
	for crs, p := range places {
		w.send(w.report("d1", second, p.fields(), object{"crs": crs}))
		second++
	}
	for query, crs := range map[string]string{"": "wgs84", "?crs=gcj02": "gcj02", "?crs=bd09": "bd09"} {
		shown := append(w.list(trackOfD1+query), w.read(latestOfD1+query))
		identical(t, crs, pick(shown, "lng", "lat"), slices.Repeat(list{places[crs].fields()}, 4), cmpopts.EquateApprox(0, 1e-5))
	}
}

func TestHeightsHaveADatum(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	w.drones("unknown", "several")
	w.create("/devices", merge(drone("known"), object{"ground": object{"m": 400, "ref": "amsl"}}))
	w.create("/fences", merge(w.noFly("low"), object{"ceiling": agl(30)}))

	// All three are 50 m above the ground, but for one nothing says so.
	amsl := object{"alt": 450, "altRef": "amsl"}
	several := w.flying("several", 0, stadium, amsl, object{"heights": object{"agl": 50, "amsl": 450}})
	w.send(w.flying("known", 0, stadium, amsl), w.flying("unknown", 0, stadium, amsl), several)

	same(t, "track", w.list("/devices/several/track"), list{several})
	same(t, "alerts", pick(w.list("/alerts"), "deviceId", "type", "heightsUncertain"),
		list{object{"deviceId": "unknown", "type": "HEIGHT_UNKNOWN"}, object{"deviceId": "unknown", "type": "FENCE_BREACH", "heightsUncertain": true}})
}
