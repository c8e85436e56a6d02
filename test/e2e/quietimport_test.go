package e2e

import (
	"net/http"
	"testing"
)

// An exported track is imported into another tenant, where it breaks a rule and must page nobody.
func TestAnImportedTrackIsWholeAndQuiet(t *testing.T) {
	t.Parallel()
	from, w := common.tenant(t, planless), common.tenant(t, planless)
	from.drones("d1")
	const yearsAgo = -100_000_000
	readings := object{"battery": 5, "heights": object{"amsl": 70.5}, "attitude": object{"roll": -3}, "seq": 7, "source": "lte", "metrics": object{"备注": "=1+1", "rpm": -3}}
	from.send(from.flying("d1", yearsAgo, home, readings), from.flying("d1", yearsAgo+1, home.moved(0.1, 0), readings))
	file := from.get("/devices/d1/track?format=csv").Body

	w.drones("d1", "d2")
	told := w.stream("")
	w.post("/devices/d1/import?filename=d1.csv", file).is(http.StatusAccepted)
	same(t, "exported again", string(w.get("/devices/d1/track?format=csv").Body), string(file))

	// Text that looks like something else must come back as text, or the point is a new one.
	from.drones("d3")
	from.send(from.flying("d3", yearsAgo, home, object{"metrics": object{"lot": "42", "code": "007", "size": "1,234", "ok": "true", "note": "", "quoted": "'5", "n": 42}}))
	from.post("/devices/d3/import", from.get("/devices/d3/track?format=csv").Body).is(http.StatusAccepted)
	same(t, "points after importing their own export", len(from.list("/devices/d3/track")), 1)

	same(t, "presence", pick([]object{w.read("/devices/d1/latest")}, "online", "heardAt"), list{object{"online": false}})
	eventually(t, "the log's alert ends", func() bool { return len(w.list("/alerts?status=cleared")) > 0 })
	same(t, "alerts", pick(w.list("/alerts"), "type", "imported", "clearReason"), list{object{"type": "LOW_BATTERY", "imported": true, "clearReason": "log_ended"}})

	w.send(w.flying("d2", 0, home, object{"battery": 5}))
	told.gets("AlertRaised d2.1")
}
