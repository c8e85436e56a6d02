package flightlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/skyledger/skyledger/internal/document"
)

const (
	ulogMagic      = "ULog\x01\x12\x35"
	ulogHeaderSize = 16
	ulogSync       = "\x08\x00S\x2f\x73\x13\x20\x25\x0c\xbb\x12"
	// A message starts with its size and its type.
	ulogPrefixSize = 3
	// maxFormatBytes is some twenty times what PX4 defines.
	maxFormatBytes = 2 << 20
	maxFormatDepth = 8

	px4Armed = 2 // of vehicle_status.arming_state
	degrees  = 180 / math.Pi
)

var ulogTypes = map[string]encoding{
	"int8_t": asInt8, "uint8_t": asUint8, "bool": asUint8, "char": {size: 1}, "int16_t": asInt16, "uint16_t": asUint16,
	"int32_t": asInt32, "uint32_t": asUint32, "int64_t": asInt64, "uint64_t": asUint64, "float": asFloat32, "double": asFloat64,
}

// ulogFormat is the layout of a topic's messages.
type ulogFormat struct {
	definition string
	fields     map[string]field // once it has been laid out
	size       int              // 0 if the definition is faulty
	unpadded   int              // a message may leave out the padding at its end
}

// ulogTopic is one instance of a topic, to which messages refer by a number.
type ulogTopic struct {
	*ulogFormat
	hear func(*ulog, message) error // nil if it is not read
}

// ulog reads a PX4 log.
type ulog struct {
	autopilot
	in          *binaryLog
	formats     map[string]*ulogFormat
	formatBytes int
	topics      map[uint16]ulogTopic
	appended    []int // where data was added after a crash, perhaps in the middle of a message
	droppedMs   int
	homeAMSL    float64
}

// ulogTopics are those that are read. Of a topic's instances, only the first is.
var ulogTopics = map[string]func(*ulog, message) error{
	"vehicle_gps_position":    func(u *ulog, m message) error { return u.hearReceiver(m, mainReceiver) },
	"sensor_gps":              func(u *ulog, m message) error { return u.hearReceiver(m, spareReceiver) },
	"vehicle_global_position": (*ulog).hearEstimate,
	"vehicle_attitude":        (*ulog).hearAttitude,
	"battery_status":          (*ulog).hearBattery,
	"home_position": func(u *ulog, m message) error {
		if m.get("valid_alt") != 0 {
			u.homeAMSL = m.get("alt")
		}
		return nil
	},
	"vehicle_status": func(u *ulog, m message) error {
		u.armed = new(m.get("arming_state") == px4Armed)
		return nil
	},
	"vehicle_land_detected": func(u *ulog, m message) error {
		u.flying = new(m.get("landed") == 0)
		return nil
	},
}

func (r *reader) readULog(file io.Reader) error {
	r.Format = "ulog"
	u := &ulog{in: newBinaryLog(file), formats: map[string]*ulogFormat{}, topics: map[uint16]ulogTopic{}, homeAMSL: unset}
	u.clock = clock{reader: r, noun: "byte"}
	u.in.pass(ulogHeaderSize)
	for {
		kind, body, found := u.next()
		if !found {
			break
		}
		u.offset = u.in.offset
		if err := u.hear(kind, body); err != nil {
			return err
		}
		u.in.pass(ulogPrefixSize + len(body))
	}
	if u.in.end(); u.droppedMs > 0 {
		r.warn("the logger could not keep up, and dropped %d ms in all", u.droppedMs)
	}
	return u.finish(u.in)
}

// next finds a message. A last one that is cut short is no damage.
func (u *ulog) next() (kind byte, body []byte, found bool) {
	for {
		start := u.in.peek(ulogPrefixSize + 2)
		if len(start) < ulogPrefixSize+2 {
			return 0, nil, false
		}
		size, kind := int(binary.LittleEndian.Uint16(start)), start[2]
		sound := kind >= 'A' && kind <= 'Z' && size >= 2 && size <= 10_000
		if topic := u.topics[binary.LittleEndian.Uint16(start[ulogPrefixSize:])]; kind == 'D' && topic.ulogFormat != nil && topic.size > 0 {
			sound = size-2 >= topic.unpadded && size-2 <= topic.size
		} else if u.in.lost > 0 { // there are no checksums, so only the data of a known topic or a sync mark shows the way back
			sound = kind == 'S' && string(u.in.peek(len(ulogSync))) == ulogSync
		}
		for len(u.appended) > 0 && u.appended[0] <= u.in.offset {
			u.appended = u.appended[1:]
		}
		switch {
		case !sound:
			u.in.slip()
		case len(u.appended) > 0 && u.in.offset+ulogPrefixSize+size > u.appended[0]:
			u.in.pass(u.appended[0] - u.in.offset)
		default:
			whole := u.in.peek(ulogPrefixSize + size)
			return kind, whole[ulogPrefixSize:], len(whole) == ulogPrefixSize+size
		}
	}
}

func (u *ulog) hear(kind byte, body []byte) error {
	switch kind {
	case 'D':
		if topic := u.topics[binary.LittleEndian.Uint16(body)]; topic.hear != nil {
			m := message{topic.fields, body[2:]}
			u.setUptime(m.get("timestamp") / 1000)
			return topic.hear(u, m)
		}
	case 'F':
		if u.formatBytes += len(body); u.formatBytes > maxFormatBytes {
			return fmt.Errorf("%w: a ULog's definitions may hold %d MiB", document.ErrTooLarge, maxFormatBytes>>20)
		}
		name, definition, _ := strings.Cut(string(body), ":")
		u.formats[name] = &ulogFormat{definition: definition}
	case 'A':
		if name := string(body[min(3, len(body)):]); u.formats[name] != nil && len(body) > 3 {
			topic := ulogTopic{ulogFormat: u.layOut(name, 0)}
			if instance := body[0]; instance == 0 {
				topic.hear = ulogTopics[name]
			}
			if topic.size == 0 && topic.hear != nil {
				return fmt.Errorf("the log's definition of %s is damaged", name)
			}
			u.topics[binary.LittleEndian.Uint16(body[1:])] = topic
		}
	case 'O':
		u.droppedMs += int(binary.LittleEndian.Uint16(body))
	case 'B':
		return u.hearFlags(body)
	}
	return nil
}

// hearFlags reads eight bytes of flags that a reader may ignore, eight that it may not, and three offsets of appended data.
func (u *ulog) hearFlags(body []byte) error {
	if u.offset != ulogHeaderSize || len(body) < 40 {
		return nil
	}
	const hasAppended = 1
	if binary.LittleEndian.Uint64(body[8:])&^hasAppended != 0 {
		return errors.New("the ULog uses a feature that is newer than this reader; convert it to CSV with pyulog's ulog2csv")
	}
	for offset := range slices.Chunk(body[16:40], 8) {
		u.appended = append(u.appended, int(binary.LittleEndian.Uint64(offset)))
	}
	return nil
}

// layOut reads a definition such as "uint64_t timestamp;float[4] q;". A field's type may be another format.
func (u *ulog) layOut(name string, depth int) *ulogFormat {
	f := u.formats[name]
	if f == nil || depth > maxFormatDepth {
		return &ulogFormat{}
	} else if f.fields != nil {
		return f
	}
	f.fields = map[string]field{}
	size := 0
	for declaration := range strings.FieldsFuncSeq(f.definition, func(c rune) bool { return c == ';' }) {
		typeName, fieldName, _ := strings.Cut(declaration, " ")
		typeName, length, isArray := strings.Cut(strings.TrimSuffix(typeName, "]"), "[")
		count, _ := strconv.ParseUint(length, 10, 16) // 0 if it is none
		if !isArray {
			count = 1
		}
		e, basic := ulogTypes[typeName]
		if !basic {
			e.size = u.layOut(typeName, depth+1).size
		}
		f.fields[fieldName] = field{e, size}
		if size += e.size * int(count); e.size == 0 || size > math.MaxUint16 {
			return f
		}
		if !strings.HasPrefix(fieldName, "_padding") {
			f.unpadded = size
		}
	}
	f.size = size
	return f
}

func (u *ulog) hearReceiver(m message, s source) error {
	at := position{
		source: s, epochMs: m.get("time_utc_usec") / 1000, lat: m.get("latitude_deg"), lng: m.get("longitude_deg"), amsl: m.get("altitude_msl_m"),
		speed: m.get("vel_m_s"), course: m.get("cog_rad") * degrees,
		fixType: m.get("fix_type"), satellites: m.get("satellites_used"), dop: m.get("hdop"), estimatedAboveHome: unset,
	}
	if m.has("lat") { // before PX4 1.15
		at.lat, at.lng, at.amsl = m.get("lat")/1e7, m.get("lon")/1e7, m.get("alt")/1000
	}
	return u.locate(at)
}

func (u *ulog) hearEstimate(m message) error {
	if m.get("lat_lon_valid") == 0 {
		return nil
	}
	return u.locate(position{
		source: estimator, epochMs: unset, lat: m.get("lat"), lng: m.get("lon"), amsl: m.get("alt"),
		speed: math.Hypot(m.get("vel_n"), m.get("vel_e")), course: unset,
		fixType: unset, satellites: unset, dop: unset, estimatedAboveHome: m.get("alt") - u.homeAMSL,
	})
}

func (u *ulog) hearAttitude(m message) error {
	w, x, y, z := m.element(0, "q"), m.element(1, "q"), m.element(2, "q"), m.element(3, "q")
	u.measure(&u.yaw, math.Atan2(2*(w*z+x*y), 1-2*(y*y+z*z))*degrees)
	u.measure(&u.pitch, math.Asin(max(-1, min(2*(w*y-z*x), 1)))*degrees)
	u.measure(&u.roll, math.Atan2(2*(w*x+y*z), 1-2*(x*x+y*y))*degrees)
	return nil
}

func (u *ulog) hearBattery(m message) error {
	if volts := m.get("voltage_v"); volts > 0 {
		u.measure(&u.voltage, volts)
		u.measure(&u.battery, m.get("remaining")*100)
	}
	return nil
}

func isULog(file []byte) bool { return bytes.HasPrefix(file, []byte(ulogMagic)) }
