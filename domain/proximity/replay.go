package proximity

import (
	"cmp"
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
)

// LeadMs is how long before a moment a fix can still have a bearing on it.
const LeadMs = longestHold

// Replay finds the encounters in some fixes of the past, whatever their order. It sorts them.
func Replay(tenant *airspace.State, past airspace.Past, fixes []Fix) []Report {
	slices.SortFunc(fixes, func(a, b Fix) int {
		if a.Time != b.Time {
			return cmp.Compare(a.Time, b.Time)
		}
		return cmp.Compare(a.ID, b.ID)
	})
	sky := NewSky(nil, 0)
	for i := range fixes {
		sky.See(tenant, past, fixes[i])
	}
	reports := sky.Changes(math.MaxInt64)
	for i := range reports {
		reports[i].Stage = alerting.Past
	}
	return reports
}
