package mavlink

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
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

	damaged int                         // bytes that Records has passed over
	end     int                         // of the last whole record that it has met
	before  struct{ size, damaged int } // of the parts that came before File
	systems *[256]components
}

// IsTlog reports whether a file starts with a record.
func IsTlog(file []byte) bool {
	return len(file) > stampSize && file[0] == 0 && isMagic(file[stampSize])
}

// Records yields the messages that are read, of the components that speak for a vehicle.
// Unlike a link, a log shows from its start which those are.
func (t *Tlog) Records() iter.Seq[*Record] {
	if t.systems == nil {
		t.systems = new([256]components)
		t.noteComponents()
	}
	var least [256]rank
	for id := range least {
		// Autopilots may take over from each other. The lower ranks count only where there is none.
		least[id] = max(locator, min(controller, slices.Max(t.systems[id].ranks[:])))
	}
	return func(yield func(*Record) bool) {
		for r := range t.allRecords() {
			if t.systems[r.System].ranks[r.Component] >= least[r.System] && !yield(r) {
				return
			}
		}
	}
}

func (t *Tlog) noteComponents() {
	for r := range t.allRecords() {
		t.systems[r.System].note(&r.Frame)
	}
}

// Continue moves on to the next part of a log that is too large to hold, once Records has gone through this one.
func (t *Tlog) Continue(part []byte) {
	t.before.size, t.before.damaged = t.before.size+t.end, t.damaged
	t.File = slices.Concat(t.File[t.end:], part)
	t.noteComponents()
}

// allRecords yields the records of the messages that are read. A last record that is cut short is no damage.
func (t *Tlog) allRecords() iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		t.damaged, t.end = t.before.damaged, 0
		var r Record
		for at, lost := 0, false; at+stampSize < len(t.File); {
			frame, err := Parse(t.File[at+stampSize:])
			if errors.Is(err, errShort) && !lost {
				return
			}
			// Only a checksum shows that the records have been found again.
			if lost = err != nil || t.File[at] != 0 || lost && !frame.Known(); lost {
				at, t.end, t.damaged = at+1, at+1, t.damaged+1
				continue
			}
			r = Record{frame, t.before.size + at, int64(binary.BigEndian.Uint64(t.File[at:]) / 1000)}
			at += stampSize + len(frame.Raw)
			if t.end = at; frame.Known() && !yield(&r) {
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
