package e2e

import (
	"net/http"
	"testing"
)

func TestABlockedDroneIsStillInTheSky(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, watchful)
	w.drones("ours")
	w.create("/devices", merge(drone("stolen"), object{"identifiers": object{"remoteId": "1581F5"}}))
	w.command("/devices/stolen/block", object{"reason": "It has been stolen."})
	w.send(w.flying("ours", 0, home))
	w.post("/traffic", merge(home.fields(), object{"aircraftId": "1581F5", "ts": w.at(0).UnixMilli(), "alt": 50})).is(http.StatusAccepted)
	same(t, "alerts", pick(w.awaitAlerts("", 2), "type", "otherId", "aircraftId"), list{
		object{"type": "PROXIMITY", "otherId": "1581F5"}, object{"type": "UNIDENTIFIED_AIRCRAFT", "aircraftId": "1581F5"},
	})
}

func TestARetractionLeavesWhatOthersMet(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, watchful)
	w.drones("a", "b", "wrong")
	// A has one alert: for b until that lands, and then for the wrong points.
	for second := -7500; second <= -7440; second += 2 {
		points := []object{w.flying("a", second, home)}
		if second <= -7450 {
			points = append(points, w.flying("b", second, home, object{"airborne": second < -7450}))
		} else {
			points = append(points, w.flying("wrong", second, home))
		}
		w.send(points...)
	}
	w.awaitAlerts("?type=PROXIMITY", 3)
	w.command("/devices/wrong/retract", object{"reason": "It is another drone's log.", "from": w.at(-8000), "to": w.at(-7000)})
	eventually(t, "its own alert to go", func() bool { return len(w.list("/alerts?type=PROXIMITY&status=superseded&deviceId=wrong")) == 1 })
	same(t, "who is left", column[string](t, w.awaitAlerts("?type=PROXIMITY", 2), "deviceId"), list{"a", "b"})
}
