package commands

import (
	"context"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// RemoveDJIApp leaves the caller's own tenant without a DJI app.
type RemoveDJIApp struct{ TenantID, Reason string }

// Handle implements Command.
func (c RemoveDJIApp) Handle(ctx context.Context, x *Executor, req Request) (Result[domain.Tenant], error) {
	return x.updateOwnTenant(ctx, req, c.TenantID, func(t *domain.Tenant) (events.Event, error) {
		return t.RemoveDJIApp(events.Grounds{Reason: c.Reason})
	})
}
