package resources

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/sqlkit"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/sqlview"
)

// The versions of the view of alerts.
const (
	alertsFirstVersion = 1
	AlertsTallied      = 3 // added the tallies
)

// Alerts is one generation of the view of alerts. While an incident merely goes on, only the
// telemetry counts it, so that count is kept in a narrow table of its own and joined in.
type Alerts struct {
	table[domain.Alert, *domain.Alert]
	event    events.PointsRecorded
	progress map[incidentKey]progressAt
}

type incidentKey struct {
	stream events.Stream
	number int64
}

// progressAt is zero for a row that is to go.
type progressAt struct{ revision, fixes, last int64 }

var alertColumns = []column[domain.Alert]{
	{"device_id", func(a *domain.Alert) any { return a.DeviceID }},
	{"fence_id", func(a *domain.Alert) any { return a.FenceID }},
	{"rule_id", func(a *domain.Alert) any { return a.RuleID }},
	{"type", func(a *domain.Alert) any { return string(a.Type) }},
	{"severity", func(a *domain.Alert) any { return string(a.Severity) }},
	{"status", func(a *domain.Alert) any { return string(a.Status) }},
	{"started_ms", func(a *domain.Alert) any { return a.StartedAt.UnixMilli() }},
	{"source_revision", func(a *domain.Alert) any { return a.SourceRevision }},
	{"acknowledgement_wait_ms", acknowledgementWait},
	{"acknowledged", func(a *domain.Alert) any {
		if a.Acknowledgement == nil {
			return unacknowledged
		}
		return acknowledged
	}},
}

// AlertsView describes the view of alerts.
func AlertsView(db *sqlview.DB) projections.View[*Alerts] {
	view := sqlview.NewView(db, []string{"alerts", "alert_progress", alertTally.Table, alertFenceTally.Table}, AlertsTallied, events.KindsOf(events.AlertKind, events.TelemetryKind), func(rows sqlview.Rows) *Alerts {
		return &Alerts{progress: map[incidentKey]progressAt{}, table: table[domain.Alert, *domain.Alert]{Rows: rows, columns: alertColumns, tallies: alertTallies}}
	})
	view.ServesFrom = alertsFirstVersion
	return sqlview.Inspected(view, AlertsView, sqlview.Subjects{Kind: events.AlertKind, Replay: replayAlert, Tallies: alertTallies})
}

// replayAlert gives an alert's own events and, while its incident goes on, the telemetry since the last of them.
func replayAlert(ctx context.Context, history projections.History, stream events.Stream, apply store.Visitor) error {
	var alert domain.Alert
	err := history.Each(ctx, stream, 1, func(r *events.Record) error {
		e, err := events.Decode(r)
		if err != nil {
			return err
		}
		alert.Evolve(e, r)
		return apply(r)
	})
	if err != nil || !alert.ClearedAt.IsZero() || alert.Status == domain.Superseded {
		return err
	}
	tenant, id := stream.Split()
	deviceID, _ := domain.SplitAlertID(id)
	return history.Each(ctx, events.TelemetryKind.Stream(tenant, deviceID), alert.SourceRevision+1, apply)
}

// Checkpoint implements projections.Generation.
func (v *Alerts) Checkpoint(ctx context.Context) (projections.Checkpoint, error) {
	clear(v.progress)
	return v.table.Checkpoint(ctx)
}

// Apply implements projections.Generation.
func (v *Alerts) Apply(r *events.Record) error {
	switch r.Type {
	case events.IncidentChangedType:
		return v.forgetIfAlertless(r) // the rest comes again, through the alert's own stream
	case events.PointsRetractedType, events.PointsExpiredType, events.PointsHeldType:
		return nil // a retraction's corrections follow it
	case events.PointsRecordedType:
		if err := v.event.DecodeProgress(r); err != nil {
			return err
		}
		for _, p := range v.event.Progress {
			v.progress[incidentKey{r.Stream, p.Number}] = progressAt{r.Revision, p.Fixes, p.Last}
		}
		return nil
	}
	return v.table.Apply(r)
}

// forgetIfAlertless drops the progress of an incident that has ended with no alert to overtake it.
func (v *Alerts) forgetIfAlertless(r *events.Record) error {
	incident, err := events.OutlineOf(r)
	if err == nil && !incident.Open() && (!incident.Alerts() || incident.Type == events.Visit) {
		v.progress[incidentKey{r.Stream, incident.Number}] = progressAt{}
	}
	return err
}

// HasNews implements projections.Awaited.
func (v *Alerts) HasNews() bool { return len(v.gathered) > 0 }

// Commit implements projections.Generation.
func (v *Alerts) Commit(ctx context.Context, from, to projections.Checkpoint) error {
	values := make([]any, 0, 6*len(v.progress))
	alertless := map[string][]string{} // by tenant
	// In the order of the index, each page is visited once.
	for _, key := range slices.SortedFunc(maps.Keys(v.progress), func(a, b incidentKey) int { return cmp.Compare(a.stream, b.stream) }) {
		p := v.progress[key]
		tenant, deviceID := key.stream.Split()
		if id := domain.AlertID(deviceID, key.number); p == (progressAt{}) {
			alertless[tenant] = append(alertless[tenant], id)
		} else {
			values = append(values, v.Generation, tenant, id, p.revision, p.fixes, p.last)
		}
	}
	clear(v.progress)
	changed := v.gathered

	return v.DB.Transact(ctx, func(tx *sql.Tx) error {
		err := v.write(ctx, tx, from, to)
		if err == nil {
			err = v.DB.UpdateRows(ctx, tx, "alert_progress", []string{"generation", "tenant", "id"}, []string{"revision", "fixes", "last_ms"}, values)
		}
		for tenant, ids := range alertless {
			if where := sqlview.All(v.Within(tenant), v.DB.Among("id", ids)); err == nil {
				_, err = tx.ExecContext(ctx, "DELETE FROM alert_progress WHERE "+where.Text, where.Args...)
			}
		}
		// Progress goes once the alert's own stream has overtaken it.
		for tenant, byID := range changed {
			where := sqlview.All(v.Within(tenant), v.DB.Among("id", slices.Collect(maps.Keys(byID))))
			if err == nil {
				_, err = tx.ExecContext(ctx, "DELETE FROM alert_progress WHERE "+where.Text+` AND revision <= (SELECT source_revision FROM alerts a
					WHERE a.generation = alert_progress.generation AND a.tenant = alert_progress.tenant AND a.id = alert_progress.id)`, where.Args...)
			}
		}
		return err
	})
}

// AlertFilter narrows a list by the fields that are set. Superseded alerts are listed only by their status.
type AlertFilter struct {
	DeviceID, FenceID string
	RuleID            string
	Type              events.AlertType
	Severity          domain.Severity
	Status            domain.Status
	Acknowledged      *bool
	From, To          time.Time // it started between these
	DeviceIDs         []string
	// Held is only for Count. It has the periods that count of those devices of which not all do.
	Held map[string]events.Intervals
	// EnoughDevices, unless 0, lets Count by device end after so many.
	EnoughDevices int
}

// List returns a page of alerts, newest first. The alert that the page follows started at afterMs.
func (v *Alerts) List(ctx context.Context, page Page, afterMs int64, f AlertFilter) ([]domain.Alert, error) {
	alerts, s := []domain.Alert{}, v.search(page.Tenant, f)
	s.Columns, s.Join = "doc, fixes, last_ms", joinProgress
	s.Scan = func(row *sql.Rows) error {
		alerts = append(alerts, domain.Alert{})
		return scanAlert(row, &alerts[len(alerts)-1])
	}
	err := s.Run(ctx, sqlview.SortKey{StartedMs: afterMs, ID: page.AfterID}, page.Limit)
	return alerts, err
}

func (v *Alerts) search(tenant string, f AlertFilter) *sqlview.Search {
	period := sqlview.All(sqlview.Compare("started_ms >=", f.From), sqlview.Compare("started_ms <=", f.To))
	status, among := sqlview.FilterOn("status", f.Status, "status"), sqlview.Filter{}
	if f.Status == "" {
		status.Where = sqlview.Where("status <> ?", string(domain.Superseded))
	}
	if f.DeviceIDs != nil && !slices.Contains(f.DeviceIDs, f.DeviceID) {
		if f.DeviceID != "" {
			f.DeviceID, f.DeviceIDs = "", nil // no alert is of both
		}
		where := v.DB.Among("device_id", f.DeviceIDs)
		among = sqlview.Filter{Where: where, Index: "device", Ranges: []sqlview.Condition{sqlview.All(where, period)}}
	}
	return &sqlview.Search{
		DB: v.DB, Table: "alerts", Key: "generation, tenant, id", Order: sqlview.NewestFirst, Whole: "time", Within: v.Within(tenant), Bounds: period,
		Filters: []sqlview.Filter{
			sqlview.FilterOn("device_id", f.DeviceID, "device"), among, sqlview.FilterOn("fence_id", f.FenceID, "fence"), sqlview.FilterOn("rule_id", f.RuleID, "rule"),
			status, sqlview.FilterOn("type", f.Type, "type"), sqlview.FilterOn("severity", f.Severity, "severity"), f.class(period),
		},
	}
}

// The values of the column acknowledged. The rows of earlier versions do not say.
const (
	perhapsAcknowledged = iota - 1
	unacknowledged
	acknowledged
)

// class finds the few alerts that meet several common conditions, such as the critical ones that were dismissed.
// Its index has a range for each status, severity, acknowledgement and type.
func (f *AlertFilter) class(period sqlview.Condition) (filter sqlview.Filter) {
	statuses := []domain.Status{domain.Open, domain.Acknowledged, domain.Cleared, domain.Dismissed}
	severities, answers := []domain.Severity{domain.Critical, domain.Warning}, []int{perhapsAcknowledged, unacknowledged, acknowledged}
	var ofType sqlview.Condition
	conditions := 0
	if f.Status != "" {
		statuses, conditions = []domain.Status{f.Status}, conditions+1
	}
	if f.Severity != "" {
		severities, conditions = []domain.Severity{f.Severity}, conditions+1
	}
	if f.Type != "" {
		ofType, conditions = sqlview.All(sqlview.Equal("type", f.Type), period), conditions+1
	}
	switch {
	case f.Acknowledged == nil && conditions < 2:
		return filter
	case f.Acknowledged == nil:
	case *f.Acknowledged:
		filter.Where, answers = sqlview.Where("acknowledgement_wait_ms IS NOT NULL"), []int{perhapsAcknowledged, acknowledged}
	default:
		filter.Where, answers = sqlview.Where("acknowledgement_wait_ms IS NULL"), []int{perhapsAcknowledged, unacknowledged}
	}
	filter.Index, filter.Ranges = "class", []sqlview.Condition{
		sqlview.All(sqlview.OneOf("status", statuses...), sqlview.OneOf("severity", severities...), sqlview.OneOf("acknowledged", answers...), ofType),
	}
	return filter
}

// Get returns an alert, which is zero when there is none.
func (v *Alerts) Get(ctx context.Context, tenant, id string) (alert domain.Alert, err error) {
	where := sqlview.All(v.Within(tenant), sqlview.Where("id = ?", id))
	err = sqlkit.EachRow(ctx, v.DB.Read, "SELECT doc, fixes, last_ms FROM alerts "+joinProgress+" WHERE "+where.Text, where.Args,
		func(row *sql.Rows) error { return scanAlert(row, &alert) })
	return alert, err
}

const joinProgress = "LEFT JOIN alert_progress USING (generation, tenant, id)"

func scanAlert(row *sql.Rows, alert *domain.Alert) error {
	var fixes, last sql.NullInt64
	err := sqlview.ScanJSON(row, alert, &fixes, &last)
	if fixes.Valid {
		alert.Count(&events.Progress{Fixes: fixes.Int64, Last: last.Int64})
	}
	return err
}
