package e2e

import (
	"net/http"
	"testing"
)

func init() {
	allow(map[string]string{
		"POST /rules":             "admin approver dispatcher",
		"PUT /rules/{id}":         "admin approver dispatcher",
		"POST /rules/{id}/retire": "admin approver dispatcher",
		"GET /rules":              "admin approver dispatcher auditor",
		"GET /rules/{id}":         "admin approver dispatcher auditor",
		"GET /rules/{id}/events":  "admin auditor",
	})
}

func speedLimit(above float64) object {
	return object{"type": "OVERSPEED", "deviceKinds": list{"vehicle"}, "above": above}
}

func TestThresholdRule(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.create("/devices", object{"id": "oven", "kind": "equipment"})
	hot := object{"id": "hot", "type": "METRIC_THRESHOLD", "deviceKinds": list{"equipment"}, "metric": "温度", "above": 80, "clearAt": 70, "durationS": 60, "severity": "critical"}
	w.user("desk", "dispatcher").create("/rules", hot)
	// All of these lie before the rule was made.
	reads := func(second int, value float64) object { return w.report("oven", second-1000, object{"温度": value}) }
	shown := func() []object {
		return pick(w.list("/alerts"), "type", "status", "severity", "occurrences", "ruleId", "ruleVersion", "metric", "value", "clearReason")
	}
	raised := func(status string, occurrences int, more ...object) object {
		return merge(alert("METRIC_THRESHOLD", status, occurrences, more...), object{"severity": "critical", "ruleId": "hot", "ruleVersion": 1, "metric": "温度", "value": 81})
	}

	w.send(reads(0, 81), reads(59, 90))
	w.alerts("")
	w.send(reads(60, 85), reads(60, 85), reads(70, 75))
	same(t, "after a minute", shown(), list{raised("open", 3)})
	path := w.theAlert()
	w.alerts("?ruleId=hot", alert("METRIC_THRESHOLD", "open", 3))
	w.alerts("?ruleId=cold")

	w.send(reads(30, 80))
	w.alerts("")
	same(t, "cut short", w.read(path)["status"], "superseded")
	w.send(reads(-60, 81))
	same(t, "lengthened again", shown(), list{raised("open", 4)})
	same(t, "its id", w.theAlert(), path)
	w.send(reads(80, 70))

	w.send(reads(200, 81), reads(260, 99))
	w.alerts("?status=open", alert("METRIC_THRESHOLD", "open", 2))
	w.do(http.MethodPut, "/rules/hot", merge(hot, object{"above": 100})).is(http.StatusOK)
	eventually(t, "the change ends the alert", func() bool { return len(w.list("/alerts?status=open")) == 0 })
	w.send(reads(300, 99), reads(400, 99))
	same(t, "after the change", shown()[0], raised("cleared", 2, object{"clearReason": "rule_changed"}))

	w.command("/rules/hot/retire", object{"reason": "sold"})
	w.post("/rules/hot/retire", nil).refused(http.StatusConflict, "rule_retired")
	w.send(reads(500, 200), reads(600, 200))
	w.alerts("?status=open")
	w.lists("/rules?status=active")
	same(t, "events", column[string](t, w.list("/rules/hot/events"), "type"), list{"RuleCreated", "RuleChanged", "RuleRetired"})
}

func TestVehicleRules(t *testing.T) {
	t.Parallel()
	w := common.tenant(t)
	w.create("/devices", list{object{"id": "van", "kind": "vehicle"}, object{"id": "ambulance", "kind": "vehicle"}})
	w.create("/rules", list{
		merge(speedLimit(25), object{"id": "fleet"}),
		object{"id": "blue-light", "type": "OVERSPEED", "deviceIds": list{"ambulance"}, "above": 40},
		object{"id": "idle", "type": "LONG_STOP", "deviceKinds": list{"vehicle"}, "durationS": 120},
	})
	w.post("/rules", merge(speedLimit(25), object{"deviceIds": list{"vna"}})).blames("deviceIds[0]")
	w.post("/rules", merge(speedLimit(25), object{"clearAt": 26})).blames("clearAt")
	same(t, "defaults", pick(w.list("/rules?deviceId=ambulance"), "id", "clearAt"), list{object{"id": "blue-light", "clearAt": 36}, object{"id": "idle", "clearAt": 3}})

	for _, id := range []string{"van", "ambulance"} {
		w.send(w.report(id, 0, object{"speed": 30}), w.report(id, 1, object{"speed": 31}), w.report(id, 10, object{"speed": 0}), w.report(id, 130, object{"speed": 0.4}))
	}
	w.alerts("?deviceId=van", alert("LONG_STOP", "open", 2), alert("OVERSPEED", "cleared", 2))
	w.alerts("?deviceId=ambulance", alert("LONG_STOP", "open", 2))

	silence := object{"id": "silence", "type": "LINK_LOST", "deviceIds": list{"van"}, "durationS": 1}
	w.create("/rules", silence)
	eventually(t, "the van is missed", func() bool { return len(w.list("/alerts?type=LINK_LOST")) > 0 })
	w.sees("/latest?online=true", "ambulance")
	w.send(w.report("van", 140, object{"eventType": "LINK_LOST"}))
	w.alerts("?type=LINK_LOST&severity=warning", alert("LINK_LOST", "open", 1))
	w.alerts("?type=DEVICE_ALARM")
	w.command("/rules/silence/retire", nil)
	eventually(t, "the van is excused", func() bool { return len(w.list("/alerts?type=LINK_LOST&status=cleared")) > 0 })
	w.sees("/latest?online=true", "ambulance", "van")
}
