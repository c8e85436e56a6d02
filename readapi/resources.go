package readapi

import (
	"cmp"
	"context"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/resources"
)

func (r *Reads) routeResources(api *rest.API) {
	rest.Register(api, get("listFences", "/fences", "List fences", watchers...).Heavy("asOf"), showEach(resource.FenceOf, r.listFences))
	rest.Register(api, get("listPlans", "/plans", "List plans", watchers...).Heavy("asOf"), showEach(resource.PlanOf, r.listPlans))

	rest.Register(api, get("getFence", "/fences/{id}", "Get a fence", watchers...), showOne(resource.FenceOf,
		orAsOf(r, r.Views.Fences, events.FenceKind, r.narrowFence)))
	rest.Register(api, get("getPlan", "/plans/{id}", "Get a plan", watchers...), showOne(resource.PlanOf,
		orAsOf(r, r.Views.Plans, events.PlanKind, (*domain.Caller).SeesPlan)))
}

type found[A any] struct {
	ETag string `header:"ETag" doc:"The resource's version, for If-Match."`
	Body A
}

// Conceal implements domain.Concealable.
func (f *found[A]) Conceal(hidden domain.Hidden) { rest.Conceal(&f.Body, hidden) }

// foundIf answers with an aggregate, or with 404 when the caller may not know of it.
func foundIf[A any, P domain.Aggregate[A]](visible bool, state A, noun, id string) (*found[A], error) {
	if meta := P(&state).Identity(); visible && meta.Exists() {
		return &found[A]{rest.ETag(meta.Version), state}, nil
	}
	return nil, domain.Missing(noun, id)
}

type table[A any] interface {
	projections.Generation
	Get(ctx context.Context, tenant, id string) (A, error)
}

func getOne[A any, P domain.Aggregate[A], G table[A]](r *Reads, view projections.Source[G], noun string, sees func(*domain.Caller, *A) bool,
) func(context.Context, *domain.Caller, *One) (*found[A], error) {
	return func(ctx context.Context, caller *domain.Caller, in *One) (*found[A], error) {
		state, err := query(ctx, r, view, in.Fresh, func(rows G) (A, error) { return rows.Get(ctx, caller.Tenant, in.ID) })
		if err != nil {
			return nil, err
		}
		seen := sees(caller, &state) // it may edit the state
		return foundIf[A, P](seen, state, noun, in.ID)
	}
}

// list answers with the page that follows the request's cursor.
func list[G projections.Generation, A any](ctx context.Context, r *Reads, view projections.Source[G], in *Paged,
	placeOf func(*A) place, ask func(G, place) ([]A, error),
) (*Listed[A], error) {
	after, err := in.place()
	if err != nil {
		return nil, err
	}
	items, err := query(ctx, r, view, in.Fresh, func(rows G) ([]A, error) { return ask(rows, after) })
	return listOf(items, in.Limit, placeOf), err
}

// siftByID is sift for a list in the order of its ids.
func siftByID[A any, P domain.Aggregate[A]](page resources.Page, fetch func(resources.Page) ([]A, error), passes func(*A) (bool, error)) ([]A, error) {
	return sift(page.Limit, func(last *A, count int) ([]A, error) {
		if page.Limit = count; last != nil {
			page.AfterID = P(last).Identity().ID
		}
		return fetch(page)
	}, passes)
}

// narrowFence makes a fence what the caller sees of it, and reports whether they see it at all.
func (r *Reads) narrowFence(caller *domain.Caller, f *domain.Fence) bool {
	return r.Registry.State(caller.Tenant).NarrowFence(caller.Group, &f.FenceTerms)
}

// visibleFences lists those that bind the caller's branch.
func (r *Reads) visibleFences(ctx context.Context, rows *resources.Fences, caller *domain.Caller, page resources.Page, filter resources.FenceFilter) ([]domain.Fence, error) {
	if caller.Group == "" {
		return rows.List(ctx, page, filter)
	}
	return siftByID(page, func(page resources.Page) ([]domain.Fence, error) { return rows.List(ctx, page, filter) },
		surely(func(f *domain.Fence) bool { return r.narrowFence(caller, f) }))
}

type fenceQuery struct {
	Paged
	Past
	Kind   events.FenceRule `query:"kind" enum:"no_fly,restricted,keep_in,advisory,place"`
	Status domain.Status    `query:"status" enum:"active,retired"`
}

func (r *Reads) listFences(ctx context.Context, caller *domain.Caller, in *fenceQuery) (*Listed[domain.Fence], error) {
	return listAsOf(ctx, r, caller, r.Views.Fences, resources.FencesAsOf, &in.Paged, in.AsOf, func(rows *resources.Fences, page resources.Page) ([]domain.Fence, error) {
		return r.visibleFences(ctx, rows, caller, page, resources.FenceFilter{Kind: in.Kind, Status: in.Status})
	})
}

type planQuery struct {
	Paged
	Past
	Period
	Grouped
	DeviceID  string        `query:"deviceId"`
	PilotID   string        `query:"pilotId"`
	DecidedBy string        `query:"decidedBy" doc:"Who rejected the plan, or gave the approval that it has."`
	Status    domain.Status `query:"status" enum:"pending,approved,rejected,cancelled,active,completed,aborted,expired"`
}

func (r *Reads) listPlans(ctx context.Context, caller *domain.Caller, in *planQuery) (*Listed[domain.Plan], error) {
	caller, err := r.within(caller, in.Grouped)
	if err = cmp.Or(err, in.check()); err != nil {
		return nil, err
	}
	filter := resources.PlanFilter{DeviceID: in.DeviceID, PilotID: in.PilotID, DecidedBy: in.DecidedBy, Status: in.Status, From: in.From.at, To: in.To.at}
	return listAsOf(ctx, r, caller, r.Views.Plans, resources.PlansAsOf, &in.Paged, in.AsOf, func(rows *resources.Plans, page resources.Page) ([]domain.Plan, error) {
		return visiblePlans(ctx, rows, caller, page, filter)
	})
}

// visiblePlans lists only their own plans for a pilot, and only those of its branch for a group.
func visiblePlans(ctx context.Context, rows *resources.Plans, caller *domain.Caller, page resources.Page, filter resources.PlanFilter) ([]domain.Plan, error) {
	if !caller.Is(domain.Overseers...) {
		if filter.PilotID != "" && filter.PilotID != caller.UserID {
			return nil, nil
		}
		filter.PilotID = caller.UserID
	} else {
		filter.Group = caller.Group
	}
	return rows.List(ctx, page, filter)
}
