package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"testing"

	"github.com/skyledger/skyledger/internal/testkit"
)

// Where a profile calls sha256.Sum256 hot, the compiler rewrites it so that each call allocates.
func TestTheProfileLeavesSHA256Out(t *testing.T) {
	packed, err := os.ReadFile("ingest.pgo")
	testkit.Must(t, err)
	in, err := gzip.NewReader(bytes.NewReader(packed))
	testkit.Must(t, err)
	profile, err := io.ReadAll(in)
	testkit.Must(t, err)
	if bytes.Contains(profile, []byte("crypto/sha256.Sum256")) {
		t.Error("ingest.pgo has samples of SHA-256; docs/performance.md says how to renew it")
	}
}
