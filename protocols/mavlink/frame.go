// Package mavlink turns MAVLink 1 and 2 into points, from a link or from a .tlog.
package mavlink

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	magicV1 = 0xfe
	magicV2 = 0xfd

	headerV1      = 6
	headerV2      = 10
	checksumSize  = 2
	signatureSize = 13
	flagSigned    = 1

	// MaxFrame is the size of the largest frame.
	MaxFrame = headerV2 + 255 + checksumSize + signatureSize
)

// The messages that are read.
const (
	heartbeat         = 0
	sysStatus         = 1
	systemTime        = 2
	gpsRawInt         = 24
	attitude          = 30
	globalPositionInt = 33
	batteryStatus     = 147
	highLatency2      = 235
)

// crcExtras has the byte that stands for each message's layout in its checksum. Other messages cannot be verified.
var crcExtras = [256]byte{
	heartbeat: 50, sysStatus: 124, systemTime: 137, gpsRawInt: 24, attitude: 39, globalPositionInt: 104, batteryStatus: 154, highLatency2: 179,
}

var (
	errShort    = errors.New("the frame is cut short")
	errNoMagic  = errors.New("not a MAVLink frame")
	errChecksum = errors.New("bad checksum")
)

var le = binary.LittleEndian

// Frame is one message, within the bytes that it was parsed from.
type Frame struct {
	Raw               []byte
	System, Component byte
	Message           uint32

	payload []byte
	signed  bool
}

// Known reports whether the message is one that is read, and so has had its checksum verified.
func (f *Frame) Known() bool { return f.Message < uint32(len(crcExtras)) && crcExtras[f.Message] != 0 }

// Parse reads the frame that data starts with.
func Parse(data []byte) (f Frame, err error) {
	var header, trailer int
	switch {
	case len(data) > 0 && !isMagic(data[0]):
		return f, errNoMagic
	case len(data) >= headerV1 && data[0] == magicV1:
		header, f.System, f.Component, f.Message = headerV1, data[3], data[4], uint32(data[5])
	case len(data) < headerV2:
		return f, errShort
	case data[2]&^flagSigned != 0:
		return f, fmt.Errorf("unknown incompatibility flags %#x", data[2])
	default:
		header, f.System, f.Component, f.Message = headerV2, data[5], data[6], le.Uint32(data[6:])>>8
		if f.signed = data[2] == flagSigned; f.signed {
			trailer = signatureSize
		}
	}
	end := header + int(data[1])
	if len(data) < end+checksumSize+trailer {
		return f, errShort
	}
	f.Raw, f.payload = data[:end+checksumSize+trailer], data[header:end]
	if f.Known() && checksum(data[1:end], f.Message) != le.Uint16(data[end:]) {
		return f, errChecksum
	}
	return f, nil
}

func isMagic(b byte) bool { return b == magicV1 || b == magicV2 }

// checksum is CRC-16/MCRF4XX.
func checksum(data []byte, message uint32) uint16 {
	crc := uint16(0xffff)
	add := func(b byte) {
		b ^= byte(crc)
		b ^= b << 4
		crc = crc>>8 ^ uint16(b)<<8 ^ uint16(b)<<3 ^ uint16(b)>>4
	}
	for _, b := range data {
		add(b)
	}
	add(crcExtras[message])
	return crc
}

// fields is a payload with the trailing zeros that MAVLink 2 leaves out.
type fields [64]byte

func (f *Frame) fields() (all fields) {
	copy(all[:], f.payload)
	return all
}

func (f *fields) u16(at int) uint16  { return le.Uint16(f[at:]) }
func (f *fields) u32(at int) uint32  { return le.Uint32(f[at:]) }
func (f *fields) i16(at int) float64 { return float64(int16(f.u16(at))) }
func (f *fields) i32(at int) int64   { return int64(int32(f.u32(at))) }
