package readapi

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/projections/history"
	"github.com/skyledger/skyledger/projections/resources"
	"github.com/skyledger/skyledger/projections/sqlview"
)

type datedReport struct {
	Reported
	Dates
}

type planCountQuery struct {
	Reported
	Dates
	Grouped
}

type planCount struct {
	Status domain.Status `json:"status"`
	Plans  int64         `json:"plans"`
}

func (r *Reads) planCounts(ctx context.Context, who *asker, in *planCountQuery, emit emitter[planCount]) error {
	from, to, err := in.moments(who.zone)
	if err != nil {
		return err
	}
	filter := resources.PlanFilter{Group: who.Group, PilotID: who.Sight().Pilot}
	if filter.PilotID != "" {
		filter.Group = "" // a pilot sees their own plans, of whichever group
	}
	if err := r.requireVersion(ctx, r.Views.Plans, who.Fresh, resources.PlansTallied); err != nil {
		return err
	}
	groups, err := query(ctx, r, r.Views.Plans, Fresh{}, func(rows *resources.Plans) ([]sqlview.Count, error) {
		return rows.CountByStatus(ctx, who.Tenant, filter, from, to)
	})
	for i := 0; i < len(groups) && err == nil; i++ {
		err = emit(planCount{domain.Status(groups[i].Key), groups[i].Items}, place{})
	}
	return err
}

type approverRecord struct {
	ApproverID   string  `json:"approverId"`
	Approved     int64   `json:"approved"`
	Rejected     int64   `json:"rejected"`
	MeanWaitS    float64 `json:"meanWaitS" doc:"From submission to decision."`
	LongestWaitS float64 `json:"longestWaitS"`
}

func (r *Reads) approvers(ctx context.Context, who *asker, in *datedReport, emit emitter[approverRecord]) error {
	from, to, err := in.moments(who.zone)
	if err != nil {
		return err
	}
	decided, err := query(ctx, r, r.Views.History, who.Fresh, func(index *history.Index) ([]history.Decisions, error) {
		return index.DecisionsByApprover(ctx, who.Tenant, from, to)
	})
	for i := 0; i < len(decided) && err == nil; i++ {
		g := &decided[i]
		err = emit(approverRecord{g.Key, g.Items - g.Rejected, g.Rejected, seconds(g.WaitMs / g.Items), seconds(g.LongestMs)}, place{})
	}
	return err
}

type alertCountQuery struct {
	FleetReport
	By      string         `query:"by" default:"day" enum:"hour,day,hourOfDay,type,fence,device"`
	Type    rest.AlertType `query:"type"`
	FenceID string         `query:"fenceId"`
}

type alertCount struct {
	Key          string   `json:"key" doc:"The hour, date, type, fence or device."`
	Alerts       int64    `json:"alerts"`
	Acknowledged int64    `json:"acknowledged"`
	MeanWaitS    *float64 `json:"meanWaitS,omitempty" doc:"From being raised to being acknowledged."`
	LongestWaitS *float64 `json:"longestWaitS,omitempty"`
}

var (
	alertGroupings = map[string]resources.AlertGrouping{"type": resources.AlertsByType, "fence": resources.AlertsByFence, "device": resources.AlertsByDevice}
	// Any other grouping is by slot. timeLayouts name the periods that slots are gathered into. The offset tells a repeated hour from its twin.
	timeLayouts = map[string]string{"hour": "2006-01-02T15:00:00Z07:00", "day": time.DateOnly, "hourOfDay": "15"}
)

func (r *Reads) alertCounts(ctx context.Context, who *asker, in *alertCountQuery, emit emitter[alertCount]) error {
	from, to, datesErr := in.moments(who.zone)
	ids, held, err := r.devicesFor(who, in.DeviceID)
	if err = cmp.Or(datesErr, err); err != nil {
		return err
	}
	if err := r.requireVersion(ctx, r.Views.Alerts, who.Fresh, resources.AlertsTallied); err != nil {
		return err
	}
	filter := resources.AlertFilter{DeviceID: in.DeviceID, FenceID: in.FenceID, Type: events.AlertType(in.Type), From: from, To: to, DeviceIDs: ids, Held: held}
	if in.Format != "csv" {
		filter.EnoughDevices = in.Limit + 2 // with the last of the page before, and the first of the next
	}
	for fromDevice, more := who.from.ID, true; more && err == nil; {
		var groups []sqlview.Count
		groups, err = query(ctx, r, r.Views.Alerts, Fresh{}, func(rows *resources.Alerts) (groups []sqlview.Count, err error) {
			groups, more, err = rows.Count(ctx, who.Tenant, alertGroupings[in.By], fromDevice, filter)
			return groups, err
		})
		if layout := timeLayouts[in.By]; layout != "" {
			groups = gatherSlots(groups, func(ms int64) string { return who.local(ms).Format(layout) })
		}
		if in.By == "hourOfDay" {
			slices.SortFunc(groups, func(a, b sqlview.Count) int { return cmp.Compare(a.Key, b.Key) })
		}
		for i := 0; i < len(groups) && err == nil; i++ {
			var at place
			if in.By == "device" {
				at.ID, fromDevice = groups[i].Key, groups[i].Key+"!" // no id lies between the two
			}
			err = emit(alertCountOf(&groups[i]), at)
		}
	}
	return err
}

func alertCountOf(c *sqlview.Count) alertCount {
	item := alertCount{Key: c.Key, Alerts: c.Items, Acknowledged: c.Answered}
	if c.Answered > 0 {
		item.MeanWaitS, item.LongestWaitS = new(seconds(c.WaitMs/c.Answered)), new(seconds(c.LongestMs))
	}
	return item
}

func gatherSlots(slots []sqlview.Count, periodOf func(ms int64) string) (periods []sqlview.Count) {
	index := map[string]int{}
	for _, slot := range slots {
		ms, _ := strconv.ParseInt(slot.Key, 10, 64) // the database worked it out
		key := periodOf(ms)
		if _, known := index[key]; !known {
			index[key], periods = len(periods), append(periods, sqlview.Count{Key: key})
		}
		periods[index[key]].Add(slot)
	}
	return periods
}

type alarmQuery struct {
	ID string `path:"id"`
	Reported
	Last int `query:"last" default:"20" minimum:"1" maximum:"10000" doc:"How many."`
}

type lastAlarm struct {
	ID          string           `json:"id"`
	StartedAt   time.Time        `json:"startedAt"`
	ClearedAt   time.Time        `json:"clearedAt,omitzero"`
	Type        events.AlertType `json:"type"`
	Alarm       string           `json:"alarm,omitempty" doc:"The device's own name for it."`
	FenceID     string           `json:"fenceId,omitempty"`
	Severity    domain.Severity  `json:"severity"`
	Status      domain.Status    `json:"status"`
	Occurrences int64            `json:"occurrences"`
}

func (r *Reads) lastAlarms(ctx context.Context, who *asker, in *alarmQuery, emit emitter[lastAlarm]) error {
	if _, err := r.periodsOf(who.Caller, in.ID); err != nil {
		return err
	}
	alerts, err := query(ctx, r, r.Views.Alerts, who.Fresh, func(rows *resources.Alerts) ([]domain.Alert, error) {
		return r.visibleAlerts(ctx, rows, who.Caller, resources.Page{Tenant: who.Tenant, Limit: in.Last}, 0, resources.AlertFilter{DeviceID: in.ID})
	})
	for i := 0; i < len(alerts) && err == nil; i++ {
		a := &alerts[i]
		err = emit(lastAlarm{a.ID, a.StartedAt.In(who.zone), a.ClearedAt.In(who.zone), a.Type, a.Alarm, a.FenceID, a.Severity, a.Status, a.Occurrences}, place{})
	}
	return err
}
