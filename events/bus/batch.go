package bus

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/wire"
)

const (
	batchFormat = 1
	// envelopeBytes is about what an event takes besides its stream and its data.
	envelopeBytes = 8

	// A batch is held in pages, so that growing it copies nothing.
	recordsPerPage = 64
	bytesPerPage   = 8 << 10
)

// Batch holds every event that lies after one mark of the log, through another. Views share it, so it never changes.
type Batch struct {
	After, Through events.Mark
	kinds          events.Kinds
	count, size    int
	pages          []*[recordsPerPage]events.Record
}

// Builder collects the events of a batch.
type Builder struct {
	Batch
	data []byte // the page that the records' data goes to
}

// Reset starts an empty batch that follows a mark.
func (b *Builder) Reset(after events.Mark) {
	*b = Builder{Batch: Batch{After: after, Through: after}}
}

// Add appends the log's next event, without its secret.
func (b *Builder) Add(r *events.Record) {
	if len(b.data)+len(r.Data) > cap(b.data) {
		b.data = make([]byte, 0, max(bytesPerPage, len(r.Data)))
	}
	b.data = append(b.data, r.Data...)
	kept, end := b.add(r), len(b.data)
	kept.Data, kept.Secret = b.data[end-len(r.Data):end:end], nil
	b.size += len(r.Stream) + len(r.Data) + envelopeBytes
	if kind := r.Stream.Kind(); kind != 0 {
		b.kinds |= 1 << kind
	} else {
		b.kinds |= events.UnknownKinds // a newer view must not pass the batch over
	}
	b.Through = r.Mark()
}

// Size is about how many bytes the batch would take on the wire.
func (b *Builder) Size() int { return b.size }

// Each visits the batch's events of the given kinds that lie after a position.
func (b *Batch) Each(after events.Position, kinds events.Kinds, visit store.Visitor) error {
	if b.kinds&kinds == 0 {
		return nil
	}
	var r events.Record
	for i := range b.count {
		if shared := b.record(i); after.Before(shared.Position) && kinds.Has(shared.Stream.Kind()) {
			r = *shared
			if err := visit(&r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Batch) record(i int) *events.Record { return &b.pages[i/recordsPerPage][i%recordsPerPage] }

// add appends a copy of a record, and returns it.
func (b *Batch) add(r *events.Record) *events.Record {
	if b.count%recordsPerPage == 0 {
		b.pages = append(b.pages, new([recordsPerPage]events.Record))
	}
	kept := b.record(b.count)
	*kept, b.count = *r, b.count+1
	return kept
}

// drafts hold a batch's events until their length is known.
var drafts = sync.Pool{New: func() any { return new([]byte) }}

func (b *Batch) encode() []byte {
	var packer events.Packer
	draft := drafts.Get().(*[]byte)
	packed := (*draft)[:0]
	defer func() {
		*draft = packed
		drafts.Put(draft)
	}()
	commit := b.After.Position.Commit
	for i := range b.count {
		r := b.record(i)
		packed = wire.AppendUint(wire.AppendUint(wire.AppendField(packed, r.Stream), r.Position.Commit-commit), r.Position.Offset)
		packed, commit = packer.Append(packed, r), r.Position.Commit
	}
	buf := append(make([]byte, 0, len(packed)+96), batchFormat)
	for _, mark := range [...]events.Mark{b.After, b.Through} {
		buf = append(wire.AppendUint(wire.AppendUint(buf, mark.Position.Commit), mark.Position.Offset), mark.ID[:]...)
	}
	return wire.AppendField(wire.AppendUint(buf, b.kinds), packed)
}

// decode returns a batch that shares the payload's bytes.
func decode(payload []byte) (Batch, error) {
	var b Batch
	in := wire.NewReader(payload)
	if format := in.Uint(); format != batchFormat {
		return b, fmt.Errorf("unknown batch format %d", format)
	}
	for _, mark := range [...]*events.Mark{&b.After, &b.Through} {
		mark.Position = events.Position{Commit: in.Uint(), Offset: in.Uint()}
		in.Fill(mark.ID[:])
	}
	b.kinds = events.Kinds(in.Uint())
	packed := wire.NewReader(in.Field())
	r := events.Record{Position: b.After.Position}
	for packed.More() {
		r.Stream = events.Stream(packed.Text())
		r.Position = events.Position{Commit: r.Position.Commit + packed.Uint(), Offset: packed.Uint()}
		events.Unpack(&packed, &r)
		b.add(&r)
	}
	return b, cmp.Or(in.Err(), packed.Err())
}
