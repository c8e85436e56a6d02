// Package gt06 takes the reports of GT06 trackers, as Concox, Jimi and their many imitators make them.
package gt06

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/sigurn/crc16"
)

// The types of message.
const (
	Login            = 0x01
	Location         = 0x12
	Heartbeat        = 0x13
	Alarm            = 0x16
	IgnitionLocation = 0x22
	VoltageHeartbeat = 0x23
	FenceAlarm       = 0x26
	TimeRequest      = 0x8a
	Information      = 0x94
	WideCellLocation = 0xa0
)

const (
	// A frame starts with one of these twice. Its length then takes one byte, or two.
	shortStart, longStart = 0x78, 0x79
	end                   = "\r\n"

	emptyLength = 5 // the type, the serial and the checksum
	maxFrame    = 4 << 10
)

var (
	errGarbage  = errors.New("not a GT06 frame")
	errChecksum = errors.New("a wrong checksum")

	be  = binary.BigEndian
	x25 = crc16.MakeTable(crc16.CRC16_X_25)
)

// Message is the content of one frame.
type Message struct {
	Type   byte
	Serial uint16
	Body   []byte
}

// begins reports whether data is the beginning of a frame, as far as it goes.
func begins(data []byte) bool {
	return len(data) == 0 || (data[0] == shortStart || data[0] == longStart) && (len(data) == 1 || data[1] == data[0])
}

// measure returns the sizes of a frame's header and of all of it, or zeros until its header is there.
func measure(data []byte) (header, size int) {
	switch {
	case len(data) >= 3 && data[0] == shortStart:
		return 3, 3 + int(data[2]) + len(end)
	case len(data) >= 4:
		return 4, 4 + int(be.Uint16(data[2:])) + len(end)
	}
	return 0, 0
}

// Split is a bufio.SplitFunc. What lies between frames comes out too, for Parse to refuse.
func Split(data []byte, _ bool) (advance int, frame []byte, err error) {
	for !begins(data[advance:]) {
		advance++
	}
	if advance == 0 {
		_, advance = measure(data)
	}
	if advance == 0 || advance > len(data) {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

// Parse reads what Split has cut. The message's body shares its bytes.
func Parse(frame []byte) (Message, error) {
	header, size := measure(frame)
	if !begins(frame) || size != len(frame) || size < header+emptyLength+len(end) || !bytes.HasSuffix(frame, []byte(end)) {
		return Message{}, errGarbage
	}
	checksum := size - len(end) - 2
	if crc16.Checksum(frame[2:checksum], x25) != be.Uint16(frame[checksum:]) {
		return Message{}, errChecksum
	}
	return Message{Type: frame[header], Body: frame[header+1 : checksum-2], Serial: be.Uint16(frame[checksum-2:])}, nil
}

// Append adds the message's frame to buf. Its body may have up to 250 bytes.
func (m Message) Append(buf []byte) []byte {
	buf = append(buf, shortStart, shortStart)
	from := len(buf)
	buf = be.AppendUint16(append(append(buf, byte(emptyLength+len(m.Body)), m.Type), m.Body...), m.Serial)
	return append(be.AppendUint16(buf, crc16.Checksum(buf[from:], x25)), end...)
}
