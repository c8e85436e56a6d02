package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/readapi"
)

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
