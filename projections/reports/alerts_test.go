package reports

import (
	"database/sql"
	"testing"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/sqlkit"
)

func TestABreachWithNoAlertLeavesNoRow(t *testing.T) {
	r := newRig(t, sqlite)
	v, stream := open(r, r.db.Alerts(), 1), events.TelemetryKind.Stream("t", "a")
	brief := events.Incident{Breach: events.Breach{RuleID: "r"}, Progress: events.Progress{Number: 1, Fixes: 2}, Ending: events.Ending{ClearedAt: 9}}
	for i, e := range []events.Event{&events.PointsRecorded{Progress: []events.Progress{brief.Progress}}, &events.IncidentChanged{Incident: brief}} {
		r.commit(v, func() { r.apply(v, stream, e) })
		rows := 0
		r.must(sqlkit.EachRow(r.Context(), r.db.read, "SELECT id FROM alert_progress", nil, func(*sql.Rows) error {
			rows++
			return nil
		}))
		r.equal("rows", rows, 1-i)
	}
}
