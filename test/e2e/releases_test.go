package e2e

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var release = flag.String("release", "", "keep the data that this build leaves on each log in testdata/releases, under this version")

// legacy is what a release answered about the data folder that it left. Its tokens and keys open nothing else.
type legacy struct {
	Tenant, Token, AuditKey string
	Points                  []object
	Answers                 object
}

// mayAddFields lets a later release say more, and lets the devices have gone offline.
var mayAddFields = cmp.FilterPath(func(path cmp.Path) bool {
	member, ok := path.Last().(cmp.MapIndex)
	if !ok {
		return false
	}
	want, _ := member.Values()
	return !want.IsValid() || member.Key().String() == "online"
}, cmp.Ignore())

// onTheEllipsoid allows for the sphere on which release 0.1.0 measured a track.
var onTheEllipsoid = cmp.FilterPath(func(path cmp.Path) bool {
	member, ok := path.Index(-2).(cmp.MapIndex)
	return ok && member.Key().String() == "distanceM"
}, cmpopts.EquateApprox(0.006, 0))

func ownKey() settings {
	return settings{embedded: true, flags: []string{"--secret-key=", allowLoopback}}
}

const (
	// dumpFile is, in a release's archive, the log that it kept on a server. The rest is its data folder.
	dumpFile = "log.dump"
	// sharedKey is the secret key of those archives.
	sharedKey = "--secret-key=only the archives of releases are sealed with this key"
)

func TestDataOfEveryReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	for _, log := range []string{"embedded", "mysql", "esdb"} {
		t.Run(log, func(t *testing.T) {
			t.Parallel()
			folder := filepath.Join("testdata/releases", log)
			if *release != "" {
				keepRelease(t, filepath.Join(folder, *release+".zip"), serverLogs[log])
			}
			archives, _ := filepath.Glob(filepath.Join(folder, "*.zip"))
			if len(archives) == 0 {
				t.Fatal("no release's data is kept")
			}
			for _, archive := range archives {
				t.Run(filepath.Base(archive), func(t *testing.T) { opensWhole(t, archive, serverLogs[log]) })
			}
		})
	}
}

func opensWhole(t *testing.T, archive string, onServer serverLog) {
	files, err := zip.OpenReader(archive)
	must(t, err)
	defer func() { must(t, files.Close()) }()
	setup, logFlags := ownKey(), []string(nil)
	if onServer != nil {
		dump, err := fs.ReadFile(files, dumpFile)
		must(t, err)
		url, _ := onServer(t, dump)
		setup.flags, logFlags = []string{sharedKey, allowLoopback}, []string{"--log=" + url}
	}
	d := deploy(t, setup)
	must(t, d.stop())
	must(t, errors.Join(os.RemoveAll(d.dataDir()), os.CopyFS(d.dataDir(), files)))
	var was legacy
	text, err := fs.ReadFile(files, "legacy.json")
	must(t, errors.Join(err, json.Unmarshal(text, &was)))
	invoke(t, true, "Intact", append([]string{"audit", "verify", "--data", d.dataDir(), "--key", was.AuditKey}, logFlags...)...)

	d.start(t, logFlags...)
	w := tenant{actor: d.host(t).as(was.Token), id: was.Tenant}
	answersAsBefore := func() {
		for path, answer := range was.Answers {
			identical(t, path, w.read(path), answer, mayAddFields, onTheEllipsoid)
		}
	}
	answersAsBefore()
	same(t, "the audit key", w.auditKey(), was.AuditKey)
	d.host(t).rebuildEveryView()
	w.send(was.Points...) // they are still known for copies
	answersAsBefore()

	same(t, "whether points are archived", d.host(t).archiveAll() > len(was.Points), true)
	answersAsBefore()
	d.host(t).rebuildEveryView()
	w.send(was.Points...)
	answersAsBefore()
	same(t, "intact", d.host(t).command("/audit/verify", nil)["intact"], true)
	w.browser(firstPassword).read("/me")
	erasesFromRelease(t, d, w, was)
}

// keepRelease leaves nothing open that the passing of time would close.
func keepRelease(t *testing.T, archive string, onServer serverLog) {
	setup, dump := ownKey(), (func() []byte)(nil)
	if onServer != nil {
		var url string
		url, dump = onServer(t, nil)
		setup.flags = []string{sharedKey, allowLoopback, "--log=" + url}
	}
	d := deploy(t, setup)
	w := d.tenant(t, object{"timeZone": "Asia/Shanghai"})
	w.create("/rules", speedLimit(30))
	paths := w.populate()
	w.user("duty", "dispatcher")
	w.givePassword()
	w.command("/webhooks/"+w.idleWebhook()+"/retire", nil)
	w.do(http.MethodPut, "/devices/d1/signing-key", object{"passphrase": "a long enough passphrase"}).is(http.StatusOK)
	w.create("/devices", object{"id": "van", "kind": "vehicle", "model": "厢式货车", "identifiers": object{"jt808": "13800000000"}})

	// An approved plan into a restricted fence, which has displaced another.
	port, later := home.moved(-20, 0), object{"start": "2090-01-01T08:00:00Z", "end": "2090-01-01T09:00:00Z"}
	w.create("/fences", merge(w.noFly("port"), circle(port, 100), object{"kind": "restricted"}))
	reviewer := w.user("second-reviewer", "approver")
	for priority, id := range []string{"survey", "rescue"} {
		w.drones(id)
		w.create("/plans", merge(w.plan(id, id, circle(port, 50), later), object{"priority": priority}))
		reviewer.command("/plans/"+id+"/approve", waiving("survey"))
	}

	var points []object
	for second := 40; second < 80; second += 4 {
		points = append(points, w.flying("d1", second, home, object{"alt": 0, "speed": 0, "airborne": false}),
			w.report("van", second, home.moved(float64(10*second), 0).fields(), object{"odometerM": 10 * second, "metrics": object{"cargoC": 4.5, "lot": "A"}}))
	}
	w.send(points...)
	w.command("/plans/p1/cancel", nil)
	eventually(t, "every alert is over", func() bool {
		return len(w.list("/alerts?status=cleared")) == len(w.list("/alerts"))
	})

	paths = append(paths, "/rules", "/devices/van/track", "/devices/van/metrics", "/devices/van/telemetry/events", "/plans/p1/timeline",
		"/plans/rescue/preflight")
	was := legacy{w.id, w.client.Token, w.auditKey(), points, w.snapshot(paths...)}
	must(t, d.stop())
	must(t, os.WriteFile(filepath.Join(d.dataDir(), "legacy.json"), encode(t, was), 0o600))
	if dump != nil {
		must(t, os.WriteFile(filepath.Join(d.dataDir(), dumpFile), dump(), 0o600))
	}
	must(t, os.MkdirAll(filepath.Dir(archive), 0o750))
	file, err := os.Create(archive)
	must(t, err)
	packed := zip.NewWriter(file)
	must(t, errors.Join(packed.AddFS(os.DirFS(d.dataDir())), packed.Close(), file.Close()))
}
