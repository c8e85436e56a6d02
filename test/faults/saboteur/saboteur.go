// Package saboteur breaks the disk and the clock of the program that imports it, and of no other.
// The fault tests add that import to a build of their own, so a release holds none of this.
package saboteur

import (
	"os"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/skyledger/skyledger/test/faults/knobs"
)

func init() {
	k, err := knobs.Map(os.Getenv(knobs.Variable))
	must(err)
	skewClock(&k.ClockS)

	fault := func() error {
		if k.Failures.Add(-1) > 0 {
			k.Fuse.Store(1)
		}
		return syscall.EIO
	}
	if k.Volatile.Load() {
		disk := newVolatileDisk(vfs.Default, k.Seed.Load())
		vfs.Default, fault = disk, disk.cutPower
	}
	vfs.Default = errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && k.Fuse.Add(-1) == 0 {
			return fault()
		}
		return nil
	}))
}

func must(err error) {
	if err != nil {
		panic("saboteur: " + err.Error())
	}
}
