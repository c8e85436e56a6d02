package events

import "time"

// FenceRule is what a fence demands; the API calls it its kind.
type FenceRule string

// The rules that a fence can have.
const (
	NoFly      FenceRule = "no_fly"
	Restricted FenceRule = "restricted"
	KeepIn     FenceRule = "keep_in"
)

// FenceTerms say where, when and for whom a fence holds.
type FenceTerms struct {
	Kind FenceRule `json:"kind" enum:"no_fly,restricted,keep_in"`
	Name string    `json:"name,omitempty" maxLength:"500"`
	Footprint
	MarginM *float64 `json:"marginM,omitempty" minimum:"0" maximum:"100000" doc:"How far beyond its outline the fence reaches. By default 50 for no_fly, else 0."`
	Band
	Start       time.Time     `json:"start,omitzero" doc:"Its creation, by default."`
	End         time.Time     `json:"end,omitzero"`
	DeviceIDs   []string      `json:"deviceIds,omitempty" maxItems:"10000" doc:"Binds these devices."`
	DeviceKinds []DeviceClass `json:"deviceKinds,omitempty" enum:"drone,vehicle,equipment" doc:"Binds these kinds. With neither list, keep_in binds every device and the others bind drones."`
}

// FenceCreated adds a fence.
type FenceCreated struct{ FenceTerms }

// FenceChanged replaces a fence's terms from now on.
type FenceChanged struct{ FenceTerms }

// FenceRetired ends a fence for good.
type FenceRetired struct{ Grounds }
