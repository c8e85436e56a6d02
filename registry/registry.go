// Package registry follows the business events in memory. Decisions and access checks read it and
// never a view, so they are right even while views lag or are gone.
package registry

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/await"
)

// eventsPerStep bounds how long a catch-up keeps readers out.
const eventsPerStep = 500

// Registry is every tenant's state, as of some position in the log.
type Registry struct {
	log events.Log
	// adminToken is the hash of the configured admin token. It is never recorded, so a restart can change it.
	adminToken []byte

	following sync.Mutex
	reached   events.Position

	mu       sync.RWMutex
	tenants  map[string]*authority.Authority
	tokens   map[tokenHash]credential
	requests map[requestKey]*Request
}

// New returns an empty registry, which CatchUp fills. The admin token may be empty.
func New(log events.Log, adminToken string) *Registry {
	r := &Registry{
		log:      log,
		tenants:  map[string]*authority.Authority{},
		tokens:   map[tokenHash]credential{},
		requests: map[requestKey]*Request{},
	}
	if adminToken != "" {
		r.adminToken = HashToken(adminToken)
	}
	return r
}

// Read calls read with a tenant's state, which is empty for an unknown tenant. Nothing changes during
// the call. It must not use the registry again, and must copy what it keeps.
func (r *Registry) Read(tenant string, read func(*authority.Authority)) {
	r.ReadAll(func(tenants map[string]*authority.Authority) {
		if a := tenants[tenant]; a != nil {
			read(a)
		} else {
			read(authority.New())
		}
	})
}

// ReadAll is Read for every tenant.
func (r *Registry) ReadAll(read func(map[string]*authority.Authority)) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	read(r.tenants)
}

// CatchUp applies every event that was committed before the call.
func (r *Registry) CatchUp(ctx context.Context) error {
	_, err := r.catchUp(ctx)
	return err
}

// Follow keeps the registry up with what other nodes append, until ctx ends.
func (r *Registry) Follow(ctx context.Context) {
	await.Forever(ctx, "follow the business events", func(ctx context.Context) error {
		reached, err := r.catchUp(ctx)
		if err != nil {
			return err
		}
		await.Sleep(ctx, followPause)
		return r.log.Wait(ctx, reached)
	})
}

// followPause keeps telemetry, which grows the log all the time, from waking the registry all the time.
const followPause = 50 * time.Millisecond

type decoded struct {
	event  events.Event
	record events.Record
}

func (r *Registry) catchUp(ctx context.Context) (events.Position, error) {
	r.following.Lock()
	defer r.following.Unlock()
	for {
		var step []decoded
		through, err := r.log.Read(ctx, r.reached, authority.Kinds, eventsPerStep, func(record *events.Record) error {
			e, err := events.Decode(record)
			step = append(step, decoded{e, record.Clone()})
			return err
		})
		if err == nil && len(step) > 0 {
			err = r.apply(step)
		}
		if err != nil {
			return r.reached, fmt.Errorf("read the business events: %w", err)
		}
		if r.reached = r.reached.Max(through.Position); len(step) < eventsPerStep {
			return r.reached, nil
		}
	}
}

func (r *Registry) apply(step []decoded) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range step {
		e, record := step[i].event, &step[i].record
		tenant, _ := record.Stream.Split()
		if r.tenants[tenant] == nil {
			r.tenants[tenant] = authority.New()
		}
		if err := r.tenants[tenant].Evolve(e, record); err != nil {
			return err
		}
		r.noteToken(e, record)
		r.noteRequest(record)
		r.reached = record.Position
	}
	return nil
}
