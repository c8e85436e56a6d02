package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"
)

const rivals = 3

// The verbs of a move.
const approve, cancel, look = "approve", "cancel", "look"

// The verdicts on a command: these two, or a refusal's code.
const (
	done, unknown = "done", "unknown"

	conflict, overtaken               = "airspace_conflict", "plan_changed"
	alreadyApproved, alreadyCancelled = "plan_approved", "plan_cancelled"
)

var errNotLinearizable = errors.New("no order of these commands explains their answers")

type move struct {
	verb  string
	rival int
}

type standing int

const (
	isPending standing = iota
	// isReserved is an approval that has been decided, and so keeps others out, but that nobody was told of.
	isReserved
	isApproved
	isCancelled
)

func (s standing) holds() bool { return s == isReserved || s == isApproved }

// airspace is what a contest would be if one clerk did everything, one thing at a time.
type airspace [rivals]standing

// step reports whether a move may get a verdict here, and what then follows.
func (a airspace) step(m move, verdict string) (bool, airspace) {
	was, free := a[m.rival], !slices.ContainsFunc(a[:], standing.holds)
	switch {
	case m.verb == look:
		return verdict == [...]string{"pending", "approved", "approved", "cancelled"}[was] || was == isReserved && verdict == "pending", a
	case verdict == alreadyCancelled:
		return was == isCancelled, a
	case m.verb == cancel:
		a[m.rival] = isCancelled
		return verdict == unknown || verdict == done && was != isCancelled, a
	case verdict == alreadyApproved:
		return was.holds(), a
	case verdict == conflict:
		return was == isPending && !free, a
	case verdict == done:
		a[m.rival] = isApproved
		return was == isReserved || was == isPending && free, a
	case was == isPending && free:
		a[m.rival] = isReserved
		return verdict == unknown || verdict == overtaken, a
	}
	return verdict == unknown || verdict == overtaken && was.holds(), a
}

var model = porcupine.Model{
	Init: func() any { return airspace{} },
	Step: func(state, input, output any) (bool, any) {
		return state.(airspace).step(input.(move), output.(string))
	},
}

func (c contest) check() error {
	if porcupine.CheckOperations(model, c) {
		return nil
	}
	var story strings.Builder
	for _, op := range c {
		fmt.Fprintf(&story, "\n%d to %d: %v, %q", op.Call, op.Return, op.Input, op.Output)
	}
	return fmt.Errorf("%w:%s", errNotLinearizable, &story)
}
