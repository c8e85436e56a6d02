package mavlink

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
)

const stampSize = 8

// Record is a frame in a .tlog.
type Record struct {
	Frame
	Offset int
	Time   int64 // by the recorder's clock, in epoch milliseconds
}

// Tlog is a ground station's log: frames, each after a big-endian stamp in microseconds.
type Tlog struct {
	File []byte

	damaged int // bytes that Records has passed over
}

// IsTlog reports whether a file starts with a record.
func IsTlog(file []byte) bool {
	return len(file) > stampSize && file[0] == 0 && isMagic(file[stampSize])
}

// Records yields the records of the messages that are read. A last record that is cut short is no damage.
func (t *Tlog) Records() iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		t.damaged = 0
		var r Record
		for at, lost := 0, false; at+stampSize < len(t.File); {
			frame, err := Parse(t.File[at+stampSize:])
			if errors.Is(err, errShort) && !lost {
				return
			}
			// Only a checksum shows that the records have been found again.
			if lost = err != nil || t.File[at] != 0 || lost && !frame.Known(); lost {
				at, t.damaged = at+1, t.damaged+1
				continue
			}
			r = Record{frame, at, int64(binary.BigEndian.Uint64(t.File[at:]) / 1000)}
			if at += stampSize + len(frame.Raw); frame.Known() && !yield(&r) {
				return
			}
		}
	}
}

// Warnings tells of the damage that the last reading met.
func (t *Tlog) Warnings() []string {
	if t.damaged == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d damaged bytes were passed over", t.damaged)}
}

// Thinned returns the log without the messages that are not read, which are most of it.
func (t *Tlog) Thinned() (file []byte) {
	for r := range t.Records() {
		file = append(file, t.File[r.Offset:r.Offset+stampSize+len(r.Raw)]...)
	}
	return file
}
