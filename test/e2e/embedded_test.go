package e2e

// These tests are about the embedded stores' files and the queue before intake.

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

func TestDeletedViewsComeBack(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{embedded: true})
	w := d.tenant(t)
	paths := w.populate()
	before := w.snapshot(paths...)

	must(t, d.stop())
	dir := filepath.Join(d.dataDir(), "views")
	must(t, os.Rename(dir, filepath.Join(t.TempDir(), "views"))) // unlike RemoveAll, it fails if they live elsewhere
	d.start(t)

	w.writes = new(journal) // a ready server has it all, even for a reader with no position
	identical(t, "answers", w.snapshot(paths...), before)
}

func TestFullQueueAnswers429AndTakesNothing(t *testing.T) {
	t.Parallel()
	const senders, batch = 8, 50
	w := deploy(t, settings{flags: []string{"--intake-queue=1"}}).tenant(t, planless)

	// Any batch that meets another in the queue is turned away.
	var refused [][]object
	round := 0
	eventually(t, "two batches meet", func() bool {
		round++
		batches := make([][]object, senders)
		for i := range batches {
			id := fmt.Sprintf("d%d-%d", round, i)
			w.drones(id)
			batches[i] = w.hover(id, 0, batch)
		}
		for i, got := range w.race(senders, "/telemetry", func(i int) any { return batches[i] }) {
			if got.Status == http.StatusAccepted {
				same(t, "an accepted batch", w.list(trackOf(batches[i])), batches[i])
				continue
			}
			got.refused(http.StatusTooManyRequests, "overloaded")
			same(t, "Retry-After", got.Header.Get("Retry-After"), "1")
			refused = append(refused, batches[i])
		}
		return len(refused) > 0
	})

	for _, points := range refused {
		w.sees(trackOf(points))
		w.send(points...)
		same(t, "a batch sent again", w.list(trackOf(points)), points)
	}
}

func trackOf(points []object) string { return fmt.Sprintf("/devices/%s/track", points[0]["deviceId"]) }

func TestLoneNodeKeepsItsOwnSecretKey(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{embedded: true, flags: []string{allowLoopback, "--secret-key="}})
	w := d.tenant(t)
	r := w.webhook("ops", nil)
	_, err := os.Stat(filepath.Join(d.dataDir(), "secret.key"))
	must(t, err)

	d.crash(t)
	w.submit("p1")
	r.gets("PlanSubmitted p1")
}
