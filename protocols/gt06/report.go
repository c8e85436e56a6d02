package gt06

import (
	"errors"
	"fmt"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
)

// The bits that share a field with the course.
const (
	NorthBit = 1 << 10
	WestBit  = 1 << 11
	FixBit   = 1 << 12
)

const (
	// StepsPerDegree is the resolution of a coordinate.
	StepsPerDegree = 1_800_000

	// The bits of the status.
	ignitionBit, chargingBit, fuelCutBit = 1 << 1, 1 << 2, 1 << 7

	// These alarm codes only tell that the ignition was switched.
	ignitionOn, ignitionOff = 0xfe, 0xff

	supplyVoltage = 0x00 // a subtype of information
)

var (
	errTime = errors.New("a location's time is not a date")

	statusAlarms = [8]string{1: "VIBRATION", 2: "POWER_LOST", 3: "LOW_BATTERY", 4: "SOS"}
	// Higher codes differ from model to model.
	codedAlarms = [...]string{1: "SOS", 2: "POWER_LOST", 3: "VIBRATION", 4: "AREA_ENTERED", 5: "AREA_LEFT", 6: "OVERSPEED"}
)

// report reads a message into a point.
type report struct {
	gateway.Cursor
	point.Point
	metrics *point.MetricsBuilder
}

// readReport gives the time now to a message that has none of its own.
func readReport(m Message, dialect gateway.Dialect, now int64) (point.Point, error) {
	r := report{Cursor: gateway.Cursor{Rest: m.Body}, Point: point.Point{Stated: now}, metrics: point.NewMetricsBuilder()}
	defer r.metrics.Release()
	switch m.Type {
	case Location, IgnitionLocation, WideCellLocation:
		r.readFix(dialect)
		r.skipCell(m.Type)
		r.readIgnition(m.Type)
		r.readOdometer()
	case Alarm, FenceAlarm:
		r.readFix(dialect)
		r.Take(1) // the cell's length, which some boxes get wrong
		r.skipCell(m.Type)
		r.readStatus(m.Type)
		r.readOdometer()
	case Heartbeat, VoltageHeartbeat:
		r.readStatus(m.Type)
	case Information:
		if r.Number(1) != supplyVoltage {
			return r.Point, gateway.ErrIgnored
		}
		r.number("supplyV", float64(r.Number(2))/100)
	default:
		return r.Point, gateway.ErrIgnored
	}
	r.Metrics, _ = r.metrics.Build()
	return r.Point, r.Err
}

func (r *report) number(name string, n float64) { r.metrics.Add(name, point.NumberValue(n)) }
func (r *report) flag(name string, is bool)     { r.metrics.Add(name, point.BoolValue(is)) }

func (r *report) readFix(dialect gateway.Dialect) {
	var stamp [6]byte
	copy(stamp[:], r.Take(len(stamp)))
	r.number("satellites", float64(r.Number(1)&0x0f))
	lat, lng := float64(r.Number(4))/StepsPerDegree, float64(r.Number(4))/StepsPerDegree
	kph, course := r.Number(1), r.Number(2)
	// A box has no date before its first fix, and its alarms count all the same.
	if [3]byte(stamp[:]) == [3]byte{} {
		return
	}
	var valid bool
	if r.Stated, valid = gateway.Timestamp(stamp, dialect.Zone); !valid {
		r.Err = errTime
	}
	// Without a fix, it repeats its last good one.
	if course&FixBit == 0 {
		return
	}
	if course&NorthBit == 0 {
		lat = -lat
	}
	if course&WestBit != 0 {
		lng = -lng
	}
	dialect.Place(&r.Point, lng, lat)
	r.Set(point.Speed, float64(kph)/3.6)
	if heading := course % NorthBit; heading <= 360 {
		r.Set(point.Heading, float64(heading%360))
	}
}

// skipCell passes over the mobile network's country, operator, area and cell.
func (r *report) skipCell(kind byte) {
	const wideOperatorBit = 1 << 15
	operator, areaAndCell := 1, 5
	if r.Number(2)&wideOperatorBit != 0 {
		operator = 2
	}
	if kind == WideCellLocation {
		areaAndCell = 12
	}
	r.Take(operator + areaAndCell)
}

// readIgnition skips the reason for the report, and whether it was stored: a point's own time says that.
// Imitators put other things after a plain location, so there the length must fit.
func (r *report) readIgnition(kind byte) {
	const size = 3
	if n := len(r.Rest); n == size || n == size+4 || n > size && kind != Location {
		r.flag("ignition", r.Take(size)[0] != 0)
	}
}

func (r *report) readOdometer() {
	if len(r.Rest) == 4 {
		r.Set(point.Odometer, float64(r.Number(4)))
	}
}

func (r *report) readStatus(kind byte) {
	status := r.Number(1)
	r.flag("ignition", status&ignitionBit != 0)
	r.flag("charging", status&chargingBit != 0)
	r.flag("fuelCut", status&fuelCutBit != 0)
	if kind == VoltageHeartbeat {
		r.number("batteryV", float64(r.Number(2))/100)
	} else {
		r.number("batteryLevel", float64(r.Number(1)))
	}
	r.number("signalStrength", float64(r.Number(1)))

	// The oldest boxes end a heartbeat here, and others use the code's place for something else.
	code, inAlarm := 0, kind == Alarm || kind == FenceAlarm
	if inAlarm || len(r.Rest) >= 2 {
		code = r.Number(2) >> 8 // the other byte is a language
	}
	switch inStatus := statusAlarms[status>>3&7]; {
	case inStatus == "SOS":
		r.EventType = inStatus
	case code > 0 && code < len(codedAlarms):
		r.EventType = codedAlarms[code]
	case inStatus != "":
		r.EventType = inStatus
	case inAlarm && code != 0 && code != ignitionOn && code != ignitionOff:
		r.EventType = fmt.Sprintf("ALARM_%02X", code)
	default:
		r.EventType = point.Normal
	}
}
