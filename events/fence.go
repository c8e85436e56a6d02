package events

import "time"

func init() { register(FenceCreated{}, FenceChanged{}, FenceRetired{}) }

// FenceRule is what a fence demands; the API calls it its kind.
type FenceRule string

// The rules that a fence can have.
const (
	NoFly      FenceRule = "no_fly"
	Restricted FenceRule = "restricted"
	KeepIn     FenceRule = "keep_in"
	Place      FenceRule = "place"    // a depot or a customer, which has visits and raises nothing
	Advisory   FenceRule = "advisory" // only shown, as official files ask of some zones
)

// FenceTerms say where, when and for whom a fence holds.
type FenceTerms struct {
	Kind FenceRule `json:"kind"`
	Name string    `json:"name,omitempty"`
	Footprint
	MarginM *float64 `json:"marginM,omitempty"`
	Band
	// DwellS is how long a device must stay for its breach, or its visit, to count.
	DwellS      int64         `json:"dwellS,omitempty"`
	Layers      []Layer       `json:"layers,omitempty"`
	Start       time.Time     `json:"start,omitzero"`
	End         time.Time     `json:"end,omitzero"`
	Schedule    []Period      `json:"schedule,omitempty"`
	DeviceIDs   []string      `json:"deviceIds,omitempty"`
	DeviceKinds []DeviceClass `json:"deviceKinds,omitempty"`
	// Groups confine DeviceKinds to some branches.
	Groups Groups `json:"groups,omitempty"`
	// Owner is the group of whoever drew it. Nobody outside that group or beneath it can change it.
	Owner Group `json:"owner,omitempty"`
	ZoneNotes
	// Closure marks a no-fly fence of which the pilots in and around it are told at once.
	Closure bool `json:"closure,omitempty"`
}

// ZoneNotes are what a zone's publisher tells those who want to fly there. They are shown, and decide nothing.
type ZoneNotes struct {
	Reasons     []string        `json:"reasons,omitempty"`
	Conditions  []string        `json:"conditions,omitempty"`
	Message     string          `json:"message,omitempty"`
	Authorities []ZoneAuthority `json:"authorities,omitempty"`
}

// ZoneAuthority is whom to ask or tell before flying in a zone.
type ZoneAuthority struct {
	Name         string `json:"name,omitempty"`
	Service      string `json:"service,omitempty"`
	ContactName  string `json:"contactName,omitempty"`
	Email        string `json:"email,omitempty"`
	Phone        string `json:"phone,omitempty"`
	SiteURL      string `json:"siteUrl,omitempty"`
	Purpose      string `json:"purpose,omitempty"`
	NoticePeriod string `json:"noticePeriod,omitempty"`
}

// The most that ZoneNotes hold. The API states the same limits.
const (
	MaxNotes          = 50     // items in a list
	MaxNoteRunes      = 10_000 // of a reason, a condition or the message
	MaxAuthorityRunes = 1000   // of each of an authority's fields
)

// Layer is a shape on the ground, at some heights.
type Layer struct {
	Footprint
	Band
}

// Parts lists the fence's own shape and heights, then its further layers.
func (t *FenceTerms) Parts() []Layer { return append([]Layer{{t.Footprint, t.Band}}, t.Layers...) }

// Period is a time in which a fence holds: where all of the fields that are set agree.
type Period struct {
	Start    time.Time `json:"start,omitzero"`
	End      time.Time `json:"end,omitzero"`
	TimeZone string    `json:"timeZone,omitempty"`
	Days     []string  `json:"days,omitempty"`
	From     string    `json:"from,omitempty"`
	To       string    `json:"to,omitempty"`
	FirstDay string    `json:"firstDay,omitempty"`
	LastDay  string    `json:"lastDay,omitempty"`
}

// FenceCreated adds a fence.
type FenceCreated struct{ FenceTerms }

// FenceChanged replaces a fence's terms from now on.
type FenceChanged struct{ FenceTerms }

// FenceRetired ends a fence for good.
type FenceRetired struct{ Grounds }
