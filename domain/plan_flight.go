package domain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/skyledger/skyledger/events"
)

// maxFlightBytes bounds the work of checking one flight.
const maxFlightBytes = 2 << 20

// SettleFlight checks a flight and fills in its defaults: a volume reaches from the ground to the tenant's ceiling.
func SettleFlight(flight events.Flight, policy events.Policy, now time.Time) (events.Flight, error) {
	flight.Volumes = slices.Clone(flight.Volumes)
	size := 0
	for i := range flight.Volumes {
		v := &flight.Volumes[i]
		if size += len(v.Geometry.Coordinates); size > maxFlightBytes {
			return flight, InvalidField("volumes", "their coordinates may take %d MiB in all; simplify them", maxFlightBytes>>20)
		}
		v.Start, v.End = asStored(v.Start), asStored(v.End)
		v.Floor = cmp.Or(v.Floor, &events.Height{Ref: events.AGL})
		v.Ceiling = cmp.Or(v.Ceiling, &events.Height{M: policy.CeilingM, Ref: events.AGL})
		if err := checkVolume(v); err != nil {
			return flight, Within(fmt.Sprintf("volumes[%d]", i), err)
		}
	}
	if _, end := windowOf(flight); !now.Before(end) {
		return flight, InvalidField("volumes", "the flight's end, %s, has passed; a plan may have begun, but not ended", end.Format(time.RFC3339))
	}
	return flight, checkGround(flight.Ground)
}

func checkVolume(v *events.Volume) error {
	if v.End.IsZero() {
		return InvalidField("end", "is required")
	}
	return cmp.Or(checkFootprint(v.Footprint), checkBand(v.Band), checkWindow(v.Start, v.End))
}

func windowOf(flight events.Flight) (start, end time.Time) {
	for i, v := range flight.Volumes {
		if i == 0 || v.Start.Before(start) {
			start = v.Start
		}
		if v.End.After(end) {
			end = v.End
		}
	}
	return start, end
}
