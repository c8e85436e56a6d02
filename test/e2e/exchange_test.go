package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/protocols/astm"
	"github.com/skyledger/skyledger/test/dssstandin"
	"github.com/skyledger/skyledger/test/rig"
)

// provider is an installation that shares its sky through a DSS.
type provider struct {
	tower
	deployment *deployment
	dss        *dssstandin.DSS
	url        string
}

func newDSS(t *testing.T) *dssstandin.DSS {
	t.Parallel()
	dss := dssstandin.Start()
	t.Cleanup(dss.Close)
	return dss
}

func join(t *testing.T, dss *dssstandin.DSS, name string, flags ...string) provider {
	t.Helper()
	return joinWith(t, deploy(t, settings{embedded: true}), dss, name, flags...)
}

func joinWith(t *testing.T, d *deployment, dss *dssstandin.DSS, name string, flags ...string) provider {
	t.Helper()
	// Its address is known only once it has started.
	base := d.admin.BaseURL
	d.start(t, append(flags, "--utm-dss", dss.URL, "--utm-auth", dss.AuthURL(name), "--utm-base-url", base)...)
	w := tenant{d.host(t), "default", time.Now().UTC().Truncate(time.Second)}
	return provider{tower{w, w.user("reviewer", "approver")}, d, dss, base + "/utm/default"}
}

var loopback = []string{"--webhook-allow", "127.0.0.1/32"}

// shares waits until the DSS has just so many intents of the provider, in these states, and the provider knows it.
func (p provider) shares(states ...string) {
	p.t.Helper()
	eventually(p.t, fmt.Sprint("the DSS holds ", states), func() bool {
		var held, known []string
		for _, intent := range p.dss.Intents() {
			if intent.URL == p.url {
				held = append(held, string(intent.State))
			}
		}
		var shown struct{ Intents []object }
		p.get("/exchange").decode(http.StatusOK, &shown)
		for _, intent := range shown.Intents {
			if intent["current"] == true {
				known = append(known, intent["state"].(string))
			}
		}
		return slices.Equal(slices.Sorted(slices.Values(held)), states) && slices.Equal(slices.Sorted(slices.Values(known)), states)
	})
}

func (p provider) intentOf(planID string) string {
	p.t.Helper()
	var shown struct{ Intents []object }
	p.get("/exchange?planId="+planID).decode(http.StatusOK, &shown)
	return field[string](p.t, only(p.t, shown.Intents), "id")
}

func (p provider) becomes(planID, status string) {
	p.t.Helper()
	eventually(p.t, planID+" is "+status, func() bool { return p.read("/plans/" + planID)["status"] == status })
}

// asked calls one of the standards' routes with a token.
func (p provider) asked(token, method, path string, body any) answer {
	p.t.Helper()
	response, err := rig.Client{BaseURL: p.url, Token: token}.Do(patiently(p.t), method, path, body)
	must(p.t, err)
	return p.answerTo(method, path, response)
}

func peerToken(scope string) string { return dssstandin.Token("peer", "127.0.0.1", scope, time.Hour) }

// madeUp is an intent or a constraint of a provider that only shows what it has.
func madeUp(t *testing.T, dss *dssstandin.DSS, over place, state events.IntentState, availability string, serve func(http.ResponseWriter, *astm.Entity)) *astm.Entity {
	shown := new(astm.Entity)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			serve(w, shown)
		}
	}))
	t.Cleanup(server.Close)
	shown.Reference = astm.Reference{Manager: "peer", URL: server.URL, State: state, Availability: availability}
	shown.Details.Volumes = []astm.Volume{astm.AreaOf(geo.BoxOfWay(over[0], over[1], over[0], over[1]).Widen(100), time.Now(), time.Now().Add(time.Hour))}
	dss.Add(shown)
	return shown
}

func honestly(w http.ResponseWriter, shown *astm.Entity) {
	_ = json.NewEncoder(w).Encode(astm.Notice{Intent: shown, Constraint: shown})
}

func TestProvidersKeepApartAndGiveWayToPriority(t *testing.T) {
	dss := newDSS(t)
	a, b := join(t, dss, "alpha", loopback...), join(t, dss, "bravo", loopback...)
	ellipsoid := func(floorM, ceilingM float64) object {
		return object{"floor": object{"m": floorM, "ref": "wgs84"}, "ceiling": object{"m": ceilingM, "ref": "wgs84"}}
	}
	a.book("survey", ellipsoid(0, 60))
	a.shares("Accepted")
	survey := a.intentOf("survey")

	b.file("equal", 0, ellipsoid(59, 90))
	b.approve("equal", waiving(survey)).blockedBy(survey + " same_airspace")
	b.book("above", ellipsoid(60, 90))
	var told explanation
	b.airman("mine").post("/plans/check", b.plan("mine", "mine", ellipsoid(10, 20))).decode(http.StatusOK, &told)
	same(t, "what a pilot learns", pick(told.Conflicts, "kind", "id", "detail"), list{object{"kind": "intent", "detail": "volume 0 meets a flight of another provider"}})
	var shown struct{ Others []object }
	b.approver.get("/exchange").decode(http.StatusOK, &shown)
	same(t, "what an approver sees", pick(shown.Others, "id", "provider", "state"), list{object{"id": survey, "provider": "alpha", "state": "Accepted"}})

	b.file("rescue", 5, ellipsoid(10, 50))
	b.approve("rescue").blockedBy(survey + " same_airspace")
	b.approve("rescue", waiving(survey)).is(http.StatusOK)
	a.becomes("survey", "pending")
	rescue := b.intentOf("rescue")
	a.stands("survey", "pending", "other_provider", rescue)
	a.shares()
	a.approve("survey").blockedBy(rescue + " same_airspace")

	// Nobody tells alpha of this, since it no longer has an intent there.
	b.command("/plans/rescue/cancel", nil)
	b.shares("Accepted")
	a.approve("survey").is(http.StatusOK)

	eventually(t, "bravo has been told", func() bool { return !strings.Contains(string(a.get("/exchange").Body), "untold") })
	bundle := a.unzip("/plans/survey/evidence").text("events.ndjson")
	for _, want := range []string{"IntentProposed", "IntentPublished", "IntentDisclosed", "PeerNotified", "PeerAirspaceChanged"} {
		if !strings.Contains(bundle, want) {
			t.Errorf("the evidence has no %s", want)
		}
	}
}

func TestAnIntentFollowsItsFlight(t *testing.T) {
	dss := newDSS(t)
	a, b := joinWith(t, deploy(t, settings{}), dss, "alpha", loopback...), join(t, dss, "bravo", loopback...)
	now := func(deviceID string, over place) object {
		return merge(a.flying(deviceID, 0, over), object{"ts": time.Now().UnixMilli(), "heading": 90, "altRef": "wgs84"})
	}
	a.book("d1", object{"ceiling": object{"m": 100, "ref": "wgs84"}})
	a.command("/plans/d1/start", nil)
	a.shares("Activated")
	telemetry := "/uss/v1/operational_intents/" + a.intentOf("d1") + "/telemetry"
	a.asked(peerToken(astm.ScopeConformance), http.MethodGet, telemetry, nil).is(http.StatusConflict)

	// A new route is in the DSS before it is approved, and the old one leaves only afterwards.
	moved := home.moved(-20, 0)
	version := a.do(http.MethodPut, "/plans/d1", a.plan("d1", "d1", circle(moved, 300), object{"ceiling": object{"m": 100, "ref": "wgs84"}})).Header.Get("ETag")
	a.approver.with("If-Match", version).command("/plans/d1/approve", nil)
	b.book("old-route")
	b.file("new-route", 0, circle(moved, 50))
	b.approve("new-route").blockedBy(a.intentOf("d1") + " same_airspace")

	// Off its route, it takes the air around it from a plan of no higher priority.
	a.send(now("d1", moved))
	eventually(t, "the intent is nonconforming", func() bool {
		a.send(now("d1", home))
		return slices.ContainsFunc(dss.Intents(), func(r astm.Reference) bool { return r.State == events.IntentNonconforming })
	})
	b.becomes("old-route", "pending")
	a.shares("Nonconforming")
	var seen struct{ Telemetry struct{ Position object } }
	a.asked(peerToken(astm.ScopeConformance), http.MethodGet, telemetry, nil).decode(http.StatusOK, &seen)
	same(t, "its telemetry", pick([]object{seen.Telemetry.Position}, "longitude", "latitude"), list{object{"longitude": home[0], "latitude": home[1]}})

	a.command("/plans/d1/emergency", object{"reason": "A motor has failed."})
	a.shares("Contingent")
	a.command("/plans/d1/complete", nil)
	a.shares()
}

func TestALostAnswerLeavesNoApprovalAndNoOrphan(t *testing.T) {
	dss := newDSS(t)
	a := join(t, dss, "alpha", loopback...)
	a.file("p", 0)
	once := func(method string, fault dssstandin.Fault) {
		var struck atomic.Bool
		dss.Disturb(func(_ string, r *http.Request) dssstandin.Fault {
			if r.Method == method && !struck.Swap(true) {
				return fault
			}
			return dssstandin.None
		})
	}
	settled := func(times int) {
		eventually(t, "the DSS has been asked", func() bool { return len(a.list("/events?type=IntentFound")) >= times })
	}
	for i, fault := range []dssstandin.Fault{dssstandin.LoseAnswer, dssstandin.LoseRequest, dssstandin.Delay} {
		once(http.MethodPut, fault)
		a.approve("p").refused(http.StatusServiceUnavailable, "dss_unavailable")
		settled(i + 1)
		a.shares()
	}
	dss.Release()
	settled(4)
	a.shares()
	a.went("p", "PlanSubmitted")

	a.approve("p").is(http.StatusOK)
	once(http.MethodPut, dssstandin.LoseAnswer)
	a.post("/plans/p/start", nil).refused(http.StatusServiceUnavailable, "dss_unavailable")
	a.stands("p", "approved")
	a.command("/plans/p/start", nil)
	once(http.MethodDelete, dssstandin.LoseRequest)
	a.command("/plans/p/complete", nil)
	a.shares()
}

func TestTwoInstallationsRaceForOneAirspaceUnderKills(t *testing.T) {
	const rounds = 12
	dss := newDSS(t)
	both := map[string]provider{"alpha": join(t, dss, "alpha", loopback...), "bravo": join(t, dss, "bravo", loopback...)}
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	wins := map[string][]string{}
	for round := range rounds {
		id, victim := fmt.Sprint("round-", round), []string{"alpha", "bravo"}[random.IntN(2)]
		fault, killAfter := dssstandin.Fault(round%4), time.Duration(random.IntN(4000))*time.Microsecond
		for _, p := range both {
			p.file(id, 0, circle(home.moved(float64(50*round), 0), 300))
		}

		// Each has found the airspace clear before either writes. One of them then loses its request or its answer, and mostly its life.
		var (
			arrived, killing sync.WaitGroup
			first            sync.Map
		)
		arrived.Add(len(both))
		dss.Disturb(func(name string, r *http.Request) dssstandin.Fault {
			if r.Method != http.MethodPut {
				return dssstandin.None
			} else if _, again := first.LoadOrStore(name, true); again {
				return dssstandin.None
			}
			if name == victim && round < rounds-4 {
				killing.Go(func() {
					arrived.Wait()
					time.Sleep(killAfter)
					_ = both[victim].deployment.each((*rig.Server).Kill) // the restart fails if this did
				})
			}
			arrived.Done()
			if arrived.Wait(); name == victim {
				return fault
			}
			return dssstandin.None
		})
		var approving sync.WaitGroup
		for name, p := range both {
			approving.Go(func() {
				_, _ = p.approver.client.Do(t.Context(), http.MethodPost, api+"/plans/"+id+"/approve", nil) // the logs tell what came of it
				if _, wrote := first.LoadOrStore(name, true); !wrote {
					arrived.Done()
				}
			})
		}
		approving.Wait()
		killing.Wait()
		if !both[victim].deployment.processes[0].Running() {
			both[victim].deployment.start(t)
		}
		dss.Release()

		// Both keep asking, until one has the airspace and the other has been refused for that.
		eventually(t, id+" is decided", func() bool {
			codes := ""
			for _, p := range both {
				var refusal struct{ Code string }
				_ = json.Unmarshal(p.approve(id).Body, &refusal) // a plan has no code
				codes += refusal.Code + " "
			}
			return strings.Count(codes, "plan_approved") == 2 || strings.Contains(codes, "plan_approved") && strings.Contains(codes, "airspace_conflict")
		})
		var winners []string
		for name, p := range both {
			switch types := column[string](t, p.list("/plans/"+id+"/events"), "type"); {
			case slices.Equal(types, []string{"PlanSubmitted", "PlanApproved"}):
				winners, wins[name] = append(winners, name), append(wins[name], "Accepted")
			case len(types) != 1:
				t.Fatalf("%s of %s went %v", id, name, types)
			}
		}
		if len(winners) != 1 {
			t.Fatalf("%s was approved by %v", id, winners)
		}
	}
	for name, p := range both {
		p.shares(wins[name]...)
	}
}

func TestAPeerHoldsUpOnlyTheApprovalsThatNeedIt(t *testing.T) {
	dss := newDSS(t)
	a := join(t, dss, "alpha", loopback...)
	at := func(n float64) place { return home.moved(50*n, 0) }
	asked, answer := make(chan bool, 10), make(chan bool)
	failing := func(w http.ResponseWriter, _ *astm.Entity) { w.WriteHeader(http.StatusInternalServerError) }
	madeUp(t, dss, at(1), events.IntentAccepted, "Normal", func(http.ResponseWriter, *astm.Entity) { asked <- true; <-answer })
	madeUp(t, dss, at(2), events.IntentAccepted, astm.Down, failing)
	madeUp(t, dss, at(3), events.IntentActivated, astm.Down, failing)
	madeUp(t, dss, at(4), "Flying", "Normal", honestly)
	for n := range 5 {
		a.file(fmt.Sprint("p", n), 0, circle(at(float64(n)), 100))
	}

	status := make(chan int)
	go func() {
		response, _ := a.approver.client.Do(t.Context(), http.MethodPost, api+"/plans/p1/approve", nil) // a failure has no status
		status <- response.Status
	}()
	<-asked
	a.approve("p0").is(http.StatusOK)
	close(answer)
	same(t, "the approval that needs the silent peer", <-status, http.StatusServiceUnavailable)
	a.approve("p2").is(http.StatusOK)
	a.approve("p3").refused(http.StatusConflict, "peer_down")
	a.approve("p4").refused(http.StatusServiceUnavailable, "peer_unavailable")
	a.shares("Accepted", "Accepted")

	a.file("distant", 0, a.hours(31*24, 31*24+1))
	a.approve("distant").refused(http.StatusConflict, "too_far_ahead")
}

func TestPeersAreBehindTheAddressGuard(t *testing.T) {
	dss := newDSS(t)
	a := join(t, dss, "alpha")
	madeUp(t, dss, home, events.IntentAccepted, "Normal", func(http.ResponseWriter, *astm.Entity) { t.Error("a peer on loopback was called") })
	a.file("p", 0)
	a.approve("p").refused(http.StatusServiceUnavailable, "peer_unavailable")
}

func TestNoticesNeedTheRightTokenAndConstraintsDisplace(t *testing.T) {
	dss := newDSS(t)
	a := join(t, dss, "alpha", loopback...)
	a.book("p")
	closure := madeUp(t, dss, home, "", "Normal", honestly)
	id := closure.Reference.ID
	notice, good := astm.Notice{ConstraintID: id, Constraint: closure}, peerToken(astm.ScopeSetConstraints)
	for name, c := range map[string]struct {
		token  string
		status int
	}{
		"none":               {"", http.StatusUnauthorized},
		"one of ours":        {a.client.Token, http.StatusUnauthorized},
		"a wrong signature":  {good[:strings.LastIndex(good, ".")] + "." + strings.Split(peerToken("other"), ".")[2], http.StatusUnauthorized},
		"expired":            {dssstandin.Token("peer", "127.0.0.1", astm.ScopeSetConstraints, -time.Minute), http.StatusUnauthorized},
		"for another host":   {dssstandin.Token("peer", "localhost", astm.ScopeSetConstraints, time.Hour), http.StatusUnauthorized},
		"of another scope":   {peerToken(astm.ScopeCoordination), http.StatusForbidden},
		"of another manager": {dssstandin.Token("stranger", "127.0.0.1", astm.ScopeSetConstraints, time.Hour), http.StatusForbidden},
	} {
		same(t, name, a.asked(c.token, http.MethodPost, "/uss/v1/constraints", notice).Status, c.status)
	}
	same(t, "without an id", a.asked(good, http.MethodPost, "/uss/v1/constraints", object{}).Status, http.StatusBadRequest)
	same(t, "the test interfaces", a.asked(good, http.MethodGet, "/test/flight_planning/v1/status", nil).Status, http.StatusNotFound)
	a.stands("p", "approved")

	same(t, "a sound notice", a.asked(good, http.MethodPost, "/uss/v1/constraints", notice).Status, http.StatusNoContent)
	a.becomes("p", "pending")
	a.stands("p", "pending", "constraint", id)
	a.approve("p").blockedBy(id + " no_fly")
	a.approve("p", waiving(id)).blames("reason")
	a.approve("p", waiving(id), object{"reason": "Agreed with its owner."}).is(http.StatusOK)

	// What the DSS has lost is published again.
	a.shares("Accepted")
	dss.Drop(a.intentOf("p"))
	a.deployment.crash(t)
	a.shares("Accepted")
	a.command("/plans/p/start", nil)
	a.shares("Activated")
	a.command("/plans/p/emergency", object{"reason": "The link is lost."})
	a.shares("Contingent")
	a.asked(peerToken(astm.ScopeConformance), http.MethodGet, "/uss/v1/operational_intents/"+a.intentOf("p")+"/telemetry", nil).is(http.StatusPreconditionFailed)
}

func TestOthersSeeOurDronesAndWeSeeTheirs(t *testing.T) {
	dss := newDSS(t)
	a, b := joinWith(t, deploy(t, settings{}), dss, "alpha", loopback...), join(t, dss, "bravo", loopback...)
	a.create("/devices", merge(drone("d1"), object{"identifiers": object{"remoteId": "1581F5FHD23170001"}}))
	a.drones("parked")
	b.drones("d2")
	fly := func(p provider, deviceID string, changes ...object) {
		p.send(merge(p.flying(deviceID, 0, home), object{"ts": time.Now().UnixMilli(), "altRef": "amsl", "heading": 90, "speed": 0}, merge(changes...)))
	}
	fly(a, "parked", object{"airborne": false, "alt": 0})
	eventually(t, "bravo's pilot is warned", func() bool {
		fly(a, "d1", object{"metrics": object{"rid.operatorId": "CHN-1"}})
		fly(b, "d2")
		return len(b.list("/alerts?type=PROXIMITY")) > 0
	})
	same(t, "what it is near", pick(b.list("/alerts?type=PROXIMITY"), "otherKind"), list{object{"otherKind": "networked"}})
	same(t, "unidentified aircraft", len(b.list("/alerts?type=UNIDENTIFIED_AIRCRAFT")), 0)
	eventually(t, "alpha's pilot is told what the drone leaves out", func() bool { return len(a.list("/alerts?type=REMOTE_ID_DEGRADED")) > 0 })
	same(t, "what it leaves out", pick(a.list("/alerts?type=REMOTE_ID_DEGRADED"), "deviceId", "alarm"),
		list{object{"deviceId": "d1", "alarm": "rid.speedAccuracy, rid.timestampAccuracy, rid.verticalSpeed"}})

	token := peerToken(astm.ScopeDisplayRemoteID)
	var shown struct{ Flights []astm.Flight }
	a.asked(token, http.MethodGet, "/uss/flights?view=22.53,113.93,22.55,113.95", nil).decode(http.StatusOK, &shown)
	same(t, "flights", len(shown.Flights), 1)
	same(t, "its height", shown.Flights[0].State.Position.Alt, geo.Tidy(50+geo.GeoidM(home[0], home[1])))
	id := shown.Flights[0].ID
	same(t, "its details", a.asked(token, http.MethodGet, "/uss/flights/"+id+"/details", nil).is(http.StatusOK)["details"],
		object{"id": id, "operator_id": "CHN-1", "uas_id": object{"serial_number": "1581F5FHD23170001"}})
	a.asked(token, http.MethodGet, "/uss/flights?view=22.56,113.93,22.57,113.95", nil).decode(http.StatusOK, &shown)
	same(t, "flights elsewhere", len(shown.Flights), 0)
	a.asked(token, http.MethodGet, "/uss/flights?view=22.5,113.9,22.6,114", nil).is(http.StatusRequestEntityTooLarge)
	a.asked(token, http.MethodGet, "/uss/flights?view=NaN,1,2,3", nil).is(http.StatusBadRequest)
}

func TestOthersAreShownEllipsoidHeightsThatContainOurs(t *testing.T) {
	a := join(t, newDSS(t), "alpha", loopback...)
	geoidM := geo.GeoidM(home[0], home[1])
	for id, c := range map[string]struct {
		band, plan object
		want       [2]float64
	}{
		"sea":     {object{"floor": object{"m": 20, "ref": "amsl"}, "ceiling": object{"m": 80, "ref": "amsl"}}, nil, [2]float64{20 + geoidM, 80 + geoidM}},
		"ground":  {between(30, 100), object{"ground": object{"m": 400, "ref": "wgs84"}}, [2]float64{420, 510}},
		"unknown": {between(0, 100), nil, [2]float64{-500, 9100}},
	} {
		a.drones(id)
		corridor := object{"geometry": object{"type": "LineString", "coordinates": []place{home, home.moved(1, 0), home.moved(1, 1)}}, "radiusM": 20}
		a.create("/plans", merge(a.plan(id, id, corridor, c.band), c.plan))
		a.approve(id).is(http.StatusOK)
		var shown astm.Notice
		a.asked(peerToken(astm.ScopeCoordination), http.MethodGet, "/uss/v1/operational_intents/"+a.intentOf(id), nil).decode(http.StatusOK, &shown)
		same(t, id+": polygons", len(shown.Intent.Details.Volumes), 2)
		space := shown.Intent.Details.Volumes[0].Space
		if below, above := c.want[0]-space.Lower.Value, space.Upper.Value-c.want[1]; min(below, above) < -1e-6 || max(below, above) > 1 {
			t.Errorf("%s: from %v to %v m, want %v and at most a metre more", id, space.Lower.Value, space.Upper.Value, c.want)
		}
		a.command("/plans/"+id+"/cancel", nil)
	}
}

func TestTheSuitesInterfacesGiveTheOrdinaryCommands(t *testing.T) {
	a := join(t, newDSS(t), "alpha", append(loopback, "--utm-testing")...)
	token, area := peerToken("interuss.flight_planning.plan"), astm.AreaOf(geo.BoxOfWay(home[0], home[1], home[0], home[1]).Widen(100), time.Now(), time.Now().Add(time.Hour))
	ask := func(method, id, usage string) []object {
		body := object{"flight_plan": object{"basic_information": object{"usage_state": usage, "uas_state": "Nominal", "area": list{area}}}}
		return pick([]object{a.asked(token, method, "/test/flight_planning/v1/flight_plans/"+id, body).is(http.StatusOK)}, "planning_result", "flight_plan_status")
	}
	outcome := func(result, status string) list {
		return list{object{"planning_result": result, "flight_plan_status": status}}
	}
	same(t, "a flight", ask(http.MethodPut, "1", "InUse"), outcome("Completed", "OkToFly"))
	a.shares("Activated")
	same(t, "another in its way", ask(http.MethodPut, "2", "Planned"), outcome("Rejected", "NotPlanned"))
	same(t, "the end of the first", ask(http.MethodDelete, "1", ""), outcome("Completed", "Closed"))
	a.went("interuss-1", "PlanSubmitted", "PlanApproved", "PlanStarted", "PlanCompleted")
	a.shares()
}
