package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// overwrite fills the files that match with rubbish, keeping their sizes.
func (h tamperer) overwrite(pattern string) {
	h.Helper()
	paths, err := filepath.Glob(filepath.Join(h.d.dataDir(), "views", pattern))
	must(h.T, err)
	same(h.T, "some match "+pattern, len(paths) > 0, true)
	for _, path := range paths {
		info, err := os.Stat(path)
		must(h.T, err)
		must(h.T, os.WriteFile(path, bytes.Repeat([]byte{'x'}, int(info.Size())), 0o600))
	}
}

func TestUnreadableViewsRebuildThemselves(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{embedded: true})
	host, w := d.host(t), d.tenant(t)
	paths := w.populate()
	w.drones("d2")
	before := w.snapshot(paths...)
	rebuilt := func(generation float64, views ...string) {
		t.Helper()
		eventually(t, "the views are rebuilt", func() bool {
			return !slices.ContainsFunc(views, func(view string) bool { return host.read("/projections/" + view)["generation"] != generation })
		})
	}

	d.tamper(t, func(hand tamperer) {
		hand.overwrite("tracks/1/*.sst")
		hand.overwrite("latest/1/MANIFEST-*")
		hand.sql("UPDATE view_checkpoints SET checkpoint = '{' WHERE name = 'fences'")
	})
	rebuilt(2, "tracks", "latest", "fences")
	identical(t, "answers", w.snapshot(paths...), before)

	// Without its catalog, nothing says which version or retention a generation had, so none is used again.
	d.tamper(t, func(hand tamperer) {
		hand.overwrite("tracks/catalog.json")
		hand.sql("UPDATE devices SET doc = '{' WHERE id = 'd2'")
	})
	rebuilt(3, "tracks")
	same(t, "the track", w.read(trackOfD1), before[trackOfD1])
	w.command("/devices/d2/suspend", nil)
	same(t, "the garbled row", w.read("/devices/d2")["status"], "suspended")
}
