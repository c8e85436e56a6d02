package merkle

import (
	"errors"
	"slices"
	"testing"

	"github.com/skyledger/skyledger/events"
)

func onEachBackend(t *testing.T, test func(*testing.T, *backend)) {
	t.Parallel()
	for name, open := range map[string]func(testing.TB) *backend{"pebble": onPebble, "mysql": onMySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

// commitOf returns the records that share a commit with the i-th.
func commitOf(all []events.Record, i int) (number uint64, records []events.Record) {
	number = all[i].Position.Commit
	return number, slices.DeleteFunc(slices.Clone(all), func(r events.Record) bool { return r.Position.Commit != number })
}

func change(c []events.Record) []events.Record {
	c[10].Data = []byte(`{"n":-1}`)
	return c
}

func TestVerifyNamesThePlace(t *testing.T) {
	onEachBackend(t, func(t *testing.T, b *backend) {
		all := fill(t, b.log, events.PlanKind, 2*blockSize+40)
		checkpoints := []Checkpoint{sealOnce(t, b.log, t.TempDir()).Checkpoint}
		verify := func() LogVerdict {
			verdict, err := Verify(t.Context(), b.log, checkpoints, nil)
			must(t, err)
			return verdict
		}

		for name, tc := range map[string]struct {
			do          func(commit []events.Record) []events.Record
			edit        Edit
			first, last int64 // in the commit, from 1
		}{
			"data":    {change, Changed, 11, 11},
			"secret":  {func(c []events.Record) []events.Record { c[0].Secret = []byte("s"); return c }, Changed, 1, 1},
			"removed": {func(c []events.Record) []events.Record { return slices.Delete(c, 20, 21) }, Removed, 21, 21},
			"swapped": {func(c []events.Record) []events.Record { c[3], c[30] = c[30], c[3]; return c }, Reordered, 4, 31},
			"inserted": {func(c []events.Record) []events.Record {
				return slices.Insert(c, 7, events.Record{Stream: "plan-default/forged", Revision: 1, Origin: c[0].Origin})
			}, Inserted, 8, 8},
		} {
			for _, at := range []int{blockSize, 2 * blockSize} { // in a full block, and in the unfinished one
				number, commit := commitOf(all, at)
				b.store(number, tc.do(slices.Clone(commit)))
				if got := verify(); got.Intact || got.Finding.Edit != tc.edit ||
					got.Finding.First.Number != int64(at)+tc.first || got.Finding.Last.Number != int64(at)+tc.last {
					t.Errorf("%s after event %d: got %+v; want %s from %d to %d", name, at, got.Finding, tc.edit, tc.first, tc.last)
				}
				b.store(number, commit)
			}
		}

		for at, first := range map[int]int64{blockSize: blockSize + 1, 2 * blockSize: 2 * blockSize} { // the last leaves no event after it
			number, commit := commitOf(all, at)
			b.store(number, nil)
			if got := verify(); got.Intact || got.Finding.Edit != Removed || got.Finding.First.Number != first {
				t.Errorf("without the commit after event %d: got %+v; want it missed there", at, got.Finding)
			}
			b.store(number, commit)
		}
		if got, want := verify(), (LogVerdict{Intact: true, Events: int64(len(all)), Sealed: int64(len(all))}); got != want {
			t.Errorf("mended: got %+v; want %+v", got, want)
		}
	})
}

func TestAlteredLogIsNeverBlessed(t *testing.T) {
	onEachBackend(t, func(t *testing.T, b *backend) {
		dir, all := t.TempDir(), fill(t, b.log, events.PlanKind, 3*blockSize+40)
		genuine := sealOnce(t, b.log, dir)
		refuses := func(why, dir string, records ...events.Record) {
			t.Helper()
			node := start(t, b.log, secret, dir)
			defer node.stop()
			_, _, err := node.prove(records...)
			if _, altered := errors.AsType[*LogFinding](err); !altered || node.Status(t.Context()).State != Altered || node.Key().Public != genuine.Key.Public {
				t.Fatalf("%s: got %v and %+v; want a finding", why, err, node.Status(t.Context()))
			}
		}

		b.dropTree()
		if again := sealOnce(t, b.log, dir); again.Root != genuine.Root || again.Key.Public != genuine.Key.Public {
			t.Fatal("an intact log must get its tree and its key back")
		}

		number, commit := commitOf(all, blockSize)
		forged := change(slices.Clone(commit))
		b.store(number, forged)
		refuses("proving the changed event", dir, forged[10])
		if sealOnce(t, b.log, dir).Root != genuine.Root {
			t.Fatal("the tree must stay that of the genuine log")
		}

		b.dropTree()
		refuses("with only the file left", dir)
		must(t, SetCheckpoints(t.Context(), b.log, []Checkpoint{genuine.Checkpoint}))
		refuses("with only the checkpoint beside the log left", t.TempDir())

		// With nothing left, the log is new to the sealer, and so is the key.
		b.dropTree()
		if fresh := sealOnce(t, b.log, t.TempDir()); fresh.SignedBy(genuine.Key.Verifier) {
			t.Fatal("the old key has signed the altered log")
		}
		refuses("with a tree that was made to fit", dir)

		// Nor does a made-up checkpoint bring the old key back.
		madeUp, err := ParseCheckpoint([]byte((&Checkpoint{Origin: genuine.Origin, Root: plainRoot(t, nil)}).text() + "\n"))
		must(t, err)
		must(t, SetCheckpoints(t.Context(), b.log, []Checkpoint{madeUp}))
		if sealOnce(t, b.log, t.TempDir()).SignedBy(genuine.Key.Verifier) {
			t.Fatal("an unsigned checkpoint has revived the old key")
		}
	})
}
