package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/skyledger/skyledger/test/rig"
)

// command runs the program as the deployment's operator.
func (d *deployment) command(t *testing.T, args ...string) error {
	binary, err := rig.Binary()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(patiently(t), binary, args...)
	cmd.Env = []string{"SKYLEDGER_URL=" + d.operator().BaseURL, "SKYLEDGER_TOKEN=" + d.operator().Token}
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w: %.2000s", args, err, said)
	}
	return nil
}

// witness keeps the first key and the last checkpoint, and fails unless the log has only grown since.
func (d *deployment) witness(t *testing.T) error {
	key := filepath.Join(d.kept, "key")
	if _, err := os.Stat(key); errors.Is(err, fs.ErrNotExist) {
		var answer json.RawMessage
		if err := d.operator().Get(patiently(t), api+"/audit/key", &answer); err != nil {
			return err
		}
		must(t, os.WriteFile(key, answer, 0o600))
	}
	return d.command(t, "audit", "checkpoint", filepath.Join(d.kept, "checkpoint"), "--key", key)
}

// reconcile compares every row of the views with what a replay of the log gives.
func (d *deployment) reconcile(t *testing.T) error {
	return d.command(t, "reconcile")
}

// audited tries again where a server may be busy. An altered log or a wrong row would stay as it is.
func audited(t *testing.T, w world) {
	eventually(t, "the log extends its last checkpoint", func() error { return w.witness(t) })
	eventually(t, "the log verifies", func() error {
		return w.command(t, "audit", "verify", "--url", w.operator().BaseURL)
	})
	eventually(t, "the views agree with the log", func() error { return w.reconcile(t) })
}
