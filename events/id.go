package events

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/google/uuid"
)

// ID names an event or a request. It is a version 8 UUID: 74 bits drawn once by each process, then a
// counter. Neighbours therefore pack into a byte, and no two writers ever propose the same id.
type ID [16]byte

var (
	idPrefix  = uuid.New()
	idCounter atomic.Uint64
)

// NewID returns an id that has never been used.
func NewID() ID {
	id := ID(idPrefix)
	id[6] = id[6]&0x0f | 0x80
	const counterBits = 48
	binary.BigEndian.PutUint64(id[8:], id.low()>>counterBits<<counterBits|idCounter.Add(1))
	return id
}

func (id ID) low() uint64 { return binary.BigEndian.Uint64(id[8:]) }

func (id ID) String() string { return uuid.UUID(id).String() }

// MarshalText writes the usual form of a UUID.
func (id ID) MarshalText() ([]byte, error) { return uuid.UUID(id).MarshalText() }

// UnmarshalText reads any UUID.
func (id *ID) UnmarshalText(text []byte) error { return (*uuid.UUID)(id).UnmarshalText(text) }
