package reports

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/sqlkit"
)

// explainer notes how the database would run each query.
type explainer struct {
	pool
	explain string
	plan    string
}

func (e *explainer) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	e.plan = ""
	err := sqlkit.EachRow(ctx, e.pool, e.explain+query, args, func(row *sql.Rows) error {
		columns, err := row.Columns()
		if err != nil {
			return err
		}
		cells := make([]any, len(columns))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		err = row.Scan(cells...)
		for i, column := range columns {
			if column != "possible_keys" {
				e.plan += column + "=" + cells[i].(*sql.NullString).String + " "
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return e.pool.QueryContext(ctx, query, args...)
}

func listsUseIndexes(r *rig) {
	devices, plans, alerts := open(r, r.db.Devices(), 1), open(r, r.db.Plans(), 1), open(r, r.db.Alerts(), 1)
	// A planner rightly scans a small table.
	each := func(add func(id, group string, i int64)) func() {
		return func() {
			for i := range int64(2000) {
				add(fmt.Sprint(i), fmt.Sprint(i%100), i)
			}
		}
	}
	r.commit(devices, each(func(id, group string, _ int64) { r.apply(devices, device(id), registered(events.Drone, group)) }))
	r.commit(plans, each(func(id, group string, _ int64) {
		r.apply(plans, events.PlanKind.Stream("t", id), submitted(group, group, 0))
	}))
	r.commit(alerts, each(func(id, group string, i int64) {
		r.apply(alerts, events.AlertKind.Stream("t", id), &events.AlertRaised{Finding: finding(group, 1, i, events.Breach{})})
	}))

	e := &explainer{pool: r.db.read, explain: "EXPLAIN QUERY PLAN "}
	if r.db.read = e; r.backend != sqlite {
		e.explain = "EXPLAIN FORMAT=TRADITIONAL "
		_, err := r.db.write.ExecContext(r.Context(), "ANALYZE TABLE devices, plans, alerts") // the server does so itself, but later
		r.must(err)
	}
	uses := func(index string) func(any, error) {
		return func(_ any, err error) {
			r.Helper()
			r.must(err)
			if !regexp.MustCompile(index).MatchString(e.plan) || regexp.MustCompile("filesort|TEMP B-TREE").MatchString(e.plan) {
				r.Errorf("want %s and no sorting, got %s", index, e.plan)
			}
		}
	}
	ctx, page := r.Context(), Page{Tenant: "t", Limit: 10}
	uses("key=PRIMARY|autoindex_devices")(devices.List(ctx, page, DeviceFilter{}))
	uses("devices_by_status")(devices.List(ctx, page, DeviceFilter{Status: domain.Suspended}))
	uses("plans_by_status")(plans.List(ctx, page, PlanFilter{Status: domain.Active}))
	uses("plans_by_device")(plans.List(ctx, page, PlanFilter{DeviceID: "7"}))
	uses("plans_by_pilot")(plans.List(ctx, page, PlanFilter{PilotID: "7"}))
	uses("alerts_by_time")(alerts.List(ctx, page, 0, AlertFilter{}))
	uses("alerts_by_time")(alerts.List(ctx, Page{"t", "900", 10}, 900, AlertFilter{}))
	uses("alerts_by_device")(alerts.List(ctx, page, 0, AlertFilter{DeviceID: "7"}))
	uses("alerts_by_status")(alerts.List(ctx, page, 0, AlertFilter{Status: domain.Acknowledged}))
	uses("alerts_by_type")(alerts.List(ctx, page, 0, AlertFilter{Type: events.LowBattery}))
	uses("alerts_by_rule")(alerts.List(ctx, page, 0, AlertFilter{RuleID: "7"}))
	uses("alerts_by_fence")(alerts.List(ctx, page, 0, AlertFilter{FenceID: "7", Type: events.FenceBreach, Status: domain.Open}))
	uses("alerts_by_device")(alerts.List(ctx, page, 0, AlertFilter{DeviceID: "7", FenceID: "7", Type: events.FenceBreach}))

	// These sort what they find.
	finds := func(index string) func(any, error) {
		return func(_ any, err error) {
			r.Helper()
			if r.must(err); !strings.Contains(e.plan, index) {
				r.Errorf("want %s, got %s", index, e.plan)
			}
		}
	}
	finds("alerts_by_device")(alerts.List(ctx, page, 0, AlertFilter{DeviceIDs: []string{"7", "8"}, Type: events.FenceBreach}))
	for _, by := range []AlertGrouping{AlertsByType, AlertsByFence, AlertsByDevice} {
		finds("alerts_by_time")(alerts.Tally(ctx, "t", by, AlertFilter{From: events.Instant(1), To: events.Instant(5)}))
	}
}
