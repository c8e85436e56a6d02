package resource

import (
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// Tenant is one authority and its airspace.
type Tenant struct {
	Meta
	Status domain.Status `json:"status" enum:"active,revoked"`
	Policy
	SourcePriorities map[string]int `json:"sourcePriorities,omitempty" doc:"Which sources it trusts most for mileage. Higher wins."`
	Tiles            Tiles          `json:"tiles,omitzero"`
	DJI              DJIApp         `json:"dji,omitzero"`
}

// TenantOf shows a tenant.
func TenantOf(t domain.Tenant) Tenant {
	return Tenant{Meta(t.Meta), t.Status, policyOf(t.Policy), t.SourcePriorities, Tiles(t.Tiles), DJIApp(t.DJI)}
}

// Policy is what a tenant decides for its whole airspace.
type Policy struct {
	TimeZone    string  `json:"timeZone"`
	RequirePlan bool    `json:"requirePlan"`
	CeilingM    float64 `json:"ceilingM" doc:"The highest that a drone may fly, above ground."`
	AutoApprove bool    `json:"autoApprove,omitempty" doc:"Plans with no conflict and no warning are approved on submission."`
	SelfApprove bool    `json:"selfApprove,omitempty" doc:"An approver may decide on their own plans."`

	TelemetryDays int `json:"telemetryDays,omitempty" doc:"How many whole days points are kept. Absent if for ever."`
	FrameDays     int `json:"frameDays,omitempty" doc:"Likewise for raw frames, which never outlast their points."`

	Language string `json:"language,omitempty" enum:"en,zh" doc:"Of mail and chat messages. English when absent."`

	Proximity                 bool    `json:"proximity"`
	SeparationM               float64 `json:"separationM"`
	VerticalSeparationM       float64 `json:"verticalSeparationM"`
	CrewedSeparationM         float64 `json:"crewedSeparationM"`
	CrewedVerticalSeparationM float64 `json:"crewedVerticalSeparationM"`

	PlanGapM       float64 `json:"planGapM,omitempty"`
	PlanGapHeightM float64 `json:"planGapHeightM,omitempty"`
	PlanGapS       int64   `json:"planGapS,omitempty"`
}

func policyOf(p events.Policy) Policy {
	apart := p.OrDefaults()
	return Policy{
		p.TimeZone, p.RequirePlan, p.CeilingM, p.AutoApprove, p.SelfApprove, p.TelemetryDays, p.FrameDays, p.Language,
		!p.ProximityOff, apart.SeparationM, apart.VerticalSeparationM, apart.CrewedSeparationM, apart.CrewedVerticalSeparationM, p.SidewaysM, p.HeightM, p.Seconds,
	}
}

// Tiles is a raster map that the console draws under the airspace.
type Tiles struct {
	URL         string `json:"url,omitempty" maxLength:"2000" doc:"With {z}, {x} and {y}. Every user of the tenant can read it. Without it, the tenant has no tiles."`
	CRS         string `json:"crs,omitempty" enum:"wgs84,gcj02" doc:"What the tiles are drawn in. wgs84 by default."`
	Attribution string `json:"attribution,omitempty" maxLength:"200" doc:"Shown on the map, as plain text."`
}

// DJIApp is the Cloud API application that a tenant has registered with DJI, without its key and licence.
type DJIApp struct {
	AppID     string `json:"appId" pattern:"^[0-9A-Za-z_-]{1,64}$" patternDescription:"up to 64 digits or letters"`
	NTPServer string `json:"ntpServer,omitempty" maxLength:"253" pattern:"^[0-9A-Za-z.:-]*$" patternDescription:"a host name or an address" doc:"Where docks set their clocks. pool.ntp.org by default."`
}
