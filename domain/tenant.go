package domain

import (
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
)

// The tenant that runs the installation, and the first user of every tenant.
const (
	DefaultTenant = "default"
	AdminUser     = "admin"
)

// DefaultPolicy is that of a tenant which states none.
var DefaultPolicy = events.Policy{TimeZone: "UTC", RequirePlan: true, CeilingM: 120}

// Tenant is an authority with its own users, devices and airspace.
type Tenant struct {
	Meta
	Status Status `json:"status"`
	events.Policy
	SourcePriorities map[string]int `json:"sourcePriorities,omitempty"`
	Tiles            events.Tiles   `json:"tiles,omitzero"`
	SignIn           SignInSettings `json:"-"`
	DJI              events.DJIApp  `json:"dji,omitzero"`
	SealedDJISecret  []byte         `json:"-"`
}

// Create founds the tenant.
func (t *Tenant) Create(policy events.Policy) (events.Event, error) {
	return unless(&events.TenantCreated{Policy: policy}, checkTimeZone(policy.TimeZone), checkNew("tenant", t.Meta))
}

// Change replaces the policy from now on.
func (t *Tenant) Change(policy events.Policy) (events.Event, error) {
	return unless(&events.TenantChanged{Policy: policy}, checkTimeZone(policy.TimeZone))
}

// RankSources replaces the priorities of sources, for past days too.
func (t *Tenant) RankSources(priorities map[string]int) (events.Event, error) {
	const maxSources, maxNameBytes, maxPriority = 256, 128, 1_000_000
	if len(priorities) > maxSources {
		return nil, InvalidField("priorities", "has over %d sources", maxSources)
	}
	for name, priority := range priorities {
		if len(name) > maxNameBytes || priority < -maxPriority || priority > maxPriority {
			return nil, InvalidField("priorities", "takes names of up to %d bytes, and numbers within ±%d", maxNameBytes, maxPriority)
		}
	}
	return &events.SourcesRanked{Priorities: priorities}, nil
}

// Revoke shuts the tenant's users and devices out for good. Its history stays.
func (t *Tenant) Revoke(grounds events.Grounds) (events.Event, error) {
	if t.ID == DefaultTenant {
		return nil, Refuse(Conflict, "tenant_protected", "tenant %q runs this installation and cannot be revoked", t.ID)
	}
	return unless(&events.TenantRevoked{Grounds: grounds}, checkStatus("tenant", t.Meta, t.Status, "revoked", Active))
}

// Evolve implements Aggregate.
func (t *Tenant) Evolve(e events.Event, r *events.Record) {
	t.advance(r)
	t.SignIn.evolve(e, r)
	switch e := e.(type) {
	case *events.TenantCreated:
		t.Status, t.Policy = Active, e.Policy
	case *events.TenantChanged:
		t.Policy = e.Policy
	case *events.TilesChanged:
		t.Tiles = e.Tiles
	case *events.SourcesRanked:
		t.SourcePriorities = e.Priorities
	case *events.DJIAppSet:
		if t.DJI = e.DJIApp; len(r.Secret) > 0 {
			t.SealedDJISecret = r.Secret
		}
	case *events.DJIAppRemoved:
		t.DJI, t.SealedDJISecret = events.DJIApp{}, nil
	case *events.TenantRevoked:
		t.Status = Revoked
	}
}

func checkTimeZone(name string) error {
	if _, err := timetable.Zone(name); err != nil {
		return InvalidField("timeZone", "%v", err)
	}
	return nil
}
