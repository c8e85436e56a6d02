package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/skyledger/skyledger/test/rig"
)

const (
	clerks    = 4
	movesEach = 4
	zoneLng   = 113.96
)

// contest is the history of clerks who act, all at once, on plans that want the same airspace.
type contest []porcupine.Operation

func rivalID(contest, rival int) string { return fmt.Sprintf("rival-%d.%d", contest, rival) }

var began = time.Now()

// anyVersion is an If-Match that a plan meets however often it has been amended.
var anyVersion = func() string {
	var tags []string
	for version := range 4 * clerks * movesEach {
		tags = append(tags, strconv.Itoa(version))
	}
	return strings.Join(tags, ",")
}()

// foundArena gives the contests a tenant of their own, whose policy approves what it can.
func (l *load) foundArena(t *testing.T, host rig.Client) {
	l.arenaAdmin = create(t, host, "/tenants", object{"id": "arena", "autoApprove": true})
	admin := host.As(l.arenaAdmin)
	l.arenaApprover = create(t, admin, "/users", object{"id": "reviewer", "roles": []string{"approver"}})
	create(t, admin, "/fences", circle(zoneLng, object{"id": "zone", "kind": "restricted"}))
	create(t, admin, "/devices", object{"id": parked, "kind": "drone"})
}

// rivalPlan has a volume that is over even by a clock that has stepped back, which
// lets it start now and is in nobody's way.
func rivalPlan(contest, rival int, inZone bool) object {
	volumes := []object{volumeAt(homeLng, began.Add(-24*time.Hour)), volumeAt(homeLng, slotAt(contest))}
	if inZone {
		volumes = append(volumes, volumeAt(zoneLng, slotAt(contest)))
	}
	return object{"id": rivalID(contest, rival), "deviceId": parked, "priority": rival / urgent, "volumes": volumes}
}

func (l *load) holdContests(ctx context.Context, draw *rand.Rand) {
	verbs := []string{approve, approve, approve, displace, displace, amend, amend, amendIntoZone, start, cancel}
	for n := 0; ; n++ {
		for rival := range rivals {
			if !l.insist(ctx, l.arenaAdmin, "submit-"+rivalID(n, rival), "/plans", rivalPlan(n, rival, true)) {
				return
			}
		}
		var racing sync.WaitGroup
		histories := make([]contest, clerks)
		for clerk := range clerks {
			moves := make([]move, movesEach)
			for i := range moves {
				m := move{verbs[draw.IntN(len(verbs))], draw.IntN(rivals)}
				// Amending a started plan asks for a change in flight, which the model lacks. So a rival is either amended or started.
				if flies := (n+m.rival)%3 == 0; flies && m.amends() {
					m.verb = start
				} else if !flies && m.verb == start {
					m.verb = amend
				}
				moves[i] = m
			}
			racing.Go(func() { histories[clerk] = l.play(ctx, n, moves) })
		}
		racing.Wait()
		l.ledger.noteContest(slices.Concat(histories...))
	}
}

// play never repeats a move. One that got no verdict may take effect at any later time, or never.
func (l *load) play(ctx context.Context, n int, moves []move) (history contest) {
	for _, m := range moves {
		op := porcupine.Operation{Input: m, Call: int64(time.Since(began)), Output: unknown, Return: math.MaxInt64}
		answer, err := l.ask(ctx, n, m)
		if errors.Is(err, syscall.ECONNREFUSED) {
			continue
		}
		if !inDoubt(answer, err) {
			op.Output, op.Return = verdictIn(m, answer), int64(time.Since(began))
		}
		history = append(history, op)
	}
	return history
}

func (l *load) ask(ctx context.Context, n int, m move) (rig.Response, error) {
	ctx, stop := context.WithTimeout(ctx, requestTimeout)
	defer stop()
	path := api + "/plans/" + rivalID(n, m.rival)
	switch m.verb {
	case amend, amendIntoZone:
		return l.client(l.arenaAdmin).Do(ctx, http.MethodPut, path, rivalPlan(n, m.rival, m.verb == amendIntoZone))
	case approve, displace:
		terms := object{}
		if m.verb == displace {
			terms["waive"] = []string{rivalID(n, 0), rivalID(n, 1)}
		}
		return l.client(l.arenaApprover).With("If-Match", anyVersion).Do(ctx, http.MethodPost, path+"/approve", terms)
	}
	return l.client(l.arenaAdmin).Do(ctx, http.MethodPost, path+"/"+m.verb, nil)
}

func verdictIn(m move, answer rig.Response) string {
	var body struct {
		Code   string
		Status any // a plan's is text, and a problem's a number
	}
	switch {
	case json.Unmarshal(answer.Body, &body) != nil:
		return string(answer.Body)
	case answer.Status != http.StatusOK:
		return body.Code
	case m.amends():
		return fmt.Sprint(body.Status)
	}
	return done
}

// checkContests ends each history with a look at its plans, which shows a command that was acknowledged and then lost.
func (l *load) checkContests(ctx context.Context) error {
	contests, asked := l.ledger.copy().contests, int64(time.Since(began))
	plans, err := listAs[plan](ctx, l, l.arenaAdmin, "/plans")
	if err != nil {
		return err
	}
	status := map[string]string{}
	for _, p := range plans {
		status[p.ID] = p.Status
	}
	for n, history := range contests {
		history = slices.Clone(history)
		for rival := range rivals {
			history = append(history, porcupine.Operation{Input: move{look, rival}, Call: asked, Output: status[rivalID(n, rival)], Return: asked + 1})
		}
		if err := history.check(); err != nil {
			return fmt.Errorf("contest %d: %w", n, err)
		}
	}
	return nil
}

// clerksCollide waits until there is a history worth checking.
func clerksCollide(t *testing.T, w world) {
	var verdicts map[any]int
	eventually(t, "one wins and one loses", func() error {
		verdicts = map[any]int{}
		for _, op := range slices.Concat(w.ledger.copy().contests...) {
			verdicts[op.Output]++
		}
		return expect(verdicts[done] > 0 && verdicts[conflict] > 0, "the verdicts are %v", verdicts)
	})
	t.Log("verdicts:", verdicts)
}

func contestsAreLinearizable(t *testing.T, w world) { must(t, w.checkContests(patiently(t))) }

type event struct{ Stream, Type string }

func rivalsNeverOverlapped(t *testing.T, w world) {
	log, err := listAs[event](patiently(t), w.load, w.arenaAdmin, "/events")
	must(t, err)
	must(t, expect(slices.ContainsFunc(log, func(e event) bool { return e.Type == "PlanApproved" }), "the log shows no approval"))
	must(t, checkApprovals(log))
}

// checkApprovals goes by the log, and so also sees an overlap that no client was told of.
func checkApprovals(log []event) error {
	holders := map[string]string{} // by the part of their name that rivals share
	last := map[string]string{}    // the type of each stream's latest event
	for _, e := range log {
		slot, _, _ := strings.Cut(e.Stream, ".")
		switch holder := holders[slot]; {
		case e.Type == "PlanApproved" && holder != "":
			return fmt.Errorf("%s was approved while %s was", e.Stream, holder)
		case e.Type == "PlanApproved" && last[e.Stream] == "PlanCancelled":
			return fmt.Errorf("%s was approved after it was cancelled", e.Stream)
		case e.Type == "PlanApproved":
			holders[slot] = e.Stream
		case e.Type != "PlanStarted" && holder == e.Stream:
			delete(holders, slot)
		}
		last[e.Stream] = e.Type
	}
	return nil
}
