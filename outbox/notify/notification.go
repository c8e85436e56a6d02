// Package notify turns the events of plans, alerts and visits into notifications, for live streams and
// webhooks alike. It reads the log and never a view, so a rebuild notifies nobody.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
)

// Notification is an event, with what a receiver needs to route it. Readers share it and must not change it.
type Notification struct {
	events.Public
	TenantID   string `json:"tenantId"`
	Resource   string `json:"resource"` // plan, alert or visit; webhook, for a test
	ResourceID string `json:"resourceId"`
	DeviceID   string `json:"deviceId"`
	PilotID    string `json:"pilotId,omitempty"`
	// Alert is the alert as the event has left it. Only WithAlert sets it.
	Alert *domain.Alert `json:"alert,omitempty"`
	// Visit is the visit as the event has left it.
	Visit *domain.Visit `json:"visit,omitempty"`
	// Area is the closed area of an AREA_CLOSED alert, so that a pilot needs no further request.
	Area *Area `json:"area,omitempty"`

	// group is a plan's, and span an alert's.
	group events.Group
	span  events.Interval

	// JSON is all of the above, on one line.
	JSON []byte `json:"-"`
	// Priority is the same for all events of a plan or an alert. Find leaves it out.
	Priority Priority `json:"-"`
	// Severity is that of an alert after the event. Find leaves it out too.
	Severity domain.Severity `json:"-"`
	// Worsened means that the event has opened its alert again, or made it critical. Only WithAlert sets it.
	Worsened bool `json:"-"`
	// Unreadable is set if this release cannot read the event, or one that it rests on.
	// The notification then has only the event's place, type and time, its tenant and its priority.
	Unreadable error `json:"-"`
}

// Area is as much of a fence as a pilot needs to keep out of it.
type Area struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	events.Layer
	MarginM *float64  `json:"marginM,omitempty"`
	Start   time.Time `json:"start,omitzero"`
	End     time.Time `json:"end,omitzero"`
	Message string    `json:"message,omitempty"`
}

// areaOf returns nil for any event but one that tells of a closed area.
func areaOf(ctx context.Context, log store.Log, r *events.Record) (*Area, error) {
	if !bytes.Contains(r.Data, []byte(events.AreaClosed)) {
		return nil, nil
	}
	e, err := events.Decode(r)
	f := events.FindingIn(e)
	if f == nil || f.Incident.Type != events.AreaClosed || !f.Incident.Open() {
		return nil, err
	}
	tenant, _ := r.Stream.Split()
	version, err := log.ReadStream(ctx, events.FenceKind.Stream(tenant, f.Incident.FenceID), f.Incident.FenceVersion, 1) // each event has all of the terms
	if err != nil {
		return nil, err
	}
	fence, err := domain.Fold[domain.Fence](version)
	return &Area{f.Incident.FenceID, fence.Name, fence.Parts()[0], fence.MarginM, fence.Start, fence.End, fence.Message}, err
}

func unreadable(r *events.Record, cause error) *Notification {
	n := &Notification{Public: events.Public{ID: r.ID, Stream: r.Stream, Revision: r.Revision, Position: r.Position, Type: r.Type, RecordedAt: r.RecordedAt}}
	n.TenantID, _ = r.Stream.Split()
	n.Unreadable = r.Unreadable(cause)
	return n
}

// size is about how much memory the notification holds.
func (n *Notification) size() int {
	const least = 256
	return max(len(n.JSON), least)
}

// Mark is the place of the notification's event in the log.
func (n *Notification) Mark() events.Mark { return events.Mark{Position: n.Position, ID: n.ID} }

// Letter names the notification's event.
func (n *Notification) Letter() events.Letter {
	return events.Letter{EventID: n.ID, Type: n.Type, Stream: n.Stream, Revision: n.Revision}
}

// InSight reports whether the notification's plan or alert is in a sight, by a state of its tenant.
func (n *Notification) InSight(a *airspace.State, sight domain.Sight) bool {
	switch {
	case sight.All():
		return true
	case n.Stream.Kind() == events.PlanKind:
		return sight.SeesPlan(n.group, n.PilotID)
	}
	return a.DeviceState(n.DeviceID).PeriodsIn(sight).Overlaps(n.span)
}

// Without returns a copy of the notification with no mention of the hidden plans.
func (n *Notification) Without(hidden domain.Hidden) (*Notification, error) {
	e, err := events.Decode(n.record())
	if err != nil {
		return nil, err
	}
	hidden.ConcealIn(e)
	shown := *n
	if n.Alert != nil {
		shown.Alert = new(*n.Alert)
		hidden.ConcealInEvidence(&shown.Alert.Evidence)
	}
	if shown.Data, err = json.Marshal(e); err != nil {
		return nil, err
	}
	shown.JSON, err = json.Marshal(shown)
	return &shown, err
}

func (n *Notification) record() *events.Record {
	r := &events.Record{ID: n.ID, Stream: n.Stream, Revision: n.Revision, Position: n.Position, Type: n.Type, Version: n.SchemaVersion, Data: n.Data}
	r.Origin = &events.Origin{RecordedAt: n.RecordedAt, Actor: n.Actor, Correlation: n.CorrelationID}
	return r
}

// WithAlert returns an alert's notification with its Alert, and any other as it is.
// It reads the alert's earlier events, so it is for a single receiver, and never for the feed that all tenants share.
func (n *Notification) WithAlert(ctx context.Context, log store.Log) (*Notification, error) {
	if n.Stream.Kind() != events.AlertKind || n.Alert != nil {
		return n, nil
	}
	r := n.record()
	earlier, err := eventsBefore(ctx, log, r)
	if err != nil {
		return nil, err
	}
	before, errBefore := domain.Fold[domain.Alert](earlier)
	e, errEvent := events.Decode(r)
	if err := cmp.Or(errBefore, errEvent); err != nil {
		return nil, err
	}
	full, after := *n, before
	after.Evolve(e, r)
	full.Alert = &after
	full.Worsened = before.Exists() && (after.GoesOn() && !before.GoesOn() || after.Severity == domain.Critical && before.Severity != domain.Critical)
	full.JSON, err = json.Marshal(full)
	return &full, err
}

// Find returns the notification that a letter names.
func Find(ctx context.Context, log store.Log, letter events.Letter) (*Notification, error) {
	records, err := log.ReadStream(ctx, letter.Stream, letter.Revision, 1)
	if err != nil {
		return nil, err
	} else if len(records) == 0 {
		return nil, fmt.Errorf("%s has no revision %d", letter.Stream, letter.Revision)
	}
	return render(ctx, log, &records[0])
}

// Of returns the notification of an event. It is nil for an alert or a visit that only an imported flight log has shown,
// and for the raising of one that a retraction has left behind in the past.
func Of(ctx context.Context, log store.Log, r *events.Record) (*Notification, error) {
	if kind := r.Stream.Kind(); kind == events.VisitKind {
		e, err := events.Decode(r)
		if f := events.FindingIn(e); f == nil || f.Quiet || f.Incident.Imported {
			return nil, err
		}
		return render(ctx, log, r)
	} else if kind != events.AlertKind {
		return render(ctx, log, r)
	}
	severity, told, err := classify(ctx, log, r)
	if !told || err != nil {
		return nil, err
	}
	n, err := render(ctx, log, r)
	if err == nil {
		n.Severity = severity
	}
	return n, err
}

// classify returns the severity of an event's alert, and whether anyone is told of the event.
func classify(ctx context.Context, log store.Log, r *events.Record) (_ domain.Severity, told bool, err error) {
	e, err := events.Decode(r)
	if raised, ok := e.(*events.AlertRaised); err != nil || ok && raised.Quiet {
		return "", false, err
	}
	// A finding says it all, which spares a storm a read for each event.
	if f := events.FindingIn(e); f != nil {
		return domain.SeverityOf(&f.Incident), !f.Incident.Imported, nil
	}
	alert, err := asOf[domain.Alert](ctx, log, r)
	return alert.Severity, !alert.Imported, err
}

func render(ctx context.Context, log store.Log, r *events.Record) (*Notification, error) {
	public, err := r.Public()
	if err != nil {
		return nil, err
	}
	n := &Notification{Public: public, Resource: r.Stream.Kind().String()}
	n.TenantID, n.ResourceID = r.Stream.Split()
	switch r.Stream.Kind() {
	case events.AlertKind:
		n.DeviceID, _ = domain.SplitAlertID(n.ResourceID)
		if n.span, err = spanOf(ctx, log, r); err != nil {
			return nil, err
		} else if n.Area, err = areaOf(ctx, log, r); err != nil {
			return nil, err
		}
	case events.VisitKind:
		visit, err := asOf[domain.Visit](ctx, log, r)
		if err != nil {
			return nil, err
		}
		arrival := visit.EnteredAt.UnixMilli()
		n.DeviceID, n.Visit, n.span = visit.DeviceID, &visit, events.Interval{From: arrival, To: arrival}
	case events.PlanKind:
		plan, err := asOf[domain.Plan](ctx, log, r)
		if err != nil {
			return nil, err
		}
		n.DeviceID, n.PilotID, n.group = plan.DeviceID, plan.PilotID, plan.Group
	}
	n.JSON, err = json.Marshal(n)
	return n, err
}

// spanOf returns the time of an alert's breach, as far as one of its events knows it.
func spanOf(ctx context.Context, log store.Log, r *events.Record) (events.Interval, error) {
	e, err := events.Decode(r)
	if f := events.FindingIn(e); f != nil && err == nil {
		return f.Incident.Span(), nil
	}
	alert, err := asOf[domain.Alert](ctx, log, r)
	return alert.Span(), err
}

// asOf leaves later events out, so that a notification reads the same whenever it is sent.
func asOf[A any, P domain.Aggregate[A]](ctx context.Context, log store.Log, r *events.Record) (state A, err error) {
	earlier, err := eventsBefore(ctx, log, r)
	if err != nil {
		return state, err
	}
	return domain.Fold[A, P](append(earlier, *r))
}

func eventsBefore(ctx context.Context, log store.Log, r *events.Record) ([]events.Record, error) {
	if r.Revision == 1 {
		return nil, nil
	}
	return log.ReadStream(ctx, r.Stream, 1, int(r.Revision-1))
}
