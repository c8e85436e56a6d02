package merkle

import (
	"context"
	"errors"
	"sort"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/wire"
)

// reader is a tlog.HashReader for one job. It keeps the last tile of each tier and the last block,
// so a walk from left to right reads each once.
type reader struct {
	ctx    context.Context
	tree   *tree
	hasher hasher

	tiles map[int]numbered[node]
	block numbered[tlog.Hash]
	upper map[int64]tlog.Hash // by tlog's index
}

type numbered[T any] struct {
	number int64
	items  []T
}

func newReader(ctx context.Context, t *tree) *reader {
	return &reader{ctx: ctx, tree: t, tiles: map[int]numbered[node]{}, upper: map[int64]tlog.Hash{}}
}

// ReadHashes implements tlog.HashReader.
func (r *reader) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		var known bool
		if hashes[i], known = r.upper[index]; known {
			continue
		}
		level, n := tlog.SplitStoredHashIndex(index)
		below, err := r.below(level, n)
		if err != nil {
			return nil, err
		}
		if hashes[i] = fold(below); level > blockHeight {
			r.upper[index] = hashes[i]
		}
	}
	return hashes, nil
}

// below returns the nearest stored nodes, or else the leaves, that make up a level's n-th hash.
func (r *reader) below(level int, n int64) ([]tlog.Hash, error) {
	if level < blockHeight {
		leaves, err := r.leaves(n << level / blockSize)
		if err != nil {
			return nil, err
		}
		return leaves[n<<level%blockSize:][:1<<level], nil
	}
	tier, rise := (level-blockHeight)/tileHeight, (level-blockHeight)%tileHeight
	tile, err := r.tile(tier, n<<rise/tileSize)
	if err != nil {
		return nil, err
	}
	return hashesOf(tile[n<<rise%tileSize:][:1<<rise]), nil
}

func (r *reader) tile(tier int, number int64) ([]node, error) {
	if number == r.tree.count(tier+1) {
		return r.tree.tiers[tier], nil
	} else if last, ok := r.tiles[tier]; ok && last.number == number {
		return last.items, nil
	}
	memo, err := r.tree.log.Recall(r.ctx, tileKey(tier, number))
	if err != nil {
		return nil, err
	}
	in := wire.NewReader(memo)
	tile := readNodes(&in, tileSize)
	if in.Err() != nil {
		return nil, errMismatch
	}
	r.tiles[tier] = numbered[node]{number, tile}
	return tile, nil
}

// node returns what is stored of a block.
func (r *reader) node(block int64) (node, error) {
	if block == r.tree.count(0) {
		return r.tree.open, nil
	}
	tile, err := r.tile(0, block/tileSize)
	if err != nil {
		return node{}, err
	}
	return tile[block%tileSize], nil
}

func (r *reader) leaves(block int64) ([]tlog.Hash, error) {
	if block == r.tree.count(0) {
		return r.tree.leaves, nil
	} else if r.block.items != nil && r.block.number == block {
		return r.block.items, nil
	}
	n, err := r.node(block)
	if err != nil {
		return nil, err
	}
	leaves, err := r.rehash(n, blockSize)
	r.block = numbered[tlog.Hash]{block, leaves}
	return leaves, err
}

// rehash reads the leaves of a block from the log.
func (r *reader) rehash(block node, count int) ([]tlog.Hash, error) {
	if count == 0 {
		return nil, nil
	}
	leaves := make([]tlog.Hash, 0, blockSize)
	_, err := r.tree.log.Read(r.ctx, block.after, events.AllKinds, count, func(record *events.Record) error {
		leaves = append(leaves, r.hasher.leaf(record))
		return nil
	})
	if err != nil && !errors.Is(err, wire.ErrMalformed) {
		return nil, err
	} else if len(leaves) < count || parityOf(marksOf(leaves)) != block.parity {
		return nil, errMismatch
	}
	return leaves, nil
}

// blockAt returns the number of the block that holds a position.
func (r *reader) blockAt(position events.Position) (int64, error) {
	if r.tree.open.after.Before(position) {
		return r.tree.count(0), nil
	}
	for top, edge := range r.tree.tiers {
		if len(edge) == 0 || !edge[0].after.Before(position) {
			continue
		}
		number := r.tree.count(top + 1)
		for tier := top; tier >= 0; tier-- {
			tile, err := r.tile(tier, number)
			if err != nil {
				return 0, err
			}
			following := sort.Search(len(tile), func(i int) bool { return !tile[i].after.Before(position) })
			number = number*tileSize + int64(max(following-1, 0))
		}
		return number, nil
	}
	return 0, errMismatch
}
