package resource

import (
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// Fence is a piece of airspace with a rule.
type Fence struct {
	Meta
	Status domain.Status `json:"status" enum:"active,retired"`
	FenceTerms
	OwnerGroupID string    `json:"ownerGroupId,omitempty" doc:"The group of whoever drew it."`
	Retirement   *Decision `json:"retirement,omitempty"`
}

// FenceOf shows a fence.
func FenceOf(f domain.Fence) Fence {
	return Fence{Meta(f.Meta), f.Status, FenceTermsOf(f.FenceTerms), f.Owner.ID(), (*Decision)(f.Retirement)}
}

// FenceTerms say where, when and for whom a fence holds.
type FenceTerms struct {
	Kind events.FenceRule `json:"kind" enum:"no_fly,restricted,keep_in,advisory,place"`
	Name string           `json:"name,omitempty" maxLength:"500"`
	Footprint
	MarginM *float64 `json:"marginM,omitempty" minimum:"0" maximum:"100000" doc:"How far beyond its outline the fence reaches. By default 50 for no_fly, else 0."`
	Band
	DwellS      int64                `json:"dwellS,omitempty" minimum:"0" maximum:"86400" doc:"How long a device must stay for its breach, or its visit to a place, to count."`
	Layers      []Layer              `json:"layers,omitempty" maxItems:"100" doc:"Further parts of the fence, each with its own shape and heights."`
	Start       time.Time            `json:"start,omitzero" doc:"Its creation, by default. A place has none by default."`
	End         time.Time            `json:"end,omitzero"`
	Schedule    []Period             `json:"schedule,omitempty" maxItems:"400" doc:"Between start and end, the fence holds only during these."`
	DeviceIDs   []string             `json:"deviceIds,omitempty" maxItems:"10000" doc:"Binds these devices."`
	DeviceKinds []events.DeviceClass `json:"deviceKinds,omitempty" enum:"drone,vehicle,equipment" doc:"Binds these kinds. With neither list, keep_in and place bind every device and the others bind drones."`
	GroupIDs    []string             `json:"groupIds,omitempty" maxItems:"1000" uniqueItems:"true" doc:"Confines deviceKinds to these branches."`
	ZoneNotes
	Closure bool `json:"closure,omitempty" doc:"For a no_fly fence: tell the pilots who are in it, heading for it or planning near it, by an AREA_CLOSED alert."`
}

// FenceTermsOf shows a fence's terms.
func FenceTermsOf(t events.FenceTerms) FenceTerms {
	return FenceTerms{
		t.Kind, t.Name, footprintOf(t.Footprint), t.MarginM, bandOf(t.Band), t.DwellS, Each(t.Layers, LayerOf), t.Start, t.End,
		Each(t.Schedule, func(p events.Period) Period { return Period(p) }), t.DeviceIDs, t.DeviceKinds, GroupIDs(t.Groups),
		ZoneNotes{t.Reasons, t.Conditions, t.Message, Each(t.Authorities, func(a events.ZoneAuthority) ZoneAuthority { return ZoneAuthority(a) })}, t.Closure,
	}
}

// Stored returns the stored form.
func (t FenceTerms) Stored() events.FenceTerms {
	return events.FenceTerms{
		Kind: t.Kind, Name: t.Name, Footprint: t.Footprint.stored(), MarginM: t.MarginM, Band: t.Band.stored(), Layers: Each(t.Layers, Layer.stored),
		DwellS: t.DwellS, Start: t.Start, End: t.End, Schedule: Each(t.Schedule, func(p Period) events.Period { return events.Period(p) }),
		DeviceIDs: t.DeviceIDs, DeviceKinds: t.DeviceKinds, Groups: events.GroupsNamed(t.GroupIDs), Closure: t.Closure,
		ZoneNotes: events.ZoneNotes{
			Reasons: t.Reasons, Conditions: t.Conditions, Message: t.Message,
			Authorities: Each(t.Authorities, func(a ZoneAuthority) events.ZoneAuthority { return events.ZoneAuthority(a) }),
		},
	}
}

// Period is a time in which a fence holds: when all of the fields that are set agree.
type Period struct {
	Start    time.Time `json:"start,omitzero"`
	End      time.Time `json:"end,omitzero"`
	TimeZone string    `json:"timeZone,omitempty" maxLength:"64" doc:"An IANA name, or an offset such as +08:00. The tenant's, by default."`
	Days     []string  `json:"days,omitempty" enum:"mon,tue,wed,thu,fri,sat,sun" maxItems:"7"`
	From     string    `json:"from,omitempty" maxLength:"8" doc:"A time of day, such as 08:00."`
	To       string    `json:"to,omitempty" maxLength:"8" doc:"On the next day when it is not after from."`
	FirstDay string    `json:"firstDay,omitempty" maxLength:"5" doc:"Of a season that comes each year, such as 04-15."`
	LastDay  string    `json:"lastDay,omitempty" maxLength:"5" doc:"Included."`
}

// ZoneNotes are what a fence's publisher tells those who want to fly there. They are shown, and decide nothing.
type ZoneNotes struct {
	Reasons     []string        `json:"reasons,omitempty" maxItems:"50" doc:"Why the zone exists, such as AIR_TRAFFIC."`
	Conditions  []string        `json:"conditions,omitempty" maxItems:"50" doc:"On which flight is allowed."`
	Message     string          `json:"message,omitempty" maxLength:"10000"`
	Authorities []ZoneAuthority `json:"authorities,omitempty" maxItems:"50"`
}

// ZoneAuthority is whom to ask or tell before flying in a fence.
type ZoneAuthority struct {
	Name         string `json:"name,omitempty" maxLength:"1000"`
	Service      string `json:"service,omitempty" maxLength:"1000"`
	ContactName  string `json:"contactName,omitempty" maxLength:"1000"`
	Email        string `json:"email,omitempty" maxLength:"1000"`
	Phone        string `json:"phone,omitempty" maxLength:"1000"`
	SiteURL      string `json:"siteUrl,omitempty" maxLength:"1000"`
	Purpose      string `json:"purpose,omitempty" maxLength:"1000" doc:"AUTHORIZATION, NOTIFICATION or INFORMATION, in an official file."`
	NoticePeriod string `json:"noticePeriod,omitempty" maxLength:"1000" doc:"How long before a flight to ask or tell, as published: usually an ISO 8601 duration, such as P7D."`
}
