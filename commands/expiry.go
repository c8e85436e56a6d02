package commands

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/await"
)

const expiryEvery = 500 * time.Millisecond

// ExpirePlans closes overdue plans until ctx ends. It keeps no timers, so a restart loses none.
func (c *Commands) ExpirePlans(ctx context.Context) {
	await.Forever(ctx, "expire plans", func(ctx context.Context) error {
		for tenant, changes := range c.overdue(time.Now()) {
			if err := execute(ctx, c, systemRequest(tenant), plans, changes...); err != nil {
				return err
			}
		}
		await.Sleep(ctx, expiryEvery)
		return nil
	})
}

func (c *Commands) overdue(now time.Time) map[string][]*change[domain.Plan] {
	expire := func(p *domain.Plan, _ *authority.Authority, now time.Time) (events.Event, error) {
		return p.Expire(now), nil
	}
	byTenant := map[string][]*change[domain.Plan]{}
	c.registry.ReadAll(func(tenants map[string]*authority.Authority) {
		for tenant, a := range tenants {
			for id, plan := range a.OpenPlans {
				if plan.Expire(now) != nil {
					byTenant[tenant] = append(byTenant[tenant], &change[domain.Plan]{id: id, decide: expire})
				}
			}
		}
	})
	return byTenant
}
