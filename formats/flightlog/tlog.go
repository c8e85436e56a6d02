package flightlog

import (
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/protocols/mavlink"
)

// tlogPartBytes is how much of a large .tlog is held at once, after its head.
const tlogPartBytes = 1 << 20

func (r *reader) readTlog(file document.File) error {
	r.Format = "tlog"
	tlog := &mavlink.Tlog{File: file.Head}
	systems := withVehiclesOf(tlog, nil)
	system, err := r.chooseSystem(systems)
	if err != nil {
		return err
	}

	vehicle, offset := mavlink.Vehicle{Logged: true}, 0
	var p point.Point
	take := func(made bool) {
		if made {
			r.addOrReject(&p, "byte", offset)
		}
		p = point.Point{}
	}
	var part []byte
	for {
		for record := range tlog.Records() {
			if offset = record.Offset; record.System == system {
				take(vehicle.Flush(record.Time, &p))
				take(vehicle.Hear(&record.Frame, record.Time, &p))
			}
		}
		if file.Rest == nil || r.checkLimits() != nil {
			break
		}
		part = slices.Grow(part[:0], tlogPartBytes)[:tlogPartBytes]
		n, _ := io.ReadFull(file.Rest, part) // Read tells of a failure
		if n == 0 {
			break
		}
		// A vehicle that appears later may leave the choice open after all.
		tlog.Continue(part[:n])
		systems = withVehiclesOf(tlog, systems)
		if still, err := r.chooseSystem(systems); err != nil || still != system {
			return errWhichSystem(systems)
		}
	}
	take(vehicle.Flush(math.MaxInt64, &p))
	r.Warnings = tlog.Warnings()
	return r.checkLimits()
}

func withVehiclesOf(tlog *mavlink.Tlog, systems []int) []int {
	for record := range tlog.Records() {
		if record.FromVehicle() && !slices.Contains(systems, int(record.System)) {
			systems = append(systems, int(record.System))
		}
	}
	return systems
}

func errWhichSystem(systems []int) error {
	return domain.InvalidField("system", "the log is of the MAVLink systems %v; say which of them is this device", systems)
}

// chooseSystem picks the vehicle that was asked for, else the only one, else the one with the device's identifier.
func (r *reader) chooseSystem(systems []int) (byte, error) {
	own, _ := strconv.Atoi(r.Device.Identifiers.MAVLink)
	switch slices.Sort(systems); {
	case len(systems) == 0:
		return 0, errors.New("the file holds no MAVLink frame of a vehicle")
	case r.System != 0:
		own = int(r.System)
	case len(systems) == 1:
		own = systems[0]
	}
	if !slices.Contains(systems, own) {
		return 0, errWhichSystem(systems)
	}
	return byte(own), nil
}
