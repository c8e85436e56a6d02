package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
)

// Call is what every command takes besides its body. Huma sees it within a query's type only if it is exported.
type Call struct {
	IfMatch string `header:"If-Match" doc:"Act only on this version."`
	Key     string `header:"Idempotency-Key" maxLength:"255" doc:"A retry with the same key gets the first answer, less any token."`

	http        huma.Context
	id, tokenID string // from the path
	caller      *domain.Caller
	request     commands.Request
}

// Resolve implements huma.Resolver.
func (c *Call) Resolve(ctx huma.Context) []error {
	c.http, c.id, c.tokenID = ctx, ctx.Param("id"), ctx.Param("tokenId")
	return nil
}

func (c *Call) call() *Call { return c }

// answer is what a command's route sends back.
type answer[R any] struct {
	ETag        string `header:"ETag" doc:"The resource's version, for If-Match."`
	Position    string `header:"Log-Position" doc:"Pass it as ?after= to read this write."`
	Correlation string `header:"Correlation-Id" doc:"Recorded with the request's events."`
	Status      int    // the route's, unless the handler sets it
	Body        R
}

// Conceal implements domain.Concealable.
func (a *answer[R]) Conceal(hidden domain.Hidden) { rest.Conceal(&a.Body, hidden) }

// run handles a command, and answers with what show makes of its result.
func run[T, R any](ctx context.Context, r routes, req commands.Request, c commands.Command[T], show func(commands.Result[T]) R) (*answer[R], error) {
	result, err := c.Handle(ctx, r.x, req)
	if err != nil {
		return nil, err
	}
	a := &answer[R]{Body: show(result)}
	if result.Version > 0 {
		a.ETag = rest.ETag(result.Version)
	}
	if result.Position != (events.Position{}) {
		a.Position = result.Position.String()
	}
	return a, nil
}

// command adds the usual route: build makes a command of the path and a JSON body, and show makes the answer.
func command[B, T, R any, C commands.Command[T]](r routes, route rest.Route, show func(commands.Result[T]) R, build func(*Call, B) C) {
	handleJSON(r, route, func(ctx context.Context, call *Call, body B) (*answer[R], error) {
		return run(ctx, r, call.request, build(call, body), show)
	})
}

// noBody is the body of a command that takes none.
type noBody struct{}

// ChosenID is the id that a request may give a new resource.
type ChosenID struct {
	ID *string `json:"id,omitempty"`
}

func (c ChosenID) differsFrom(id string) bool { return id != "" && c.ID != nil && *c.ID != id }

// handleJSON adds a route whose body is one B.
func handleJSON[B, R any](r routes, route rest.Route, serve func(context.Context, *Call, B) (*answer[R], error)) {
	form := rest.FormOf[B](r.api)
	route.Body = form.Doc()
	handle(r, route, func(ctx context.Context, call *Call, raw []byte) (*answer[R], error) {
		body, err := form.Read(raw)
		if err != nil {
			return nil, err
		}
		if chosen, ok := any(body).(interface{ differsFrom(string) bool }); ok && chosen.differsFrom(call.id) {
			return nil, domain.InvalidField("id", "differs from the id in the path; an id cannot change")
		}
		return serve(ctx, call, body)
	})
}

// handle adds a route that reads its own body. Its parameters are a Q, which is or embeds Call.
func handle[Q, R any, P interface {
	*Q
	call() *Call
}](r routes, route rest.Route, serve func(context.Context, P, []byte) (*answer[R], error)) {
	rest.Register(r.api, route, func(ctx context.Context, caller *domain.Caller, query *Q) (*answer[R], error) {
		call := P(query).call()
		raw := rest.Request(call.http)
		body, err := r.api.ReadBody(raw)
		if err != nil {
			return nil, err
		}
		defer body.Release()

		call.begin(ctx, caller)
		if call.Key != "" {
			target := strings.TrimSuffix(raw.URL.Path+"?"+raw.URL.Query().Encode(), "?")
			call.request = call.request.WithKey(call.Key, []byte(raw.Method+" "+target+"\n"), body.Bytes())
		}
		a, err := serve(ctx, query, body.Bytes())
		if err == nil {
			a.Status, a.Correlation = cmp.Or(a.Status, route.Status, http.StatusOK), events.Correlation(ctx).String()
		}
		return a, err
	})
}

func (c *Call) begin(ctx context.Context, caller *domain.Caller) {
	c.caller, c.request = caller, commands.NewRequest(caller, events.Correlation(ctx))
	c.request.IfMatch = strings.TrimSpace(c.IfMatch)
}
