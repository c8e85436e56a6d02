package stack_test

import (
	"context"
	"errors"
	"testing"

	"github.com/skyledger/skyledger/test/rig"
	"github.com/skyledger/skyledger/test/stack"
	"github.com/skyledger/skyledger/test/stack/stacktest"
)

func TestAServerComesBackOnItsPort(t *testing.T) {
	for _, name := range stack.Names() {
		t.Run(string(name), func(t *testing.T) {
			owner := stacktest.Private(t, name)
			addr, err := owner.Addr(name)
			check(t, err)

			other := stack.Stack{Dir: owner.Dir} // all that another process knows
			for _, end := range []func(context.Context, stack.Name) error{other.Kill, other.Stop} {
				check(t, end(t.Context(), name))
				if rig.Listening(addr)() {
					t.Fatal("still listening after it was ended")
				}
				check(t, other.Start(t.Context(), name))
				if !rig.Listening(addr)() {
					t.Fatal("not listening after Start")
				}
			}
		})
	}
}

func TestAGivenServerCannotBeStopped(t *testing.T) {
	s := stacktest.Private(t, stack.Redis)
	t.Setenv(stack.Redis.Variable(), "redis://given.invalid")
	if err := s.Stop(t.Context(), stack.Redis); !errors.Is(err, stack.ErrNotOurs) {
		t.Fatalf("got %v, want ErrNotOurs", err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
