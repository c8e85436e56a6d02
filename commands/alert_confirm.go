package commands

import (
	"context"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// ConfirmAlert says that the caller, who flies the device, has seen an alert.
type ConfirmAlert struct{ AlertID, Reason string }

// Handle implements Command.
func (c ConfirmAlert) Handle(ctx context.Context, x *Executor, req Request) (Result[domain.Alert], error) {
	deviceID, _ := domain.SplitAlertID(c.AlertID)
	return x.reviewAlert(ctx, req, c.AlertID, c.Reason, func(alert *domain.Alert, review events.Review) (events.Event, error) {
		a := x.registry.State(req.tenant)
		if plan := a.Plans.Get(alert.PlanID); !new(a.Device(deviceID)).FlownBy(req.caller.UserID) && (plan == nil || plan.PilotID != req.caller.UserID) && !req.caller.Is(events.Admin) {
			return nil, domain.Refuse(domain.Forbidden, "not_pilot", "only a pilot of device %q or an admin may confirm its alert", deviceID)
		}
		return alert.Confirm(review)
	})
}
