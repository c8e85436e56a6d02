package gateways

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/internal/rest"
)

type phoneSetup struct {
	URL string `json:"url,omitempty" doc:"Absent if the server takes no reports from phones."`
}

type phoneSetupRequest struct {
	After string `query:"after" doc:"Makes no difference here."`

	host string
}

// Resolve implements huma.Resolver.
func (r *phoneSetupRequest) Resolve(ctx huma.Context) []error {
	r.host = ctx.Host()
	return nil
}

type phoneSetupAnswer struct{ Body phoneSetup }

// RoutePhoneSetup tells any user where tracking apps report. That may depend on the host by which the API was reached.
func RoutePhoneSetup(api *rest.API, url func(apiHost string) string) {
	route := rest.Route{ID: "getPhoneSetup", Method: http.MethodGet, Path: "/phone-setup", Summary: "Find where tracking apps report", Roles: rest.EveryRole}
	rest.Register(api, route, func(_ context.Context, _ *domain.Caller, r *phoneSetupRequest) (*phoneSetupAnswer, error) {
		return &phoneSetupAnswer{phoneSetup{url(r.host)}}, nil
	})
}
