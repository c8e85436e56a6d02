package rest

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// Route describes an operation, and who may call it.
type Route struct {
	ID      string
	Method  string
	Path    string
	Summary string
	Status  int  // of success; 200 by default
	Amends  bool // it answers 200 instead where the resource exists
	Body    *huma.RequestBody
	Answer  *huma.Schema // for a handler that writes its own JSON

	Roles   []events.Role // any one of them; an admin has all
	Devices bool          // a device's own token will do
	Public  bool          // no token is needed

	OutlivesLog bool // while the log is down, the last known credentials will do

	wholeTenant bool
	heavy       func(*url.URL) bool
	recorded    func(url.Values) bool
	mediaTypes  []string
}

// Sending returns the route as one that answers in these media types, besides any Answer in JSON.
func (route Route) Sending(mediaTypes ...string) Route {
	route.mediaTypes = mediaTypes
	return route
}

// Heavy returns the route as one that may take much time or memory, so that its requests take turns.
// Given query parameters, only a request with one of them does.
func (route Route) Heavy(params ...string) Route {
	route.heavy = func(u *url.URL) bool { return len(params) == 0 || slices.ContainsFunc(params, u.Query().Has) }
	return route
}

// WholeTenant returns the route as one that concerns every group, so that members of one are refused.
func (route Route) WholeTenant() Route {
	route.wholeTenant = true
	return route
}

// EveryRole is for what any user may call.
var EveryRole = []events.Role{events.Approver, events.Pilot, events.Dispatcher, events.Auditor, events.Gateway, events.Operator}

type callerKey struct{}

// TenantOf returns the tenant of the caller whose request a context belongs to, or nothing.
func TenantOf(ctx context.Context) string {
	if caller, ok := ctx.Value(callerKey{}).(*domain.Caller); ok {
		return caller.Tenant
	}
	return ""
}

// Register adds a route whose parameters and answer are described by the types I and O.
func Register[I, O any](api *API, route Route, handle func(context.Context, *domain.Caller, *I) (*O, error)) {
	op := route.operation()
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		c, began := humaecho.UnwrapV4(ctx), time.Now()
		// Catching up first makes a revocation on any node count at once.
		err := api.registry.ReadOn(ctx.Context())
		var caller domain.Caller
		if err == nil || route.OutlivesLog {
			caller, err = api.admit(c.Request(), &route)
		}
		if err == nil {
			err = api.registry.Await(ctx.Context(), caller.Tenant)
		}
		serve := func() {
			api.serveRecorded(c, &route, &caller, func() { next(huma.WithValue(ctx, callerKey{}, &caller)) })
		}
		if err == nil && route.heavy != nil && route.heavy(c.Request().URL) {
			err = api.turns.take(ctx.Context(), heavyRequests, &caller, serve)
		} else if err == nil {
			serve()
		}
		if err != nil {
			WriteError(c.Response(), err)
		}
		exchange{c.Request(), &route, &caller, events.Correlation(ctx.Context()), c.Response().Status}.recordRouted(time.Since(began))
	}}
	huma.Register(api.huma, op, func(ctx context.Context, input *I) (*O, error) {
		caller := ctx.Value(callerKey{}).(*domain.Caller)
		output, err := handle(ctx, caller, input)
		if err != nil {
			return nil, report(err, events.Correlation(ctx).String())
		}
		if !caller.Oversees() {
			Conceal(output, api.registry.Hidden(caller))
		}
		return output, nil
	})
	api.document(&route)
}

// Conceal removes the hidden plans from a value that can name plans. Every route's answer passes through it,
// so a type that wraps an answer's body must hand the call on.
func Conceal(value any, hidden domain.Hidden) {
	if concealable, ok := value.(domain.Concealable); ok {
		concealable.Conceal(hidden)
	}
}

// RegisterDirect adds the one POST route that is too hot for a router and reflection. O describes its answer.
// The handler is given the request's correlation id, which its context lacks.
func RegisterDirect[O any](api *API, route Route, handle func(http.ResponseWriter, *http.Request, *domain.Caller, events.ID) error) {
	Register(api, route, func(context.Context, *domain.Caller, *struct{}) (*O, error) {
		return nil, errors.New("a direct route reached the router")
	})
	api.directPath = Prefix + route.Path
	api.direct = func(w http.ResponseWriter, r *http.Request) {
		caller, err := api.admit(r, &route)
		correlation := correlate(w, err == nil)
		if err == nil {
			err = handle(w, r, &caller, correlation)
		}
		status := route.Status
		if err != nil {
			WriteError(w, err)
			status = ProblemOf(err).Status
		}
		exchange{r, &route, &caller, correlation, status}.record(slog.LevelDebug)
	}
}
