package faults

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

// A tmpfs takes only the memory that its files do, so this costs nothing, and is more than any guard asks for.
const roomySize = "size=64g"

func testFullDisk(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, roomySize); err != nil {
		t.Skipf("no tmpfs may be mounted here (%v); the saboteur's failed writes stand in for a full disk", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	w := embed(t, releasedOn(t, filepath.Join(dir, "data")))
	must(t, w.operator().Post(patiently(t), api+"/devices", object{"id": "ballast", "kind": "equipment"}, nil))

	for round := range byLength(1, 5) {
		w.survives(t, fmt.Sprint("round ", round+1), func(t *testing.T, w world) {
			makeRoom := fill(t, dir)
			w.writeUntilRefused(t)
			eventually(t, "the server says what is wrong", func() error {
				return expect(strings.Contains(w.server().Output(), syscall.ENOSPC.Error()), "its output does not")
			})
			if round%2 == 1 { // a supervisor does not wait for room
				must(t, w.server().Kill())
				ctx, stop := context.WithTimeout(t.Context(), 3*time.Second)
				defer stop()
				t.Logf("a start on the full disk: %.300v", w.server().Restart(ctx))
			}
			makeRoom()
			w.supervise(t)
		})
	}
	w.conclude(t)
}

// fill leaves no byte free.
func fill(t *testing.T, dir string) (makeRoom func()) {
	eventually(t, "the disk shrinks", func() error {
		var disk syscall.Statfs_t
		must(t, syscall.Statfs(dir, &disk))
		return syscall.Mount("", dir, "", syscall.MS_REMOUNT, fmt.Sprint("nr_blocks=", disk.Blocks-disk.Bfree+1024))
	})
	filler, err := os.Create(filepath.Join(dir, "filler"))
	for page := bytes.Repeat([]byte{1}, 4096); err == nil; {
		_, err = filler.Write(page)
	}
	must(t, expect(errors.Is(err, syscall.ENOSPC), "fill the disk: %w", err))
	return func() {
		must(t, errors.Join(filler.Close(), os.Remove(filler.Name()), syscall.Mount("", dir, "", syscall.MS_REMOUNT, roomySize)))
	}
}

func noise() string { return rand.Text() + rand.Text() + rand.Text() + rand.Text() }

// writeUntilRefused uses up the room that the log has set aside.
func (w world) writeUntilRefused(t *testing.T) {
	ctx, ts := patiently(t), time.Now().UnixMilli()
	for {
		points := make([]object, 500)
		for i := range points {
			ts++
			points[i] = object{"deviceId": "ballast", "ts": ts, "a": noise(), "b": noise(), "c": noise(), "d": noise()}
		}
		answer, err := w.operator().Do(ctx, http.MethodPost, api+"/telemetry", points)
		must(t, expect(ctx.Err() == nil, "a full disk takes writes without end, or they hang"))
		if inDoubt(answer, err) {
			t.Logf("a write to the full disk: %d %s %v", answer.Status, answer.Body, err)
			return
		}
		must(t, answer.Decode(nil))
	}
}

// supervise starts the server again if the fault has ended it. One that lives must recover unaided.
func (w world) supervise(t *testing.T) {
	approvals := func(e *entries) int { return e.approvals }
	wanted, ctx := w.ledger.count(approvals)+3, patiently(t)
	must(t, rig.Poll(ctx, func() (bool, error) {
		if n := w.server(); !n.Running() {
			t.Log("the server has ended, and is started again")
			return false, n.Restart(ctx)
		}
		return w.ledger.count(approvals) >= wanted, nil
	}))
}
