package readapi

import (
	"context"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest/resource"
	"github.com/skyledger/skyledger/projections/history"
)

// mostKnownAlerts bounds the answer for one period.
const mostKnownAlerts = 1000

type knownAlertsQuery struct {
	Fresh
	Period
	DeviceID string `query:"deviceId"`
}

type knownAlerts struct {
	Items     []knownAlert `json:"items" nullable:"false"`
	Truncated bool         `json:"truncated" doc:"There were more than 1,000. Ask for a shorter period, or for one device."`
}

// knownAlert is an alert as it stood at the end of a period, and how it got there.
type knownAlert struct {
	Alert   resource.Alert `json:"alert"`
	Changes []alertChange  `json:"changes" nullable:"false" doc:"Its events up to the end of the period, less the corrections that neither opened nor closed it."`

	span events.Interval
}

type alertChange struct {
	At   time.Time `json:"at" doc:"When it was recorded."`
	Type string    `json:"type" doc:"Such as AlertRaised."`
	Open bool      `json:"open" doc:"Whether the alert was open or acknowledged after it."`
}

func (r *Reads) listKnownAlerts(ctx context.Context, caller *domain.Caller, in *knownAlertsQuery) (*struct{ Body knownAlerts }, error) {
	from, to, err := in.orLastHour()
	if err == nil {
		_, err = r.indexed(ctx, in.Fresh)
	}
	if err != nil {
		return nil, err
	}
	ids, err := query(ctx, r, r.Views.History, Fresh{}, func(index *history.Index) ([]string, error) {
		return index.AlertsAround(ctx, caller.Tenant, from, to)
	})
	if err != nil {
		return nil, err
	}
	visible, hidden := r.visiblePeriods(caller), r.Registry.Hidden(caller)
	ids = slices.DeleteFunc(ids, func(id string) bool {
		deviceID, _ := domain.SplitAlertID(id)
		return in.DeviceID != "" && deviceID != in.DeviceID || visible != nil && visible[deviceID] == nil
	})

	answer := knownAlerts{Items: []knownAlert{}}
	err = r.eachStream(ctx, caller.Tenant, events.AlertKind, ids, func(records []events.Record) (bool, error) {
		known, err := knownAlertOf(events.Cut{Time: to}.Of(records), hidden)
		if err != nil || !known.mattersSince(from) || visible != nil && !visible[known.Alert.DeviceID].Overlaps(known.span) {
			return true, err
		}
		if answer.Truncated = len(answer.Items) == mostKnownAlerts; !answer.Truncated {
			answer.Items = append(answer.Items, known)
		}
		return !answer.Truncated, nil
	})
	return &struct{ Body knownAlerts }{answer}, err
}

func knownAlertOf(records []events.Record, hidden domain.Hidden) (known knownAlert, err error) {
	var alert domain.Alert
	wasOpen := false
	for i := range records {
		r := &records[i]
		e, err := events.Decode(r)
		if err != nil {
			return known, err
		}
		alert.Evolve(e, r)
		open := alert.GoesOn()
		if _, corrected := e.(*events.AlertCorrected); !corrected || open != wasOpen {
			known.Changes = append(known.Changes, alertChange{r.RecordedAt, r.Type, open})
		}
		wasOpen = open
	}
	known.Alert, known.span = resource.AlertOf(alert), alert.Span()
	known.Alert.Conceal(hidden)
	return known, nil
}

// mattersSince reports whether the alert was open or changed at any time from then on.
func (k *knownAlert) mattersSince(from int64) bool {
	return len(k.Changes) > 0 && (k.Changes[len(k.Changes)-1].Open || k.Changes[len(k.Changes)-1].At.UnixMilli() >= from)
}
