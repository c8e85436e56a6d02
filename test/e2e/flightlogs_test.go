package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/skyledger/skyledger/test/logfile"
)

func init() {
	allow(map[string]string{
		"POST /devices/import":      "admin pilot",
		"POST /devices/{id}/import": "admin pilot gateway device",
	})
}

func TestImportingALogTwiceAddsNothing(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1", "d2")
	// Live, a point of 1,024 weeks ago would be moved to today. There are enough for two chunks.
	const rows = 4200
	start := w.now.Add(-1024 * 7 * 24 * time.Hour).UnixMilli()
	file := []byte("Flight 1\nts;Lat;Lng;Alt (ft);note\n")
	for i := range rows {
		file = fmt.Appendf(file, "%d;47,%07d;8,5;100;'=x\n", start+int64(i)*100, i)
	}

	w.post("/devices/d1/import", fmt.Appendf(file, "1.2E+12;47;8;1;\n")).refusedFor("row 4203, column ts: a spreadsheet has shortened")
	w.holding(w.create("/devices/d2/tokens", nil)).post("/devices/d1/import", file).refused(http.StatusNotFound, "device_not_found")
	same(t, "events of refused files", len(w.list("/devices/d1/telemetry/events")), 0)

	got := w.post("/devices/d1/import?filename=a.csv", fmt.Appendf(file, "%d;95;8;1;\n", start)).is(http.StatusAccepted)
	same(t, "receipt", list{got["accepted"], got["rejected"]},
		list{rows, list{object{"index": rows, "code": "invalid_field", "detail": "row 4203, column Lat: 95 is not between -90 and 90"}}})
	w.holding(w.create("/devices/d1/tokens", nil)).post("/devices/d1/import", file).is(http.StatusAccepted)
	w.post("/devices/d1/import", w.get("/devices/d1/track?format=csv").Body).is(http.StatusAccepted)

	track := w.list("/devices/d1/track?limit=10000")
	same(t, "points", len(track), rows)
	first := track[0]
	same(t, "the first", list{first["ts"], first["alt"], first["metrics"], first["protocol"]}, list{start, 30.48, object{"note": "=x"}, "file"})
}

func TestImportCommand(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	folder := t.TempDir()
	good, bad := filepath.Join(folder, "good.csv"), filepath.Join(folder, "bad.gpx")
	must(t, os.WriteFile(good, []byte("time,lat,lng\n2020-01-02 04:00:00,47,8\n"), 0o600))
	must(t, os.WriteFile(bad, []byte("<html/>"), 0o600))

	cmd := program(t, "import", "--url", w.client.BaseURL, "--token", w.client.Token, "--device", "d1", "--time-zone", "Europe/Zurich", bad, good)
	output, _ := cmd.CombinedOutput()
	same(t, "exit code", cmd.ProcessState.ExitCode(), 1)
	for _, want := range []string{"bad.gpx: the file is XML", "good.csv: 1 points (csv), 2020-01-02T03:00:00Z", "1 of 2 files"} {
		if !strings.Contains(string(output), want) {
			t.Errorf("got %s; want %q", output, want)
		}
	}
}

func TestImportingDevices(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	imports := func(query, file string, counts ...int) {
		t.Helper()
		got := w.command("/devices/import"+query, []byte(file))
		same(t, file, list{got["created"], got["updated"], got["unchanged"]}, counts)
	}
	imports("?kind=vehicle", "\uFEFFFleet\r\nDevice ID;Kind;Plate;Remote ID\r\n007;Drone;;0042\r\nvan;;粤B1;'1234567890123450\r\n", 2, 0, 0)

	for file, cause := range map[string]string{
		"id,kind,jt808\nnew,drone,\nvan,,1.38E+10": "row 3, column jt808: a spreadsheet has shortened",
		"id,remoteId\nvan,1234567890123450":        "row 2, column remoteId: a spreadsheet may have turned",
		"id,kind\nnew,drone\n7,drone":              `row 3, column id: 7 may be device "007"`,
		"id,kind,MAVLink\nnew,drone,300":           "row 2, column MAVLink",
		"id,kind\nnew,drone\nnew,drone":            `row 3, column id: "new" is in row 2 too`,
		"id,model\nnew,M30":                        "row 2, column kind",
		"id,kind\nvan,drone":                       "cannot change",
	} {
		w.post("/devices/import", []byte(file)).refusedFor(cause)
	}
	w.post("/devices/import?kind=drone", []byte("id,plate\na,X1\nb,x1")).refused(http.StatusConflict, "identifier_taken")
	w.user("airman", "pilot").post("/devices/import?kind=vehicle", []byte("id,model\nvan,Mine")).refused(http.StatusConflict, "device_exists")
	w.lists("/devices", "007", "van")

	imports("", "id,remoteId,model,pilotIds\n007,42,,\nvan,,Transit,airman", 0, 1, 1)
	van := w.read("/devices/van")
	same(t, "van", list{van["kind"], van["model"], van["pilotIds"], van["identifiers"]},
		list{"vehicle", "Transit", list{"airman"}, object{"plate": "粤B1", "remoteId": "1234567890123450"}})
}

// flightLog is a DataFlash log of some seconds, with so many bytes of messages that are not read after each fix.
func flightLog(start time.Time, seconds, padding int) []byte {
	file := logfile.DataFlashFormat(logfile.DataFlashHead(), 2, 247, "IMU", "", "")
	others := bytes.Repeat(logfile.DataFlashMessage(nil, 2, [247]byte{}), padding/250)
	for i := range seconds {
		file = append(logfile.Fix{Start: start, Time: start.Add(time.Duration(i) * time.Second), Lat: 47, Lng: 8, AMSL: 400}.DataFlash(file), others...)
	}
	return file
}

func TestALogMayBeLargerThanAnyOtherBody(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	file := flightLog(w.now.Add(-time.Hour), 40, 1<<20)
	plain := w.post("/devices/d1/import", file).is(http.StatusAccepted)
	zipping := w.with("Content-Encoding", "gzip")
	same(t, "zipped", zipping.post("/devices/d1/import?charset=gbk", gzipped(t, file)).is(http.StatusAccepted), plain)
	same(t, "receipt and track", list{plain["format"], plain["accepted"], len(w.list("/devices/d1/track"))}, list{"dataflash", 40, 40})

	cut := gzipped(t, flightLog(w.now.Add(-2*time.Hour), 40, 1<<20))
	zipping.post("/devices/d1/import", cut[:len(cut)-100]).refused(http.StatusBadRequest, "unreadable_body")
	w.post("/devices/d2/import", file).refused(http.StatusNotFound, "device_not_found")
	w.post("/devices/d1/import", append([]byte(`[{"ts":1}`), make([]byte, 33<<20)...)).refused(http.StatusRequestEntityTooLarge, "file_too_large")
	same(t, "imports", len(w.list("/devices/d1/imports")), 2)
}

func TestImportCommandTakesFoldersAndZips(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.drones("d1")
	hoursAgo := func(n time.Duration) []byte { return flightLog(w.now.Add(-n*time.Hour), 2, 0) }
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	must(t, archive.AddFS(fstest.MapFS{"may/3.BIN": {Data: hoursAgo(3)}, "__MACOSX/may/._3.BIN": {Data: []byte("x")}, "may/photo.jpg": {}}))
	must(t, archive.Close())
	folder := t.TempDir()
	must(t, os.CopyFS(folder, fstest.MapFS{
		"1.bin": {Data: hoursAgo(1)}, "LOGS/2.bin": {Data: hoursAgo(2)}, "LOGS/LASTLOG.TXT": {Data: []byte("2")}, ".Trashes/4.bin": {Data: hoursAgo(4)}, "old.zip": {Data: zipped.Bytes()},
	}))

	output, err := program(t, "import", "--url", w.client.BaseURL, "--token", w.client.Token, "--device", "d1", folder).CombinedOutput()
	for _, want := range []string{"2 files are not named as logs", "1.bin: 2 points", "2.bin: 2 points", "old.zip/may/3.BIN: 2 points"} {
		if err != nil || !strings.Contains(string(output), want) || strings.Count(string(output), "2 points") != 3 {
			t.Fatalf("got %s, %v; want %q among three logs", output, err, want)
		}
	}
	output, _ = program(t, "import", "--token", "any", "--device", "d1", "--start", "2024-01-04T22:19:40Z", folder).CombinedOutput()
	if !strings.Contains(string(output), "--start would put all the logs") {
		t.Errorf("one start for a folder: %s", output)
	}
	if got := w.post("/devices/d1/import", zipped.Bytes()); !strings.Contains(field[string](t, got.is(http.StatusBadRequest), "detail"), "give a zip of logs to skyledger import") {
		t.Error(got)
	}
}
