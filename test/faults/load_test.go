package faults

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

const (
	api    = "/api/v1"
	tenant = "city"

	drones           = 70
	dronesPerGateway = 5
	longestLoad      = 40 * time.Minute
	// Each sender pauses this long between requests. The embedded one is kept busy, so that kills meet work.
	stackPace, embeddedPace = 200 * time.Millisecond, 40 * time.Millisecond
	// requestTimeout lets a gateway try the other node well within the silence limit.
	requestTimeout = silenceLimit / 3

	// parked reports only while on the ground, so no fresh point can cover for a view that lost it.
	parked = "parked"

	latitude, homeLng, stadiumLng = 22.54, 113.94, 113.95
)

// A plan's version is how many commands it has had.
const (
	submitted = iota + 1
	approved
)

type object = map[string]any

// load is a fleet in the air and its backfill, a clerk who has one plan after another approved, and others who race for airspace.
type load struct {
	t                         *testing.T
	ledger                    *ledger
	urls                      []string
	pace                      time.Duration
	started                   time.Time
	turn                      atomic.Int64
	admin, approver           string // tokens
	arenaAdmin, arenaApprover string // those of the contests' tenant
	stop                      func()
	silent                    bool // it has stopped, so every link must be lost

	// Each fault has its own drones over the stadium, so a drone has at most one incident.
	trespassers atomic.Pointer[[]string]
	innocent    []string
}

func (p point) trespasses() bool { return p.Lng == stadiumLng }

func startLoad(t *testing.T, d *deployment, pace time.Duration) *load {
	l := &load{t: t, ledger: newLedger(), pace: pace}
	for _, n := range d.inRole("api") {
		l.urls = append(l.urls, n.Admin.BaseURL)
	}
	for i := range drones {
		l.innocent = append(l.innocent, fmt.Sprintf("drone-%02d", i))
	}
	l.endTrespass()
	l.foundTenant(t, d.operator())
	l.foundArena(t, d.operator())
	l.started = time.Now()

	ctx, cancel := context.WithTimeout(t.Context(), longestLoad)
	var senders sync.WaitGroup
	for fleet := range slices.Chunk(l.innocent, dronesPerGateway) {
		senders.Go(func() { l.fly(ctx, fleet) })
	}
	fleet := l.innocent
	senders.Go(func() { l.backfill(ctx, fleet) })
	senders.Go(func() { l.filePlans(ctx) })
	senders.Go(func() { l.holdContests(ctx, dice(t)) })
	l.stop = func() {
		cancel()
		senders.Wait()
	}
	t.Cleanup(l.stop)
	return l
}

func create(t *testing.T, by rig.Client, path string, body object) (token string) {
	var grant struct{ Token string }
	must(t, by.Post(patiently(t), api+path, body, &grant))
	return grant.Token
}

func (l *load) foundTenant(t *testing.T, host rig.Client) {
	// The drones share one path, and the model foretells each one's alerts from its own points.
	l.admin = create(t, host, "/tenants", object{"id": tenant, "requirePlan": false, "proximity": false})
	admin := host.As(l.admin)
	l.approver = create(t, admin, "/users", object{"id": "reviewer", "roles": []string{"approver"}})
	create(t, admin, "/fences", circle(stadiumLng, object{"id": "stadium", "kind": "no_fly", "start": time.Now().Add(-time.Hour)}))
	for _, id := range append([]string{parked}, l.innocent...) {
		create(t, admin, "/devices", object{"id": id, "kind": "drone"})
	}
	l.park(t)
}

func (l *load) park(t *testing.T) {
	eventually(t, "the parked drone reports", func() error {
		return expect(l.send(t.Context(), []point{parkedPoint()}), "its point was not taken")
	})
}

func circle(lng float64, fields object) object {
	fields["geometry"], fields["radiusM"] = object{"type": "Point", "coordinates": []float64{lng, latitude}}, 150
	return fields
}

// overHome has a drone go 100 m north and back at 5 m/s, so that reports have distances. A step is the log's 1e-7°.
func overHome(drone string, at time.Time) point {
	steps := at.UnixMilli() * 45 / 100 % 18000
	lat := (latitude*1e7 + float64(min(steps, 18000-steps))) / 1e7
	return point{DeviceID: drone, TS: at.UnixMilli(), Lng: homeLng, Lat: lat, Alt: 50, Airborne: true}
}

// fix is where a drone is now.
func (l *load) fix(drone string) point {
	p := overHome(drone, time.Now())
	if slices.Contains(*l.trespassers.Load(), drone) {
		p.Lng = stadiumLng
	}
	return p
}

func parkedPoint() point {
	return point{DeviceID: parked, TS: time.Now().UnixMilli(), Lng: homeLng, Lat: latitude}
}

// client alternates between the API nodes, like a load balancer with no health checks.
func (l *load) client(token string) rig.Client {
	return rig.Client{BaseURL: l.urls[l.turn.Add(1)%int64(len(l.urls))], Token: token}
}

// inDoubt reports whether a request met a fault, and so may or may not have been carried out.
func inDoubt(answer rig.Response, err error) bool {
	return err != nil || answer.Status == http.StatusServiceUnavailable || answer.Status == http.StatusTooManyRequests
}

// offer tries each API node once. A fault may fail a request, but never make it the sender's mistake.
func (l *load) offer(ctx context.Context, token, key, path string, body any) (answer rig.Response, taken bool) {
	first := int(l.turn.Add(1))
	for i := range l.urls {
		client := rig.Client{BaseURL: l.urls[(first+i)%len(l.urls)], Token: token}
		if key != "" {
			client = client.With("Idempotency-Key", key)
		}
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		answer, err := client.Do(ctx, http.MethodPost, api+path, body)
		cancel()
		switch {
		case inDoubt(answer, err):
		case answer.Status/100 == 2:
			return answer, true
		default:
			l.t.Errorf("POST %s: %v", path, answer.Decode(nil))
		}
	}
	return rig.Response{}, false
}

// fly repeats the first points that no node takes, since the fault may have come after they were stored.
// It gives up on the others, which leaves their fate open.
func (l *load) fly(ctx context.Context, fleet []string) {
	var again []point
	for rig.Sleep(ctx, l.pace) == nil {
		points := make([]point, len(fleet))
		for i, id := range fleet {
			points[i] = l.fix(id)
		}
		if l.send(ctx, slices.Concat(again, points)) {
			again = nil
		} else if again == nil {
			again = points
		}
	}
}

func (l *load) send(ctx context.Context, points []point) (taken bool) {
	l.ledger.notePoints(points, false)
	answer, taken := l.offer(ctx, l.admin, "", "/telemetry", points)
	if !taken {
		return false
	}
	var receipt struct{ Accepted int }
	if err := answer.Decode(&receipt); err != nil || receipt.Accepted != len(points) {
		l.t.Errorf("%d points were answered with %s", len(points), answer.Body)
		return false
	}
	l.ledger.notePoints(points, true)
	return true
}

// insist repeats a command under its key until it is acknowledged, or the load ends.
func (l *load) insist(ctx context.Context, token, key, path string, body any) (taken bool) {
	for !taken && rig.Sleep(ctx, l.pace) == nil {
		_, taken = l.offer(ctx, token, key, path, body)
	}
	return taken
}

var tomorrow = time.Now().Add(24 * time.Hour).Truncate(time.Second)

// slotAt is when the plans of a slot fly, clear of those of every other.
func slotAt(slot int) time.Time { return tomorrow.Add(time.Duration(slot) * 10 * time.Minute) }

func volumeAt(lng float64, start time.Time) object {
	return circle(lng, object{
		"floor": object{"m": 0, "ref": "agl"}, "ceiling": object{"m": 100, "ref": "agl"}, "start": start, "end": start.Add(time.Minute),
	})
}

func (l *load) filePlans(ctx context.Context) {
	for n := 0; ; n++ {
		id := fmt.Sprintf("plan-%d", n)
		l.ledger.notePlan(id, 0)
		if !l.insist(ctx, l.admin, "submit-"+id, "/plans", object{"id": id, "deviceId": parked, "volumes": []object{volumeAt(homeLng, slotAt(n))}}) {
			return
		}
		l.ledger.notePlan(id, submitted)
		if !l.insist(ctx, l.approver, "approve-"+id, "/plans/"+id+"/approve", nil) {
			return
		}
		l.ledger.notePlan(id, approved)
	}
}

// beginTrespass returns once two more drones are over the stadium.
func (l *load) beginTrespass(t *testing.T) {
	pair := l.innocent[:2]
	l.innocent = l.innocent[2:]
	l.trespassers.Store(&pair)
	l.grows(t, "drones trespass", 2*len(pair), func(e *entries) int { return e.acceptedTrespasses })
}

func (l *load) endTrespass() { l.trespassers.Store(new([]string)) }

// grows waits for a count of the ledger to rise by more than can have been under way.
func (l *load) grows(t *testing.T, what string, by int, count func(*entries) int) {
	t.Helper()
	wanted := l.ledger.count(count) + by
	eventually(t, what, func() error {
		now := l.ledger.count(count)
		return expect(now >= wanted, "%d acknowledged, want %d", now, wanted)
	})
}

func telemetryGoesOn(t *testing.T, w world) {
	w.grows(t, "telemetry is accepted", 3*drones, func(e *entries) int { return e.acceptedLive })
}

func approvalsGoOn(t *testing.T, w world) {
	w.grows(t, "plans are approved", 2, func(e *entries) int { return e.approvals })
}
