package commands

import (
	"context"
	"net/http"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/rest"
)

func (c *Commands) routeSources(api *rest.API) {
	handle(api, using(http.MethodPut, post("rankSources", "/sources", "Say which sources your tenant trusts most for mileage", events.Admin)),
		func(ctx context.Context, req *request, body events.SourcesRanked) (*answer[domain.Tenant], error) {
			return run(ctx, c, req, tenants, &change[domain.Tenant]{id: req.caller.Tenant,
				decide: func(t *domain.Tenant, _ *authority.Authority, _ time.Time) (events.Event, error) {
					return t.RankSources(body.Priorities)
				}})
		})
}
