package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestFenceShapes(t *testing.T) {
	t.Parallel()
	shape := func(kind string, coordinates any) object {
		return object{"geometry": object{"type": kind, "coordinates": coordinates}}
	}
	for name, tc := range map[string]struct {
		terms           object
		inside, outside []place
	}{
		"circle, with its margin": {
			circle(home, 200),
			[]place{home, home.moved(0, 2.1)}, []place{home.moved(0, 2.4)},
		},
		"polygon with a hole": {
			shape("Polygon", list{square(home, 5), square(home, 2)}),
			[]place{home.moved(3, 3)}, []place{home, home.moved(7, 0)},
		},
		"multipolygon": {
			shape("MultiPolygon", list{list{square(home.moved(-5, 0), 2)}, list{square(home.moved(5, 0), 2)}}),
			[]place{home.moved(-5, 0), home.moved(5, 0)}, []place{home},
		},
		"corridor": {
			merge(shape("LineString", list{home, home.moved(10, 0), home.moved(10, 10)}), object{"radiusM": 100}),
			[]place{home.moved(5, 0.5), home.moved(10, 5)}, []place{home.moved(5, 5), home.moved(-2, 0)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := common.tenant(t, planless)
			body := merge(tc.terms, object{"id": "f1", "kind": "no_fly", "start": w.now})
			w.shows("/fences/f1", w.create("/fences", body),
				merge(body, object{"version": 1, "status": "active", "marginM": 50, "deviceKinds": list{"drone"}}))

			// A drone for each place, so that none has a way between two of them.
			visit := func(p place, want ...object) {
				id := fmt.Sprintf("at:%v:%v", p[0], p[1])
				w.drones(id)
				w.send(w.flying(id, 0, p))
				w.alerts("?deviceId="+id, want...)
			}
			for _, p := range tc.inside {
				visit(p, breach("f1", "open", 1))
			}
			for _, p := range tc.outside {
				visit(p)
			}
		})
	}
}

func TestFenceLifeCycle(t *testing.T) {
	t.Parallel()
	w := common.tenant(t, planless)
	approver := w.user("reviewer", "approver")
	w.drones("d1")
	const path = "/fences/f1"

	approver.create("/fences", w.noFly("f1"))
	w.send(w.flying("d1", 0, home))
	w.alerts("")

	moved := merge(w.noFly("f1"), circle(home, 100), object{"name": "Moved"})
	want := merge(moved, object{"version": 2, "status": "active", "marginM": 50, "deviceKinds": list{"drone"}})
	w.shows(path, approver.do(http.MethodPut, path, moved).is(http.StatusOK), want)
	w.send(w.flying("d1", 2, home))
	w.alerts("", breach("f1", "open", 1))

	want = merge(want, object{"version": 3, "status": "retired", "retirement": object{"by": "reviewer", "reason": "over"}})
	w.shows(path, approver.command(path+"/retire", object{"reason": "over"}), want)
	w.send(w.flying("d1", 4, home))
	same(t, "alerts", pick(w.list("/alerts"), "status", "occurrences", "fenceVersion", "clearReason"),
		list{object{"status": "cleared", "occurrences": 1, "fenceVersion": 2, "clearReason": "fence_lifted"}})

	approver.do(http.MethodPut, path, moved).refused(http.StatusConflict, "fence_retired")
	approver.post(path+"/retire", nil).refused(http.StatusConflict, "fence_retired")
}

func TestWhomAFenceBinds(t *testing.T) {
	t.Parallel()
	breached := []object{breach("f1", "open", 1)}
	for name, tc := range map[string]struct {
		kind  string // of a device 50 m above the stadium
		terms object
		want  []object
	}{
		"not vehicles":          {"vehicle", nil, nil},
		"vehicles, when told":   {"vehicle", object{"deviceKinds": list{"vehicle"}}, breached},
		"only the named":        {"drone", object{"deviceIds": list{"another"}}, nil},
		"not before its start":  {"drone", object{"start": time.Now().Add(time.Hour)}, nil},
		"not after its end":     {"drone", object{"end": time.Now()}, nil},
		"not below its floor":   {"drone", object{"floor": agl(60)}, nil},
		"not above its ceiling": {"drone", object{"ceiling": agl(40)}, nil},
		"within its band":       {"drone", object{"floor": agl(40), "ceiling": agl(60)}, breached},
		"kept in":               {"drone", object{"kind": "keep_in"}, nil},
		"strayed out": {
			"drone", merge(circle(home, 100), object{"kind": "keep_in"}),
			[]object{breach("f1", "open", 1, object{"cause": "left_fence"})},
		},
		"restricted, without a plan": {
			"drone", object{"kind": "restricted"},
			[]object{alert("UNAUTHORIZED_FLIGHT", "open", 1, object{"fenceId": "f1", "cause": "no_plan"})},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := common.tenant(t, planless)
			w.create("/devices", object{"id": "d1", "kind": tc.kind})
			w.create("/fences", merge(w.noFly("f1"), tc.terms))
			w.send(w.flying("d1", 0, stadium))
			w.alerts("", tc.want...)
		})
	}
}
