package mavlink

import (
	"math"

	"github.com/skyledger/skyledger/events/point"
)

const (
	modeArmed = 128
	fix2D     = 2
	unknown16 = math.MaxUint16
	// lastsFor is how long a reading goes on being added to positions, in milliseconds.
	lastsFor = 5000
)

// lasting is a reading, and when it stops counting.
type lasting[T any] struct {
	value T
	until int64
}

func (l *lasting[T]) set(value T, now int64) { l.value, l.until = value, now+lastsFor }

// readings is what a vehicle has lately said besides its position.
type readings struct {
	armed                             lasting[bool]
	angles                            lasting[[3]float64]
	battery, voltage, fix, satellites lasting[float64]
	airspeed, windSpeed, failureFlags lasting[float64]

	// mainBattery is the lowest id heard, plus 1.
	mainBattery int
}

func (r *readings) note(message uint32, m *fields, now int64) {
	switch message {
	case heartbeat:
		r.armed.set(m[6]&modeArmed != 0, now)
	case attitude:
		degrees := func(at int) float64 { return float64(math.Float32frombits(m.u32(at))) * 180 / math.Pi }
		if yaw, pitch, roll := degrees(12), degrees(8), degrees(4); max(math.Abs(yaw), math.Abs(pitch), math.Abs(roll)) < 360.005 {
			r.angles.set([3]float64{yaw, pitch, roll}, now)
		}
	case gpsRawInt:
		if r.fix.set(float64(m[28]), now); m[29] != math.MaxUint8 {
			r.satellites.set(float64(m[29]), now)
		}
	case highLatency2:
		r.failureFlags.set(float64(m.u16(22)), now)
		r.airspeed.set(float64(m[29])/5, now)
		r.windSpeed.set(float64(m[32])/5, now)
		if percent := m[38]; percent <= 100 {
			r.battery.set(float64(percent), now)
		}
	case sysStatus:
		r.noteBattery(m, 30, 14, 1, now)
	case batteryStatus:
		if id := int(m[32]) + 1; r.mainBattery == 0 || id <= r.mainBattery {
			r.mainBattery = id
			r.noteBattery(m, 35, 10, 10, now)
		}
	}
}

func (r *readings) noteBattery(m *fields, remainingAt, cellsAt, cells int, now int64) {
	if percent := m[remainingAt]; percent <= 100 {
		r.battery.set(float64(percent), now)
	}
	millivolts := 0
	add := func(from, count int) {
		for i := range count {
			if cell := m.u16(from + 2*i); cell != unknown16 {
				millivolts += int(cell)
			}
		}
	}
	if add(cellsAt, cells); cells > 1 {
		add(41, 4) // cells 11 to 14
	}
	if millivolts > 0 {
		r.voltage.set(float64(millivolts)/1000, now)
	}
}

func (r *readings) addTo(p *point.Point, now int64) {
	if now < r.angles.until {
		for i, degrees := range r.angles.value {
			p.Set(point.Yaw+point.Reading(i), degrees)
		}
	}
	if now < r.battery.until {
		p.Set(point.Battery, r.battery.value)
	}
	metrics := point.NewMetricsBuilder()
	defer metrics.Release()
	if now < r.armed.until {
		metrics.Add("armed", point.BoolValue(r.armed.value))
		// An armed vehicle may still stand on the ground, which its height and speed will show.
		if !r.armed.value {
			p.SetExact(point.SaysAirborne, 0)
		}
	}
	add := func(name string, reading lasting[float64]) {
		if now < reading.until {
			metrics.Add(name, point.NumberValue(reading.value))
		}
	}
	add("airspeed", r.airspeed)
	add("failureFlags", r.failureFlags)
	add("windSpeed", r.windSpeed)
	add("gpsFix", r.fix)
	add("satellites", r.satellites)
	add("voltage", r.voltage)
	p.Metrics, _ = metrics.Build()
}

// addEstimate adds a GLOBAL_POSITION_INT. An autopilot that has lost its satellites still knows roughly where it is.
func addEstimate(p *point.Point, m *fields) {
	if heading := m.u16(26); heading <= 36000 {
		p.SetExact(point.Heading, int64(heading%36000))
	}
	aboveSea, aboveHome := m.i32(12), m.i32(16)
	addHeight(p, point.HeightTakeoff, aboveHome)
	// Until it has had a fix, an autopilot takes its home to be at sea level.
	if addPlace(p, m, 4) || aboveSea != aboveHome && aboveSea != 0 {
		addHeight(p, point.HeightAMSL, aboveSea)
	}
	if north, east := m.i16(20), m.i16(22); north != math.MaxInt16 && east != math.MaxInt16 {
		p.Set(point.Speed, math.Hypot(north, east)/100)
	}
}

// addFix adds a GPS_RAW_INT. All that it holds comes from the satellites, so without a fix none of it is a reading.
func addFix(p *point.Point, m *fields) {
	if m[28] < fix2D {
		return
	}
	addPlace(p, m, 8)
	addHeight(p, point.HeightAMSL, m.i32(16))
	if speed := m.u16(24); speed != unknown16 {
		p.Set(point.Speed, float64(speed)/100)
	}
	if course := m.u16(26); course <= 36000 {
		p.SetExact(point.Heading, int64(course%36000))
	}
}

// addSummary adds a HIGH_LATENCY2, which counts in whole metres, fifths of a metre a second and steps of two degrees.
func addSummary(p *point.Point, m *fields) {
	if aboveSea := int64(m.i16(14)); addPlace(p, m, 4) || aboveSea != 0 {
		addHeight(p, point.HeightAMSL, aboveSea*1000)
	}
	p.Set(point.Speed, float64(m[31])/5)
	if heading := 2 * int(m[26]); heading <= 360 {
		p.Set(point.Heading, float64(heading%360))
	}
}

// addPlace adds a latitude and a longitude, unless they are no place.
func addPlace(p *point.Point, m *fields, at int) bool {
	lat, lng := m.i32(at), m.i32(at+4)
	if lat == 0 && lng == 0 || max(lat, -lat) > 90e7 || max(lng, -lng) > 180e7 {
		return false
	}
	p.SetExact(point.Lat, lat)
	p.SetExact(point.Lng, lng)
	return true
}

func addHeight(p *point.Point, datum point.Reading, millimetres int64) {
	if metres := float64(millimetres) / 1000; point.MinHeightM <= metres && metres <= point.MaxHeightM {
		p.Set(datum, metres)
	}
}
