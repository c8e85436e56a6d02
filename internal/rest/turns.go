package rest

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/skyledger/skyledger/domain"
)

// How many heavy requests run at once. A user cannot take all of a tenant's turns, nor a tenant all of a node's.
const (
	turnsOfUser   = 4
	turnsOfTenant = 8
	turnsOfNode   = 16
	turnPatience  = 30 * time.Second
)

var errNoTurn = domain.Refuse(domain.Overloaded, "too_many_reads", "too many reports, exports and replays are under way; send it again")

// quota is how many requests of one sort may run at once.
type quota struct {
	user, tenant, node int64
	refusal            error
}

var heavyRequests = quota{turnsOfUser, turnsOfTenant, turnsOfNode, errNoTurn}

// turns serves one quota.
type turns struct{ queues sync.Map }

// take runs work in the caller's turn, unless that is too long in coming.
func (t *turns) take(ctx context.Context, q quota, caller *domain.Caller, work func()) error {
	ctx, cancel := context.WithTimeout(ctx, turnPatience)
	defer cancel()
	type share struct {
		tenant, user string
		size         int64
	}
	for _, s := range []share{{caller.Tenant, "user " + caller.UserID, q.user}, {caller.Tenant, "", q.tenant}, {"", "", q.node}} {
		held, _ := t.queues.LoadOrStore(s, semaphore.NewWeighted(s.size))
		queue := held.(*semaphore.Weighted)
		if queue.Acquire(ctx, 1) != nil {
			return q.refusal
		}
		defer queue.Release(1) // all are held until the work is done
	}
	work()
	return nil
}
