package bus

import (
	"fmt"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/wire"
)

const batchFormat = 1

// Batch holds every event that lies after one mark of the log, through another.
type Batch struct {
	After, Through events.Mark
	kinds          events.Kinds
	packed         []byte
}

// Builder collects the events of a batch.
type Builder struct {
	Batch
	packer events.Packer
}

// Reset starts an empty batch that follows a mark.
func (b *Builder) Reset(after events.Mark) {
	*b = Builder{Batch: Batch{After: after, Through: after, packed: b.packed[:0]}}
}

// Add appends the log's next event, without its secret.
func (b *Builder) Add(r *events.Record) {
	public := *r
	public.Secret = nil
	b.packed = wire.AppendField(b.packed, r.Stream)
	b.packed = wire.AppendUint(b.packed, r.Position.Commit-b.Through.Position.Commit)
	b.packed = wire.AppendUint(b.packed, r.Position.Offset)
	b.packed = b.packer.Append(b.packed, &public)
	b.kinds |= 1 << r.Stream.Kind()
	b.Through = r.Mark()
}

// Size is the batch's length in bytes, give or take its header.
func (b *Batch) Size() int { return len(b.packed) }

// Each visits the batch's events of the given kinds that lie after a position.
func (b *Batch) Each(after events.Position, kinds events.Kinds, visit events.Visitor) error {
	if b.kinds&kinds == 0 {
		return nil
	}
	r := events.Record{Position: b.After.Position}
	for in := wire.NewReader(b.packed); in.More(); {
		r.Stream = events.Stream(in.Text())
		r.Position = events.Position{Commit: r.Position.Commit + in.Uint(), Offset: in.Uint()}
		events.Unpack(&in, &r)
		if err := in.Err(); err != nil {
			return fmt.Errorf("batch through %s: %w", b.Through.Position, err)
		}
		if after.Before(r.Position) && kinds.Has(r.Stream.Kind()) {
			if err := visit(&r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Batch) encode() []byte {
	buf := append(make([]byte, 0, len(b.packed)+96), batchFormat)
	for _, mark := range [...]events.Mark{b.After, b.Through} {
		buf = append(wire.AppendUint(wire.AppendUint(buf, mark.Position.Commit), mark.Position.Offset), mark.ID[:]...)
	}
	return wire.AppendField(wire.AppendUint(buf, b.kinds), b.packed)
}

// Decode reads the payload of a message. The batch shares its bytes.
func Decode(payload []byte) (Batch, error) {
	var b Batch
	in := wire.NewReader(payload)
	if format := in.Uint(); format != batchFormat {
		return b, fmt.Errorf("unknown batch format %d", format)
	}
	for _, mark := range [...]*events.Mark{&b.After, &b.Through} {
		mark.Position = events.Position{Commit: in.Uint(), Offset: in.Uint()}
		in.Fill(mark.ID[:])
	}
	b.kinds, b.packed = events.Kinds(in.Uint()), in.Field()
	return b, in.Err()
}
