package merkle

import (
	"context"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/events"
)

// provers work side by side, since most of a proof's time is spent waiting for a log on a server.
const provers = 4

// Sealed is the tree as it stood at a checkpoint. It is safe for concurrent use.
type Sealed struct {
	Checkpoint
	Key  *Key
	tree *tree
}

// Inclusion proves that an event is in the log of a checkpoint.
type Inclusion struct {
	Index     int64            `json:"index"` // from 0
	Canonical []byte           `json:"canonical"`
	Proof     tlog.RecordProof `json:"proof"`
}

// Check checks the proof.
func (i *Inclusion) Check(c *Checkpoint) error {
	return tlog.CheckRecord(i.Proof, c.Size, c.Root, i.Index, tlog.RecordHash(i.Canonical))
}

// Prove returns a checked proof for each record. It is quickest when they are in the log's order.
func (s *Sealed) Prove(ctx context.Context, records []events.Record) ([]Inclusion, error) {
	proofs := make([]Inclusion, len(records))
	group, ctx := errgroup.WithContext(ctx)
	for part := range provers {
		group.Go(func() (err error) {
			r := newReader(ctx, s.tree)
			for i := part * len(records) / provers; i < (part+1)*len(records)/provers && err == nil; i++ {
				proofs[i], err = s.prove(r, &records[i])
			}
			return err
		})
	}
	return proofs, group.Wait()
}

func (s *Sealed) prove(r *reader, record *events.Record) (Inclusion, error) {
	block, err := r.blockAt(record.Position)
	if err != nil {
		return Inclusion{}, err
	}
	leaves, err := r.leaves(block)
	if err != nil {
		return Inclusion{}, err
	}
	at := slices.Index(leaves, r.hasher.leaf(record))
	if at < 0 {
		return Inclusion{}, errMismatch
	}
	inclusion := Inclusion{Index: block*blockSize + int64(at), Canonical: record.AppendCanonical(nil)}
	if inclusion.Proof, err = tlog.ProveRecord(s.Size, inclusion.Index, r); err == nil && inclusion.Check(&s.Checkpoint) != nil {
		err = errMismatch
	}
	return inclusion, err
}

// ProveExtends returns the proof that the tree extends what it was at a size, which is at most its own.
func (s *Sealed) ProveExtends(ctx context.Context, size int64) (tlog.TreeProof, error) {
	proof, _, err := s.tree.proveExtends(ctx, size)
	return proof, err
}

// proveExtends also returns the root that the tree had. The proof vouches for the tiles that gave it.
func (t *tree) proveExtends(ctx context.Context, size int64) (proof tlog.TreeProof, older tlog.Hash, err error) {
	r := newReader(ctx, t)
	if older, err = tlog.TreeHash(size, r); err != nil || size == 0 {
		return tlog.TreeProof{}, older, err
	}
	root, err := t.root(ctx)
	if err == nil {
		proof, err = tlog.ProveTree(t.size, size, r)
	}
	if err == nil && tlog.CheckTree(proof, t.size, root, size, older) != nil {
		err = errMismatch
	}
	return proof, older, err
}

// checkExtends returns errMismatch unless the tree extends every one of the checkpoints.
func (t *tree) checkExtends(ctx context.Context, checkpoints []Checkpoint) error {
	for _, c := range checkpoints {
		if c.Size > t.size {
			return errMismatch
		}
		if _, root, err := t.proveExtends(ctx, c.Size); err != nil {
			return err
		} else if root != c.Root {
			return errMismatch
		}
	}
	return nil
}
