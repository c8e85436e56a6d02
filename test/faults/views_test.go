package faults

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"testing"
)

type viewState struct {
	Name, State string
	Generation  int
}

func (d *deployment) viewStates(ctx context.Context) (map[string]viewState, error) {
	var page struct{ Items []viewState }
	err := d.operator().Get(ctx, api+"/projections", &page)
	states := map[string]viewState{}
	for _, state := range page.Items {
		states[state.Name] = state
	}
	return states, err
}

// stalled checks that an operator can see which view an outage has hit.
func stalled(view string) fault {
	return func(t *testing.T, w world) {
		eventually(t, view+" shows as stalled", func() error {
			states, err := w.viewStates(t.Context())
			must(t, err)
			return expect(states[view].State == "stalled", "the views are %v", states)
		})
	}
}

// fallSilent ends the load, and waits until the views show all that follows from that.
// It shows that the timers which raised nothing during the faults are still running.
func (w world) fallSilent(t *testing.T) {
	t.Helper()
	if !w.silent {
		telemetryGoesOn(t, w)
		w.stop()
		w.silent = true
	}
	eventually(t, "every link is lost", func() error { return w.check(t.Context(), w.ledger.copy()) })
	eventually(t, "every device is offline", func() error {
		states, err := list[struct{ Online bool }](t.Context(), w.load, "/latest")
		return errors.Join(err, expect(!slices.Contains(states, struct{ Online bool }{true}), "some are online"))
	})
	must(t, w.operator().WaitCaughtUp(patiently(t)))
}

func viewsEqualTheirRebuilds(t *testing.T, w world) {
	w.fallSilent(t)
	before := w.readEverything(t)
	old, err := w.viewStates(t.Context())
	must(t, err)
	for view := range old {
		must(t, w.operator().Post(patiently(t), api+"/projections/"+view+"/rebuild", nil, nil))
	}
	for view := range old {
		eventually(t, view+" is rebuilt", func() error {
			now, err := w.viewStates(t.Context())
			return errors.Join(err, expect(now[view].State == "live" && now[view].Generation > old[view].Generation, "it is %+v", now[view]))
		})
	}
	for path, after := range w.readEverything(t) {
		if !reflect.DeepEqual(after, before[path]) {
			t.Errorf("%s was\n%.2000s\nand its rebuild is\n%.2000s", path, before[path], after)
		}
	}
}

func (w world) readEverything(t *testing.T) map[string][]json.RawMessage {
	t.Helper()
	paths := []string{"/devices", "/fences", "/plans", "/alerts", "/latest", "/events"}
	for device := range w.ledger.copy().points {
		paths = append(paths, "/devices/"+device+"/track")
	}
	answers := map[string][]json.RawMessage{}
	for _, path := range paths {
		items, err := list[json.RawMessage](patiently(t), w.load, path)
		must(t, err)
		answers[path] = items
	}
	return answers
}
