package stack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

const (
	loopback = "127.0.0.1"
	account  = "skyledger"

	waitTimeout  = 3 * time.Minute
	probeTimeout = 5 * time.Second
)

// server is one member of a stack: a folder, and a process for each node.
type server struct {
	state
	name Name
	kind kind
	dir  string
}

// start launches the nodes that are not running, and waits until the server is ready.
func (s *server) start(ctx context.Context) error {
	for node, cmd := range s.kind.commands(s) {
		if err := s.launch(node, cmd); err != nil {
			return fmt.Errorf("start %s: %w", s.name, err)
		}
	}
	return s.wait(ctx, "start", func(ctx context.Context) (bool, error) {
		for node := range s.PIDs {
			if running, err := s.daemon(node).running(); err != nil || !running {
				return false, errors.Join(err, s.daemon(node).exitError())
			}
		}
		return s.listening() && s.kind.ready(ctx, s), nil
	})
}

func (s *server) launch(node int, cmd *exec.Cmd) error {
	running, err := s.daemon(node).running()
	if running || err != nil {
		return err
	}
	cmd.Dir = s.dir
	if err := s.daemon(node).start(cmd); err != nil {
		return err
	}
	s.PIDs[node] = cmd.Process.Pid
	return s.save()
}

func (s *server) stop(ctx context.Context, signal syscall.Signal) error {
	for node := range s.PIDs {
		if err := s.daemon(node).signal(signal); err != nil {
			return fmt.Errorf("stop %s: %w", s.name, err)
		}
	}
	return s.wait(ctx, "stop", func(context.Context) (bool, error) {
		for node := range s.PIDs {
			if running, err := s.daemon(node).running(); err != nil || running {
				return false, err
			}
		}
		return true, nil
	})
}

// destroy takes no context, because it must also work after an interrupt.
func (s *server) destroy() error {
	if err := s.stop(context.Background(), syscall.SIGKILL); err != nil {
		return err
	}
	return os.RemoveAll(s.dir)
}

func (s *server) wait(ctx context.Context, action string, done func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	if err := rig.Poll(ctx, func() (bool, error) { return done(ctx) }); err != nil {
		return fmt.Errorf("%s %s: %w", action, s.name, err)
	}
	return nil
}

func (s *server) listening() bool {
	for i := range s.Ports {
		if !rig.Listening(s.addr(i))() {
			return false
		}
	}
	return true
}

func (s *server) daemon(node int) daemon {
	return daemon{pid: s.PIDs[node], files: s.path(fmt.Sprintf("node%d", node))}
}

func (s *server) addr(port int) string { return net.JoinHostPort(loopback, s.Ports[port]) }

func (s *server) program() string { return filepath.Join(s.Tools, s.kind.program) }

func (s *server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *server) write(name, text string) error {
	return os.WriteFile(s.path(name), []byte(text), 0o600)
}

// unlessBenchmark returns flags that suit tests but would slow the server.
func (s *server) unlessBenchmark(flags ...string) []string {
	if s.Benchmark {
		return nil
	}
	return flags
}
