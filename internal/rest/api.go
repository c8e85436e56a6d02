// Package rest is what the write and read sides of the HTTP API share: routing, access by role,
// request bodies, problems and the OpenAPI document.
package rest

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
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
	uploads  turns

	accessLog store.Log

	mounted    []string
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
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[domain.Severity](), reflect.TypeFor[severity]())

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
	if !strings.HasPrefix(r.URL.Path, "/api/") && !api.isMounted(r.URL.Path) && looksLikeReport(r) {
		WriteError(w, errReport)
		return
	}
	// echo routes by the path as it was escaped, and so would leave an id's colon as %3A.
	if !strings.Contains(strings.ToUpper(r.URL.RawPath), "%2F") {
		r.URL.RawPath = ""
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	api.echo.ServeHTTP(w, r.WithContext(events.WithCorrelation(r.Context(), correlate(w, false))))
}

// Mount hands a handler all requests beneath a path outside the API.
func (api *API) Mount(path string, handler http.Handler) {
	api.mounted = append(api.mounted, path+"/")
	api.echo.Any(path+"/*", echo.WrapHandler(handler))
}

func (api *API) isMounted(path string) bool {
	return slices.ContainsFunc(api.mounted, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

// Get serves a page outside the API, with no token.
func (api *API) Get(path string, handler http.HandlerFunc) {
	api.echo.Match([]string{http.MethodGet, http.MethodHead}, path, echo.WrapHandler(handler))
}
