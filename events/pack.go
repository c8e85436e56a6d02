package events

import (
	"encoding/binary"

	"github.com/skyledger/skyledger/internal/wire"
)

// A packed record starts with these flags, which say what differs from the record before it.
const (
	packedID = 1 << iota
	packedType
	packedOrigin
	packedActor
	packedIdempotency
	packedSecret
)

// Packer writes a run of records, storing once what neighbours share. Stream and position are left
// to the caller, who knows a shorter way to name them. The zero Packer starts a run.
type Packer struct {
	id      ID
	origin  Origin
	kind    string
	version int
}

// Append adds r to the run in buf.
func (p *Packer) Append(buf []byte, r *Record) []byte {
	at := len(buf)
	buf = append(buf, 0)
	if r.ID.low() != p.id.low()+1 || [8]byte(r.ID[:]) != [8]byte(p.id[:]) {
		buf[at] |= packedID
		buf = appendID(buf, p.id, r.ID)
	}
	p.id = r.ID
	if r.Type != p.kind || r.Version != p.version {
		buf[at] |= packedType
		buf = wire.AppendUint(wire.AppendField(buf, r.Type), r.Version)
		p.kind, p.version = r.Type, r.Version
	}
	if *r.Origin != p.origin {
		buf = p.appendOrigin(buf, at, r.Origin)
	}
	if len(r.Secret) > 0 {
		buf[at] |= packedSecret
		buf = wire.AppendField(buf, r.Secret)
	}
	return wire.AppendField(wire.AppendUint(buf, r.Revision), r.Data)
}

func (p *Packer) appendOrigin(buf []byte, flagsAt int, o *Origin) []byte {
	buf[flagsAt] |= packedOrigin
	buf = wire.AppendInt(buf, o.RecordedAt.UnixMilli()-millisOf(&p.origin))
	buf = appendID(buf, p.id, o.Correlation)
	if o.Actor != p.origin.Actor {
		buf[flagsAt] |= packedActor
		buf = wire.AppendField(buf, o.Actor)
	}
	if o.IdempotencyKey != "" {
		buf[flagsAt] |= packedIdempotency
		buf = wire.AppendField(wire.AppendField(buf, o.IdempotencyKey), o.RequestHash)
	}
	p.origin = *o
	return buf
}

// Unpack reads the next record of a run over r, which must hold the one before it, or be zero at the
// start. Its bytes share the reader's buffer.
func Unpack(in *wire.Reader, r *Record) {
	flags := in.Uint()
	if flags&packedID != 0 {
		r.ID = readID(in, r.ID)
	} else {
		binary.BigEndian.PutUint64(r.ID[8:], r.ID.low()+1)
	}
	if flags&packedType != 0 {
		r.Type, r.Version = in.Text(), int(in.Uint())
	}
	if flags&packedOrigin != 0 {
		before := r.Origin
		r.Origin = &Origin{RecordedAt: Instant(millisOf(before) + in.Int()), Correlation: readID(in, r.ID)}
		if flags&packedActor != 0 {
			r.Actor = in.Text()
		} else if before != nil {
			r.Actor = before.Actor
		}
		if flags&packedIdempotency != 0 {
			r.IdempotencyKey, r.RequestHash = in.Text(), in.Text()
		}
	} else if r.Origin == nil {
		in.Fail()
	}
	r.Secret = nil
	if flags&packedSecret != 0 {
		r.Secret = in.Field()
	}
	r.Revision, r.Data = int64(in.Uint()), in.Field()
}

func millisOf(o *Origin) int64 {
	if o == nil || o.RecordedAt.IsZero() {
		return 0
	}
	return o.RecordedAt.UnixMilli()
}

// appendID writes id as its distance from a neighbour of the same process, or else as 0 and in full.
func appendID(buf []byte, neighbour, id ID) []byte {
	if id != neighbour && [8]byte(id[:]) == [8]byte(neighbour[:]) {
		return wire.AppendInt(buf, int64(id.low()-neighbour.low()))
	}
	return append(append(buf, 0), id[:]...)
}

func readID(in *wire.Reader, neighbour ID) ID {
	id := neighbour
	if distance := in.Int(); distance != 0 {
		binary.BigEndian.PutUint64(id[8:], id.low()+uint64(distance))
	} else {
		in.Fill(id[:])
	}
	return id
}
