package e2e

import (
	"net/http"
	"testing"
)

func TestOneIncidentIsOneAlert(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		offence, alert object
		severity       string
	}{
		"fence":    {stadium.fields(), object{"type": "FENCE_BREACH", "fenceId": "stadium"}, "critical"},
		"altitude": {object{"alt": 130}, object{"type": "ALTITUDE_LIMIT"}, "warning"},
		"battery":  {object{"battery": 15}, object{"type": "LOW_BATTERY"}, "warning"},
		"alarm":    {object{"eventType": "MOTOR_FAULT"}, object{"type": "DEVICE_ALARM", "alarm": "MOTOR_FAULT"}, "warning"},
		"battery, by its own alarm too": {
			object{"battery": 15, "eventType": "LOW_BATTERY"}, object{"type": "LOW_BATTERY"}, "warning",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := oneDrone(t)
			w.create("/fences", w.noFly("stadium"))
			dispatcher := w.user("desk", "dispatcher")
			offend := func(second int) { w.send(w.flying("d1", second, home, tc.offence)) }
			want := func(status string, occurrences int) object { return alert("", status, occurrences, tc.alert) }

			w.send(w.flying("d1", 0, home, object{"alt": 123, "battery": 20})) // at the limits, within tolerance
			w.alerts("")
			offend(10)
			w.alerts("?severity="+tc.severity, want("open", 1))
			offend(12)
			offend(12)
			w.alerts("", want("open", 2))

			path := w.theAlert()
			acknowledged := dispatcher.command(path+"/acknowledge", object{"reason": "on it"})
			identical(t, "alert", w.read(path), acknowledged)
			same(t, "acknowledgement", acknowledged["acknowledgement"], object{"by": "desk", "reason": "on it"})
			dispatcher.post(path+"/acknowledge", nil).refused(http.StatusConflict, "alert_acknowledged")
			offend(14)
			w.alerts("", want("acknowledged", 3))

			w.send(w.flying("d1", 30, home), w.flying("d1", 35, home), w.flying("d1", 40, home))
			w.alerts("", want("cleared", 3))

			// The next incident is another alert, and stays one after it is dismissed.
			offend(60)
			path = "/alerts/" + field[string](t, only(t, w.list("/alerts?status=open")), "id")
			dispatcher.command(path+"/dismiss", nil)
			offend(62)
			w.alerts("", want("dismissed", 2), want("cleared", 3))
			dispatcher.post(path+"/acknowledge", nil).refused(http.StatusConflict, "alert_dismissed")
		})
	}
}

func TestUnauthorizedFlight(t *testing.T) {
	t.Parallel()
	for cause, arrange := range map[string]func(tenant){
		"device_unapproved": func(w tenant) { w.user("airman", "pilot").drones("d1") },
		"device_suspended": func(w tenant) {
			w.drones("d1")
			w.command("/devices/d1/suspend", nil)
		},
		"no_plan": func(w tenant) {
			w.drones("d1")
			w.create("/plans", w.plan("still-pending", "d1"))
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			w := common.tenant(t)
			arrange(w)
			landed := object{"alt": 0, "speed": 0, "airborne": false}
			want := func(status string) object { return alert("UNAUTHORIZED_FLIGHT", status, 3, object{"cause": cause}) }

			parked := w.flying("d1", 0, home, landed)
			w.send(parked)
			w.alerts("")

			flight := w.hover("d1", 1, 3)
			w.send(flight...)
			w.alerts("?severity=critical", want("open"))
			same(t, "track", w.list(trackOfD1), append([]object{parked}, flight...))

			w.command(w.theAlert()+"/acknowledge", nil)
			w.alerts("", want("acknowledged"))
			w.send(w.flying("d1", 10, home, landed))
			w.alerts("", want("cleared"))
			w.command(w.theAlert()+"/dismiss", nil)
			w.alerts("", want("dismissed"))
		})
	}
}

func TestExitTakesThreeFixesOverTenSeconds(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	w.create("/fences", w.noFly("stadium"))
	outside := stadium.moved(0, 2)
	for _, step := range []struct {
		second int
		at     place
		want   object
	}{
		{0, stadium, breach("stadium", "open", 1)},
		{5, outside, breach("stadium", "open", 1)},
		{20, outside, breach("stadium", "open", 1)}, // long enough, but only two
		{25, stadium, breach("stadium", "open", 2)},
		{30, outside, breach("stadium", "open", 2)},
		{31, outside, breach("stadium", "open", 2)},
		{39, outside, breach("stadium", "open", 2)}, // three, but only 9 s
		{40, outside, breach("stadium", "cleared", 2)},
	} {
		w.send(w.flying("d1", step.second, step.at))
		w.alerts("", step.want)
	}
}

func TestCrossingBetweenFixesCountsUntilLateDataDisprovesIt(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	w.create("/fences", w.noFly("stadium"))
	w.send(w.flying("d1", 0, stadium.moved(-5, 0)), w.flying("d1", 60, stadium.moved(5, 0)))
	w.alerts("", breach("stadium", "open", 1, object{"cause": "crossed_between_fixes"}))
	path := w.theAlert()

	w.send(w.flying("d1", 30, stadium.moved(0, 6))) // it went round
	w.alerts("")
	same(t, "status", w.read(path)["status"], "superseded")
}

func TestLateDataMergesIncidentsIntoTheFirstAlert(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	w.create("/fences", w.noFly("stadium"))
	w.send(w.flying("d1", 0, stadium))
	first := w.theAlert()
	w.send(w.flying("d1", 20, home), w.flying("d1", 40, home), w.flying("d1", 60, home), w.flying("d1", 80, stadium))
	w.alerts("", breach("stadium", "open", 1), breach("stadium", "cleared", 1))

	w.send(w.flying("d1", 50, stadium)) // so it never was out for three fixes
	w.alerts("", breach("stadium", "open", 3))
	same(t, "the alert that is left", w.theAlert(), first)
	same(t, "superseded by", "/alerts/"+field[string](t, only(t, w.list("/alerts?status=superseded")), "supersededBy"), first)
}
