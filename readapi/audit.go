package readapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/rest"
)

// auditEvent is an event as auditors see it: all of it but its secret.
type auditEvent struct {
	ID            events.ID       `json:"id"`
	Stream        events.Stream   `json:"stream"`
	Revision      int64           `json:"revision"`
	Position      events.Position `json:"position"`
	Type          string          `json:"type"`
	SchemaVersion int             `json:"schemaVersion"`
	RecordedAt    time.Time       `json:"recordedAt"`
	Actor         string          `json:"actor" doc:"A user's id, @device/ID or @system."`
	CorrelationID events.ID       `json:"correlationId"`
	Data          json.RawMessage `json:"data"`
}

func auditEventOf(r *events.Record) (auditEvent, error) {
	shown := auditEvent{r.ID, r.Stream, r.Revision, r.Position, r.Type, r.Version, r.RecordedAt, r.Actor, r.Correlation, bytes.Clone(r.Data)}
	if r.Type != events.PointsRecordedType {
		return shown, nil
	}
	points, err := events.Decode(r)
	if err == nil {
		shown.Data, err = json.Marshal(points)
	}
	return shown, err
}

type streamQuery struct {
	ID string `path:"id"`
	Paged
}

func (r *Reads) routeAudit(api *rest.API) {
	history := func(id, path, summary string, kind events.Kind) {
		rest.Register(api, get(id, path, summary, events.Auditor),
			func(ctx context.Context, caller *domain.Caller, in *streamQuery) (*listed[auditEvent], error) {
				return r.listStream(ctx, caller, kind, in)
			})
	}
	history("listDeviceEvents", "/devices/{id}/events", "List what was done to a device", events.DeviceKind)
	history("listTelemetryEvents", "/devices/{id}/telemetry/events", "List a device's telemetry as it was recorded", events.TelemetryKind)
	history("listFenceEvents", "/fences/{id}/events", "List what was done to a fence", events.FenceKind)
	history("listPlanEvents", "/plans/{id}/events", "List what was done to a plan", events.PlanKind)
	history("listAlertEvents", "/alerts/{id}/events", "List what happened to an alert", events.AlertKind)
	history("listUserEvents", "/users/{id}/events", "List what was done to a user", events.UserKind)
	rest.Register(api, get("listEvents", "/events", "List all events but telemetry, oldest first", events.Auditor), r.listEvents)
}

// bytesPerPage ends a page of telemetry early, where one event may hold hundreds of points.
const bytesPerPage = 4 << 20

func (r *Reads) listStream(ctx context.Context, caller *domain.Caller, kind events.Kind, in *streamQuery) (*listed[auditEvent], error) {
	after, err := in.place()
	if err == nil && kind == events.TelemetryKind {
		_, err = r.device(caller, in.ID)
	}
	if err != nil {
		return nil, err
	}
	records, err := r.Log.ReadStream(ctx, kind.Stream(caller.Tenant, in.ID), after.Rank+1, in.Limit+1)
	if err == nil && len(records) == 0 && after.Rank == 0 && kind != events.TelemetryKind {
		err = domain.Missing(kind.String(), in.ID)
	}
	var items []auditEvent
	limit, size := in.Limit, 0
	for i := 0; err == nil && i < len(records) && i <= limit; i++ {
		var item auditEvent
		item, err = auditEventOf(&records[i])
		if items, size = append(items, item), size+len(records[i].Data); size > bytesPerPage {
			limit = min(limit, len(items))
		}
	}
	return listOf(items, limit, func(e *auditEvent) place { return place{Rank: e.Revision} }), err
}

var errPageFull = errors.New("page is full")

func (r *Reads) listEvents(ctx context.Context, caller *domain.Caller, in *Paged) (*listed[auditEvent], error) {
	var after events.Position
	if last, err := in.place(); err != nil || in.Cursor != "" && after.UnmarshalText([]byte(last.ID)) != nil {
		return nil, errBadCursor
	}
	var items []auditEvent
	_, err := r.Log.Read(ctx, after, events.BusinessKinds, events.NoLimit, func(record *events.Record) error {
		if tenant, _ := record.Stream.Split(); tenant != caller.Tenant {
			return nil
		}
		item, err := auditEventOf(record)
		if items = append(items, item); err == nil && len(items) > in.Limit {
			return errPageFull
		}
		return err
	})
	if err != nil && !errors.Is(err, errPageFull) {
		return nil, err
	}
	return listOf(items, in.Limit, func(e *auditEvent) place { return place{ID: e.Position.String()} }), nil
}
