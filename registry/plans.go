package registry

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
)

// Plan returns a plan of a state's tenant, open or closed. It is zero when there is none.
func (r *Registry) Plan(ctx context.Context, a *airspace.State, id string) (domain.Plan, error) {
	return liveOrEnded(ctx, r.log, a, events.PlanKind, id, a.Plans.Get(id), func(p *domain.Plan) bool { return p.Closure != nil })
}

// Fence returns a fence of a state's tenant, retired or not. It is zero when there is none.
func (r *Registry) Fence(ctx context.Context, a *airspace.State, id string) (domain.Fence, error) {
	return liveOrEnded(ctx, r.log, a, events.FenceKind, id, a.Fences.Get(id), func(f *domain.Fence) bool { return f.Status == domain.Retired })
}

// liveOrEnded reads from the log an aggregate that the state does not hold. One that has not ended is newer
// than the state, and counts as missing: a command that tries to create it will meet a conflict.
func liveOrEnded[A any, P domain.Aggregate[A]](ctx context.Context, log store.Log, a *airspace.State, kind events.Kind, id string, live P, ended func(P) bool) (none A, err error) {
	stream := kind.Stream(a.Tenant.ID, id)
	if live != nil {
		return *live, nil
	} else if err := a.CheckReadable(stream); err != nil || !a.HasEnded(kind) || domain.CheckID("id", id) != nil {
		return none, err
	}
	records, err := log.ReadStream(ctx, stream, 1, store.NoLimit)
	if err != nil {
		return none, err
	}
	found, err := domain.Fold[A, P](records)
	if err != nil || !ended(&found) {
		return none, err
	}
	return found, nil
}

// pilotPatience is how long an answer waits to learn whose a closed plan was.
const pilotPatience = 5 * time.Second

// Hidden tells what a caller may not see. A plan that cannot be looked up is hidden.
func (r *Registry) Hidden(caller *domain.Caller) domain.Hidden {
	return domain.Hidden{Plan: r.hiddenPlans(caller), Aircraft: func(id string) bool {
		return !caller.Oversees() && !caller.SeesDevice(new(r.State(caller.Tenant).Device(id)))
	}}
}

func (r *Registry) hiddenPlans(caller *domain.Caller) func(id string) bool {
	return func(id string) bool {
		if caller.Oversees() {
			return false
		}
		a, stream := r.State(caller.Tenant), events.PlanKind.Stream(caller.Tenant, id)
		if open := a.Plans.Get(id); open != nil {
			return !caller.SeesPlan(open)
		}
		plan, known := r.past.pilots.Get(stream)
		if !known {
			ctx, cancel := context.WithTimeout(context.Background(), pilotPatience)
			defer cancel()
			closed, err := r.Plan(ctx, a, id)
			if err != nil || !closed.Exists() {
				return true
			}
			plan = &domain.Plan{Meta: closed.Meta, Flight: events.Flight{PilotID: closed.PilotID, Group: closed.Group}}
			r.past.pilots.Add(stream, plan)
		}
		return !caller.SeesPlan(plan)
	}
}
