package teltonika

import (
	"encoding/hex"
	"strconv"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
)

// element is a reading's id and size. Where a model gives an id another meaning, it mostly has another size too.
type element struct{ id, size int }

var (
	odometer       = element{16, 4}
	batteryVoltage = element{67, 2}
	batteryCharge  = element{113, 1}
	harshDriving   = element{253, 1}
)

// named are the elements that become metrics under names of their own. One with no unit is a flag.
var named = map[element]struct {
	name    string
	perUnit float64
}{
	{239, 1}: {name: "ignition"}, {240, 1}: {name: "moving"},
	{21, 1}: {"signalStrength", 1}, {66, 2}: {"supplyV", 1000}, batteryVoltage: {"batteryV", 1000},
	{181, 2}: {"pdop", 10}, {182, 2}: {"hdop", 10}, {199, 4}: {"tripM", 1},
}

const (
	sosAlarm = iota
	collisionAlarm
	towingAlarm
	powerAlarm
	jammingAlarm
	accelerationAlarm // these three are the values of harshDriving, from 1
	brakingAlarm
	corneringAlarm
	panicAlarm
)

// alarmElements raise an alarm by any value but 0.
var alarmElements = map[element]uint{{236, 1}: sosAlarm, {247, 1}: collisionAlarm, {246, 1}: towingAlarm, {252, 1}: powerAlarm, {249, 1}: jammingAlarm}

// alarms has the gravest first, since a point has one event type. Any element can be given the panic priority, so that says least.
var alarms = []gateway.Alarm{
	{Bit: sosAlarm, Name: "SOS"}, {Bit: collisionAlarm, Name: "COLLISION"}, {Bit: towingAlarm, Name: "TOWING"},
	{Bit: powerAlarm, Name: "POWER_LOST"}, {Bit: jammingAlarm, Name: "JAMMING"}, {Bit: accelerationAlarm, Name: "HARSH_ACCELERATION"},
	{Bit: brakingAlarm, Name: "HARSH_BRAKING"}, {Bit: corneringAlarm, Name: "HARSH_CORNERING"}, {Bit: panicAlarm, Name: "PANIC"},
}

// noteElement keeps a value that is not numeric in hexadecimal, since eight bytes do not fit a number in JSON.
func (r *records) noteElement(id int, value []byte, numeric bool) {
	if !numeric {
		if 2*len(value) <= gateway.MaxValueBytes {
			r.noteUnnamed(id, point.TextValue(hex.EncodeToString(value)))
		}
		return
	}
	e, n := element{id, len(value)}, gateway.BigEndian(value)
	r.noBattery = r.noBattery || e == batteryVoltage && n == 0
	if bit, is := alarmElements[e]; is && n != 0 {
		r.alarmBits |= 1 << bit
	} else if e == harshDriving && n >= 1 && n <= 3 {
		r.alarmBits |= 1 << (accelerationAlarm + n - 1)
	}
	switch metric, known := named[e]; {
	case e == odometer:
		r.Set(point.Odometer, float64(n))
	case e == batteryCharge && n <= 100:
		r.Set(point.Battery, float64(n))
	case !known:
		r.noteUnnamed(id, point.NumberValue(float64(n)))
	case metric.perUnit == 0:
		r.metrics.Add(metric.name, point.BoolValue(n != 0))
	default:
		r.metrics.Add(metric.name, point.NumberValue(float64(n)/metric.perUnit))
	}
}

// noteUnnamed leaves room for the named elements.
func (r *records) noteUnnamed(id int, value point.Value) {
	if r.metrics.Len() < gateway.MaxMetrics-len(named) {
		var room [8]byte
		r.metrics.Add(string(strconv.AppendInt(append(room[:0], "io."...), int64(id), 10)), value)
	}
}
