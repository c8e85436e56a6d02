package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/backup"
	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/internal/seal"
	"github.com/skyledger/skyledger/readapi"
)

type auditCommand struct {
	Verify     verifyCommand     `cmd:"" help:"Check a bundle of evidence, or else a whole log, and name what has been altered."`
	Checkpoint checkpointCommand `cmd:"" help:"Fetch a server's checkpoint into a file, once it is proved to extend the one there."`
	Rekey      rekeyCommand      `cmd:"" help:"Forget a stopped server's checkpoints, so that it seals the log as it stands, under a new key."`
}

// publicKey is the flag that says whose signatures to believe.
type publicKey struct {
	Key string `placeholder:"KEY" help:"The public key, as GET /audit/key gives it, or a file that holds it."`
}

// verifier returns nil when no key was given.
func (f *publicKey) verifier() (key note.Verifier, err error) {
	if f.Key == "" {
		return key, nil
	}
	text, err := readSaved(f.Key)
	if err != nil {
		text = []byte(f.Key)
	}
	answer := readapi.AuditKey{Key: string(text)}
	_ = json.Unmarshal(text, &answer) // or else it is the bare key
	if key, err = note.NewVerifier(strings.Trim(answer.Key, "\" \t\n")); err != nil {
		return nil, errors.New("--key is neither a key, as GET /audit/key gives it, nor a file that holds one")
	}
	return key, nil
}

var lineEnd = regexp.MustCompile(`[ \t\r]*\n`)

// readSaved reads a small text file, undoing what an editor or a shell may have done to it.
func readSaved(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text, err = document.Text(text)
	}
	return append(lineEnd.ReplaceAll(bytes.TrimSpace(text), []byte("\n")), '\n'), err
}

func readCheckpoint(path string, key note.Verifier) (c merkle.Checkpoint, err error) {
	signed, err := readSaved(path)
	if err != nil {
		return c, err
	}
	if c, err = merkle.OpenCheckpoint(signed, key); err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// storedLog is the flags of a command that opens a log itself.
type storedLog struct {
	Data string `default:"data" type:"path" placeholder:"DIR" help:"The server's data folder (${default})."`
	Log  string `placeholder:"URL" help:"Its event log, unless that is embedded."`
}

// with lends out the log. It never makes an embedded one.
func (f *storedLog) with(ctx context.Context, use func(events.Log) error) error {
	if _, err := os.Stat(filepath.Join(f.Data, backup.LogFolder)); err != nil && f.Log == "" {
		return fmt.Errorf("%s holds no log: %w", f.Data, err)
	}
	log, err := openLog(ctx, f.Log, f.Data)
	if err != nil {
		return err
	}
	return errors.Join(use(log), log.Close())
}

// checkpoints returns the one in the data folder and those beside the log.
func (f *storedLog) checkpoints(ctx context.Context, log events.Log) ([]merkle.Checkpoint, error) {
	own, fileErr := merkle.ReadCheckpointFile(checkpointFile(f.Data, f.Log))
	kept, err := merkle.Checkpoints(ctx, log)
	return append(own, kept...), errors.Join(fileErr, err)
}

type checkpointCommand struct {
	File string `arg:"" type:"path" help:"Keep it where the server's operators cannot write."`
	remote
	publicKey
	output
}

// Run is called by kong.
func (c *checkpointCommand) Run(ctx context.Context) error {
	key, err := c.verifier()
	if err != nil {
		return err
	} else if key == nil {
		return errors.New("--key is needed: the key that you have kept, not one fetched just now")
	}
	older, err := readCheckpoint(c.File, key)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	newer, err := c.extension(ctx, &older, key)
	if err == nil {
		err = seal.WriteDurably(c.File, newer.Note)
	}
	if err != nil {
		return err
	}
	return c.print(map[string]any{"events": newer.Size, "extends": older.Size, "signedAt": newer.SignedAt},
		"Saved the checkpoint of %d events. The %d of the one before are proved unchanged in it.", newer.Size, older.Size)
}

// extension fetches today's checkpoint, and checks for itself that it extends an older one.
func (r *remote) extension(ctx context.Context, older *merkle.Checkpoint, key note.Verifier) (newer merkle.Checkpoint, err error) {
	var answer readapi.Consistency
	if err := r.call(ctx, http.MethodGet, fmt.Sprintf("/audit/consistency?from=%d", older.Size), nil, &answer); err != nil {
		return newer, err
	}
	proof, err := answer.Hashes()
	if err == nil {
		newer, err = merkle.OpenCheckpoint([]byte(answer.Checkpoint), key)
	}
	if err == nil {
		err = newer.CheckExtends(older, proof)
	}
	return newer, err
}

type rekeyCommand struct {
	storedLog
	Yes bool `required:"" env:"-" help:"Confirm that the old key's checkpoints end here, and that auditors will need the new key."`
}

// Run is called by kong.
func (c *rekeyCommand) Run(ctx context.Context) error {
	return c.with(ctx, func(log events.Log) error {
		err := errors.Join(merkle.SetCheckpoints(ctx, log, nil), os.RemoveAll(checkpointFile(c.Data, c.Log)))
		if err == nil {
			fmt.Println("The next start seals the log as it stands. GET /audit/key then gives the new key.")
		}
		return err
	})
}
