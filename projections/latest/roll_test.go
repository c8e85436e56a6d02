package latest

import "testing"

func TestRollTakesNewcomersInOrder(t *testing.T) {
	var r roll
	var known []*held
	for _, step := range []struct{ newcomers, after, want string }{
		{"", "", ""}, {"mdx", "", "dmx"}, {"", "d", "mx"}, {"zan", "", "admnxz"}, {"e", "b", "demnxz"}, {"", "z", ""},
	} {
		for _, id := range step.newcomers {
			known = append(known, &held{deviceID: string(id)})
		}
		got := ""
		for _, h := range r.after("acme", step.after, known) {
			got += h.deviceID
		}
		if got != step.want {
			t.Errorf("%+v: got %q", step, got)
		}
	}
}
