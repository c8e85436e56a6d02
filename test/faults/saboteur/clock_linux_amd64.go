package saboteur

import (
	"sync/atomic"
	_ "unsafe" // for linkname
)

// The runtime reads every clock through this pointer. Replacing it moves the wall clock of every library
// and leaves the monotonic one alone, as setting the time does, and needs no package compiled again.
//
//go:linkname clockGettime runtime.vdsoClockgettimeSym
var clockGettime uintptr

// skew has the runtime call a clock_gettime that adds the seconds to what the one at *slot says.
func skew(slot *uintptr, seconds *atomic.Int64)

func skewClock(seconds *atomic.Int64) {
	if clockGettime != 0 {
		skew(&clockGettime, seconds)
	}
}
