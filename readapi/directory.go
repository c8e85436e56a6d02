package readapi

import (
	"context"
	"maps"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/rest"
)

// Tenants and users have no view: the registry holds them all, and is always current.
func (r *Reads) routeDirectory(api *rest.API) {
	me := get("getCaller", "/me", "Say whose token this is", rest.EveryRole...)
	me.Devices = true
	rest.Register(api, me, func(_ context.Context, caller *domain.Caller, _ *Fresh) (*struct{ Body domain.Caller }, error) {
		return &struct{ Body domain.Caller }{*caller}, nil
	})

	rest.Register(api, get("listTenants", "/tenants", "List the tenants that you administer", events.Admin),
		func(_ context.Context, caller *domain.Caller, in *Paged) (*listed[domain.Tenant], error) {
			return pageOf(r.tenantsOf(caller), in)
		})
	rest.Register(api, get("getTenant", "/tenants/{id}", "Get a tenant and its policy", rest.EveryRole...),
		func(_ context.Context, caller *domain.Caller, in *One) (*found[domain.Tenant], error) {
			return foundIf(true, r.tenantsOf(caller)[in.ID], "tenant", in.ID)
		})

	rest.Register(api, get("listUsers", "/users", "List users", events.Auditor),
		func(_ context.Context, caller *domain.Caller, in *Paged) (*listed[domain.User], error) {
			return pageOf(r.usersOf(caller), in)
		})
	rest.Register(api, get("getUser", "/users/{id}", "Get a user", events.Auditor),
		func(_ context.Context, caller *domain.Caller, in *One) (*found[domain.User], error) {
			return foundIf(true, r.usersOf(caller)[in.ID], "user", in.ID)
		})
}

func (r *Reads) tenantsOf(caller *domain.Caller) map[string]domain.Tenant {
	visible := map[string]domain.Tenant{}
	r.Registry.ReadAll(func(tenants map[string]*authority.Authority) {
		for id, a := range tenants {
			if id == caller.Tenant || caller.Tenant == domain.DefaultTenant && caller.Is(events.Admin) {
				visible[id] = a.Tenant
			}
		}
	})
	return visible
}

func (r *Reads) usersOf(caller *domain.Caller) map[string]domain.User {
	users := map[string]domain.User{}
	r.Registry.Read(caller.Tenant, func(a *authority.Authority) {
		for id, user := range a.Users {
			users[id] = *user
		}
	})
	return users
}

func pageOf[A any, P domain.Aggregate[A]](all map[string]A, in *Paged) (*listed[A], error) {
	after, err := in.place()
	if err != nil {
		return nil, err
	}
	var items []A
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if id > after.ID && len(items) <= in.Limit {
			items = append(items, all[id])
		}
	}
	return listOf(items, in.Limit, byID[A, P]), nil
}
