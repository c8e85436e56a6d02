// Package registry follows the business events in memory. Decisions and access checks read it and
// never a view, so they are right even while views lag or are gone.
package registry

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/cow"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/await"
)

// Registry is every tenant's current state.
type Registry struct {
	// Staleness is how old a token check for telemetry may be. Set it, before use, when other nodes share the log.
	Staleness time.Duration
	// Release is the program's version. A snapshot from another release is not used, since that may read events differently.
	Release string

	// Terrain is what every tenant's state knows of the ground, or nil. Set it before use.
	Terrain geo.Terrain

	log store.Store
	// adminToken is the hash of the configured admin token. It is never recorded, so a restart can change it.
	adminToken []byte

	reading   chan struct{} // a lock that a caller can give up waiting for; it guards the next four
	started   bool          // the snapshot has been looked for
	reached   events.Mark
	read      int64 // counts the events that have been read
	saved     saved
	currentAt atomic.Pointer[time.Time] // all that was committed by then has been read
	failing   atomic.Bool

	tenants atomic.Pointer[cow.Map[*tenant]]
	tokens  sync.Map // from tokenHash to credential
	parking store.Parking
	past    *pastStore

	mu            sync.RWMutex // held only for a look-up or a change in one of these
	bearers       map[identifierKey][]bearer
	formerBearers map[identifierKey][]*airspace.DeviceRef
	requests      requests
	webhooks      map[events.Stream]domain.Webhook

	lastMove      atomic.Int64     // when any device last gave up an identifier
	webhookEvents await.Value[int] // counts them, to wake those who wait for one

	saving sync.Mutex
}

// New returns an empty registry, which CatchUp fills. The admin token may be empty.
func New(log store.Store, adminToken string) *Registry {
	r := &Registry{
		log:           log,
		reading:       make(chan struct{}, 1),
		parking:       store.Parking{Reader: "registry"},
		past:          newPastStore(),
		bearers:       map[identifierKey][]bearer{},
		formerBearers: map[identifierKey][]*airspace.DeviceRef{},
		webhooks:      map[events.Stream]domain.Webhook{},
	}
	r.currentAt.Store(new(time.Time))
	r.tenants.Store(new(cow.Map[*tenant]))
	if adminToken != "" {
		r.adminToken = HashToken(adminToken)
	}
	return r
}

var noState = airspace.New()

// State returns a tenant's current state, which is empty for an unknown tenant. It never changes, and nobody may change it.
func (r *Registry) State(tenant string) *airspace.State {
	if t := r.tenants.Load().Get(tenant); t != nil {
		return t.state.Load()
	}
	return noState
}

// Tenants lists the ids of all tenants, in order.
func (r *Registry) Tenants() []string { return slices.Sorted(r.tenants.Load().Keys()) }

// Device returns a device's current state.
func (r *Registry) Device(ref *airspace.DeviceRef) *airspace.DeviceState {
	return r.State(ref.TenantID).DeviceOf(ref)
}
