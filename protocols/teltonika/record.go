package teltonika

import (
	"errors"
	"fmt"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
)

const (
	// These codecs carry commands, and the text of a serial port.
	firstTextCodec, lastTextCodec = 0x0c, 0x0f

	panicPriority = 2
	// A time from here on is that of no clock.
	latestTime = 1 << 47
)

var errCount = errors.New("a packet's records do not match its counts")

// readPacket returns all of a packet's points, or an error. One that has no time of its own gets the time now.
// The first holds the packet. It may turn out to be a copy, so each of the others holds its own record.
func readPacket(points []point.Point, packet []byte, now int64) ([]point.Point, error) {
	data, err := unwrap(packet)
	if err != nil {
		return nil, err
	}
	r := records{Cursor: gateway.Cursor{Rest: data}, metrics: point.NewMetricsBuilder()}
	defer r.metrics.Release()
	switch codec := r.Number(1); {
	case codec == Codec8:
		r.width = 1
	case codec == Codec8E:
		r.width = 2
	case codec >= firstTextCodec && codec <= lastTextCodec:
		return nil, gateway.ErrIgnored
	default:
		return nil, fmt.Errorf("codec %d is not read; set the box to codec 8 or 8 Extended", codec)
	}
	count := r.Number(1)
	for len(points) < count && r.Err == nil {
		record := r.Rest
		if r.readRecord(now); len(points) == 0 {
			r.Frame = string(packet)
		} else {
			r.Frame = string(record[:len(record)-len(r.Rest)])
		}
		points = append(points, r.Point)
	}
	if r.Number(1) != count || r.Err != nil || len(r.Rest) > 0 {
		return nil, errCount
	}
	return points, nil
}

// records reads one record after another.
type records struct {
	gateway.Cursor
	width   int // of ids and counts
	metrics *point.MetricsBuilder
	draft
}

// draft is the point being read, with what cannot be applied until all its elements are in.
type draft struct {
	point.Point
	alarmBits uint32
	noBattery bool
}

func (r *records) readRecord(now int64) {
	r.draft = draft{}
	r.Stated = int64(r.Number(4))<<32 | int64(r.Number(4))
	if r.Number(1) == panicPriority {
		r.alarmBits |= 1 << panicAlarm
	}
	lng, lat := float64(int32(r.Number(4)))/1e7, float64(int32(r.Number(4)))/1e7
	alt, heading, satellites, kph := int16(r.Number(2)), r.Number(2), r.Number(1), r.Number(2)
	switch {
	case r.Stated < point.EarliestTime || r.Stated >= latestTime:
		r.Stated = now // its alarms count all the same
	case satellites > 0: // with none, a box repeats its last fix
		r.setFix(lng, lat, alt, heading, kph)
	}
	r.metrics.Add("satellites", point.NumberValue(float64(satellites)))

	r.Take(2 * r.width) // the element that caused the record, and how many there are
	r.readElements()
	if r.noBattery {
		r.Unset(point.Battery)
	}
	r.EventType = gateway.EventType(alarms, r.alarmBits)
	r.Metrics, _ = r.metrics.Build()
}

func (r *records) setFix(lng, lat float64, alt int16, heading, kph int) {
	const unknownSpeed = 0xffff
	gateway.Place(&r.Point, lng, lat)
	if alt >= point.MinHeightM {
		r.Alt = point.HeightAMSL
		r.Set(r.Alt, float64(alt))
	}
	if heading <= 360 {
		r.Set(point.Heading, float64(heading%360))
	}
	if kph != unknownSpeed {
		r.Set(point.Speed, float64(kph)/3.6)
	}
}

// readElements reads a group for each size of value. Codec 8E adds one whose values state their sizes.
func (r *records) readElements() {
	for size := 1; size <= 8; size *= 2 {
		for n := r.Number(r.width); n > 0 && r.Err == nil; n-- {
			r.noteElement(r.Number(r.width), r.Take(size), size < 8)
		}
	}
	if r.width == 2 {
		for n := r.Number(2); n > 0 && r.Err == nil; n-- {
			r.noteElement(r.Number(2), r.Take(r.Number(2)), false)
		}
	}
}
