// Package commands is the write side. A command is a plain value with a Handle method, in a file of its own.
// Handle loads state that is derived from the log, lets the domain decide, and appends the outcome.
//
// The package knows no transport. Whoever calls Handle has authenticated the caller, checked their role and
// limited the size of the input. Handle checks everything that depends on state, such as who owns a device.
package commands

import (
	"context"
	"hash/maphash"
	"sync"

	"golang.org/x/time/rate"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/mailer"
	"github.com/skyledger/skyledger/internal/seal"
	"github.com/skyledger/skyledger/outbox/webhooks"
	"github.com/skyledger/skyledger/protocols/astm"
	"github.com/skyledger/skyledger/registry"
)

// Command is what every command implements. Its result holds a T.
type Command[T any] interface {
	Handle(context.Context, *Executor, Request) (Result[T], error)
}

// Result is what a command has done.
type Result[T any] struct {
	Value    T
	Version  int64           // of the aggregate, if Value is one
	Position events.Position // a read that waits for it sees all that the command changed

	// Secret is a token, code or key that the command made. The log does not keep it, so a retry leaves it out.
	Secret  string
	TokenID string // names the secret, if that is a token
}

// Executor holds what commands need, and is safe for concurrent use.
type Executor struct {
	// SecretKey encrypts the secrets that must be read again, and WebhookGuard says which URLs webhooks may have.
	// Set them before the first command.
	SecretKey    *seal.Key
	WebhookGuard webhooks.Guard
	// Mailer is nil without a mail server. ConsoleURL starts the link in an invitation.
	Mailer     *mailer.Mailer
	ConsoleURL func(context.Context) string
	// Purge clears what the log has deleted out of its files.
	Purge func(context.Context) error
	// Exchanges has a client for each tenant that shares its sky with other providers.
	Exchanges map[string]*astm.Client

	log      store.Store
	registry *registry.Registry

	keySeed    maphash.Seed
	tenantWork sync.Map // of *tenantWork, by tenant
}

// NewExecutor returns an executor that appends to a log, which the registry must follow.
func NewExecutor(log store.Store, reg *registry.Registry) *Executor {
	return &Executor{log: log, registry: reg, keySeed: maphash.MakeSeed()}
}

// tenantWork coordinates this process's work for one tenant.
type tenantWork struct {
	// Requests with the same idempotency key run one at a time.
	keyLocks [256]sync.Mutex

	reserving sync.Mutex
	intents   sync.Map // by plan; see exchange.lock

	inviting    sync.Once
	invitations *rate.Limiter // of those that are mailed
	// counting is held from counting a tenant's rules or webhooks until the new ones are stored.
	counting sync.Mutex

	rechecking sync.Mutex
	rechecked  int64 // the state's Doubts when the last recheck began
}

func (x *Executor) workOf(tenant string) *tenantWork {
	work, _ := x.tenantWork.LoadOrStore(tenant, new(tenantWork))
	return work.(*tenantWork)
}
