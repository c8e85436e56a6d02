package resource

import (
	"time"

	"github.com/skyledger/skyledger/domain/airspace"
)

// Explanation is what stands in a flight's way, and what it could do instead.
type Explanation struct {
	Findings
	Suggestions []Suggestion `json:"suggestions" nullable:"false" doc:"Each passes this same check."`
}

// ExplanationOf shows an explanation.
func ExplanationOf(e *airspace.Explanation) Explanation {
	return Explanation{FindingsOf(e.Findings), Each(e.Suggestions, func(s airspace.Suggestion) Suggestion {
		return Suggestion{s.Kind, s.ShiftSeconds, bandOf(s.Band), Each(s.Volumes, VolumeOf)}
	})}
}

// Findings is the outcome of checking a flight.
type Findings struct {
	Conflicts  []Conflict  `json:"conflicts" nullable:"false"`
	Warnings   []string    `json:"warnings" nullable:"false" doc:"For the approver to judge. They stop automatic approval."`
	Restricted []Versioned `json:"restricted,omitempty" doc:"The restricted fences that the flight enters."`
}

// FindingsOf shows findings.
func FindingsOf(f airspace.Findings) Findings {
	return Findings{Each(f.Conflicts, conflictOf), f.Warnings, Each(f.Restricted, VersionedOf)}
}

// Conflict is one thing in a flight's way.
type Conflict struct {
	Kind    string      `json:"kind" enum:"fence,plan,ceiling,terrain,intent,constraint"`
	ID      string      `json:"id,omitempty" doc:"Left out for a plan that you may not read, as are place and heights. The times are then your volume's."`
	Version int64       `json:"version,omitempty"`
	Reason  string      `json:"reason" enum:"no_fly,restricted,same_airspace,same_device,above_ceiling,below_ground"`
	Detail  string      `json:"detail"`
	Volume  int         `json:"volume" doc:"Which of the flight's volumes, from 0."`
	Place   *[2]float64 `json:"place,omitempty" doc:"A longitude and latitude that both cover, or where the ground is too low or too high."`
	Start   time.Time   `json:"start"`
	End     time.Time   `json:"end"`
	Band
	HeightsUncertain bool `json:"heightsUncertain,omitempty" doc:"The heights cannot be compared, and are taken to overlap. Give the plan or the device a ground height."`
	Waivable         bool `json:"waivable" doc:"An approver may name its id in waive. A plan can be waived only for a higher priority."`
}

func conflictOf(c airspace.Conflict) Conflict {
	return Conflict{c.Kind, c.ID, c.Version, c.Reason, c.Detail, c.Volume, c.Place, c.Start, c.End, bandOf(c.Band), c.HeightsUncertain, c.Waivable}
}

// Suggestion is a change that would clear a flight.
type Suggestion struct {
	Kind         string `json:"kind" enum:"time,height"`
	ShiftSeconds int64  `json:"shiftSeconds,omitempty" doc:"For time: how much later every volume is, or earlier if negative."`
	Band
	Volumes []Volume `json:"volumes" doc:"Ready to submit."`
}
