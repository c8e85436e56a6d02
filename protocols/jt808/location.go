package jt808

import (
	"bytes"
	"errors"
	"math"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
)

const (
	locationSize = 28 // before the extras

	// The bits of the status.
	ignitionBit = 1 << 0
	fixBit      = 1 << 1
	southBit    = 1 << 2
	westBit     = 1 << 3
)

var (
	errLocation = errors.New("a location is too short")
	errTime     = errors.New("a location's time is not a date")
	errBatch    = errors.New("a batch's items do not match its count and lengths")
)

// alarms names the bits, the gravest first, since a point has one event type.
var alarms = []gateway.Alarm{
	{Bit: 0, Name: "SOS"}, {Bit: 30, Name: "ROLLOVER"}, {Bit: 29, Name: "COLLISION"}, {Bit: 26, Name: "THEFT"},
	{Bit: 28, Name: "ILLEGAL_MOVEMENT"}, {Bit: 27, Name: "ILLEGAL_IGNITION"}, {Bit: 31, Name: "ILLEGAL_DOOR_OPENING"},
	{Bit: 3, Name: "DANGER"}, {Bit: 8, Name: "POWER_LOST"}, {Bit: 1, Name: "OVERSPEED"}, {Bit: 2, Name: "FATIGUE"},
	{Bit: 18, Name: "DRIVING_TOO_LONG"}, {Bit: 15, Name: "ILLEGAL_DRIVING"}, {Bit: 23, Name: "ROUTE_DEVIATION"},
	{Bit: 20, Name: "AREA"}, {Bit: 21, Name: "ROUTE"}, {Bit: 22, Name: "SECTION_TIME"}, {Bit: 19, Name: "LONG_STOP"},
	{Bit: 25, Name: "FUEL_ABNORMAL"}, {Bit: 16, Name: "TYRE_PRESSURE"}, {Bit: 17, Name: "BLIND_SPOT"},
	{Bit: 13, Name: "OVERSPEED_WARNING"}, {Bit: 14, Name: "FATIGUE_WARNING"}, {Bit: 7, Name: "LOW_VOLTAGE"},
	{Bit: 4, Name: "GNSS_FAULT"}, {Bit: 5, Name: "ANTENNA_CUT"}, {Bit: 6, Name: "ANTENNA_SHORTED"}, {Bit: 24, Name: "SPEED_SENSOR_FAULT"},
	{Bit: 9, Name: "DISPLAY_FAULT"}, {Bit: 10, Name: "SPEECH_FAULT"}, {Bit: 11, Name: "CAMERA_FAULT"}, {Bit: 12, Name: "CARD_READER_FAULT"},
}

// extras are the additional items that become metrics, by id.
var extras = [...]struct {
	name    string
	size    int
	perUnit float64
}{
	0x02: {"fuelL", 2, 10},
	0x03: {"recorderSpeed", 2, 36},
	0x25: {"signalBits", 4, 1},
	0x30: {"signalStrength", 1, 1},
	0x31: {"satellites", 1, 1},
}

const odometerExtra = 0x01

// dialect is how one terminal's reports are to be understood.
type dialect struct{ gateway.Dialect }

func dialectOf(terminal events.Terminal) dialect {
	return dialect{gateway.DialectOf(terminal, gateway.Beijing)}
}

// readLocation makes a point of the body of a location report.
func (d dialect) readLocation(body []byte) (p point.Point, err error) {
	if len(body) < locationSize {
		return p, errLocation
	}
	alarmBits, status := be.Uint32(body), be.Uint32(body[4:])
	if stamp := [6]byte(body[22:]); stamp == [6]byte{} || unknown(stamp[:]) {
		// A terminal has no time before its first fix, and its alarms count all the same.
		p.Stated, status = time.Now().UnixMilli(), status&^fixBit
	} else if p.Stated, err = d.readTime(stamp); err != nil {
		return p, err
	}
	if status&fixBit != 0 && !unknown(body[8:16]) {
		d.Place(&p, degrees(body[12:], status&westBit != 0), degrees(body[8:], status&southBit != 0))
	}
	if alt := int16(be.Uint16(body[16:])); !unknown(body[16:18]) && alt >= point.MinHeightM && alt != math.MaxInt16 {
		p.Alt = point.HeightAMSL
		p.Set(p.Alt, float64(alt))
	}
	if speed := body[18:20]; !unknown(speed) {
		p.Set(point.Speed, float64(be.Uint16(speed))/36)
	}
	if heading := be.Uint16(body[20:]); heading <= 360 {
		p.Set(point.Heading, float64(heading%360))
	}
	p.EventType = gateway.EventType(alarms, alarmBits)
	metrics := point.NewMetricsBuilder()
	defer metrics.Release()
	metrics.Add("alarmBits", point.NumberValue(float64(alarmBits)))
	metrics.Add("ignition", point.BoolValue(status&ignitionBit != 0))
	metrics.Add("statusBits", point.NumberValue(float64(status)))
	readExtras(body[locationSize:], &p, metrics)
	p.Metrics, _ = metrics.Build()
	return p, nil
}

func (d dialect) readTime(stamp [6]byte) (int64, error) {
	for i, digits := range stamp {
		if digits>>4 > 9 || digits&0xf > 9 {
			return 0, errTime
		}
		stamp[i] = digits>>4*10 + digits&0xf
	}
	stated, valid := gateway.Timestamp(stamp, d.Zone)
	if !valid {
		return 0, errTime
	}
	return stated, nil
}

// unknown reports whether a field is all ones, which terminals send for a reading that they lack.
func unknown(field []byte) bool { return bytes.Count(field, []byte{0xff}) == len(field) }

// degrees takes a magnitude and its hemisphere, and also the two's complement that some terminals send.
func degrees(field []byte, negative bool) float64 {
	millionths := int32(be.Uint32(field))
	if negative && millionths > 0 {
		millionths = -millionths
	}
	return float64(millionths) / 1e6
}

// readExtras stops at an item that is cut short, as those of real terminals often are.
func readExtras(items []byte, p *point.Point, metrics *point.MetricsBuilder) {
	for len(items) >= 2 && len(items)-2 >= int(items[1]) {
		id, value := int(items[0]), items[2:][:items[1]]
		items = items[2+len(value):]
		switch {
		case unknown(value):
		case id == odometerExtra && len(value) == 4 && !p.Has(point.Odometer):
			p.Set(point.Odometer, 100*float64(be.Uint32(value)))
		case id < len(extras) && extras[id].name != "" && len(value) == extras[id].size:
			metrics.Add(extras[id].name, point.NumberValue(float64(gateway.BigEndian(value))/extras[id].perUnit))
		}
	}
}

// readLocations returns the points of a report or a batch, as many as can be read even when it also returns an error.
// The first holds the frames. It may turn out to be a copy, so each of the others holds its own item.
func (d dialect) readLocations(points []point.Point, id uint16, body []byte, frames string) (_ []point.Point, err error) {
	items := [][]byte{body}
	if id == LocationBatch {
		items, err = cutBatch(body)
	}
	for _, item := range items {
		p, unreadable := d.readLocation(item)
		if unreadable != nil {
			err = unreadable
			continue
		}
		if p.Frame = frames; len(points) > 0 {
			p.Frame = string(item)
		}
		points = append(points, p)
	}
	return points, err
}

// cutBatch skips the batch's type: a point's own time says whether it is backfill.
func cutBatch(body []byte) (items [][]byte, err error) {
	if len(body) < 3 {
		return nil, errBatch
	}
	rest := body[3:]
	for len(rest) >= 2 && len(rest)-2 >= int(be.Uint16(rest)) {
		item := rest[2:][:be.Uint16(rest)]
		items, rest = append(items, item), rest[2+len(item):]
	}
	if len(rest) > 0 || len(items) != int(be.Uint16(body)) {
		err = errBatch
	}
	return items, err
}
