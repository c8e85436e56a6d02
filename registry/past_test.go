package registry

import (
	"fmt"
	"slices"
	"testing"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/testkit"
)

var atFence = geo.Box{West: 114, East: 114, South: 22, North: 22}

func versionsAt(device *airspace.Device, at int64) (versions []int64) {
	for _, layer := range device.FencesFor(atFence, timetable.Span{From: at, Until: at + 1}, nil) {
		if layer.HoldsAt(at) {
			versions = append(versions, layer.Version)
		}
	}
	return versions
}

func TestThePastIsReadOnDemand(t *testing.T) {
	const rounds, drones = 600, 7
	r := newRig(t)
	r.age(rounds, drones)
	r.write(events.FenceKind, "fence", &events.FenceRetired{})
	replayed := r.start()
	for name, reg := range map[string]*Registry{"replayed": replayed, "restored": r.restart(replayed)} {
		a := reg.State("north")
		if live := a.Plans.Len() + a.Fences.Len() + a.Reservations.Len() + len(a.ToRecheck(0)); live != 0 {
			t.Errorf("%s: %d things that have ended are held", name, live)
		}
		r.fetched = 0
		device, past := r.device(reg, "drone-0")
		if now := minute(r.now); len(versionsAt(device, now))+len(device.ReservationsAt(now, 0, nil))+r.fetched != 0 {
			t.Errorf("%s: a live point meets the past, in %d reads", name, r.fetched)
		}

		for n := range rounds {
			device, past = r.device(reg, fmt.Sprint("drone-", n%drones))
			for _, at := range []int64{minute(10 * n), minute(10*n+10) - 1} {
				plans := device.ReservationsAt(at, 0, nil)
				if len(plans) != 1 || plans[0].Plan.ID != fmt.Sprint("plan-", n) || !plans[0].Volumes[0].Shape.Contains(geo.At(115, 22)) {
					t.Fatalf("%s: round %d has the plans %+v", name, n, plans)
				} else if got := versionsAt(device, at); !slices.Equal(got, []int64{int64(n + 1)}) {
					t.Fatalf("%s: round %d has the fence's versions %v", name, n, got)
				}
			}
			if after := device.ReservationsAt(minute(10*n+10), 0, nil); len(after) > 0 {
				t.Fatalf("%s: plan %d holds after its end", name, n)
			}
			testkit.Must(t, past.Err)
		}
		if at, lifted := device.Lifted("fence", minute(5), minute(r.now+5)); !lifted || at != minute(r.now) {
			t.Errorf("%s: the fence was lifted at %d, %v; want its retirement", name, at, lifted)
		}
		if got := len(device.Plans()); got != rounds/drones+1 {
			t.Errorf("%s: the drone has %d plans", name, got)
		}
		first, err := r.ReadStream(t.Context(), events.FenceKind.Stream("north", "fence"), 1, 1)
		if got := a.PositionOf(past, 1+drones+1); err != nil || got != first[0].Position {
			t.Errorf("%s: the fence's basis lies at %v, %v; want %v", name, got, err, first[0].Position)
		}

		plan, err := reg.Plan(t.Context(), a, "plan-3")
		testkit.Must(t, err)
		fence, err := reg.Fence(t.Context(), a, "fence")
		if err != nil || plan.Status != domain.Completed || fence.Status != domain.Retired {
			t.Errorf("%s: got a plan that is %q and a fence that is %q, %v", name, plan.Status, fence.Status, err)
		}
		for user, want := range map[string]bool{"airman": false, "rival": true} {
			if got := reg.Hidden(&domain.Caller{Tenant: "north", UserID: user}).Plan("plan-3"); got != want {
				t.Errorf("%s: a closed plan is hidden from %s: %v", name, user, got)
			}
		}
	}
}

func TestAFormerScheduleStillLiftsAFence(t *testing.T) {
	r := newRig(t)
	r.register("drone")
	r.draw("fence", 114, events.Period{TimeZone: "UTC", From: "00:00", To: "00:30"})
	r.now = 60
	r.draw("fence", 114)
	device, _ := r.device(r.restart(r.start()), "drone")
	if at, lifted := device.Lifted("fence", minute(5), minute(90)); !lifted || at != minute(30) {
		t.Errorf("it was lifted at %d, %v; want minute 30", at, lifted)
	}
}

func TestALostPageIsAnErrorUntilItIsMadeAgain(t *testing.T) {
	r := newRig(t)
	r.age(300, 1)
	reg := r.start()
	var lost []store.Entry
	for name := range reg.past.unstored.Range {
		lost = append(lost, store.Entry{Key: pageKey(name.(string)), Value: []byte("lost")})
	}
	reg = r.restart(reg)
	testkit.Must(t, r.Put(t.Context(), lost...))

	device, past := r.device(reg, "drone-0")
	if versionsAt(device, minute(5)); past.Err == nil || !reg.past.damaged.Load() {
		t.Fatal("a lost page went unnoticed")
	}
	testkit.Must(t, reg.remakePages(t.Context()))
	device, past = r.device(reg, "drone-0")
	if got := versionsAt(device, minute(5)); past.Err != nil || !slices.Equal(got, []int64{1}) {
		t.Errorf("got the versions %v, %v; want the first", got, past.Err)
	}
}
