//go:build !linux || !amd64

package saboteur

import "sync/atomic"

func skewClock(*atomic.Int64) {}
