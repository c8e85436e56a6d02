package commands

import (
	"context"
	"errors"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/seal"
	"github.com/skyledger/skyledger/protocols/dji"
)

// SetDJIApp replaces the DJI app of the caller's own tenant.
type SetDJIApp struct {
	TenantID string
	App      events.DJIApp
	Secret   dji.Secret // the stored one stays, if it is zero
}

// Handle implements Command.
func (c SetDJIApp) Handle(ctx context.Context, x *Executor, req Request) (none Result[domain.Tenant], err error) {
	if (c.Secret.AppKey == "") != (c.Secret.License == "") {
		return none, domain.InvalidField("appKey", "and license go together; give both or neither")
	} else if c.Secret.AppKey != "" {
		sealed, err := c.Secret.Seal(x.SecretKey, req.tenant)
		if errors.Is(err, seal.ErrNoKey) {
			return none, domain.Refuse(domain.Conflict, "secret_key_required", "a DJI app cannot be kept until the operator gives every node the same SKYLEDGER_SECRET_KEY")
		} else if err != nil {
			return none, err
		} else if req, err = req.withSealed(x.SecretKey, "", sealed); err != nil {
			return none, err
		}
	}
	return x.updateOwnTenant(ctx, req, c.TenantID, func(t *domain.Tenant) (events.Event, error) {
		return t.SetDJIApp(c.App, c.Secret.AppKey != "")
	})
}

// DJIApp returns a tenant's app, with its secret decrypted.
func (x *Executor) DJIApp(tenant string) (dji.App, error) {
	return dji.AppOf(&x.registry.State(tenant).Tenant, x.SecretKey)
}
