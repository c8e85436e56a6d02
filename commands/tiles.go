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

// RouteTiles adds the choice of the console's map.
func (c *Commands) RouteTiles(api *rest.API) {
	handle(api, using(http.MethodPut, post("changeTiles", "/tenants/{id}/tiles", "Set or remove your own tenant's map tiles", events.Admin)),
		func(ctx context.Context, req *request, tiles events.Tiles) (*answer[domain.Tenant], error) {
			if req.id != req.caller.Tenant {
				return nil, domain.Missing("tenant", req.id)
			}
			return run(ctx, c, req, tenants, &change[domain.Tenant]{id: req.id,
				decide: func(t *domain.Tenant, _ *authority.Authority, _ time.Time) (events.Event, error) {
					return t.ChangeTiles(tiles)
				}})
		})
}
