package events

import "cmp"

func init() {
	register(TenantCreated{}, TenantChanged{}, TenantRevoked{}, SourcesRanked{}, TilesChanged{})
}

// Policy is what a tenant decides for its whole airspace.
type Policy struct {
	TimeZone    string  `json:"timeZone"`
	RequirePlan bool    `json:"requirePlan"`
	CeilingM    float64 `json:"ceilingM"`
	AutoApprove bool    `json:"autoApprove,omitempty"`
	SelfApprove bool    `json:"selfApprove,omitempty"`
	// TelemetryDays and FrameDays are how long points and raw frames are kept, or 0 for ever.
	TelemetryDays int `json:"telemetryDays,omitempty"`
	FrameDays     int `json:"frameDays,omitempty"`
	// Language is that of mail and chat messages: en or zh. Empty means English.
	Language string `json:"language,omitempty"`

	ProximityOff bool `json:"proximityOff,omitempty"`
	Separation
	PlanGap
}

// Separation is how far apart airborne aircraft must keep, sideways or else in height. Zero stands for the default.
type Separation struct {
	SeparationM               float64 `json:"separationM,omitempty"`
	VerticalSeparationM       float64 `json:"verticalSeparationM,omitempty"`
	CrewedSeparationM         float64 `json:"crewedSeparationM,omitempty"`
	CrewedVerticalSeparationM float64 `json:"crewedVerticalSeparationM,omitempty"`
}

// OrDefaults fills in what is zero.
func (s Separation) OrDefaults() Separation {
	return Separation{cmp.Or(s.SeparationM, 50), cmp.Or(s.VerticalSeparationM, 15), cmp.Or(s.CrewedSeparationM, 600), cmp.Or(s.CrewedVerticalSeparationM, 150)}
}

// PlanGap is how far apart two devices' plans must keep, in at least one of these ways.
type PlanGap struct {
	SidewaysM float64 `json:"planGapM,omitempty"`
	HeightM   float64 `json:"planGapHeightM,omitempty"`
	Seconds   int64   `json:"planGapS,omitempty"`
}

// TenantCreated founds an authority of its own.
type TenantCreated struct{ Policy }

// TenantChanged replaces a tenant's policy.
type TenantChanged struct{ Policy }

// TenantRevoked shuts out all of a tenant's users and devices.
type TenantRevoked struct{ Grounds }

// SourcesRanked replaces the trust that a tenant puts in the sources of its devices' points.
type SourcesRanked struct {
	Priorities map[string]int `json:"priorities"`
}

// Tiles is a raster map that the console draws under the airspace.
type Tiles struct {
	URL         string `json:"url,omitempty"`
	CRS         string `json:"crs,omitempty"`
	Attribution string `json:"attribution,omitempty"`
}

// TilesChanged replaces a tenant's tiles.
type TilesChanged struct{ Tiles }
