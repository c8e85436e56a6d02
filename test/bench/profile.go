package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/test/rig"
)

// startProfile records the server's CPU for the length of one run, if --profile asks for it.
// The function it returns waits until the file is saved.
func (b *bench) startProfile(ctx context.Context, s *skyledger, filename string) (wait func() error) {
	var saving errgroup.Group
	if b.Profile != "" {
		saving.Go(func() error { return b.saveProfile(ctx, s, filename) })
	}
	return saving.Wait
}

func (b *bench) saveProfile(ctx context.Context, s *skyledger, filename string) error {
	pprof := rig.Client{BaseURL: "http://" + s.pprofAddr}
	answer, err := pprof.Do(ctx, http.MethodGet, fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", b.Duration.Seconds()), nil)
	if err != nil {
		return err
	}
	if err := answer.Decode(nil); err != nil {
		return fmt.Errorf("fetch CPU profile: %w", err)
	}
	if err := os.MkdirAll(b.Profile, 0o750); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.Profile, filename), answer.Body, 0o600)
}
