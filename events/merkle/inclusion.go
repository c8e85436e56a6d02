package merkle

import (
	"bytes"
	"slices"

	"github.com/transparency-dev/merkle/compact"
	"golang.org/x/mod/sumdb/tlog"
)

// Leaf is an event, as the tree has it.
type Leaf struct {
	Index     int64  `json:"index"` // from 0
	Canonical []byte `json:"canonical"`
}

// Inclusion proves that events are in the log of a checkpoint. They share it, so no hash is given or worked out twice.
type Inclusion struct {
	Leaves []Leaf // in the log's order
	// Between is the roots of the largest complete subtrees that hold none of the leaves, from left to right.
	Between []byte
}

var ranges = compact.RangeFactory{Hash: func(left, right []byte) []byte {
	parent := tlog.NodeHash(tlog.Hash(left), tlog.Hash(right))
	return parent[:]
}}

// LeadsTo builds the whole tree of the leaves and what lies between them, and compares its root.
func (p *Inclusion) LeadsTo(c *Checkpoint) bool {
	built, unused := ranges.NewEmptyRange(0), p.Between
	var roots [][]byte
	fillUntil := func(index int64) bool {
		if index < int64(built.End()) || index > c.Size {
			return false
		}
		size := min(compact.RangeSize(built.End(), uint64(index)), len(unused)/tlog.HashSize) * tlog.HashSize
		roots, unused = slices.AppendSeq(roots[:0], slices.Chunk(unused[:size], tlog.HashSize)), unused[size:]
		gap, err := ranges.NewRange(built.End(), uint64(index), roots)
		return err == nil && built.AppendRange(gap, nil) == nil
	}
	for _, leaf := range p.Leaves {
		if hash := tlog.RecordHash(leaf.Canonical); !fillUntil(leaf.Index) || built.Append(hash[:], nil) != nil {
			return false
		}
	}
	if !fillUntil(c.Size) || len(unused) > 0 {
		return false
	}
	root, err := built.GetRootHash(nil)
	return err == nil && (c.Size == 0 || bytes.Equal(root, c.Root[:]))
}
