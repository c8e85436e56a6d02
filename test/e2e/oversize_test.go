//go:build linux && !race

package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// memoryCap is the most that the server may ever hold here. The race detector would multiply it.
const memoryCap = 1 << 30

// flood repeats a part between a head and a tail, until the body is nearly as large as one may be.
func flood(head, part, tail string) func() []byte {
	return func() []byte {
		return slices.Concat([]byte(head), bytes.Repeat([]byte(part), 31<<20/len(part)), []byte(tail))
	}
}

func kmzOf(t *testing.T, entries, mebibytes int) []byte {
	t.Helper()
	var file bytes.Buffer
	archive, spaces := zip.NewWriter(&file), bytes.Repeat([]byte(" "), mebibytes<<20)
	for i := range entries {
		header := &zip.FileHeader{Name: fmt.Sprint(i, ".kml")}
		if mebibytes > 0 {
			header.Method = zip.Deflate
		}
		entry, err := archive.CreateHeader(header)
		must(t, err)
		_, err = entry.Write(spaces)
		must(t, err)
	}
	must(t, archive.Close())
	return file.Bytes()
}

func TestInputPastALimitIsRefusedWithinAMemoryCap(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{embedded: true})
	w := d.tenant(t, planless)
	w.drones("d1")
	fences := make([]object, 201)
	for i := range fences {
		fences[i] = w.noFly(fmt.Sprint("f", i))
	}
	w.create("/fences", fences)
	before := w.snapshot("/events", "/devices/d1/telemetry/events")

	var (
		zipping    = w.with("Content-Encoding", "gzip")
		bomb       = bytes.Repeat(gzipped(t, bytes.Repeat([]byte(" "), 1<<20)), 100) // so small that the server reads it all, and the answer is never cut off
		point      = fmt.Sprintf(`{"deviceId":"d1","ts":%d,`, w.at(0).UnixMilli())
		fence      = `{"kind":"no_fly","geometry":{"type":"LineString","coordinates":[`
		collection = `{"type":"FeatureCollection","features":[`
		feature    = `{"type":"Feature","geometry":{"type":"Polygon","coordinates":[[[0,0],[1,0],[1,1],[0,0]]]}},`
		mission    = "/plans/import?deviceId=d1&start=" + w.at(0).Format(time.RFC3339) + "&end=" + w.at(60).Format(time.RFC3339)
		zones      = "/fences/import?kind=no_fly"
		names      = object{}
	)
	for i := range 100_000 {
		names[fmt.Sprint("m", i)] = i
	}
	line := func(n int) object {
		return object{"geometry": object{"type": "LineString", "coordinates": slices.Repeat([]place{home, stadium}, n/2)}}
	}
	volumes := func(n int, changes object) object {
		return object{"deviceId": "d1", "volumes": slices.Repeat(list{merge(w.volume(), changes)}, n)}
	}

	for _, tc := range []struct {
		limit  string
		by     actor
		path   string
		body   any
		status int
		says   string
	}{
		{"unzipped body", zipping, "/telemetry", bomb, 413, "32 MiB"},
		{"unzipped file", zipping, "/devices/d1/import", bomb, 413, "32 MiB"},
		{"body without a token", w.as(""), "/session", object{"password": strings.Repeat("x", 5000)}, 413, "4 KiB"},
		{"headers", w.with("X-Long", strings.Repeat("x", 80<<10)), "/telemetry", nil, 431, "Too Large"},
		{"Idempotency-Key", w.with("Idempotency-Key", strings.Repeat("x", 256)), "/devices", drone("d2"), 422, "255"},

		{"points in an array", w.actor, "/telemetry", flood("[", `{"ts":"x"},`, "{}]"), 413, "50000 points"},
		{"values of points", w.actor, "/telemetry", flood("", point+`"a":[`+strings.Repeat("1,", 255)+"1]}", ""), 413, "4000000 JSON values"},
		{"points in lines", w.actor, "/telemetry", flood("", "x\n", ""), 413, "50000 points"},
		{"metric names", w.actor, "/telemetry", w.report("d1", 0, object{"metrics": names}), 422, "256"},
		{"a metric's name", w.actor, "/telemetry", flood(point+`"`, "x", `":1}`), 422, "128"},
		{"a metric's text", w.actor, "/telemetry", flood(point+`"note":"`, "x", `"}`), 422, "1024"},
		{"a point's nesting", w.actor, "/telemetry", flood(point, `"a":{`, ""), 400, "depth"},

		{"items", w.actor, "/devices", flood("[", "{},", "{}]"), 413, "10000 items"},
		{"nesting", w.actor, "/fences", flood(`{"layers":`, "[", ""), 400, "32 deep"},
		{"values in an array", w.actor, "/fences", flood(fence, "0,", "0]}}"), 413, "100000 values"},
		{"values in an item", w.actor, "/fences", flood(fence, "[0,0,0,0,0,0],", "[]]}}"), 413, "500000 JSON values"},
		{"a name", w.actor, "/fences", merge(w.noFly("f"), object{"name": strings.Repeat("x", 1<<20)}), 422, "500"},
		{"vertices", w.actor, "/fences", merge(w.noFly("f"), line(50_002)), 422, "50000"},
		{"volumes", w.actor, "/plans", volumes(1001, nil), 422, "1000"},
		{"a plan's coordinates", w.actor, "/plans", volumes(3, line(50_000)), 422, "2 MiB"},
		{"a plan's neighbours", w.actor, "/plans/check", volumes(1000, circle(stadium, 100)), 422, "200000"},
		{"rules", w.actor, "/rules", slices.Repeat(list{speedLimit(30)}, 1001), 409, "1000 active rules"},

		{"zones", w.actor, zones, []byte(collection + strings.Repeat(feature, 10_001) + "{}]}"), 413, "10000"},
		{"objects in a file", w.actor, zones, flood(collection, "{},", "{}]}"), 413, "500000 objects"},
		{"values of a zone", w.actor, zones, []byte(`{"type":"LineString","coordinates":[` + strings.Repeat("[1,2],", 1_400_000) + "[]]}"), 413, "500000 values"},
		{"values of a placemark", w.actor, zones, flood("<kml><Placemark><LinearRing><coordinates>", "1,2 ", "</coordinates></LinearRing></Placemark></kml>"), 413, "500000 values"},
		{"values of a mission", w.actor, mission, []byte(`{"mission":{"items":[` + strings.Repeat("0,", 2_900_000) + "0]}}"), 413, "300000 values"},
		{"a file's nesting", w.actor, zones, []byte("<kml>" + strings.Repeat("<Folder>", 400_000)), 413, "64"},
		{"tags in a file", w.actor, zones, flood("<kml>", "<a/>", "</kml>"), 413, "500000"},
		{"attributes of a tag", w.actor, "/devices/d1/import", flood("<gpx ", `a="" `, "/>"), 413, "100000 attributes"},
		{"a mission's row", w.actor, mission, []byte("QGC WPL 110\n" + strings.Repeat("1 ", 3000)), 413, "4096 bytes"},
		{"a sheet's row", w.actor, "/devices/import", flood("id,kind\n", "\"\n\""+strings.Repeat(",", 2000), ""), 422, "row 2: a row may hold 1 MiB"},
		{"unzipped KMZ", w.actor, zones, kmzOf(t, 1, 33), 413, "32 MiB"},
		{"entries of a KMZ", w.actor, mission, kmzOf(t, 10_001, 0), 413, "10000 entries"},
		{"mission items", w.actor, mission, flood("QGC WPL 110\n", "1\t0\t3\t16\t0\t0\t0\t0\t22.5\t113.9\t50\t1\n", ""), 413, "10000"},
		{"a mission's jumps", w.actor, mission, []byte("QGC WPL 110\n1 0 3 16 0 0 0 0 22.5 113.9 50 1\n" + strings.Repeat("2 0 3 177 1 1 0 0 0 0 0 1\n", 101)), 422, "100 jumps"},
		{"rows of devices", w.actor, "/devices/import", flood("id,kind\n", "d,drone\n", ""), 413, "10000"},
		{"columns", w.actor, "/devices/import", flood("id,kind", ",", "\n"), 422, "2100"},
		{"faulty rows of a log", w.actor, "/devices/d1/import", flood("ts,lng,lat\n2026-01-01T00:00:00Z,1,1\n", "2026-01-01T00:00:01Z,999,1\n", ""), 422, "100000"},
		{"objects in a preview", w.actor, "/fences/import/preview", flood(collection, "{},", "{}]}"), 413, "500000 objects"},
	} {
		t.Run(tc.limit, func(t *testing.T) {
			if large, is := tc.body.(func() []byte); is {
				tc.body = large()
			}
			got := tc.by.in(t).post(tc.path, tc.body)
			if got.Status != tc.status || !bytes.Contains(got.Body, []byte(tc.says)) || len(got.Body) > 8<<10 {
				t.Errorf("%s; want status %d, and a short answer that says %q", got, tc.status, tc.says)
			}
			peak, err := d.processes[0].PeakRSS()
			must(t, err)
			if peak > memoryCap {
				t.Fatalf("the server has held %d MiB", peak>>20)
			}
		})
	}

	identical(t, "the log", w.snapshot("/events", "/devices/d1/telemetry/events"), before)
	flown := w.flying("d1", 0, home)
	w.send(flown)
	same(t, "track", w.list(trackOfD1), list{flown})
	w.post("/plans/check", volumes(1, nil)).is(http.StatusOK)
}
