package e2e

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func init() { allow(map[string]string{"GET /terrain": watchers, "GET /terrain/profile": watchers}) }

// foot is where a slope begins. West of it the ground is 100 m high, and to the east it rises 12 m in each thousandth of a degree.
var foot = place{113.95, 22.5}

func slope(t *testing.T) (dir string) {
	var tile []byte
	for i := range 1201 * 1201 {
		tile = binary.BigEndian.AppendUint16(tile, uint16(100+10*max(0, i%1201-1140)))
	}
	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "N22E113.hgt"), tile, 0o600))
	return dir
}

func amsl(m float64) object { return object{"m": m, "ref": "amsl"} }

func corridor(from, to place) object {
	return object{"geometry": object{"type": "LineString", "coordinates": []place{from, to}}, "radiusM": 20}
}

func TestTrueHeights(t *testing.T) {
	t.Parallel()
	w := deploy(t, settings{flags: []string{"--terrain", slope(t)}}).tenant(t, planless, object{"selfApprove": true})
	w.drones("d1", "d2")
	same(t, "on the slope", pick([]object{w.read("/terrain?at=113.96,22.5")}, "groundM"), list{object{"groundM": 220}})
	same(t, "beyond it", w.read("/terrain?at=10.5,0.5"), object{"geoidM": 10.24})
	same(t, "a profile", column[float64](t, w.list("/terrain/profile?path=113.94,22.5,113.96,22.5&samples=3"), "groundM"), list{100, 100, 220})
	w.get("/terrain?at=22.5,113.9").blames("at")

	// One climbs the slope 50 m above it, and the other flies level from its top.
	for step := range 21 {
		w.send(w.flying("d1", 10*step, foot.moved(float64(step), 0), object{"alt": 12*step + 50*min(step, 1), "airborne": step > 0}),
			w.flying("d2", 10*step, foot.moved(float64(20-step), 5), object{"alt": 10 * min(step, 1), "airborne": step > 0}))
	}
	same(t, "alerts", pick(w.list("/alerts"), "type", "deviceId", "startedAt"), list{object{"type": "ALTITUDE_LIMIT", "deviceId": "d2", "startedAt": w.at(110)}})
	same(t, "the last point", pick(w.list("/devices/d1/track")[20:], "heights", "groundM", "takeoffM"), list{object{"heights": object{"takeoff": 290, "agl": 50}, "groundM": 340, "takeoffM": 100}})

	report := w.unzip("/devices/d1/evidence").text("report.html")
	same(t, "the evidence", list{strings.Contains(report, "between 100 and 390 m above sea level"), strings.Contains(report, "reached 50 m above it")}, list{true, true})

	check := func(changes ...object) object {
		return w.post("/plans/check", w.plan("p", "d1", changes...)).is(http.StatusOK)
	}
	conflicts := func(changes ...object) (all []object) {
		for _, c := range field[[]any](t, check(changes...), "conflicts") {
			all = append(all, c.(object))
		}
		return all
	}
	up, down := corridor(foot, foot.moved(20, 0)), corridor(foot.moved(20, 0), foot)
	level := object{"ceiling": object{"m": 60, "ref": "takeoff"}}
	same(t, "following the ground", len(conflicts(up)), 0)
	for name, c := range map[string]struct {
		route  object
		reason string
		lng    float64
	}{"level into the slope": {up, "below_ground", 113.97}, "level off it": {down, "above_ceiling", 113.95}} {
		got := only(t, conflicts(c.route, level))
		if lng := field[[]any](t, got, "place")[0].(float64); got["reason"] != c.reason || math.Abs(lng-c.lng) > 0.0004 {
			t.Errorf("%s: got %v", name, got)
		}
	}
	w.create("/plans", w.plan("low", "d1", up, level))
	w.post("/plans/low/approve", object{"waive": list{"terrain"}}).blames("reason")
	w.command("/plans/low/approve", object{"waive": list{"terrain"}, "reason": "The quarry has taken the hill."})
	w.command("/plans/low/start", nil)
	w.command("/plans/low/complete", nil)

	// A plan that follows the slope passes under a flight level at its foot, and through it higher up.
	w.create("/plans", w.plan("follows", "d2", up, object{"ceiling": agl(50)}))
	w.command("/plans/follows/approve", nil)
	across := func(east float64) []object {
		return pick(conflicts(corridor(foot.moved(east, -2), foot.moved(east, 2)), object{"floor": amsl(190), "ceiling": amsl(210)}), "id")
	}
	same(t, "at the foot", len(across(1)), 0)
	same(t, "higher up", across(6), list{object{"id": "follows"}})
	for _, s := range field[[]any](t, check(corridor(foot.moved(6, -2), foot.moved(6, 2)), object{"floor": amsl(190), "ceiling": amsl(210)}), "suggestions") {
		if s := s.(object); s["kind"] == "height" {
			if floor := field[float64](t, field[object](t, s, "floor"), "m"); floor < 222 || floor > 232 {
				t.Errorf("it suggests a floor of %v m", floor)
			}
			return
		}
	}
	t.Error("it suggests no height")
}

func TestAHeightThatCannotBeCheckedIsNotWithinItsPlan(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, object{"autoApprove": true})
	w.drones("d1")
	w.create("/plans", w.plan("p1", "d1"))
	for second := range 20 {
		w.send(w.flying("d1", second, home, object{"alt": 3000, "altRef": "amsl"}))
	}
	w.alerts("", alert("HEIGHT_UNKNOWN", "open", 20, object{"cause": "no_ground"}))
	same(t, "the flight", pick(w.list("/reports/trips?to="+w.at(86400).Format("2006-01-02")), "planId", "withinPlanPercent", "notCheckedPercent"), list{object{"planId": "p1", "notCheckedPercent": 100}})
}

func TestFetchingTerrain(t *testing.T) {
	t.Parallel()
	tile, err := os.ReadFile("../../formats/elevation/testdata/float-tiles.tif")
	must(t, err)
	asked := make(chan string, 100)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch asked <- r.URL.Path; {
		case r.URL.Path == "/Copernicus_DSM_COG_10_N00_00_E009_00_DEM/Copernicus_DSM_COG_10_N00_00_E009_00_DEM.tif":
			_, _ = w.Write(tile)
		case strings.Contains(r.URL.Path, "S01"):
			_, _ = fmt.Fprint(w, "<html>Please sign in to the network</html>")
		default:
			http.NotFound(w, r)
		}
	}))
	defer mirror.Close()
	dir := t.TempDir()
	fetch := func(box string) (string, error) {
		said, err := program(t, "terrain", "fetch", "--bbox", box, "--out", dir, "--mirror", mirror.URL).CombinedOutput()
		return string(said), err
	}
	for _, want := range []string{"E009_00_DEM: downloaded", "E009_00_DEM: already here"} {
		if said, err := fetch("8.5,0.2,9.5,0.8"); err != nil || !strings.Contains(said, want) || !strings.Contains(said, "E008_00_DEM: not published") {
			t.Errorf("%v: %s", err, said)
		}
	}
	same(t, "requests", len(asked), 3)
	for box, want := range map[string]string{"9.1,-0.5,9.2,-0.4": "not a TIFF", "20,20,20.5,20.5": "none of these tiles", "1,2,3": "west,south,east,north"} {
		if said, err := fetch(box); err == nil || !strings.Contains(said, want) {
			t.Errorf("%s: %v: %s", box, err, said)
		}
	}
	files, _ := os.ReadDir(dir)
	same(t, "files", len(files), 1)
}
