package flightlog

import (
	"bytes"
	"io"
	"strings"
	"time"
)

const (
	// A DataFlash message starts with this mark and its type.
	dataFlashMark   = "\xa3\x95"
	dataFlashPrefix = 3
	// The type and the size of FMT, the message that defines the others.
	fmtType, fmtSize = 0x80, 89

	// The numbers of ArduPilot's events.
	eventArmed, eventDisarmed, eventLanded, eventNotLanded = 10, 11, 18, 28
)

var dataFlashTypes = map[rune]encoding{
	'b': asInt8, 'B': asUint8, 'M': asUint8, 'h': asInt16, 'H': asUint16, 'i': asInt32, 'I': asUint32, 'q': asInt64, 'Q': asUint64,
	'f': asFloat32, 'd': asFloat64, 'c': asInt16.over(100), 'C': asUint16.over(100), 'e': asInt32.over(100), 'E': asUint32.over(100),
	'L': asInt32.over(1e7), 'g': {size: 2}, 'n': {size: 4}, 'N': {size: 16}, 'Z': {size: 64}, 'a': {size: 64},
}

// dataFlashFormat is the layout of one type of message.
type dataFlashFormat struct {
	size   int // with its prefix; 0 until it is defined
	fields map[string]field
	hear   func(*autopilot, message) error // nil if it is not read
}

var dataFlashMessages = map[string]func(*autopilot, message) error{
	"GPS":  func(a *autopilot, m message) error { return hearGPS(a, m, mainReceiver) },
	"GPS2": func(a *autopilot, m message) error { return hearGPS(a, m, spareReceiver) },
	"POS": func(a *autopilot, m message) error {
		return a.locate(position{
			source: estimator, epochMs: unset, lat: m.get("Lat"), lng: m.get("Lng"), amsl: m.get("Alt"), speed: unset, course: unset,
			fixType: unset, satellites: unset, dop: unset, estimatedAboveHome: m.get("RelHomeAlt", "RelAlt"),
		})
	},
	"ATT": func(a *autopilot, m message) error {
		a.measure(&a.yaw, m.get("Yaw"))
		a.measure(&a.pitch, m.get("Pitch"))
		a.measure(&a.roll, m.get("Roll"))
		return nil
	},
	"BAT":  hearPower,
	"CURR": hearPower,
	"ARM":  hearArming,
	"STAT": hearArming,
	"EV": func(a *autopilot, m message) error {
		switch id := m.get("Id"); id {
		case eventArmed, eventDisarmed:
			a.armed = new(id == eventArmed)
		case eventLanded, eventNotLanded:
			a.flying = new(id == eventNotLanded)
		}
		return nil
	},
}

// isDataFlash allows for a damaged start, by the definition of FMT that every log has.
func isDataFlash(file []byte) bool {
	return bytes.HasPrefix(file, []byte(dataFlashMark+"\x80")) || bytes.Contains(file[:min(len(file), 4096)], []byte(dataFlashMark+"\x80\x80\x59FMT\x00"))
}

// readDataFlash reads an ArduPilot log.
func (r *reader) readDataFlash(file io.Reader) error {
	r.Format = "dataflash"
	a, in := &autopilot{clock: clock{reader: r, noun: "byte"}}, newBinaryLog(file)
	formats := [256]dataFlashFormat{fmtType: {size: fmtSize}}
	for {
		start := in.peek(dataFlashPrefix)
		if len(start) < dataFlashPrefix {
			break
		}
		kind := start[2]
		f := &formats[kind]
		if string(start[:2]) != dataFlashMark || f.size == 0 {
			in.slip()
			continue
		}
		next := in.peek(f.size + len(dataFlashMark))
		if len(next) < f.size {
			break // a last message that is cut short is no damage
		}
		// There are no checksums. A message with no other right after it may have been cut short by one.
		body, followed := next[dataFlashPrefix:f.size], strings.HasPrefix(dataFlashMark, string(next[f.size:]))
		if !followed && (in.lost > 0 || bytes.Contains(next[dataFlashPrefix:], []byte(dataFlashMark))) {
			in.slip()
			continue
		}
		if kind == fmtType && body[0] != fmtType && body[1] >= dataFlashPrefix {
			formats[body[0]] = dataFlashFormatOf(body)
		} else if f.hear != nil {
			m := message{f.fields, body}
			a.offset = in.offset
			a.setUptime(uptimeOf(m))
			if err := f.hear(a, m); err != nil {
				return err
			}
		}
		in.pass(f.size)
	}
	in.end()
	return a.finish(in)
}

// dataFlashFormatOf reads a FMT: a type, a size, a name, a letter for each field's encoding, and the fields' names.
func dataFlashFormatOf(body []byte) dataFlashFormat {
	text := func(padded []byte) string {
		text, _, _ := bytes.Cut(padded, []byte{0})
		return string(text)
	}
	f := dataFlashFormat{size: int(body[1]), hear: dataFlashMessages[text(body[2:6])]}
	if f.hear == nil {
		return f
	}
	f.fields = map[string]field{}
	names, offset := strings.Split(text(body[22:]), ","), 0
	for i, letter := range text(body[6:22]) {
		e, known := dataFlashTypes[letter]
		if !known || i >= len(names) {
			break
		}
		if names[i] == "Volt" && letter == 'h' { // early logs have hundredths
			e = e.over(100)
		}
		f.fields[names[i]], offset = field{e, offset}, offset+e.size
	}
	return f
}

// uptimeOf is in milliseconds. In early logs, the TimeMS of a GPS message is the time of the week.
func uptimeOf(m message) float64 {
	switch {
	case m.has("TimeUS"):
		return m.get("TimeUS") / 1000
	case m.has("Week"):
		return m.get("T")
	}
	return m.get("TimeMS")
}

func hearGPS(a *autopilot, m message, s source) error {
	// U says whether the autopilot uses this receiver, and I is its number.
	if m.get("U") == 1 {
		s = mainReceiver
	} else if m.has("U") || m.get("I") > 0 {
		s = spareReceiver
	}
	return a.locate(position{
		source: s, epochMs: epochOfGPS(m.get("GWk", "Week"), m.get("GMS", "TimeMS")), lat: m.get("Lat"), lng: m.get("Lng"), amsl: m.get("Alt"),
		speed: m.get("Spd"), course: m.get("GCrs"),
		fixType: m.get("Status"), satellites: m.get("NSats"), dop: m.get("HDop"), estimatedAboveHome: m.get("RelAlt", "RAlt"),
	})
}

func hearPower(a *autopilot, m message) error {
	if volts := m.get("Volt"); volts > 0 && !(m.get("Inst", "Instance") > 0) {
		a.measure(&a.voltage, volts)
		a.measure(&a.battery, m.get("RemPct"))
	}
	return nil
}

func hearArming(a *autopilot, m message) error {
	if state := m.get("ArmState", "Armed"); state >= 0 {
		a.armed = new(state > 0)
	}
	return nil
}

var (
	gpsEpoch = time.Date(1980, 1, 6, 0, 0, 0, 0, time.UTC).UnixMilli()
	// leapSeconds are when UTC fell a further second behind GPS time, after the first 15.
	leapSeconds = []time.Time{
		time.Date(2012, 7, 1, 0, 0, 0, 0, time.UTC), time.Date(2015, 7, 1, 0, 0, 0, 0, time.UTC), time.Date(2017, 1, 1, 0, 0, 0, 0, time.UTC),
	}
)

// epochOfGPS is unset for week 0, which a receiver gives until it knows the date.
func epochOfGPS(week, ms float64) float64 {
	if week == 0 {
		return unset
	}
	epoch := float64(gpsEpoch) + week*7*24*3600_000 + ms - 15_000
	for _, leap := range leapSeconds {
		if epoch-1000 >= float64(leap.UnixMilli()) {
			epoch -= 1000
		}
	}
	return epoch
}
