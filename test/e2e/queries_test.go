package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
)

// sees checks whose items are in a list, and their order.
func (a actor) sees(path string, deviceIDs ...string) {
	a.t.Helper()
	same(a.t, path, column[string](a.t, a.list(path), "deviceId"), deviceIDs)
}

// city has a few of everything. Its drones a, b and c are ever farther south of the stadium, and ever later.
func city(t *testing.T) tenant {
	t.Helper()
	w := common.tenant(t, planless)
	pilot := w.user("airman", "pilot")
	w.user("reviewer", "approver")
	w.drones("a", "b")
	pilot.drones("c")
	w.create("/devices", object{"id": "van", "kind": "vehicle"})

	w.create("/fences", list{w.noFly("f1"), w.noFly("f2"), merge(w.noFly("f3"), circle(home, 10), object{"kind": "restricted"})})
	w.command("/fences/f2/retire", nil)

	w.create("/plans", w.plan("p1", "a"))
	w.create("/plans", w.plan("p2", "b", object{"start": w.now.Add(24 * time.Hour), "end": w.now.Add(25 * time.Hour)}))
	pilot.create("/plans", w.plan("p3", "c"))
	w.command("/plans/p3/reject", nil)

	w.send(
		w.flying("a", 0, stadium),
		w.flying("b", 10, stadium.moved(0, -5), object{"battery": 10}),
		w.flying("c", 20, stadium.moved(0, -20)),
		w.report("van", 0, object{"battery": 90}),
	)
	return w
}

func TestFilters(t *testing.T) {
	t.Parallel()
	w := city(t)
	w.lists("/devices?kind=vehicle", "van")
	w.lists("/devices?kind=drone&status=active", "a", "b")
	w.lists("/devices?ownerId=airman", "c")

	w.lists("/fences?kind=no_fly", "f1", "f2")
	w.lists("/fences?status=active", "f1", "f3")

	later := w.now.Add(12 * time.Hour).Format(time.RFC3339)
	w.lists("/plans?deviceId=b", "p2")
	w.lists("/plans?pilotId=airman", "p3")
	w.lists("/plans?status=pending", "p1", "p2")
	w.lists("/plans?from="+later, "p2")
	w.lists("/plans?to="+later, "p1", "p3")

	w.sees("/alerts", "c", "b", "a")
	w.sees("/alerts?deviceId=b", "b")
	w.sees("/alerts?fenceId=f1", "a")
	w.sees("/alerts?type=UNAUTHORIZED_FLIGHT", "c")
	w.sees("/alerts?severity=critical", "c", "a")
	w.sees("/alerts?status=cleared")
	w.sees("/alerts?to="+w.at(10).Format(time.RFC3339), "b", "a")

	w.sees("/latest?online=true", "a", "b", "c", "van")
	w.sees("/latest?online=false")
	w.sees("/latest?kind=vehicle", "van")
	// The first few by id do not pass these filters.
	w.sees("/latest?kind=vehicle&limit=1", "van")
	w.command("/devices/van/suspend", nil)
	w.lists("/devices?status=suspended&limit=1&asOf=2200-01-01T00:00:00Z", "van")
}

func nearQuery(p place) string { return fmt.Sprintf("/latest?near=%v,%v", p[0], p[1]) }

func TestNear(t *testing.T) {
	t.Parallel()
	w := city(t)
	near := nearQuery(stadium.moved(0, -4))
	identical(t, "within a kilometre", pick(w.list(near), "deviceId", "distanceM"),
		list{object{"deviceId": "b", "distanceM": 111}, object{"deviceId": "a", "distanceM": 445}}, cmpopts.EquateApprox(0.01, 0))
	w.sees(near+"&radiusM=200", "b")
	w.sees(near+"&radiusM=5000&limit=1", "b", "a", "c")

	w.send(w.flying("b", 100, stadium.moved(0, -30)))
	w.sees(near, "a")
}

func TestPagesAddUpToTheList(t *testing.T) {
	t.Parallel()
	w := city(t)
	w.command("/devices/a/suspend", nil)
	w.command("/devices/a/approve", nil)
	// Three points with one time straddle a page's end. They go last, since every list below waits for the last write.
	w.send(w.flying("a", 1, stadium), w.flying("a", 1, stadium, object{"battery": 79}), w.flying("a", 1, stadium, object{"battery": 78}))

	for _, path := range []string{"/users", "/devices", "/fences", "/plans", "/alerts", "/latest", "/devices/a/track", "/devices/a/events", "/events"} {
		whole := w.list(path)
		if len(whole) < 3 {
			t.Fatalf("%s has %d items, too few to page", path, len(whole))
		}
		identical(t, path, w.pages(path+"?limit=2"), slices.Collect(slices.Chunk(whole, 2)))
	}
}

func TestTrackQueries(t *testing.T) {
	t.Parallel()
	w := oneDrone(t)
	points := w.hover("d1", -200, 1)
	for i := range 1000 {
		points = append(points, merge(points[0], object{"ts": w.at(0).UnixMilli() + int64(i)*100}))
	}
	points[5]["metrics"] = object{"mode": "survey", "sats": 12}
	w.send(points...)

	same(t, "the usual page", w.pages(trackOfD1), list{points[:1000], points[1000:]})
	same(t, "both ends", w.list(fmt.Sprintf("%s?from=%d&to=%d", trackOfD1, points[3]["ts"], points[6]["ts"])), points[3:7])
	same(t, "to, as RFC 3339", w.list(trackOfD1+"?to="+w.at(0).Format(time.RFC3339)), points[:2])
	for _, metric := range []string{"mode:survey", "sats:12"} {
		same(t, metric, w.list(trackOfD1+"?metric="+metric), points[5:6])
	}
}
