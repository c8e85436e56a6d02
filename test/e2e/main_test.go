// Package e2e drives the real binary over HTTP, as its users do.
//
// Most tests share one deployment, each in a tenant of its own. SKYLEDGER_TEST_BINARY names
// a ready binary to test; without it one is built, with the race detector if the tests have it.
// SKYLEDGER_TEST_ON, mysql or esdb, runs the suite on the production stack with that log.
package e2e

import (
	"log"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	s := new(suite)
	common = deploy(s, settings{})
	s.failed = m.Run() != 0
	s.end()
}

// suite owns the shared deployment, as a test owns its own.
type suite struct {
	cleanups []func()
	failed   bool
}

func (*suite) Helper()                         {}
func (*suite) Logf(format string, args ...any) { log.Printf(format, args...) }
func (s *suite) Failed() bool                  { return s.failed }
func (s *suite) Cleanup(cleanup func())        { s.cleanups = append(s.cleanups, cleanup) }

// Skipf fails: whoever asked for a stack must not be told that the suite passed without it.
func (s *suite) Skipf(format string, args ...any) { s.Fatalf(format, args...) }

func (s *suite) Fatalf(format string, args ...any) {
	s.Logf(format, args...)
	s.failed = true
	s.end()
}

func (s *suite) TempDir() string {
	dir, err := os.MkdirTemp("", "skyledger-e2e-")
	if err != nil {
		s.Fatalf("%v", err)
	}
	s.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			s.Fatalf("%v", err)
		}
	})
	return dir
}

// end takes each cleanup off before running it, since one that fails comes back here.
func (s *suite) end() {
	for len(s.cleanups) > 0 {
		last := len(s.cleanups) - 1
		cleanup := s.cleanups[last]
		s.cleanups = s.cleanups[:last]
		cleanup()
	}
	if s.failed {
		os.Exit(1)
	}
}
