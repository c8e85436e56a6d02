package httpapi

import (
	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest/resource"
)

// PolicyChange is the parts of a policy that a request states.
type PolicyChange struct {
	TimeZone    *string  `json:"timeZone,omitempty" maxLength:"64" doc:"An IANA name. UTC by default."`
	RequirePlan *bool    `json:"requirePlan,omitempty" doc:"Whether every flight needs an approved plan. True by default."`
	CeilingM    *float64 `json:"ceilingM,omitempty" exclusiveMinimum:"0" maximum:"100000" doc:"Above ground. 120 by default."`
	AutoApprove *bool    `json:"autoApprove,omitempty" doc:"Approve plans with no conflict and no warning on submission. False by default."`
	SelfApprove *bool    `json:"selfApprove,omitempty" doc:"Let an approver decide on their own plans, as a tenant of one person must. False by default."`

	TelemetryDays *int `json:"telemetryDays,omitempty" minimum:"0" maximum:"36500" doc:"How many whole days points are kept. 0, the default, is for ever."`
	FrameDays     *int `json:"frameDays,omitempty" minimum:"0" maximum:"36500" doc:"Likewise for raw frames."`

	Language *string `json:"language,omitempty" enum:"en,zh" doc:"Of mail and chat messages. en by default."`

	Proximity                 *bool    `json:"proximity,omitempty" doc:"Whether aircraft that come too near each other raise PROXIMITY. True by default."`
	SeparationM               *float64 `json:"separationM,omitempty" minimum:"1" maximum:"2000" doc:"How far apart two drones must keep, unless they keep verticalSeparationM. 50 by default."`
	VerticalSeparationM       *float64 `json:"verticalSeparationM,omitempty" minimum:"1" maximum:"2000" doc:"15 by default."`
	CrewedSeparationM         *float64 `json:"crewedSeparationM,omitempty" minimum:"1" maximum:"5000" doc:"Likewise from a crewed aircraft. 600 by default."`
	CrewedVerticalSeparationM *float64 `json:"crewedVerticalSeparationM,omitempty" minimum:"1" maximum:"2000" doc:"150 by default."`

	PlanGapM       *float64 `json:"planGapM,omitempty" minimum:"0" maximum:"10000" doc:"How far a new plan must keep from another device's, unless it keeps one of the other two gaps. 0 by default."`
	PlanGapHeightM *float64 `json:"planGapHeightM,omitempty" minimum:"0" maximum:"1000" doc:"The same in height."`
	PlanGapS       *int64   `json:"planGapS,omitempty" minimum:"0" maximum:"86400" doc:"The same in time."`
}

type newTenant struct {
	ChosenID
	PolicyChange
}

type sourcesRanked struct {
	Priorities map[string]int `json:"priorities" doc:"By the source's name. Higher wins, and a source that is left out has 0."`
}

type tenantWithToken struct {
	resource.Tenant
	Grant
}

func (r routes) tenants() {
	tenant := showing(resource.TenantOf)
	withToken := func(t commands.Result[domain.Tenant]) tenantWithToken {
		return tenantWithToken{tenant(t), Grant{t.Secret, t.TokenID}}
	}

	command(r, created(post("createTenant", "/tenants", "Create a tenant and its admin", events.Admin).WholeTenant()), withToken,
		func(_ *Call, body newTenant) commands.CreateTenant {
			return commands.CreateTenant{ID: body.ID, Policy: commands.PolicyChange(body.PolicyChange)}
		})
	command(r, post("revokeTenant", "/tenants/{id}/revoke", "Shut a tenant's users and devices out", events.Admin).WholeTenant(), tenant,
		func(c *Call, body resource.Grounds) commands.RevokeTenant {
			return commands.RevokeTenant{TenantID: c.id, Reason: body.Reason}
		})
	command(r, patch("changeTenant", "/tenants/{id}", "Change your own tenant's policy", events.Admin).WholeTenant(), tenant,
		func(c *Call, body PolicyChange) commands.ChangePolicy {
			return commands.ChangePolicy{TenantID: c.id, Policy: commands.PolicyChange(body)}
		})
	command(r, put("changeTiles", "/tenants/{id}/tiles", "Set or remove your own tenant's map tiles", events.Admin).WholeTenant(), tenant,
		func(c *Call, body resource.Tiles) commands.ChangeTiles {
			return commands.ChangeTiles{TenantID: c.id, Tiles: events.Tiles(body)}
		})
	command(r, put("rankSources", "/sources", "Say which sources your tenant trusts most for mileage", events.Admin).WholeTenant(), tenant,
		func(_ *Call, body sourcesRanked) commands.RankSources { return commands.RankSources(body) })
}
