package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/rest"
)

// Route adds every business command to the API.
func (c *Commands) Route(api *rest.API) {
	c.routeTenants(api)
	c.routeUsers(api)
	c.routeDevices(api)
	c.routeDeviceImport(api)
	c.routeFences(api)
	c.routeFenceImport(api)
	c.routePlans(api)
	c.routePlanImport(api)
	c.routeRules(api)
	c.routeAlerts(api)
	for path, body := range examples {
		api.SetExample(path, body)
	}
}

func post(id, path, summary string, roles ...events.Role) rest.Route {
	return rest.Route{ID: id, Method: http.MethodPost, Path: path, Summary: summary, Roles: roles}
}

func created(route rest.Route) rest.Route {
	route.Status = http.StatusCreated
	return route
}

func using(method string, route rest.Route) rest.Route {
	route.Method = method
	return route
}

// answer is what a command sends back.
type answer[R any] struct {
	ETag        string `header:"ETag" doc:"The resource's version, for If-Match."`
	Position    string `header:"Log-Position" doc:"Pass it as ?after= to read this write."`
	Correlation string `header:"Correlation-Id" doc:"Recorded with the request's events."`
	Status      int    // the route's, unless the command sets it
	Body        R
}

// run executes one change and answers with its aggregate.
func run[A any, P domain.Aggregate[A]](ctx context.Context, c *Commands, req *request, of aggregate[A], ch *change[A]) (*answer[A], error) {
	if err := execute[A, P](ctx, c, req, of, ch); err != nil {
		return nil, err
	}
	return &answer[A]{ETag: rest.ETag(P(&ch.state).Identity().Version), Position: ch.position.String(), Body: ch.state}, nil
}

// withBody keeps an answer's headers.
func withBody[A, R any](a *answer[A], body R) *answer[R] {
	return &answer[R]{ETag: a.ETag, Position: a.Position, Body: body}
}

// handle adds a command whose body is one B.
func handle[B, R any](api *rest.API, route rest.Route, command func(context.Context, *request, B) (*answer[R], error)) {
	form := rest.FormOf[B](api)
	route.Body = form.Doc()
	handleBytes(api, route, func(ctx context.Context, req *request, raw []byte) (*answer[R], error) {
		body, err := form.Read(raw)
		if err != nil {
			return nil, err
		}
		return command(ctx, req, body)
	})
}

// handleCreation adds a command that creates one aggregate from a B, or many from an array.
func handleCreation[B, A any, P domain.Aggregate[A]](api *rest.API, c *Commands, route rest.Route, of aggregate[A],
	idOf func(*B) *string, prepare func(*request, *B) *change[A],
) {
	form := rest.FormOf[B](api)
	route.Body = form.DocOfMany(rest.MaxItems)
	handleBytes(api, created(route), func(ctx context.Context, req *request, raw []byte) (*answer[oneOrMany[A]], error) {
		bodies, array, err := form.ReadMany(raw)
		if err != nil {
			return nil, err
		}
		changes, seen := make([]*change[A], len(bodies)), make(map[string]bool, len(bodies))
		for i := range bodies {
			ch := prepare(req, &bodies[i])
			if array {
				ch.place = fmt.Sprintf("[%d]", i)
			}
			if ch.id, err = req.idFor(idOf(&bodies[i]), i); err == nil && seen[ch.id] {
				err = domain.InvalidField("id", "%q is in the array twice", ch.id)
			}
			if err != nil {
				return nil, domain.Within(ch.place, err)
			}
			changes[i], seen[ch.id] = ch, true
		}
		if err := execute[A, P](ctx, c, req, of, changes...); err != nil {
			return nil, err
		}

		result := oneOrMany[A]{array: array}
		var position events.Position
		for _, ch := range changes {
			result.items, position = append(result.items, ch.state), position.Max(ch.position)
		}
		return &answer[oneOrMany[A]]{ETag: rest.ETag(1), Position: position.String(), Body: result}, nil
	})
}

// oneOrMany answers in the form that was asked in.
type oneOrMany[A any] struct {
	items []A
	array bool
}

func (o oneOrMany[A]) MarshalJSON() ([]byte, error) {
	if o.array {
		return json.Marshal(rest.List[A]{Items: o.items})
	}
	return json.Marshal(o.items[0])
}

// Schema implements huma.SchemaProvider.
func (oneOrMany[A]) Schema(schemas huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		schemas.Schema(reflect.TypeFor[A](), true, ""), schemas.Schema(reflect.TypeFor[rest.List[A]](), true, ""),
	}}
}

// Call is what every command takes besides its body. Huma sees it within a query's type only if it is exported.
type Call struct {
	IfMatch string `header:"If-Match" doc:"Act only on this version."`
	Key     string `header:"Idempotency-Key" maxLength:"255" doc:"A retry with the same key gets the first answer, less any token."`
	http    huma.Context
}

// Resolve implements huma.Resolver.
func (c *Call) Resolve(ctx huma.Context) []error {
	c.http = ctx
	return nil
}

func (c *Call) call() *Call { return c }

func handleBytes[R any](api *rest.API, route rest.Route, command func(context.Context, *request, []byte) (*answer[R], error)) {
	handleQuery(api, route, func(ctx context.Context, req *request, _ *Call, body []byte) (*answer[R], error) {
		return command(ctx, req, body)
	})
}

// handleQuery adds a command whose parameters are a Q, which embeds Call.
func handleQuery[Q, R any, P interface {
	*Q
	call() *Call
}](api *rest.API, route rest.Route, command func(context.Context, *request, P, []byte) (*answer[R], error)) {
	rest.Register(api, route, func(ctx context.Context, caller *domain.Caller, query *Q) (*answer[R], error) {
		in := P(query).call()
		raw := rest.Request(in.http)
		body, err := api.ReadBody(raw)
		if err != nil {
			return nil, err
		}
		defer body.Release()

		req := &request{
			caller: caller, tenant: caller.Tenant, actor: caller.Actor(), correlation: events.Correlation(ctx),
			id: in.http.Param("id"), tokenID: in.http.Param("tokenId"), ifMatch: strings.TrimSpace(in.IfMatch),
		}
		if in.Key != "" {
			req.remember(in.Key, raw.Method, strings.TrimSuffix(raw.URL.Path+"?"+raw.URL.Query().Encode(), "?"), body.Bytes())
		}
		answer, err := command(ctx, req, query, body.Bytes())
		if err == nil {
			answer.Status = cmp.Or(answer.Status, route.Status, http.StatusOK)
			answer.Correlation = req.correlation.String()
			answer.Position = cmp.Or(req.sequel, answer.Position)
		}
		return answer, err
	})
}
