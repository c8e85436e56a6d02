package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func TestEveryTrackExportImportsAgain(t *testing.T) {
	t.Parallel()
	t.Run("without terrain", func(t *testing.T) { exportsImportAgain(t, common) })
	t.Run("over terrain", func(t *testing.T) { exportsImportAgain(t, deploy(t, settings{flags: []string{"--terrain", slope(t)}})) })
}

func exportsImportAgain(t *testing.T, d *deployment) {
	w := d.tenant(t)
	w.drones("near", "far")
	start := w.now.Add(-time.Hour).UnixMilli()
	for id, lngs := range map[string][]float64{"near": {113.9, 113.901, 113.902}, "far": {179.9999, -179.9999, -179.9998}} {
		for i, lng := range lngs {
			w.post("/telemetry", object{
				"deviceId": id, "ts": start + int64(i)*10_000, "lng": lng, "lat": 22.5, "alt": 20 * i, "heights": object{"amsl": 100 + 20*i},
				"speed": 4, "metrics": object{"rssi": -70},
			}).is(http.StatusAccepted)
		}
	}
	course := func(w tenant, id string) (rows list) {
		for _, p := range w.list("/devices/" + id + "/track") {
			rows = append(rows, list{p["ts"], fmt.Sprintf("%.5f %.5f", p["lng"], p["lat"]), p["alt"], p["altRef"], p["heights"]})
		}
		return rows
	}
	for _, query := range []string{"json", "geojson", "gpx", "kml", "csv", "json&crs=gcj02", "geojson&crs=gcj02", "csv&crs=gcj02"} {
		elsewhere := d.tenant(t)
		for _, id := range []string{"near", "far"} {
			elsewhere.drones(id)
			file, want := w.get("/devices/"+id+"/track?format="+query).Body, course(w, id)
			for _, into := range []tenant{elsewhere, w} {
				got := into.post("/devices/"+id+"/import", file).is(http.StatusAccepted)
				same(t, query+" receipt", list{got["accepted"], got["rejectedInTotal"], got["warnings"]}, list{3, 0, nil})
				same(t, query+" track", course(into, id), want)
			}
		}
	}
}

func TestAGPXWithOnlySeaLevelHeightsIsOneFlight(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	start, file := w.now.Add(-time.Hour), []byte("<gpx><trk><trkseg>")
	for i, ele := range []int{400, 400, 430, 460, 460, 460, 430, 400, 400} {
		file = fmt.Appendf(file, `<trkpt lat="47" lon="8"><ele>%d</ele><time>%s</time><speed>0</speed></trkpt>`, ele, start.Add(time.Duration(i)*10*time.Second).Format(time.RFC3339))
	}
	w.post("/devices/d1/import", append(file, "</trkseg></trk></gpx>"...)).is(http.StatusAccepted)
	var airborne list
	track := w.list("/devices/d1/track")
	for _, p := range track {
		airborne = append(airborne, p["airborne"])
	}
	same(t, "airborne", airborne, list{false, false, true, true, true, true, true, false, false})
	same(t, "the hover", track[4]["heights"], object{"takeoff": 60, "amsl": 460})
}

func TestPlatesInAnyFile(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	gbk := []byte("id,kind,plate\r\nvan,vehicle,\xc2\xb3B00001\r\n")
	w.post("/devices/import", gbk).refusedFor("row 2, column plate")
	w.post("/devices/import", []byte("id,kind,plate\nvan,vehicle,\xbe\xa9A00001")).refusedFor("the text is not UTF-8; give its charset")
	w.post("/devices/import?charset=klingon", gbk).refusedFor("is not known")
	w.post("/devices", object{"kind": "vehicle", "identifiers": object{"plate": "³B00001"}}).refusedFor("is no plate")
	w.command("/devices/import?charset=GBK", gbk)
	same(t, "from GBK", w.read("/devices/van")["identifiers"], object{"plate": "鲁B00001"})

	workbook := func(rows ...[]any) []byte {
		book := excelize.NewFile()
		for i := range rows {
			must(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &rows[i]))
		}
		file, err := book.WriteToBuffer()
		must(t, err)
		return file.Bytes()
	}
	w.command("/devices/import", workbook([]any{"id", "plate"}, []any{"van", "豫A00002"}))
	same(t, "from a workbook", w.read("/devices/van")["identifiers"], object{"plate": "豫A00002"})
	w.post("/devices/van/import?timeZone=Asia/Shanghai", workbook([]any{"时间", "纬度", "经度"}, []any{time.Date(2024, 1, 5, 6, 19, 40, 0, time.UTC), 36.1234567, 120.5})).is(http.StatusAccepted)
	p := w.list("/devices/van/track")[0]
	same(t, "a workbook's point", list{p["ts"], p["lat"]}, list{1704406780000, 36.1234567})
}
