package commands

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/protocols/astm"
	"github.com/skyledger/skyledger/test/dssstandin"
)

// sharing is a log with one pending plan, and a DSS.
type sharing struct {
	rivalry
	dss *dssstandin.DSS
}

func (s sharing) node() *Executor {
	auth, err := url.Parse(s.dss.AuthURL("us"))
	s.must(err)
	node := nodeOn(s.log)
	node.Exchanges = map[string]*astm.Client{domain.DefaultTenant: {DSS: s.dss.URL, URL: "http://127.0.0.1/utm/default", Tokens: astm.NewTokens(auth)}}
	s.must(node.registry.CatchUp(s.t.Context()))
	return node
}

// supervise does on another node what the supervisors do.
func (s sharing) supervise() {
	node := s.node()
	for _, duty := range []Command[struct{}]{ConfirmReservations{}, SyncIntent{PlanID: "p0"}} {
		_, err := duty.Handle(s.t.Context(), node, SystemRequest(domain.DefaultTenant))
		s.must(err)
	}
}

// check fails unless the DSS protects all that the plan holds. Once settled, it must hold nothing more.
func (s sharing) check(when string, settled bool) {
	s.t.Helper()
	a := s.node().registry.State(domain.DefaultTenant)
	data, err := a.Snapshot()
	s.must(err)
	restored, err := airspace.Restore(domain.DefaultTenant, data)
	s.must(err)
	if diff := cmp.Diff(a.Intents.Get("p0"), restored.Intents.Get("p0"), cmp.Comparer(func(a, b events.Footprint) bool { return fmt.Sprint(a) == fmt.Sprint(b) })); diff != "" {
		s.t.Errorf("%s: a snapshot changes the intent:\n%s", when, diff)
	}
	var held, shown []string
	for b := range a.Reservations.Values() {
		held = append(held, fmt.Sprint(geo.LngLat(b.Volumes[0].Shape.Center())))
	}
	for _, reference := range s.dss.Intents() {
		// Until a lost answer is settled, the DSS may hold either.
		details := a.Intent(reference.ID).Sent
		if a.Intent(reference.ID).OVN() == reference.OVN {
			details = a.Intent(reference.ID).Details
		}
		volumes, err := airspace.VolumesOf(details.Volumes)
		s.must(err)
		for _, v := range volumes {
			shown = append(shown, fmt.Sprint(geo.LngLat(v.Shape.Center())))
		}
	}
	if slices.ContainsFunc(held, func(place string) bool { return !slices.Contains(shown, place) }) || settled && len(shown) != len(held) {
		s.t.Errorf("%s: the plan holds %v, and the DSS has %v", when, held, shown)
	}
}

func TestTheDSSProtectsWhatIsApprovedAtEveryStep(t *testing.T) {
	const steps = 6 // of the longest approval, that of a new route
	for _, underWay := range []bool{false, true} {
		for _, trouble := range []string{"a crash", "another node"} {
			for step := range steps + 1 {
				t.Run(fmt.Sprintf("under way %t, %s before write %d", underWay, trouble, step), func(t *testing.T) {
					s := sharing{newRivalry(t, 0), dssstandin.Start()}
					defer s.dss.Close()
					if underWay {
						s.must(s.approve(s.node(), "p0"))
						flight := s.node().registry.State(domain.DefaultTenant).Plans.Get("p0").Flight
						flight.Volumes = slices.Clone(flight.Volumes)
						flight.Volumes[0].Footprint, flight.Volumes[0].End = geo.CircleOf([2]float64{114.1, 22}, 100), time.Now().Add(time.Hour)
						s.follow(events.PlanKind, "p0", 2, &events.PlanStarted{})
						s.follow(events.PlanKind, "p0", 3, &events.PlanChangeRequested{Flight: flight})
						s.supervise()
					}
					node, writes := s.node(), 0
					if node.log = (&dyingLog{s.log, step}); trouble == "another node" {
						node.log = lateLog{s.log, func() {
							if s.check("meanwhile", false); writes == step {
								s.supervise()
							}
							writes++
						}}
					}
					req := NewRequest(&domain.Caller{Tenant: domain.DefaultTenant, UserID: "reviewer", Roles: []events.Role{events.Approver}}, events.NewID())
					req.IfMatch = "1,4"
					_, err := ApprovePlan{PlanID: "p0"}.Handle(t.Context(), node, req)
					if step == steps {
						s.must(err)
					}
					s.check("afterwards", false)
					s.supervise()
					s.check("once supervised", true)
				})
			}
		}
	}
}

func TestAnIntentThatTheLogLacksIsRemoved(t *testing.T) {
	s := sharing{newRivalry(t, 0), dssstandin.Start()}
	defer s.dss.Close()
	s.must(s.approve(s.node(), "p0"))
	restored := sharing{newRivalry(t, 0), s.dss}
	restored.must(restored.approve(restored.node(), "p0"))
	restored.check("after the approval", true)
}

func TestAPlansOwnGroundDoesNotQuietlyClearAPeer(t *testing.T) {
	r, now := newRivalry(t, 0), time.Now()
	a := sharing{r, dssstandin.Start()}
	defer a.dss.Close()
	flight := a.node().registry.State(domain.DefaultTenant).Plans.Get("p0").Flight
	theirs := flight.Volumes[0]
	theirs.Band = events.Band{Floor: &events.Height{Ref: events.WGS84}, Ceiling: &events.Height{M: 100, Ref: events.WGS84}}
	r.begin(events.AirspaceKind, events.AirspaceID, &events.PeerAirspaceChanged{PeerAirspace: events.PeerAirspace{
		Reference: events.Reference{ID: "theirs"}, IntentDetails: events.IntentDetails{Volumes: []events.Volume{theirs}},
	}})
	flight.Ground, flight.Volumes = &events.Height{M: 1000, Ref: events.AMSL}, slices.Clone(flight.Volumes)
	flight.Volumes[0].Floor = &events.Height{M: 10, Ref: events.AGL}
	check, err := a.node().registry.State(domain.DefaultTenant).NewCheck("p0", &flight, nil, now)
	r.must(err)
	if found := check.Run(); len(found.Conflicts) > 0 || !slices.Contains(found.Warnings, domain.ClearByOwnGround("provider's airspace", "", true)) {
		t.Errorf("found %+v, want only a warning", found)
	}
}
