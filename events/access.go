package events

func init() {
	enrol(TenantCreated{}, TenantChanged{}, TenantRevoked{})
	enrol(UserCreated{}, UserRolesChanged{}, UserRevoked{}, TokenIssued{}, TokenRevoked{})
}

// Role is a set of things that a user may do.
type Role string

// The roles. An admin has all the others.
const (
	Admin      Role = "admin"
	Approver   Role = "approver"
	Pilot      Role = "pilot"
	Dispatcher Role = "dispatcher"
	Auditor    Role = "auditor"
	Gateway    Role = "gateway"
	Operator   Role = "operator"
)

// Policy is what a tenant decides for its whole airspace.
type Policy struct {
	TimeZone    string  `json:"timeZone"`
	RequirePlan bool    `json:"requirePlan"`
	CeilingM    float64 `json:"ceilingM" doc:"The highest that a drone may fly, above ground."`
	AutoApprove bool    `json:"autoApprove,omitempty" doc:"Plans with no conflict and no warning are approved on submission."`
}

// TenantCreated founds an authority of its own.
type TenantCreated struct{ Policy }

// TenantChanged replaces a tenant's policy.
type TenantChanged struct{ Policy }

// TenantRevoked shuts out all of a tenant's users and devices.
type TenantRevoked struct{ Grounds }

// UserCreated adds a user. The hash of their first token, if any, is the record's secret.
type UserCreated struct {
	Roles   []Role `json:"roles"`
	TokenID string `json:"tokenId,omitempty"`
}

// UserRolesChanged replaces a user's roles.
type UserRolesChanged struct {
	Roles []Role `json:"roles"`
}

// UserRevoked ends a user's access for good.
type UserRevoked struct{ Grounds }

// TokenIssued gives a user or a device another token. Its hash is the record's secret.
type TokenIssued struct {
	TokenID string `json:"tokenId"`
}

// TokenRevoked ends one token.
type TokenRevoked struct {
	TokenID string `json:"tokenId"`
	Grounds
}
