package events

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Offsets says, for some partitions of the intake topic, how many messages come first.
type Offsets map[int32]int64

// Horizon is what a reader must wait for to see a write: a position in the log or,
// for telemetry that is still on its way there, offsets in the intake topic.
type Horizon struct {
	Position Position
	Intake   Offsets
	// Queued is when those points set out for the topic, in epoch milliseconds. It stands in for a position in ?asOf=.
	Queued int64
}

// IsZero reports whether there is nothing to wait for.
func (h Horizon) IsZero() bool { return h.Position == Position{} && len(h.Intake) == 0 }

// Max returns a horizon that lies after both.
func (h Horizon) Max(other Horizon) Horizon {
	both := Horizon{h.Position.Max(other.Position), Offsets{}, max(h.Queued, other.Queued)}
	maps.Copy(both.Intake, h.Intake)
	for partition, offset := range other.Intake {
		both.Intake[partition] = max(both.Intake[partition], offset)
	}
	return both
}

// String is the Log-Position header.
func (h Horizon) String() string {
	if len(h.Intake) == 0 {
		return h.Position.String()
	}
	var text []byte
	for _, partition := range slices.Sorted(maps.Keys(h.Intake)) {
		text = strconv.AppendInt(append(text, 'q'), int64(partition), 10)
		text = strconv.AppendInt(append(text, '-'), h.Intake[partition], 10)
	}
	return string(strconv.AppendInt(append(text, 't'), h.Queued, 10))
}

// UnmarshalText reads what String wrote.
func (h *Horizon) UnmarshalText(text []byte) error {
	queued, ok := strings.CutPrefix(string(text), "q")
	if !ok {
		return h.Position.UnmarshalText(text)
	}
	queued, at, timed := strings.Cut(queued, "t")
	ms, err := strconv.ParseUint(at, 10, 53)
	if timed && err != nil {
		return notAPosition(text)
	}
	h.Intake, h.Queued = Offsets{}, int64(ms)
	for part := range strings.SplitSeq(queued, "q") {
		var pair Position // partition and offset are written alike
		if pair.UnmarshalText([]byte(part)) != nil || pair.Commit > math.MaxInt32 {
			return notAPosition(text)
		}
		h.Intake[int32(pair.Commit)] = int64(pair.Offset)
	}
	return nil
}

func notAPosition(text []byte) error {
	return fmt.Errorf("%q is not a log position; pass the Log-Position header of an answer", text)
}
