// Package node wires the parts of one server process together, and runs them.
package node

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/skyledger/skyledger/admin"
	"github.com/skyledger/skyledger/admin/monitor"
	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/commands/httpapi"
	"github.com/skyledger/skyledger/commands/removal"
	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/bus"
	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/archive"
	"github.com/skyledger/skyledger/events/store/lease"
	"github.com/skyledger/skyledger/events/store/upgrade"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/internal/kafkaconn"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/seal"
	"github.com/skyledger/skyledger/outbox/notify"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/sqlview"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/readapi"
	"github.com/skyledger/skyledger/registry"
)

// sharedStaleness is how old a node's knowledge of tokens may be, and so how long a revocation takes.
const sharedStaleness = 100 * time.Millisecond

// node is the parts of one process, wired together.
type node struct {
	*Config
	api       *rest.API
	setupCode string
	version   string
	listenURL await.Value[string] // empty until the API listens

	backend  store.Backend // the log, for what only one kind can do
	archive  *archive.Log  // the backend and its archive, which log wraps
	archiver *archive.Archiver
	log      store.Store
	kafka    *kafkaconn.Cluster // nil without Kafka
	registry *registry.Registry
	write    *commands.Executor
	sink     intake.Sink
	gateway  *gateway.Gateway // nil without the role api
	reads    readapi.Reads
	secret   *seal.Key
	sealer   *merkle.Sealer // nil without the role api
	monitor  monitor.Monitor

	remover   *removal.Remover // nil without the role api
	recording *recorder.Queue  // nil without the role intake
	feed      *notify.Feed     // nil without the roles api and relay
	reports   *sqlview.DB      // nil without the roles api and projections

	purgeReports func(context.Context) error

	localBus, sharedBus bus.Bus              // each made when first needed
	ownViews            []projections.Handle // those in this process's own files

	workers []func(context.Context)
	closers []io.Closer
}

func openNode(ctx context.Context, c *Config, version string) (*node, error) {
	n := &node{Config: c, version: version, secret: SecretOf(c.SecretKey, c.Data)}
	for _, step := range []func(context.Context) error{
		n.openCore, n.openArchiver, n.openIntake, n.openRelay, n.openViews,
		n.openAPI, n.openRemoval, n.openProofs, n.openNotifications, n.openConsole, n.openGateways, n.openUTM, n.openADSB, n.openMonitor,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, n.close())
		}
	}
	return n, nil
}

func (n *node) openCore(ctx context.Context) (err error) {
	if n.kafka, err = n.Cluster(); err != nil {
		return err
	} else if n.kafka != nil {
		n.run(n.kafka.KeepReplicated)
	}
	if n.archive, err = OpenLog(ctx, n.Log, n.Data, n.Archive); err != nil {
		return err
	}
	n.own(n.archive)
	n.backend = n.archive.Backend()
	if n.log = (monitor.TimedLog{Store: n.archive}); n.Log != "" {
		gate, err := upgrade.Open(ctx, n.log, events.Versions())
		if err != nil {
			return err
		}
		n.log = gate
		n.run(gate.Run)
	}
	n.registry = registry.New(n.log, n.AdminToken)
	n.registry.Release = n.version
	if err := n.openTerrain(); err != nil {
		return err
	}
	n.run(n.registry.KeepSaved)
	n.write = commands.NewExecutor(n.log, n.registry)
	n.write.Purge = await.Shared(n.backend.Purge)
	n.reads = readapi.Reads{Log: n.log, Registry: n.registry, Silence: alerting.SilenceLimits{
		events.Drone: n.SilenceDrone, events.Vehicle: n.SilenceVehicle, events.Equipment: n.SilenceEquipment,
	}}
	if !n.HasRole(RoleAPI) && !n.HasRole(RoleIntake) {
		return nil
	}
	if n.Clustered() {
		n.registry.Staleness = sharedStaleness
		n.run(n.registry.Follow)
	}
	return n.write.EnsureDefaultTenant(ctx)
}

func (n *node) openAPI(ctx context.Context) error {
	head, err := n.log.Head(ctx)
	if err != nil {
		return err
	}
	n.reads.Floor, n.api = head.Position, rest.New(n.registry, n.version)
	if n.HasRole(RoleAPI) {
		n.setupCode = httpapi.RouteSetup(n.api, n.write)
		httpapi.Route(n.api, n.write)
		httpapi.RouteTelemetry(n.api, intake.New(n.registry, n.sink), intake.NewRates(n.DeviceRate, n.SenderRate))
		n.reads.Route(n.api)
		operators := &admin.Routes{Reads: &n.reads}
		operators.Route(n.api)
		operators.RouteArchive(n.api, n.archiver)
	}

	// A shared store that is down is down for every node, and must not take the commands down with it.
	n.api.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		if n.reads.Ready(r.Context(), n.ownViews) {
			rest.Write(w, http.StatusOK, "application/json", []byte(`{"status":"ok"}`))
		} else {
			rest.WriteError(w, domain.Refuse(domain.Unavailable, "not_ready", "the views are catching up with the log"))
		}
	})
	return nil
}

func (n *node) own(closer io.Closer) { n.closers = append(n.closers, closer) }

func (n *node) run(worker func(context.Context)) { n.workers = append(n.workers, worker) }

// runOnce runs jobs in just one of the processes that offer to.
func (n *node) runOnce(name string, jobs ...func(context.Context)) {
	together := func(ctx context.Context) { runAll(ctx, jobs) }
	if n.Clustered() {
		n.run(func(ctx context.Context) { lease.Hold(ctx, n.log, name, together) })
	} else {
		n.run(together)
	}
}

// work runs everything that follows the log, until ctx ends.
func (n *node) work(ctx context.Context) { runAll(ctx, n.workers) }

func runAll(ctx context.Context, jobs []func(context.Context)) {
	var group sync.WaitGroup
	for _, job := range jobs {
		group.Go(func() { job(ctx) })
	}
	group.Wait()
}

func (n *node) close() (err error) {
	for _, closer := range slices.Backward(n.closers) {
		err = errors.Join(err, closer.Close())
	}
	return err
}

type closerFunc func()

func (f closerFunc) Close() error {
	f()
	return nil
}

// OpenAPI returns the document of the API. Routes describe themselves as they are wired, so it opens a node, which never listens.
func (c *Config) OpenAPI(ctx context.Context, version string) (any, error) {
	n, err := openNode(ctx, c, version)
	if err != nil {
		return nil, err
	}
	return n.api.OpenAPI(), n.close()
}
