// Package teltonika takes the records of Teltonika's trackers, in codec 8 and 8E over TCP.
package teltonika

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/sigurn/crc16"
)

// The codecs that carry records.
const (
	Codec8  = 0x08
	Codec8E = 0x8e
)

// The answers to a login.
const (
	refused  = 0
	accepted = 1
)

const (
	keepAlive = 0xff

	// A packet has four zeros and a length before its data, and a checksum after.
	headerSize, checksumSize = 8, 4
	maxFrame                 = 64 << 10
	maxIMEI                  = 20
)

var (
	errGarbage  = errors.New("not a Teltonika login or packet")
	errTooLong  = fmt.Errorf("a packet is longer than %d bytes", maxFrame)
	errChecksum = errors.New("a wrong checksum")

	be  = binary.BigEndian
	arc = crc16.MakeTable(crc16.CRC16_ARC)
)

// Split is a bufio.SplitFunc for what a box sends. Frames have no mark to find them by, so there is no way past garbage.
func Split(data []byte, _ bool) (advance int, frame []byte, err error) {
	switch {
	case len(data) > 0 && data[0] == keepAlive:
		advance = 1
	case len(data) < 2:
	case be.Uint16(data) > maxIMEI:
		return 0, nil, errGarbage
	case isLogin(data):
		advance = 2 + int(data[1])
	case len(data) < headerSize:
	case be.Uint32(data) != 0:
		return 0, nil, errGarbage
	case be.Uint32(data[4:]) > maxFrame-headerSize-checksumSize:
		return 0, nil, errTooLong
	default:
		advance = headerSize + int(be.Uint32(data[4:])) + checksumSize
	}
	if advance == 0 || advance > len(data) {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

func isLogin(frame []byte) bool { return frame[1] != 0 }

// unwrap returns the data of a packet that Split has cut.
func unwrap(packet []byte) ([]byte, error) {
	data := packet[headerSize : len(packet)-checksumSize]
	if uint32(crc16.Checksum(data, arc)) != be.Uint32(packet[len(packet)-checksumSize:]) {
		return nil, errChecksum
	}
	return data, nil
}

// AppendLogin adds the frame with which a box opens.
func AppendLogin(buf []byte, imei string) []byte {
	return append(be.AppendUint16(buf, uint16(len(imei))), imei...)
}

// AppendPacket adds a packet of records.
func AppendPacket(buf []byte, codec byte, records ...[]byte) []byte {
	from := len(buf) + headerSize
	buf = append(be.AppendUint64(buf, 0), codec, byte(len(records)))
	for _, record := range records {
		buf = append(buf, record...)
	}
	buf = append(buf, byte(len(records)))
	be.PutUint32(buf[from-4:], uint32(len(buf)-from))
	return be.AppendUint32(buf, uint32(crc16.Checksum(buf[from:], arc)))
}

// SplitReplies is a bufio.SplitFunc for what a box is sent. A refusal does not come out, since the connection ends with it.
func SplitReplies(data []byte, _ bool) (advance int, reply []byte, err error) {
	if advance = 4; len(data) > 0 && data[0] == accepted {
		advance = 1
	} else if len(data) < advance {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}
