package notify

import (
	"slices"
	"testing"

	"github.com/skyledger/skyledger/events"
)

func TestWindowForgetsItsOldest(t *testing.T) {
	at := func(commit uint64) events.Position { return events.Position{Commit: commit} }
	var all []*Notification
	for commit := range uint64(3) {
		all = append(all, &Notification{Public: events.Public{Position: at(commit + 1)}, JSON: make([]byte, windowBytes/2)})
	}
	full := window{}.with(all[:2])
	moved := full.with(all[2:])

	if moved.after != at(1) || moved.through != at(3) {
		t.Errorf("got a window from %v to %v; want from 1-0 to 3-0", moved.after, moved.through)
	}
	for after := uint64(1); after <= 3; after++ {
		if got := moved.since(at(after)); !slices.Equal(got, all[after:]) {
			t.Errorf("after %d: got %d notifications, want %d", after, len(got), len(all[after:]))
		}
	}
	if !slices.Equal(full.since(at(0)), all[:2]) {
		t.Error("the window changed under a reader that still held it")
	}
}
