package gateway

import (
	"math"
	"time"

	"github.com/skyledger/skyledger/events/point"
)

// The limits of a point, as in JSON. The frame holds what lies beyond them.
const (
	MaxMetrics    = 256
	MaxValueBytes = 1024
)

// Beijing is the zone of the times in China's standards.
var Beijing = time.FixedZone("UTC+8", 8*60*60)

// Timestamp turns a year from 2000, month, day, hour, minute and second into epoch milliseconds.
func Timestamp(stamp [6]byte, zone *time.Location) (stated int64, valid bool) {
	t := time.Date(2000+int(stamp[0]), time.Month(stamp[1]), int(stamp[2]), int(stamp[3]), int(stamp[4]), int(stamp[5]), 0, zone)
	return t.UnixMilli(), Stamp(t) == stamp
}

// Stamp is the inverse of Timestamp, in the zone of t.
func Stamp(t time.Time) [6]byte {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return [6]byte{byte(year - 2000), byte(month), byte(day), byte(hour), byte(minute), byte(second)}
}

// BigEndian reads an unsigned number of up to four bytes.
func BigEndian(field []byte) (n uint32) {
	for _, b := range field {
		n = n<<8 | uint32(b)
	}
	return n
}

// Place gives a point its position, unless that is not on Earth.
func Place(p *point.Point, lng, lat float64) {
	if math.Abs(lng) <= 180 && math.Abs(lat) <= 90 {
		p.Set(point.Lng, lng)
		p.Set(point.Lat, lat)
	}
}

// Alarm is the event type that one bit stands for.
type Alarm struct {
	Bit  uint
	Name string
}

// EventType returns the first alarm whose bit is set, or else events.Normal.
func EventType(alarms []Alarm, bits uint32) string {
	for _, alarm := range alarms {
		if bits>>alarm.Bit&1 != 0 {
			return alarm.Name
		}
	}
	return point.Normal
}

// XOR is the checksum of data. That of data followed by its checksum is 0.
func XOR(data []byte) (sum byte) {
	for _, b := range data {
		sum ^= b
	}
	return sum
}
