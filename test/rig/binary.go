package rig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// Binary returns the path of the skyledger to test: SKYLEDGER_TEST_BINARY, or else one built once
// for this process, with the race detector if this process has it.
// Called from a running test, it also keeps go test from reusing a pass after the sources change.
func Binary() (string, error) {
	if ready := os.Getenv("SKYLEDGER_TEST_BINARY"); ready != "" {
		return ready, nil
	}
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	if err := listSources(root); err != nil {
		return "", err
	}
	return buildOnce()
}

var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.CommandContext(context.Background(), "go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod))), nil
})

// buildOnce builds to a fixed, ignored path, so that nobody has to clean up.
var buildOnce = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	race := hasRaceDetector()
	binary := filepath.Join(root, ".tools", "test", fmt.Sprintf("race-%t", race), "skyledger")
	// Other test processes may be running the binary, so it is replaced in one step.
	draft := fmt.Sprintf("%s.%d", binary, os.Getpid())
	cmd := exec.CommandContext(context.Background(), "go", "build", fmt.Sprintf("-race=%t", race), "-o", draft, "./cmd/skyledger")
	cmd.Dir = root
	if said, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the server: %w\n%s", err, said)
	}
	return binary, os.Rename(draft, binary)
})

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// listSources lists every folder of the module. Tests of the binary import none of its code,
// so the test cache knows only of the folders that they have listed.
func listSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
