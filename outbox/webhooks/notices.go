package webhooks

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/outbox/message"
	"github.com/skyledger/skyledger/outbox/notify"
)

const alertRaised, alertCorrected = "AlertRaised", "AlertCorrected"

// notices returns what there is to tell people of a batch, and each notice's place in the batch.
// A name or a place that cannot be read is left out, so that it holds up no alert.
func (d *Dispatcher) notices(ctx context.Context, state *airspace.State, webhook *domain.Webhook, batch []*notify.Notification) (notices []message.Notice, places []int) {
	fences := map[string]string{"": ""} // a retired one is read from the log
	for i, n := range batch {
		var stated struct{ Reason, Cause string }
		_ = json.Unmarshal(n.Data, &stated) // the event has been decoded before
		notice := message.Notice{Type: n.Type, At: n.RecordedAt, Actor: n.Actor, Reason: stated.Reason, Cause: stated.Cause, DeviceID: n.DeviceID}
		notice.DeviceName = deviceName(state, webhook, n.DeviceID)
		switch {
		case n.Visit != nil && n.Visit.FenceID == "":
			continue // it has been erased
		case n.Visit != nil:
			if notice.Visit, notice.Minor, notice.Fence, notice.At = true, true, n.Visit.FenceID, n.Visit.EnteredAt; n.Visit.Ended {
				notice.At = n.Visit.LeftAt
			}
		case n.Alert == nil:
			d.describePlan(ctx, &notice, state, n.ResourceID)
		case !describeAlert(&notice, state, webhook, n):
			continue
		}
		if _, known := fences[notice.Fence]; !known {
			fence, _ := d.Registry.Fence(ctx, state, notice.Fence)
			fences[notice.Fence] = cmp.Or(fence.Name, notice.Fence)
		}
		notice.Fence = fences[notice.Fence]
		notices, places = append(notices, notice), append(places, i)
	}
	return notices, places
}

// deviceName is empty for a device that has left the webhook's groups, since its new holder may have renamed it.
func deviceName(state *airspace.State, webhook *domain.Webhook, id string) string {
	device := state.DeviceState(id)
	holds := func(group events.Group) bool {
		_, held := device.HeldSince(domain.Sight{Group: group, Overseer: true})
		return held
	}
	if device == nil || len(webhook.Groups) > 0 && !slices.ContainsFunc(webhook.Groups, holds) {
		return ""
	}
	return device.Name
}

// describeAlert reports whether the event is worth a message. Late points correct an alert too often for each time to be.
func describeAlert(notice *message.Notice, state *airspace.State, webhook *domain.Webhook, n *notify.Notification) bool {
	alert := n.Alert
	if n.Type == alertCorrected && n.Worsened {
		notice.Type = alertRaised
	}
	if notice.Type == alertCorrected && !slices.Contains(webhook.Types, alertCorrected) ||
		n.Type == events.AlertErasedType || alert.DeviceID == "" || alert.ClearReason == events.ClearedByErasure {
		return false
	}
	if notice.Type == alertRaised {
		notice.At, notice.Cause = alert.StartedAt, alert.Cause
	}
	notice.AlertType, notice.Severity, notice.Alarm, notice.Metric, notice.Value = alert.Type, alert.Severity, alert.Alarm, alert.Metric, alert.Value
	notice.Fence, notice.Rule, notice.Lng, notice.Lat = alert.FenceID, alert.RuleID, alert.Lng, alert.Lat
	notice.OtherKind, notice.BearingDeg, notice.RangeM, notice.AboveM = alert.OtherKind, alert.BearingDeg, alert.RangeM, alert.AboveM
	notice.DeviceID = cmp.Or(alert.AircraftID, notice.DeviceID)
	if rule := state.Rules.Get(alert.RuleID); rule != nil {
		notice.Rule = cmp.Or(rule.Name, rule.ID)
	}
	notice.Minor = alert.Severity != domain.Critical && !alert.Urgent
	return true
}

// describePlan places a plan at the middle of its first volume.
func (d *Dispatcher) describePlan(ctx context.Context, notice *message.Notice, state *airspace.State, id string) {
	plan, _ := d.Registry.Plan(ctx, state, id)
	if notice.PlanID, notice.Start = id, plan.Start; len(plan.Volumes) == 0 {
		return
	}
	notice.Fence = plan.Volumes[0].FenceID
	if shape, err := geo.ShapeOf(plan.Volumes[0].Footprint, 0); err == nil {
		box := shape.Box()
		notice.Lng, notice.Lat = math.Remainder((box.West+box.East)/2, 360), (box.South+box.North)/2
	}
}
