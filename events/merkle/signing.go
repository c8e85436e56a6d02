package merkle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/internal/durable"
	"github.com/skyledger/skyledger/internal/seal"
)

// mostSigners bounds the checkpoints kept beside a log whose nodes have had many secret keys.
const mostSigners = 8

// ErrNoSecret means that no secret key was given, and that none can be kept in a file.
var ErrNoSecret = errors.New("nothing can be signed without --secret-key")

// signing holds the rule that makes a checkpoint worth something: a tree is signed only
// once it is shown to extend every checkpoint that can be found.
type signing struct {
	log      events.Log
	secret   *seal.Key
	file     string
	perRound int
	progress *await.Value[progress]

	memo    []byte       // the edge, as last read or written
	kept    []Checkpoint // those in it
	anchors []Checkpoint // those that the tree has yet to be held to
	tree    *tree        // nil when it must be loaded
	sealed  *Sealed

	halt       *LogFinding // leaves no tree to go on with
	fileFailed bool
}

// catchUp seals to the head. A tree that is in doubt is mended first.
func (s *signing) catchUp(ctx context.Context, doubt bool) (err error) {
	if finding := s.progress.Get().finding; doubt && finding != nil {
		return finding
	} else if doubt {
		s.anchors = append(s.anchors, s.sealed.Checkpoint)
		err = s.mend(ctx)
	}
	for more := true; more && err == nil; {
		more, err = s.round(ctx)
	}
	return err
}

// round seals a batch of events, and reports whether more may be waiting.
func (s *signing) round(ctx context.Context) (more bool, err error) {
	if s.halt != nil {
		return false, s.halt
	}
	if more, err = s.advance(ctx); errors.Is(err, errMismatch) {
		s.tree = nil
		if !s.progress.Get().rebuilding {
			more, err = true, s.mend(ctx)
		}
		if s.halt, _ = errors.AsType[*LogFinding](err); s.halt != nil && s.sealed == nil {
			secret, _ := s.secret.Text(false) // without it there is no key to show
			s.progress.Update(func(p *progress) { p.key = KeyOf(secret, s.anchors...) })
		}
	}
	if ctx.Err() == nil {
		s.progress.Update(func(p *progress) {
			if err != nil && p.err == nil && s.halt == nil {
				slog.Warn("will retry", "job", "seal the log", "error", err)
			}
			p.err, p.sealed, p.rebuilding = err, s.sealed, p.rebuilding && s.tree != nil && len(s.anchors) > 0
		})
	}
	return more, err
}

func (s *signing) advance(ctx context.Context) (more bool, err error) {
	memo, err := s.log.Recall(ctx, edgeKey)
	if err == nil && (s.tree == nil || !bytes.Equal(memo, s.memo)) {
		err = s.load(ctx, memo)
	}
	if err == nil {
		more, err = s.tree.grow(ctx, s.perRound)
	}
	if err != nil || more && slices.ContainsFunc(s.anchors, func(c Checkpoint) bool { return c.Size > s.tree.size }) {
		return more, err
	}
	if err := s.tree.checkExtends(ctx, s.anchors); err != nil {
		return false, err
	}
	if len(s.anchors) == 0 && s.sealed != nil && s.sealed.Size == s.tree.size {
		return false, nil
	}
	stored, err := s.sign(ctx)
	return more || !stored, err
}

// load takes up the stored tree, at the start or after another node has moved it. A rebuild goes on with its own.
func (s *signing) load(ctx context.Context, memo []byte) (err error) {
	var t *tree
	s.kept, t = readEdge(s.log, memo)
	if s.memo = memo; s.tree != nil && s.progress.Get().rebuilding {
		return nil
	}
	s.tree, s.anchors = nil, slices.Clone(s.kept)
	if s.sealed != nil {
		s.anchors = append(s.anchors, s.sealed.Checkpoint)
	} else if own, err := ReadCheckpointFile(s.file); err != nil {
		return err
	} else {
		s.anchors = append(own, s.anchors...)
	}

	if t == nil && len(s.anchors) > 0 {
		return errMismatch
	} else if len(s.anchors) == 0 {
		s.tree = &tree{log: s.log}
		return nil
	}
	if held, err := s.log.Holds(ctx, t.last); err == nil && !held {
		return errMismatch
	}
	if t.leaves, err = newReader(ctx, t).rehash(t.open, int(t.size%blockSize)); err == nil {
		s.tree = t
	}
	return err
}

// mend starts the tree again from the first event. It verifies first, so that the
// tiles which can name the place of an alteration are never overwritten.
func (s *signing) mend(ctx context.Context) error {
	s.progress.Update(func(p *progress) { p.rebuilding = true })
	slog.Warn("the audit tree is missing or does not match; verifying the log")
	verdict, err := Verify(ctx, s.log, s.anchors, nil)
	if err == nil && verdict.Intact {
		s.tree = &tree{log: s.log}
		return nil
	}
	s.progress.Update(func(p *progress) { p.rebuilding = false })
	if err != nil {
		return err
	}
	s.report(verdict.Finding)
	return verdict.Finding
}

func (s *signing) report(finding *LogFinding) {
	if finding != nil {
		slog.Error(finding.Error())
	}
	s.progress.Update(func(p *progress) { p.finding = finding })
}

// sign makes a checkpoint. Of the nodes that race to make a log's first, all but one must try again.
func (s *signing) sign(ctx context.Context) (done bool, err error) {
	key, fresh, err := s.key()
	if err != nil {
		return false, err
	}
	root, err := s.tree.root(ctx)
	if err != nil {
		return false, err
	}
	checkpoint, err := key.checkpoint(s.tree.size, root)
	if err != nil {
		return false, err
	}

	kept := slices.DeleteFunc(slices.Clone(s.kept), func(c Checkpoint) bool { return c.Origin == checkpoint.Origin })
	// Two nodes that each answered the other's checkpoint with one of their own would never stop.
	if at := slices.IndexFunc(s.kept, func(c Checkpoint) bool { return c.Size == s.tree.size && c.SignedBy(key.Verifier) }); at >= 0 && !s.progress.Get().rebuilding {
		checkpoint = s.kept[at]
	} else {
		kept = append(kept[max(0, len(kept)-mostSigners+1):], checkpoint)
		memo := appendEdge(kept, s.tree)
		if won, err := s.log.Swap(ctx, edgeKey, s.memo, memo); err != nil || fresh && !won {
			return false, err
		} else if won {
			s.memo, s.kept = memo, kept
		}
	}

	if fresh && len(s.anchors) > 0 {
		slog.Warn("the log's checkpoints stem from another secret key, so this node signs with a key of its own; give all nodes the same --secret-key", "key", key.Public)
	} else if fresh {
		slog.Info("made the key that signs checkpoints", "key", key.Public)
	}
	s.sealed, s.anchors = &Sealed{checkpoint, key, s.tree.frozen()}, nil
	s.progress.Update(func(p *progress) { p.key = key })
	// A node with no disk of its own still has the checkpoint in memory and beside the log.
	if err := durable.WriteFile(s.file, checkpoint.Note); err != nil && !s.fileFailed {
		s.fileFailed = true
		slog.Warn("cannot keep checkpoints in the data folder", "error", err)
	}
	return true, nil
}

func (s *signing) key() (key *Key, fresh bool, err error) {
	if s.sealed != nil {
		return s.sealed.Key, false, nil
	}
	secret, err := s.secret.Text(true)
	if err != nil {
		return nil, false, fmt.Errorf("%w: %w", ErrNoSecret, err)
	}
	if key = KeyOf(secret, s.anchors...); key != nil {
		return key, false, nil
	}
	key, err = newKey(secret)
	return key, true, err
}

// ReadCheckpointFile returns the checkpoint in a sealer's file, if there is one.
func ReadCheckpointFile(path string) ([]Checkpoint, error) {
	signed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c, err := ParseCheckpoint(signed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return []Checkpoint{c}, nil
}
