package stack_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/skyledger/skyledger/test/rig"
	"github.com/skyledger/skyledger/test/servers"
	"github.com/skyledger/skyledger/test/stack"
)

func TestAServerComesBackOnItsPort(t *testing.T) {
	for _, name := range stack.Names() {
		t.Run(string(name), func(t *testing.T) {
			owner := private(t, name)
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
	s := private(t, stack.Redis)
	t.Setenv(stack.Redis.Variable(), "redis://given.invalid")
	if err := s.Stop(t.Context(), stack.Redis); !errors.Is(err, stack.ErrNotOurs) {
		t.Fatalf("got %v, want ErrNotOurs", err)
	}
}

// private starts a stack of one server, so that other tests keep theirs.
func private(t *testing.T, name stack.Name) stack.Stack {
	servers.URL(t, "STACK_DIR") // too slow for a plain `make test`
	tools, err := filepath.Abs("../../.tools")
	check(t, err)
	s := stack.Stack{Dir: t.TempDir(), Tools: tools}
	if !s.Installed(name) {
		t.Skipf("%s is not installed", name)
	}
	t.Setenv(name.Variable(), "")
	t.Cleanup(func() { check(t, s.Down()) })
	check(t, s.Up(t.Context(), name))
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
