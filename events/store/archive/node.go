package archive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store/archive/segment"
	"github.com/skyledger/skyledger/internal/wire"
)

// An index is a table with a row for each stream beneath it. The row with this key lists its children.
const childrenKey = ""

// node is an open object: a segment, or an index and its children.
type node struct {
	segment  *segment.Reader
	index    *segment.Table
	children []ref
}

// entry is what an object holds of a stream. Its Stream is empty if that is nothing.
type entry struct {
	segment.Entry
	children uint64 // of an index: a bit for each child that has the stream
}

// holders returns the children that have the entry's stream.
func (e entry) holders(n *node) (refs []ref) {
	for i, child := range n.children {
		if e.children&(1<<i) != 0 {
			refs = append(refs, child)
		}
	}
	return refs
}

type streamKey struct {
	object string
	stream events.Stream
}

// named puts the object's name on the damage that reading it has found.
func (r *ref) named(err error) error {
	if damaged, named := errors.AsType[*DamageError](err); named && damaged.Object == r.Name {
		return &DamageError{r.Name, damaged.Cause, *r}
	} else if !named && errors.Is(err, segment.ErrDamaged) {
		return &DamageError{r.Name, err, *r}
	}
	return err
}

func (l *Log) open(ctx context.Context, r ref) (*node, error) {
	if r.staged != nil {
		return openNode(ctx, segment.Bytes(r.staged), r)
	}
	return l.nodes.get(ctx, r.Name, func() (*node, error) {
		return openNode(ctx, func(ctx context.Context, offset, length int64) ([]byte, error) {
			return l.objects.read(ctx, r.Name, offset, length)
		}, r)
	})
}

func openNode(ctx context.Context, source segment.Source, r ref) (n *node, err error) {
	if n = new(node); r.level == 0 {
		n.segment, err = segment.Open(ctx, source, r.root)
		return n, r.named(err)
	}
	var list []byte
	if n.index, err = segment.OpenTable(ctx, source, r.root); err == nil {
		list, _, err = n.index.Get(ctx, childrenKey)
	}
	if err == nil {
		n.children, err = decodeRefs(list)
	}
	return n, r.named(err)
}

func parseRow(stream events.Stream, row []byte) (entry, error) {
	in := wire.NewReader(row)
	e := entry{segment.ReadEntry(&in, stream), in.Uint()}
	if in.Err() != nil {
		return e, fmt.Errorf("%w: the row of %s is malformed", segment.ErrDamaged, stream)
	}
	return e, nil
}

// lookUp returns an object, and what it holds of a stream.
func (l *Log) lookUp(ctx context.Context, r ref, stream events.Stream) (*node, entry, error) {
	n, err := l.open(ctx, r)
	if err != nil {
		return nil, entry{}, err
	}
	e, err := l.entries.get(ctx, streamKey{r.Name, stream}, func() (entry, error) {
		if n.segment != nil {
			e, _, err := n.segment.Entry(ctx, stream)
			return entry{Entry: e}, err
		}
		row, found, err := n.index.Get(ctx, string(stream))
		if !found {
			return entry{}, err
		}
		return parseRow(stream, row)
	})
	return n, e, r.named(err)
}

// eachEntry visits what an object holds of each stream.
func (l *Log) eachEntry(ctx context.Context, r ref, visit func(entry)) error {
	n, err := l.open(ctx, r)
	if err != nil {
		return err
	}
	if n.segment != nil {
		return r.named(n.segment.Entries(ctx, func(e segment.Entry) error {
			visit(entry{Entry: e})
			return nil
		}))
	}
	return r.named(n.index.Scan(ctx, childrenKey+"\x00", func(stream string, row []byte) error {
		e, err := parseRow(events.Stream(stream), row)
		if err == nil {
			visit(e)
		}
		return err
	}))
}

// makeIndex stages an index above some objects.
func (l *Log) makeIndex(ctx context.Context, children []ref) (ref, error) {
	rows := map[events.Stream]entry{}
	for i, child := range children {
		if err := l.eachEntry(ctx, child, func(e entry) {
			row := rows[e.Stream]
			rows[e.Stream] = entry{row.Join(e.Entry), row.children | 1<<i}
		}); err != nil {
			return ref{}, err
		}
	}
	var table segment.TableWriter
	err := table.Add(childrenKey, encodeRefs(children))
	for _, stream := range slices.Sorted(maps.Keys(rows)) {
		err = errors.Join(err, table.Add(string(stream), wire.AppendUint(rows[stream].AppendTo(nil), rows[stream].children)))
	}
	index := sum(children)
	index.staged, index.root = table.Finish()
	index.Object = newObject(index.staged, ".index")
	index.bytes += index.Size
	return index, err
}

// pathTo returns the segment whose stretch of the log goes on after a position, and before it the indexes above it.
// The path is empty if the archive ends there.
func (l *Log) pathTo(ctx context.Context, refs []ref, after events.Position) (path []ref, err error) {
	for {
		at := slices.IndexFunc(refs, func(r ref) bool { return after.Before(r.last.Position) })
		if at < 0 {
			return nil, nil
		}
		if path = append(path, refs[at]); refs[at].level == 0 {
			return path, nil
		}
		n, err := l.open(ctx, refs[at])
		if err != nil {
			return nil, err
		}
		refs = n.children
	}
}

// walk visits objects in the order of the log, each index before its children. Visit says whether to go down to those.
func (l *Log) walk(ctx context.Context, refs []ref, visit func(ref) (descend bool, err error)) error {
	for _, r := range refs {
		descend, err := visit(r)
		if err == nil && descend && r.level > 0 {
			var n *node
			if n, err = l.open(ctx, r); err == nil {
				err = l.walk(ctx, n.children, visit)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
