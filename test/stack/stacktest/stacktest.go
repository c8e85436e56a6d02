// Package stacktest gives a test servers that it may stop or damage, so that other tests keep theirs.
package stacktest

import (
	"path/filepath"
	"testing"

	"github.com/skyledger/skyledger/test/servers"
	"github.com/skyledger/skyledger/test/stack"
)

// Private starts a stack that lasts as long as the test, whose package must be two folders deep.
func Private(t *testing.T, names ...stack.Name) stack.Stack {
	t.Helper()
	servers.URL(t, "STACK_DIR") // too slow for a plain `make test`
	for _, name := range names {
		t.Setenv(name.Variable(), "")
	}
	return Start(t, stack.Stack{}, names...)
}

// Start is Private for a caller that has settings of its own, and has seen to it that no variable names other servers.
func Start(t *testing.T, s stack.Stack, names ...stack.Name) stack.Stack {
	t.Helper()
	tools, err := filepath.Abs("../../.tools")
	if err != nil {
		t.Fatal(err)
	}
	s.Dir, s.Tools = t.TempDir(), tools
	for _, name := range names {
		if !s.Installed(name) {
			t.Skipf("%s is not installed", name)
		}
	}
	t.Cleanup(func() {
		if err := s.Down(); err != nil {
			t.Error(err)
		}
	})
	if err := s.Up(t.Context(), names...); err != nil {
		t.Fatal(err)
	}
	return s
}
