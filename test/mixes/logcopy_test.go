package mixes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// history is all that must survive a move. Positions belong to one log, so they are left out.
func (n *node) history() map[string][]object {
	n.t.Helper()
	all := map[string][]object{}
	for _, path := range []string{"/events", "/devices/d1/telemetry/events", "/devices", "/plans", "/devices/d1/track", "/alerts"} {
		all[path] = drop(n.list(path), "position")
	}
	return all
}

func (n *node) copyTo(log string) []string {
	return []string{"log", "copy", "--data", n.Config.DataDir, "--to", log}
}

func TestLogCopy(t *testing.T) {
	t.Parallel()
	onEachLog(t, func(t *testing.T, emptyLog func() string) {
		log, old := emptyLog(), serve(t)
		tokens := old.mainJob()
		before := old.history()
		var key, movedKey struct{ Key string }
		must(t, old.Admin.Get(patiently(t), api+"/audit/key", &key))
		refused(t, "another process", old.copyTo(log)...)

		must(t, old.Stop())
		for range 2 { // the second finds nothing left to do
			if output, err := run(t, old.copyTo(log)...); err != nil {
				t.Fatalf("copy: %v\n%s", err, output)
			}
		}
		secret, err := os.ReadFile(filepath.Join(old.Config.DataDir, "secret.key"))
		must(t, err)
		moved := serve(t, "--log", log, "--secret-key", strings.TrimSpace(string(secret)))
		must(t, moved.Admin.Get(patiently(t), api+"/audit/key", &movedKey))
		same(t, "the audit key", movedKey, key)
		same(t, "history", moved.history(), before)
		must(t, moved.Admin.As(tokens[0]).Get(patiently(t), api+"/me", nil))
		moved.postAs(tokens[1], "/telemetry", flying("d1", soon(), home))
		same(t, "points", len(moved.list("/devices/d1/track")), len(before["/devices/d1/track"])+1)
	})
}

func TestLogCopyRefusesAForeignTarget(t *testing.T) {
	t.Parallel()
	onEachLog(t, func(t *testing.T, emptyLog func() string) {
		log := emptyLog()
		source, other := serve(t), serve(t, "--log", log)
		source.drone("d1")
		before := other.list("/events")
		must(t, source.Stop())
		refused(t, "the target log is not empty", source.copyTo(log)...)
		same(t, "the target", other.list("/events"), before)
	})
}
