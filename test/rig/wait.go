package rig

import (
	"context"
	"time"
)

// Poll calls done until it reports true or fails, or ctx ends. Pauses are a hundredth of the time
// waited so far, from 1 to 50 ms: fine enough to time a short wait, and cheap during a long one.
func Poll(ctx context.Context, done func() (bool, error)) error {
	began := time.Now()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		pause := min(max(time.Since(began)/100, time.Millisecond), 50*time.Millisecond)
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep pauses for d, or fails as soon as ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
