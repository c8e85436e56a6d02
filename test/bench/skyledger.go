package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/skyledger/skyledger/test/rig"
)

// skyledger is the server under test, with the workload's tenant in it.
type skyledger struct {
	*rig.Server
	tenant    rig.Client // the tenant's admin
	gateway   endpoint
	pprofAddr string
}

// withSkyledger runs use against a new server that knows the fences and the given number of drones,
// then stops it cleanly.
func (b *bench) withSkyledger(ctx context.Context, drones int, use func(*skyledger) error, env ...string) error {
	return b.withSkyledgerIn(ctx, region, drones, use, env...)
}

func (b *bench) withSkyledgerIn(ctx context.Context, a area, drones int, use func(*skyledger) error, env ...string) error {
	return b.withEmptySkyledger(ctx, func(s *skyledger) error {
		if err := s.setUpTenant(ctx, b.Seed, drones, a); err != nil {
			return fmt.Errorf("set up the tenant: %w", err)
		}
		return use(s)
	}, env...)
}

// withEmptySkyledger leaves the tenant to use. Every scenario gets its server here.
func (b *bench) withEmptySkyledger(ctx context.Context, use func(*skyledger) error, env ...string) error {
	dir, err := os.MkdirTemp(b.scratch, "skyledger-")
	if err != nil {
		return err
	}
	s := new(skyledger)
	config := rig.Config{Binary: b.Binary, DataDir: dir, Env: env}
	if b.Profile != "" {
		if s.pprofAddr, err = rig.FreeAddr(); err != nil {
			return err
		}
		config.Args = append(config.Args, "--pprof", s.pprofAddr)
	}
	if s.Server, err = rig.Start(ctx, config); err != nil {
		return err
	}
	return s.stopAfter(func() error { return use(s) })
}

// stopAfter ends the server whatever becomes of work. A failure quotes the server's side of it.
func (s *skyledger) stopAfter(work func() error) error {
	if err := work(); err != nil {
		return errors.Join(err, s.Kill(), fmt.Errorf("the server's last output:\n%s", s.LastOutput()))
	}
	return s.Stop()
}

// caughtUp waits for every view.
func (s *skyledger) caughtUp(ctx context.Context) error {
	return s.Admin.WaitCaughtUp(ctx)
}

// resume starts a server that has ended, and waits until it is as good as before.
func (s *skyledger) resume(ctx context.Context) error {
	if err := s.Restart(ctx); err != nil {
		return err
	}
	return s.caughtUp(ctx)
}

// ingest sends at least the given number of points and waits for the views. It returns the exact number.
func (s *skyledger) ingest(ctx context.Context, load *generator, points int) (int, error) {
	sent, err := load.sendPoints(ctx, points)
	if err != nil {
		return 0, err
	}
	return sent, s.caughtUp(ctx)
}
