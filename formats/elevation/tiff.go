package elevation

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"
)

// maxTagBytes bounds the values of a tag that are read at once.
const maxTagBytes = 1 << 16

// directory is the tags of a TIFF's first image, which is the finest. After a failure, every tag is empty.
type directory struct {
	file  io.ReaderAt
	order binary.ByteOrder
	tags  map[uint16]tag
	err   error
}

// tag says where some values lie in the file.
type tag struct {
	kind          uint16
	count, offset int64
}

// The kinds of value that a GeoTIFF's tags have.
const textKind, shortKind, longKind, doubleKind, long8Kind = 2, 3, 4, 12, 16

var kindBytes = map[uint16]int64{textKind: 1, shortKind: 2, longKind: 4, doubleKind: 8, long8Kind: 8}

func readDirectory(file io.ReaderAt) (*directory, error) {
	header, err := readAt(file, 0, 16)
	if err != nil {
		return nil, err
	}
	d := &directory{file: file, order: binary.LittleEndian, tags: map[uint16]tag{}}
	if header[0] == 'M' {
		d.order = binary.BigEndian
	}
	// BigTIFF has the same layout, with wider numbers.
	wordBytes, countBytes := int64(4), int64(2)
	switch string(header[:4]) {
	case "II*\x00", "MM\x00*":
	case "II+\x00", "MM\x00+":
		wordBytes, countBytes = 8, 8
	default:
		return nil, errors.New("it is not a TIFF file")
	}
	start := d.integer(header[wordBytes:][:wordBytes])
	count, err := readAt(file, start, int(countBytes))
	if err != nil {
		return nil, err
	}
	entryBytes := 4 + 2*wordBytes
	entries, err := readAt(file, start+countBytes, int(min(d.integer(count), 1000)*entryBytes))
	for at := int64(0); at < int64(len(entries)); at += entryBytes {
		entry := entries[at:][:entryBytes]
		t := tag{kind: d.order.Uint16(entry[2:]), count: d.integer(entry[4:][:wordBytes]), offset: start + countBytes + at + 4 + wordBytes}
		if t.count*kindBytes[t.kind] > wordBytes {
			t.offset = d.integer(entry[4+wordBytes:])
		}
		if kindBytes[t.kind] > 0 {
			d.tags[d.order.Uint16(entry)] = t
		}
	}
	return d, err
}

// integer keeps what it reads small enough for sums of a few not to overflow.
func (d *directory) integer(data []byte) int64 {
	switch len(data) {
	case 2:
		return int64(d.order.Uint16(data))
	case 4:
		return int64(d.order.Uint32(data))
	}
	return int64(min(d.order.Uint64(data), 1<<48))
}

// numbers returns a tag's values from an index on, up to so many.
func (d *directory) numbers(t tag, from, most int64) (values []float64) {
	size := kindBytes[t.kind]
	if d.err != nil || size < 2 || from >= t.count {
		return nil
	}
	var data []byte
	data, d.err = readAt(d.file, t.offset+from*size, int(min(t.count-from, most, maxTagBytes/size)*size))
	for ; len(data) > 0; data = data[size:] {
		if t.kind == doubleKind {
			values = append(values, math.Float64frombits(d.order.Uint64(data)))
		} else {
			values = append(values, float64(d.integer(data[:size])))
		}
	}
	return values
}

func (d *directory) all(id uint16) []float64 { return d.numbers(d.tags[id], 0, maxTagBytes) }

func (d *directory) first(id uint16, absent int) int {
	if values := d.numbers(d.tags[id], 0, 1); len(values) > 0 && d.tags[id].kind != doubleKind {
		return int(values[0])
	}
	return absent
}

func (d *directory) text(id uint16) string {
	var data []byte
	if t := d.tags[id]; t.kind == textKind && d.err == nil {
		data, d.err = readAt(d.file, t.offset, int(min(t.count, maxTagBytes)))
	}
	return strings.Trim(string(data), "\x00 ")
}
