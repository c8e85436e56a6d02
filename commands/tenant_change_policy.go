package commands

import (
	"context"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// ChangePolicy changes the policy of the caller's own tenant.
type ChangePolicy struct {
	TenantID string
	Policy   PolicyChange
}

// PolicyChange holds new values for a policy. A nil field stays as it is.
type PolicyChange struct {
	TimeZone    *string
	RequirePlan *bool
	CeilingM    *float64
	AutoApprove *bool
	SelfApprove *bool

	TelemetryDays, FrameDays *int

	Language *string

	Proximity                                                                      *bool
	SeparationM, VerticalSeparationM, CrewedSeparationM, CrewedVerticalSeparationM *float64

	PlanGapM, PlanGapHeightM *float64
	PlanGapS                 *int64
}

// Handle implements Command.
func (c ChangePolicy) Handle(ctx context.Context, x *Executor, req Request) (Result[domain.Tenant], error) {
	return x.updateOwnTenant(ctx, req, c.TenantID, func(t *domain.Tenant) (events.Event, error) { return t.Change(c.Policy.over(t.Policy)) })
}

func (c PolicyChange) over(policy events.Policy) events.Policy {
	overwrite(&policy.TimeZone, c.TimeZone)
	overwrite(&policy.RequirePlan, c.RequirePlan)
	overwrite(&policy.CeilingM, c.CeilingM)
	overwrite(&policy.AutoApprove, c.AutoApprove)
	overwrite(&policy.SelfApprove, c.SelfApprove)
	overwrite(&policy.TelemetryDays, c.TelemetryDays)
	overwrite(&policy.FrameDays, c.FrameDays)
	overwrite(&policy.Language, c.Language)
	if c.Proximity != nil {
		policy.ProximityOff = !*c.Proximity
	}
	overwrite(&policy.SeparationM, c.SeparationM)
	overwrite(&policy.VerticalSeparationM, c.VerticalSeparationM)
	overwrite(&policy.CrewedSeparationM, c.CrewedSeparationM)
	overwrite(&policy.CrewedVerticalSeparationM, c.CrewedVerticalSeparationM)
	overwrite(&policy.SidewaysM, c.PlanGapM)
	overwrite(&policy.HeightM, c.PlanGapHeightM)
	overwrite(&policy.Seconds, c.PlanGapS)
	return policy
}

// updateOwnTenant treats any tenant but the caller's as missing.
func (x *Executor) updateOwnTenant(ctx context.Context, req Request, id string, decide func(*domain.Tenant) (events.Event, error)) (Result[domain.Tenant], error) {
	if id != req.tenant {
		return Result[domain.Tenant]{}, domain.Missing("tenant", id)
	}
	return tenants.update(ctx, x, req, id, only(decide))
}
