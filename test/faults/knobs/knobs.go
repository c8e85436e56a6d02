// Package knobs is memory that a test shares with the saboteur in its server.
package knobs

import (
	"errors"
	"os"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// Variable names the file of the knobs in a server's environment.
const Variable = "SKYLEDGER_TEST_KNOBS"

// Knobs say what goes wrong, and when.
type Knobs struct {
	// ClockS is added to the wall clock.
	ClockS atomic.Int64
	// Volatile, if set when the server starts, makes the fault a power cut. Otherwise it is failed writes.
	Volatile atomic.Bool
	// Fuse counts down Pebble's writes. The one that takes it to zero meets the fault.
	Fuse atomic.Int64
	// Failures is how many writes fail, from that one on.
	Failures atomic.Int64
	// Seed picks the unsynced blocks that survive a power cut.
	Seed atomic.Uint64
}

// Map returns the knobs in a file, which it makes if need be. They stay mapped until the process ends.
func Map(path string) (*Knobs, error) {
	const size = int(unsafe.Sizeof(Knobs{}))
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	memory, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err := errors.Join(err, file.Truncate(int64(size)), file.Close()); err != nil {
		return nil, err
	}
	return (*Knobs)(unsafe.Pointer(&memory[0])), nil
}
