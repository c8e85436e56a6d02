package resources

import (
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/sqlkit"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/sqlview"
)

// The versions of the view of plans.
const (
	plansFirstVersion = 2 // no release has had version 1
	PlansAsOf         = 3 // added the table of versions
	PlansTallied      = 4 // added the tally
	plansVersion      = 5 // added the group
)

// Plans is one generation of the view of plans.
type Plans struct {
	table[domain.Plan, *domain.Plan]
}

var planColumns = []column[domain.Plan]{
	{"device_id", func(p *domain.Plan) any { return p.DeviceID }},
	{"pilot_id", func(p *domain.Plan) any { return p.PilotID }},
	{"group_path", func(p *domain.Plan) any { return string(p.Group) }},
	{"status", func(p *domain.Plan) any { return string(p.Status) }},
	{"decided_by", func(p *domain.Plan) any { return deciderOf(p) }},
	{"submitted_ms", func(p *domain.Plan) any { return p.CreatedAt.UnixMilli() }},
	{"start_ms", func(p *domain.Plan) any { return p.Start.UnixMilli() }},
	{"end_ms", func(p *domain.Plan) any { return p.End.UnixMilli() }},
	{"window_scale", func(p *domain.Plan) any { return sqlview.Scale(p.Start.UnixMilli(), p.End.UnixMilli()) }},
}

var planVersions = versions[domain.Plan]{
	statuses: []domain.Status{domain.Pending, domain.Approved, domain.Rejected, domain.Cancelled, domain.Active, domain.Completed, domain.Aborted, domain.Expired},
	indexes:  []string{sqlview.PrimaryKey, "status", "device", "pilot", "decider", "window", "group", "device_time"},
}

// PlansView describes the view of plans.
func PlansView(db *sqlview.DB) projections.View[*Plans] {
	view := sqlview.NewView(db, []string{"plans", "plan_versions", planTally.Table}, plansVersion, events.KindsOf(events.PlanKind), func(rows sqlview.Rows) *Plans {
		return &Plans{table[domain.Plan, *domain.Plan]{Rows: rows, columns: planColumns, versions: &planVersions, tallies: planTallies}}
	})
	view.ServesFrom = plansFirstVersion
	return sqlview.Inspected(view, PlansView, sqlview.Subjects{Kind: events.PlanKind, Tallies: planTallies})
}

// deciderOf names who rejected a plan, or gave the approval that it holds or ended with.
func deciderOf(p *domain.Plan) string {
	switch {
	case p.Status == domain.Rejected:
		return p.Closure.By
	case p.Approval != nil:
		return p.Approval.By
	}
	return ""
}

// PlanFilter narrows a list by the fields that are set.
type PlanFilter struct {
	DeviceID, PilotID string
	DecidedBy         string
	Group             events.Group // it lies in this branch
	Status            domain.Status
	From, To          time.Time // its window overlaps these
}

// List returns a page of plans.
func (v *Plans) List(ctx context.Context, page Page, f PlanFilter) ([]domain.Plan, error) {
	return v.list(ctx, page, f.Status, overlapping(f.From, f.To), inBranch(f.Group), ofDeviceBy(f.DeviceID, page.AsOf),
		sqlview.FilterOn("device_id", f.DeviceID, "device"), sqlview.FilterOn("pilot_id", f.PilotID, "pilot"), sqlview.FilterOn("decided_by", f.DecidedBy, "decider"))
}

// ApprovedTimes finds the plans that were ever approved, of a pilot if that is set, with a window in a period.
// For each of their devices it returns the time from the first of those windows to the last.
func (v *Plans) ApprovedTimes(ctx context.Context, tenant, pilotID string, from, to time.Time) (map[string]events.Interval, error) {
	s := sqlview.Search{DB: v.DB, Table: v.versionsTable(), Within: v.Within(tenant), Whole: sqlview.PrimaryKey, Filters: []sqlview.Filter{
		sqlview.FilterOn("pilot_id", pilotID, "pilot"), overlapping(from, to), {Where: sqlview.Equal("status", domain.Approved)},
	}}
	times, query := map[string]events.Interval{}, s.ThroughFirst("SELECT device_id, MIN(start_ms), MAX(end_ms) FROM %s WHERE %s GROUP BY device_id")
	return times, sqlkit.EachRow(ctx, v.DB.Read, query.Text, query.Args, func(row *sql.Rows) error {
		var id string
		var t events.Interval
		err := row.Scan(&id, &t.From, &t.To)
		if other, known := times[id]; known {
			t = events.Interval{From: min(t.From, other.From), To: max(t.To, other.To)}
		}
		times[id] = t
		return err
	})
}

// ofDeviceBy finds the versions that a device's plans had by a time, without reading through its later plans.
func ofDeviceBy(deviceID string, cut *events.Cut) sqlview.Filter {
	if deviceID == "" || cut == nil || cut.Position != nil {
		return sqlview.Filter{}
	}
	where := sqlview.Where("device_id = ? AND from_ms <= ?", deviceID, cut.Time)
	return sqlview.Filter{Where: where, Index: "device_time", Ranges: []sqlview.Condition{where}}
}

// inBranch matches the plans of a group and those beneath it. In the order of paths, "0" comes right after "/".
func inBranch(group events.Group) sqlview.Filter {
	if group == "" {
		return sqlview.Filter{}
	}
	path := string(group)
	where := sqlview.Where("group_path >= ? AND group_path < ? AND (group_path = ? OR group_path > ?)", path, path+"0", path, path+"/")
	return sqlview.Filter{Where: where, Index: "group", Ranges: []sqlview.Condition{where}}
}

// overlapping matches the plans whose window overlaps a period, of which either end may be zero.
func overlapping(from, to time.Time) sqlview.Filter {
	f := sqlview.Filter{Where: sqlview.All(sqlview.Compare("end_ms >", from), sqlview.Compare("start_ms <=", to)), Index: "window"}
	if f.Where.Text == "" {
		return sqlview.Filter{}
	}
	last := int64(math.MaxInt64)
	if !to.IsZero() {
		last = to.UnixMilli()
	}
	for _, starts := range sqlview.StartsInReach("window_scale", "start_ms", from.UnixMilli(), last) {
		f.Ranges = append(f.Ranges, sqlview.All(starts, f.Where))
	}
	return f
}
