package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/commands/intake"
	"github.com/skyledger/skyledger/commands/recorder"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/bus"
	"github.com/skyledger/skyledger/events/pebblelog"
	"github.com/skyledger/skyledger/outbox"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/latest"
	"github.com/skyledger/skyledger/projections/reports"
	"github.com/skyledger/skyledger/projections/tracks"
	"github.com/skyledger/skyledger/readapi"
	"github.com/skyledger/skyledger/registry"
	"github.com/skyledger/skyledger/rest"
)

// node is all the parts of one server, wired together.
type node struct {
	api       *rest.API
	setupCode string

	bus     bus.Bus
	views   readapi.Views
	workers []func(context.Context)
	closers []func() error
}

func openNode(ctx context.Context, c *serveCommand) (*node, error) {
	n := new(node)
	if err := n.open(ctx, c); err != nil {
		return nil, errors.Join(err, n.close())
	}
	return n, nil
}

func (n *node) open(ctx context.Context, c *serveCommand) error {
	if err := os.MkdirAll(c.Data, 0o700); err != nil {
		return err
	}
	log, err := pebblelog.Open(filepath.Join(c.Data, "log"))
	if err != nil {
		return err
	}
	n.bus = bus.NewEmbedded()
	n.closers = append(n.closers, log.Close, n.bus.Close)
	if err := n.openViews(ctx, log, filepath.Join(c.Data, "views")); err != nil {
		return err
	}

	reg := registry.New(log, c.AdminToken)
	write := commands.New(log, reg)
	if err := write.EnsureDefaultTenant(ctx); err != nil {
		return err
	}
	head, err := log.Head(ctx)
	if err != nil {
		return err
	}
	silence := watch.SilenceLimits{events.Drone: c.SilenceDrone, events.Vehicle: c.SilenceVehicle, events.Equipment: c.SilenceEquipment}
	sink := intake.NewLocal(recorder.New(log, reg, silence), c.IntakeQueue)
	n.closers = append(n.closers, sink.Close)
	carrier := commands.NewCarrier(log)
	n.workers = append(n.workers, reg.Follow, sink.Run, carrier.Run, write.ExpirePlans,
		func(ctx context.Context) { outbox.Relay(ctx, log, n.bus) })

	n.api = rest.New(reg, version)
	n.setupCode = write.RouteSetup(n.api)
	write.Route(n.api)
	commands.RouteTelemetry(n.api, intake.New(reg, sink))
	reads := &readapi.Reads{Log: log, Registry: reg, Views: n.views, Carrier: carrier, Silence: silence, Floor: head.Position}
	reads.Route(n.api)
	n.routeProbes(reads)
	return nil
}

func (n *node) openViews(ctx context.Context, log events.Log, dir string) error {
	db, err := reports.OpenSQLite(ctx, filepath.Join(dir, "reports.db"))
	if err != nil {
		return err
	}
	n.closers = append(n.closers, db.Close)
	n.views = readapi.Views{
		Latest:  projections.New(log, latest.Embedded(filepath.Join(dir, "latest"))),
		Tracks:  projections.New(log, tracks.Embedded(filepath.Join(dir, "tracks"))),
		Devices: projections.New(log, db.Devices()),
		Fences:  projections.New(log, db.Fences()),
		Plans:   projections.New(log, db.Plans()),
		Alerts:  projections.New(log, db.Alerts()),
	}
	for _, view := range n.views.All() {
		n.workers = append(n.workers, view.Run)
	}
	return nil
}

func (n *node) routeProbes(reads *readapi.Reads) {
	ok := func(w http.ResponseWriter, _ *http.Request) {
		rest.Write(w, http.StatusOK, "application/json", []byte(`{"status":"ok"}`))
	}
	n.api.Get("/healthz", ok)
	n.api.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		if reads.Ready(r.Context()) {
			ok(w, r)
		} else {
			rest.WriteError(w, domain.Refuse(domain.Unavailable, "not_ready", "the views are catching up with the log"))
		}
	})
}

// work runs everything that follows the log, until ctx ends.
func (n *node) work(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return projections.Route(ctx, n.bus, n.views.All()) })
	for _, worker := range n.workers {
		group.Go(func() error {
			worker(ctx)
			return nil
		})
	}
	return group.Wait()
}

func (n *node) close() error {
	var err error
	for _, closeOne := range slices.Backward(n.closers) {
		err = errors.Join(err, closeOne())
	}
	return err
}
