package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/skyledger/skyledger/test/stack"
)

// interruptGrace is how long an interrupted command has to exit before it is killed.
const interruptGrace = 10 * time.Second

type selection struct {
	Only []stack.Name `enum:"${servers}" placeholder:"NAME" help:"Servers to start, of ${servers}. All that are installed by default."`
}

// start brings the servers up and returns the variables that point tests at them.
func (sel selection) start(ctx context.Context, s stack.Stack) ([]string, error) {
	var names []stack.Name
	for _, name := range stack.Names() {
		switch {
		case len(sel.Only) > 0 && !slices.Contains(sel.Only, name):
		case s.External(name):
			log.Printf("not starting %s: %s is set", name, name.Variable())
		case !s.Installed(name):
			log.Printf("not starting %s: run scripts/install-servers.sh to install it", name)
		default:
			names = append(names, name)
		}
	}
	if err := s.Up(ctx, names...); err != nil {
		return nil, err
	}
	return s.TestEnv()
}

type up struct{ selection }

// Run prints nothing but export lines to stdout, so that a shell can evaluate it.
func (u up) Run(ctx context.Context, s stack.Stack) error {
	testEnv, err := u.start(ctx, s)
	if err != nil {
		return err
	}
	productEnv, err := s.ProductEnv()
	if err != nil {
		return err
	}
	for _, variable := range append(testEnv, productEnv...) {
		name, value, _ := strings.Cut(variable, "=")
		if _, err := fmt.Printf("export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`)); err != nil {
			return err
		}
	}
	return nil
}

type down struct{}

// Run succeeds when nothing is up.
func (down) Run(s stack.Stack) error { return s.Down() }

type run struct {
	selection
	Command []string `arg:"" help:"The command and its arguments, after --."`
}

// Run gives the command only the tests' variables: the product's would change what a test starts.
func (r run) Run(ctx context.Context, s stack.Stack) (err error) {
	empty, err := s.Empty()
	if err != nil {
		return err
	}
	if empty {
		defer func() { err = errors.Join(err, s.Down()) }()
	}
	env, err := r.start(ctx, s)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, r.Command[0], r.Command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = interruptGrace
	return cmd.Run()
}
