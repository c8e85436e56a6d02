// Package rest is what the write and read sides of the HTTP API share: routing, access by role,
// request bodies, problems and the OpenAPI document.
package rest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/registry"
)

// Prefix is where the API's routes start.
const Prefix = "/api/v1"

func init() {
	huma.ValidateStrictCasing = true
	huma.NewError = func(status int, detail string, errs ...error) huma.StatusError {
		return newProblem(status, detail, errs...)
	}
}

// API is the HTTP handler that both sides add their routes to.
type API struct {
	echo     *echo.Echo
	huma     huma.API
	registry *registry.Registry
	bodies   budget
	turns    turns

	directPath string
	direct     http.HandlerFunc
}

// New returns an API that so far serves only its own documentation.
func New(reg *registry.Registry, version string) *API {
	config := huma.DefaultConfig("Skyledger", version)
	config.Info.Description = "Flight approval and fleet telemetry. Metres, metres a second, degrees and percent; GeoJSON in WGS84."
	config.CreateHooks, config.SchemasPath = nil, "" // no $schema links in answers
	config.DocsPath = ""                             // its page loads scripts from elsewhere
	config.RejectUnknownQueryParameters = true       // a misspelt filter must not widen an answer
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}

	api := &API{echo: echo.New(), registry: reg}
	api.echo.HTTPErrorHandler = answerUnrouted
	api.huma = humaecho.NewV4(api.echo, config)
	api.serveDocs()
	return api
}

func answerUnrouted(err error, c echo.Context) {
	if unrouted, ok := errors.AsType[*echo.HTTPError](err); ok {
		err = newProblem(unrouted.Code, fmt.Sprintf("there is no route %s %s; see /docs", c.Request().Method, c.Request().URL.Path))
	}
	WriteError(c.Response(), err)
}

func (api *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == api.directPath && r.Method == http.MethodPost {
		api.direct(w, r)
		return
	}
	// echo routes by the path as it was escaped, and so would leave an id's colon as %3A.
	if !strings.Contains(strings.ToUpper(r.URL.RawPath), "%2F") {
		r.URL.RawPath = ""
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	api.echo.ServeHTTP(w, r.WithContext(events.WithCorrelation(r.Context(), correlate(w, false))))
}

// Get serves a page outside the API, with no token.
func (api *API) Get(path string, handler http.HandlerFunc) {
	api.echo.Match([]string{http.MethodGet, http.MethodHead}, path, echo.WrapHandler(handler))
}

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

	heavy      func(*url.URL) bool
	mediaTypes []string
}

// EveryRole is for what any user may call.
var EveryRole = []events.Role{events.Approver, events.Pilot, events.Dispatcher, events.Auditor, events.Gateway, events.Operator}

type callerKey struct{}

// Register adds a route whose parameters and answer are described by the types I and O.
func Register[I, O any](api *API, route Route, handle func(context.Context, *domain.Caller, *I) (*O, error)) {
	op := route.operation()
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		c, began := humaecho.UnwrapV4(ctx), time.Now()
		// Catching up first makes a revocation on any node count at once.
		err := api.registry.CatchUp(ctx.Context())
		var caller domain.Caller
		if err == nil || route.OutlivesLog {
			caller, err = api.admit(c.Request(), &route)
		}
		serve := func() { next(huma.WithValue(ctx, callerKey{}, &caller)) }
		if err == nil && route.heavy != nil && route.heavy(c.Request().URL) {
			err = api.turns.take(ctx.Context(), &caller, serve)
		} else if err == nil {
			serve()
		}
		if err != nil {
			WriteError(c.Response(), err)
		}
		exchange{c.Request(), &route, &caller, events.Correlation(ctx.Context()), c.Response().Status}.recordRouted(time.Since(began))
	}}
	huma.Register(api.huma, op, func(ctx context.Context, input *I) (*O, error) {
		output, err := handle(ctx, ctx.Value(callerKey{}).(*domain.Caller), input)
		if err != nil {
			return nil, report(err, events.Correlation(ctx).String())
		}
		return output, nil
	})
	api.document(&route)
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

// Request returns the HTTP request behind a huma context.
func Request(ctx huma.Context) *http.Request { return humaecho.UnwrapV4(ctx).Request() }
