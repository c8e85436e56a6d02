package faults

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

const (
	// backfillSize is the fewest late points of one device that the intake treats as a backfill.
	backfillSize  = 32
	backfillEvery = 5 // paces
)

// backfill uploads one drone's history after another, ever further back, and sends each upload a second time.
// Each also has a fix that was held back, and so lands amid live ones: in an open incident, if there is one.
func (l *load) backfill(ctx context.Context, fleet []string) {
	var last []point
	for n, at := 0, began.Add(-2*time.Minute); ; n++ {
		drone := fleet[n%len(fleet)]
		if trespassers := *l.trespassers.Load(); len(trespassers) > 0 && n%2 == 0 {
			drone = trespassers[0]
		}
		upload := []point{l.fix(drone)}
		for range backfillSize {
			at = at.Add(-time.Second / 4)
			upload = append(upload, overHome(drone, at))
		}
		if rig.Sleep(ctx, backfillEvery*l.pace) != nil {
			return
		}
		l.send(ctx, slices.Concat(upload, last))
		last = upload
	}
}

func (p point) late() bool { return p.TS < began.UnixMilli() }

func backfillGoesOn(t *testing.T, w world) {
	w.grows(t, "late points are accepted", backfillSize, func(e *entries) int { return e.acceptedLate })
}
