package flightlog

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"

	"github.com/skyledger/skyledger/events/point"
)

const (
	// silenceMs is how long a source of positions may be silent before the next best stands in.
	silenceMs = 2000
	// lastsMs is how long a measurement goes on being added to positions.
	lastsMs = 5000
	fix3D   = 3
)

// source is where a position comes from, the best first. A receiver's fixes come first because they bring their own time.
type source int

const (
	mainReceiver source = iota
	estimator
	spareReceiver
	sourceCount
)

// position is a message with a place. What it lacks is unset.
type position struct {
	source                  source
	epochMs                 float64
	lat, lng, amsl          float64
	speed, course           float64
	fixType, satellites     float64
	estimatedAboveHome, dop float64
}

// measurement is a value, and the uptime until which it counts.
type measurement struct {
	value float64
	until int64
}

// autopilot gathers the messages of an onboard log into points. Each position makes one, with the latest of the other readings.
type autopilot struct {
	clock
	uptime int64 // of the message in hand, in milliseconds
	offset int   // where that starts in the file

	aboveHome, yaw, pitch, roll, battery, voltage measurement
	armed, flying                                 *bool

	begun   bool
	heardAt [sourceCount]int64
	noFix   int
}

// setUptime keeps the last uptime for a message that has none.
func (a *autopilot) setUptime(ms float64) {
	if ms >= 0 && ms < 1<<50 {
		a.uptime = int64(ms)
	}
}

func (a *autopilot) measure(m *measurement, value float64) {
	if !math.IsNaN(value) {
		*m = measurement{value, a.uptime + lastsMs}
	}
}

func (a *autopilot) latest(m measurement) float64 {
	if a.uptime < m.until {
		return m.value
	}
	return unset
}

// leads reports whether all better sources have been silent. At the start of a log they are waited for.
func (a *autopilot) leads(s source) bool {
	if !a.begun || a.uptime < a.heardAt[s]-lastsMs { // or the autopilot has started again
		a.begun, a.heardAt = true, [sourceCount]int64{a.uptime, a.uptime, a.uptime}
	}
	a.heardAt[s] = a.uptime
	for better := range s {
		if a.uptime-a.heardAt[better] < silenceMs {
			return false
		}
	}
	return true
}

func (a *autopilot) locate(at position) error {
	var p point.Point
	if !setPlace(&p, at.lat, at.lng) || at.fixType < fix3D {
		if at.source == mainReceiver {
			a.noFix++
		}
		return nil
	}
	a.measure(&a.aboveHome, at.estimatedAboveHome)
	leads := a.leads(at.source)
	if at.epochMs >= point.EarliestTime && at.epochMs < 1<<50 && (leads || !a.set) {
		a.tell(a.uptime, int64(at.epochMs))
	}
	if !leads {
		return nil
	}
	setKnown(&p, point.HeightAMSL, at.amsl)
	setKnown(&p, point.HeightTakeoff, a.latest(a.aboveHome))
	setKnown(&p, point.Speed, at.speed)
	setKnown(&p, point.Heading, at.course)
	setKnown(&p, point.Heading, a.latest(a.yaw)) // as over MAVLink, since a hovering drone has no course
	setKnown(&p, point.Yaw, a.latest(a.yaw))
	setKnown(&p, point.Pitch, a.latest(a.pitch))
	setKnown(&p, point.Roll, a.latest(a.roll))
	setKnown(&p, point.Battery, a.latest(a.battery))
	switch {
	case a.armed != nil && !*a.armed, a.flying != nil && !*a.flying:
		p.SetExact(point.SaysAirborne, 0)
	case a.flying != nil:
		p.SetExact(point.SaysAirborne, 1)
	}
	a.knowsTakeoff = a.knowsTakeoff || p.Has(point.HeightTakeoff)

	metrics := point.NewMetricsBuilder()
	defer metrics.Release()
	if a.armed != nil {
		metrics.Add("armed", point.BoolValue(*a.armed))
	}
	addKnown(metrics, "gpsFix", at.fixType)
	addKnown(metrics, "hdop", at.dop)
	addKnown(metrics, "satellites", at.satellites)
	addKnown(metrics, "voltage", a.latest(a.voltage))
	p.Metrics, _ = metrics.Build()
	return a.take(&p, a.uptime, a.offset)
}

func (a *autopilot) finish(in *binaryLog) error {
	if in.damaged > 0 {
		a.warn("%d damaged bytes were passed over", in.damaged)
	}
	if a.noFix > 0 {
		a.warn("%d reports of the receiver have no 3D fix, and were left out", a.noFix)
	}
	return a.clock.finish()
}

// binaryLog reads messages that follow each other, and finds them again after damage.
type binaryLog struct {
	in      *bufio.Reader
	offset  int
	damaged int
	lost    int // bytes passed over since the last message
	blank   int // of those, the ones that unwritten memory has
}

func newBinaryLog(in io.Reader) *binaryLog {
	return &binaryLog{in: bufio.NewReaderSize(in, 256<<10)}
}

// peek returns fewer bytes at the end of the file. Read tells of any other error.
func (b *binaryLog) peek(n int) []byte {
	next, _ := b.in.Peek(n)
	return next
}

// pass moves past a message.
func (b *binaryLog) pass(n int) {
	n, _ = b.in.Discard(n)
	b.offset, b.damaged, b.lost, b.blank = b.offset+n, b.damaged+b.lost, 0, 0
}

// slip moves past a byte at which no message starts.
func (b *binaryLog) slip() {
	if c, _ := b.in.ReadByte(); c == 0 || c == 0xff {
		b.blank++
	}
	b.offset, b.lost = b.offset+1, b.lost+1
}

// end counts the last bytes as damage, unless they are only unwritten memory.
func (b *binaryLog) end() {
	if b.lost > b.blank {
		b.pass(0)
	}
}

// encoding is how a field is stored, little-endian. One with no read is no number.
type encoding struct {
	size int
	read func([]byte) float64
}

var (
	asInt8    = encoding{1, func(b []byte) float64 { return float64(int8(b[0])) }}
	asUint8   = encoding{1, func(b []byte) float64 { return float64(b[0]) }}
	asInt16   = encoding{2, func(b []byte) float64 { return float64(int16(binary.LittleEndian.Uint16(b))) }}
	asUint16  = encoding{2, func(b []byte) float64 { return float64(binary.LittleEndian.Uint16(b)) }}
	asInt32   = encoding{4, func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) }}
	asUint32  = encoding{4, func(b []byte) float64 { return float64(binary.LittleEndian.Uint32(b)) }}
	asInt64   = encoding{8, func(b []byte) float64 { return float64(int64(binary.LittleEndian.Uint64(b))) }}
	asUint64  = encoding{8, func(b []byte) float64 { return float64(binary.LittleEndian.Uint64(b)) }}
	asFloat32 = encoding{4, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }}
	asFloat64 = encoding{8, func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }}
)

// over divides what an encoding reads.
func (e encoding) over(divisor float64) encoding {
	return encoding{e.size, func(b []byte) float64 { return e.read(b) / divisor }}
}

// field is a number within a message. Both ULog and DataFlash describe their own messages, so fields are found by name.
type field struct {
	encoding
	offset int
}

type message struct {
	fields map[string]field
	data   []byte
}

func (m message) has(name string) bool { return m.fields[name].read != nil }

// get returns the first of the fields that the message has, since names change between versions.
func (m message) get(names ...string) float64 { return m.element(0, names...) }

func (m message) element(index int, names ...string) float64 {
	for _, name := range names {
		if f := m.fields[name]; f.read != nil && f.offset+(index+1)*f.size <= len(m.data) {
			return f.read(m.data[f.offset+index*f.size:])
		}
	}
	return unset
}
