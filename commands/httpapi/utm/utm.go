// Package utm is the routes that other providers call, under ASTM F3548-21 and F3411-22a, and those by which InterUSS's suite tests them.
// They take the authority's tokens, and none of ours.
package utm

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/protocols/astm"
	"github.com/skyledger/skyledger/protocols/netrid"
	"github.com/skyledger/skyledger/registry"
)

// reportBurst is how many reports peers may send at once. After that, it is one a minute.
const reportBurst = 100

// Path is where a tenant's routes start.
func Path(tenant string) string { return "/utm/" + tenant }

// Routes serves one tenant.
type Routes struct {
	Tenant   string
	Executor *commands.Executor
	Registry *registry.Registry
	Verifier *astm.Verifier
	RemoteID *netrid.Provider

	mux     http.ServeMux
	reports *rate.Limiter // each is kept for ever
}

// Route adds the standards' routes to the API.
func (u *Routes) Route(api *rest.API) {
	u.reports = rate.NewLimiter(rate.Every(time.Minute), reportBurst)
	u.routeCoordination()
	u.routeRemoteID()
	api.Mount(Path(u.Tenant), &u.mux)
}

// call is a request, and the provider that made it.
type call struct {
	*http.Request
	peer string
}

// object is an answer that needs no type of its own.
type object = map[string]any

// handle adds a route, which takes a token with any of the scopes. A nil answer has no body.
func (u *Routes) handle(method, path string, success int, handler func(call) (any, error), scopes ...string) {
	u.mux.HandleFunc(method+" "+Path(u.Tenant)+path, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, astm.MaxBodyBytes)
		var answer any
		peer, err := u.Verifier.Caller(r, scopes...)
		if tenant := u.Registry.State(u.Tenant).Tenant; err == nil && !tenant.Exists() {
			err = domain.Missing("tenant", u.Tenant)
		} else if err == nil {
			answer, err = handler(call{r, peer})
		}
		status := success
		if err != nil {
			problem := rest.ProblemOf(err)
			if status, answer = problem.Status, (object{"message": problem.Detail}); status >= http.StatusInternalServerError {
				slog.Warn("could not answer another provider", "path", r.URL.Path, "error", err)
			}
		}
		if answer == nil {
			w.WriteHeader(status)
			return
		}
		body, _ := json.Marshal(answer) // text and finite numbers always encode
		rest.Write(w, status, "application/json", body)
	})
}

// read decodes the body. The standards let it have fields that we do not know.
func (c call) read(body any) error {
	err := json.NewDecoder(c.Body).Decode(body)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return domain.Refuse(domain.TooLarge, "body_too_large", "a body may have %d MiB", astm.MaxBodyBytes>>20)
	}
	return malformed(err)
}

func malformed(err error) error {
	if err == nil {
		return nil
	}
	return domain.Refuse(domain.Malformed, "malformed", "%v", err)
}

func give[T any](u *Routes, c call, command commands.Command[T]) (T, error) {
	result, err := command.Handle(c.Context(), u.Executor, commands.SystemRequest(u.Tenant))
	return result.Value, err
}
