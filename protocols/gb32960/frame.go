// Package gb32960 takes the reports of electric vehicles in GB/T 32960.3, in the editions of 2016 and 2025.
package gb32960

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/skyledger/skyledger/protocols/gateway"
)

const (
	startSize  = 2
	vinSize    = 17
	headerSize = 24
	maxBody    = 65531
	maxFrame   = headerSize + maxBody + 1

	unencrypted = 0x01
)

// Edition is the year of the standard that a frame follows.
type Edition int

// The editions.
const (
	Of2016 Edition = iota
	Of2025
)

// marks has the byte with which an edition's frames start, twice.
const marks = "#$"

// The commands.
const (
	Login = iota + 1
	Realtime
	Reissue
	Logout
	PlatformLogin
	PlatformLogout
	Heartbeat
	TimeSync
	keyExchange = 0x0b
)

// The flags that tell a request from the answers to one.
const (
	Success = 0x01
	Failure = 0x02
	Request = 0xfe
)

// lastAnswer is the highest flag of an answer, in each edition.
var lastAnswer = [...]byte{Of2016: 0x03, Of2025: 0x07}

var (
	errGarbage  = errors.New("not a GB/T 32960 frame")
	errTooLong  = errors.New("a body is longer than 65,531 bytes")
	errChecksum = errors.New("a wrong checksum")

	be = binary.BigEndian
)

// Message is the content of one frame.
type Message struct {
	Edition       Edition
	Command, Flag byte
	VIN           string // or a platform's id
	Encrypted     bool
	Body          []byte
}

// begins reports whether data is the beginning of a frame, as far as it goes.
func begins(data []byte) bool {
	if len(data) == 0 {
		return true
	}
	edition := strings.IndexByte(marks, data[0])
	return edition >= 0 && (len(data) < 2 || data[1] == data[0]) && (len(data) < 3 || data[2] != data[0]) &&
		(len(data) < 4 || data[3] == Request || Success <= data[3] && data[3] <= lastAnswer[edition])
}

// Split is a bufio.SplitFunc. What lies between frames comes out too, for Parse to refuse.
func Split(data []byte, _ bool) (advance int, frame []byte, err error) {
	garbage := 0
	for !begins(data[garbage:]) {
		garbage++
	}
	if garbage > 0 {
		return garbage, data[:garbage], nil
	}
	if len(data) < headerSize {
		return 0, nil, nil
	}
	switch size := headerSize + int(be.Uint16(data[headerSize-2:])) + 1; {
	case size > maxFrame:
		return 0, nil, errTooLong
	case size <= len(data):
		return size, data[:size], nil
	}
	return 0, nil, nil
}

// Parse reads what Split has cut. The message's body shares its bytes.
func Parse(frame []byte) (Message, error) {
	switch {
	case len(frame) <= headerSize || !begins(frame):
		return Message{}, errGarbage
	case gateway.XOR(frame[startSize:]) != 0:
		return Message{}, errChecksum
	}
	return Message{
		Edition: Edition(strings.IndexByte(marks, frame[0])), Command: frame[2], Flag: frame[3], VIN: text(frame[4:][:vinSize]),
		Encrypted: frame[4+vinSize] != unencrypted, Body: frame[headerSize : len(frame)-1],
	}, nil
}

// Append adds the message's frame to buf, unencrypted.
func (m *Message) Append(buf []byte) []byte {
	var vin [vinSize]byte
	copy(vin[:], m.VIN)
	buf = append(buf, marks[m.Edition], marks[m.Edition])
	from := len(buf)
	buf = append(append(append(buf, m.Command, m.Flag), vin[:]...), unencrypted)
	buf = append(be.AppendUint16(buf, uint16(len(m.Body))), m.Body...)
	return append(buf, gateway.XOR(buf[from:]))
}

func text(field []byte) string { return string(bytes.TrimRight(field, "\x00")) }
