// Package e2e drives the real binary over HTTP, as its users do.
//
// Most tests share one deployment, each in a tenant of its own. SKYLEDGER_TEST_BINARY names
// a ready binary to test; without it one is built, with the race detector if the tests have it.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

const moduleRoot = "../.."

var (
	binary  = os.Getenv("SKYLEDGER_TEST_BINARY")
	scratch string // holds the binary and every deployment's data
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	if scratch, err = os.MkdirTemp("", "skyledger-e2e-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	if binary == "" {
		binary = filepath.Join(scratch, "skyledger")
		if err := build(binary); err != nil {
			return err
		}
	}
	if common, err = launch(context.Background(), settings{}); err != nil {
		return err
	}
	if m.Run() != 0 {
		log.Printf("the shared deployment's last output:\n%s", common.output())
	}
	return common.stop()
}

func build(output string) error {
	args := []string{"build", "-o", output}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	cmd := exec.CommandContext(context.Background(), "go", append(args, "./cmd/skyledger")...)
	cmd.Dir = moduleRoot
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build the server: %w\n%s", err, said)
	}
	return nil
}

// dependOnSources keeps go test from reusing a pass after the server has changed. The suite imports
// none of it, so the cache knows only of the folders that a running test has listed.
var dependOnSources = sync.OnceValue(func() error {
	return filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != moduleRoot && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
})
