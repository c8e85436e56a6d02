package faults

import (
	"context"
	"fmt"
	"testing"
)

// checkLog reads each device's points from the log itself, since a view might hide a copy. The load must have ended.
func (l *load) checkLog(ctx context.Context) error {
	sent := l.ledger.copy()
	for device, points := range sent.points {
		log, err := list[struct{ Data struct{ Points []point } }](ctx, l, "/devices/"+device+"/telemetry/events")
		if err != nil {
			return err
		}
		var recorded []point
		for _, e := range log {
			for _, p := range e.Data.Points {
				p.DeviceID = device
				recorded = append(recorded, p)
			}
		}
		if err := checkPoints(recorded, points, points); err != nil {
			return fmt.Errorf("the log of %s: %w", device, err)
		}
	}
	return nil
}

func logHoldsEachPointOnce(t *testing.T, w world) { must(t, w.checkLog(patiently(t))) }
