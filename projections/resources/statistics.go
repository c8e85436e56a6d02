package resources

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections/sqlview"
)

// devicesPerCount is how many have their alerts counted at once.
const devicesPerCount = 1024

var (
	alertTally = &sqlview.Tally{
		Table: "alert_tallies", Of: "alerts", Keys: []string{"type"}, Time: "started_ms", ByTime: "time",
		Counts: "status <> 'superseded'", Wait: "acknowledgement_wait_ms",
	}
	// With many fences, this has far more rows than the other.
	alertFenceTally = &sqlview.Tally{
		Table: "alert_fence_tallies", Of: "alerts", Keys: []string{"fence_id", "type"}, Time: "started_ms", ByTime: "time",
		Counts: alertTally.Counts + " AND fence_id <> ''", Wait: alertTally.Wait,
	}
	planTally = &sqlview.Tally{
		Table: "plan_tallies", Of: "plans", Keys: []string{"status"}, Time: "submitted_ms", ByTime: "submission", Counts: "TRUE", Wait: "NULL",
	}

	alertTallies = []*sqlview.Tally{alertTally, alertFenceTally}
	planTallies  = []*sqlview.Tally{planTally}
)

// AlertGrouping is what alerts are counted by.
type AlertGrouping string

// The groupings.
const (
	AlertsBySlot   AlertGrouping = sqlview.BySlot
	AlertsByType   AlertGrouping = "type"
	AlertsByFence  AlertGrouping = "fence_id"
	AlertsByDevice AlertGrouping = "device_id"
)

// Count counts the alerts that were not superseded, and their waits for an acknowledgement. The period must be of whole slots,
// and the filter may have no other fields than devices, a fence and a type. By device, it begins at some id and may end
// early: more then says that others may follow.
func (v *Alerts) Count(ctx context.Context, tenant string, by AlertGrouping, fromDevice string, f AlertFilter) (groups []sqlview.Count, more bool, err error) {
	if len(f.Held) > 0 {
		groups, err = v.countHeld(ctx, tenant, by, fromDevice, f)
		return groups, false, err
	}
	s, tally, limit := v.search(tenant, f), alertTally, NoLimit
	if f.FenceID != "" || by == AlertsByFence {
		tally = alertFenceTally
	}
	slots := sqlview.All(v.Within(tenant), sqlview.Slots(f.From, f.To), sqlview.Equal("fence_id", f.FenceID), sqlview.Equal("type", f.Type))
	ofAll := f.DeviceID == "" && f.DeviceIDs == nil
	if ofAll && by != AlertsByDevice {
		groups, err = tally.Sum(ctx, v.DB.Read, string(by), slots)
		return groups, false, err
	}
	if by == AlertsByDevice {
		s.Filters = append(s.Filters, sqlview.Filter{Where: sqlview.Where("device_id >= ?", fromDevice)})
	}
	if ofAll {
		// Few alerts are read all at once. Of many, those of the first devices are.
		var all sqlview.Count
		groups, err = tally.Sum(ctx, v.DB.Read, string(AlertsByType), slots)
		for _, group := range groups {
			all.Add(group)
		}
		if err != nil {
			return nil, false, err
		} else if all.Items > 4*devicesPerCount {
			s.Filters, limit = append([]sqlview.Filter{{Index: "device"}}, s.Filters...), min(cmp.Or(f.EnoughDevices, devicesPerCount), devicesPerCount)
		}
	}
	groups, err = tally.CountRows(ctx, v.DB.Read, string(by), s.ThroughFirst("%s WHERE %s"), limit)
	return groups, len(groups) == limit, err
}

// countHeld adds each period in which a device was held to the counts of the other devices.
func (v *Alerts) countHeld(ctx context.Context, tenant string, by AlertGrouping, fromDevice string, f AlertFilter) ([]sqlview.Count, error) {
	held, asked := f.Held, events.Interval{From: f.From.UnixMilli(), To: f.To.UnixMilli()}
	f.Held, f.DeviceID, f.DeviceIDs = nil, "", slices.DeleteFunc(append([]string{}, f.DeviceIDs...), func(id string) bool { return held[id] != nil })
	parts := []AlertFilter{f}
	for id, periods := range held {
		for _, period := range periods.Within(asked) {
			parts = append(parts, AlertFilter{DeviceID: id, FenceID: f.FenceID, Type: f.Type, From: time.UnixMilli(period.From), To: time.UnixMilli(period.To)})
		}
	}
	byKey := map[string]sqlview.Count{}
	for _, part := range parts {
		groups, _, err := v.Count(ctx, tenant, by, fromDevice, part)
		if err != nil {
			return nil, err
		}
		for _, group := range groups {
			group.Add(byKey[group.Key])
			byKey[group.Key] = group
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b sqlview.Count) int { return strings.Compare(a.Key, b.Key) }), nil
}

func acknowledgementWait(a *domain.Alert) any {
	if a.Acknowledgement == nil {
		return nil
	}
	return max(0, a.Acknowledgement.At.Sub(a.CreatedAt).Milliseconds())
}

// CountByStatus counts the plans that were submitted in a period of whole slots. The filter may have a pilot and a group.
func (v *Plans) CountByStatus(ctx context.Context, tenant string, f PlanFilter, from, to time.Time) ([]sqlview.Count, error) {
	if f.PilotID == "" && f.Group == "" {
		return planTally.Sum(ctx, v.DB.Read, "status", sqlview.All(v.Within(tenant), sqlview.Slots(from, to)))
	}
	s := sqlview.Search{
		DB: v.DB, Table: "plans", Within: v.Within(tenant), Bounds: sqlview.All(sqlview.Compare("submitted_ms >=", from), sqlview.Compare("submitted_ms <=", to)),
		Filters: []sqlview.Filter{sqlview.FilterOn("pilot_id", f.PilotID, "pilot"), inBranch(f.Group)},
	}
	return planTally.CountRows(ctx, v.DB.Read, "status", s.ThroughFirst("%s WHERE %s"), NoLimit)
}
