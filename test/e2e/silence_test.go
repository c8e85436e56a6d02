package e2e

import (
	"testing"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

func TestSilence(t *testing.T) {
	t.Parallel()
	const limit = 3 * time.Second
	d := deploy(t, settings{})
	w := d.tenant(t, planless)
	w.drones("flying", "landed")
	w.create("/devices", object{"id": "van", "kind": "vehicle"})
	landed := object{"alt": 0, "speed": 0, "airborne": false}
	w.send(w.flying("flying", 0, home), w.flying("landed", 0, home), w.flying("landed", 1, home, landed), w.report("van", 0, home.fields()))
	w.sees("/latest?online=true", "flying", "landed", "van")

	// The short limit comes with the restart, so nothing can have been raised before the downtime.
	d.kill(t)
	must(t, rig.Sleep(t.Context(), limit))
	back := time.Now().Truncate(time.Millisecond)
	d.start(t, "--silence-drone="+limit.String())

	eventually(t, "the link is lost", func() bool { return len(w.list("/alerts")) > 0 })
	// A slow machine only makes this gap longer.
	if gap := timeField(t, w.read(w.theAlert()), "createdAt").Sub(back); gap < limit {
		t.Errorf("the link was lost %s after the restart; downtime must not count towards the %s", gap, limit)
	}
	w.alerts("?deviceId=flying&severity=critical", alert("LINK_LOST", "open", 1))
	w.sees("/latest?online=false", "flying", "landed")
	w.sees("/latest?online=true", "van")
	same(t, "online", w.read("/devices/flying/latest")["online"], false)

	w.command(w.theAlert()+"/acknowledge", nil)
	w.alerts("", alert("LINK_LOST", "acknowledged", 1))
	w.send(w.flying("flying", 10, home, landed))
	w.alerts("", alert("LINK_LOST", "cleared", 1))
}
