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
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/skyledger/skyledger/test/rig"
)

const (
	rivalPrefix = "rival-"
	clerks      = 4
	movesEach   = 3
)

// contest is the history of clerks who approve and cancel, all at once, plans that want the same airspace.
type contest []porcupine.Operation

func rivalID(contest, rival int) string { return fmt.Sprintf("%s%d.%d", rivalPrefix, contest, rival) }

var began = time.Now()

func (l *load) holdContests(ctx context.Context, draw *rand.Rand) {
	for n := 0; ; n++ {
		for rival := range rivals {
			if !l.submit(ctx, rivalID(n, rival), 2*n+1) {
				return
			}
		}
		var racing sync.WaitGroup
		histories := make([]contest, clerks)
		for clerk := range clerks {
			moves := make([]move, movesEach)
			for i := range moves {
				moves[i] = move{[]string{approve, approve, approve, cancel}[draw.IntN(4)], draw.IntN(rivals)}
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
		ctx, stop := context.WithTimeout(ctx, requestTimeout)
		answer, err := l.client(l.approver).Do(ctx, http.MethodPost, api+"/plans/"+rivalID(n, m.rival)+"/"+m.verb, nil)
		stop()
		if errors.Is(err, syscall.ECONNREFUSED) {
			continue
		}
		if !inDoubt(answer, err) {
			op.Output, op.Return = verdictIn(answer), int64(time.Since(began))
		}
		history = append(history, op)
	}
	return history
}

func verdictIn(answer rig.Response) string {
	var problem struct{ Code string }
	if answer.Status == http.StatusOK {
		return done
	} else if json.Unmarshal(answer.Body, &problem) != nil {
		return string(answer.Body)
	}
	return problem.Code
}

// checkContests ends each history with a look at its plans, which shows a command that was acknowledged and then lost.
func (l *load) checkContests(ctx context.Context) error {
	contests, asked := l.ledger.copy().contests, int64(time.Since(began))
	plans, err := list[plan](ctx, l, "/plans")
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
	log, err := list[event](patiently(t), w.load, "/events")
	must(t, err)
	must(t, expect(slices.ContainsFunc(log, func(e event) bool { return e.Type == "PlanApproved" }), "the log shows no approval"))
	must(t, checkApprovals(log))
}

// checkApprovals goes by the log, and so also sees an overlap that no client was told of.
func checkApprovals(log []event) error {
	holders := map[string]string{} // by the part of their name that rivals share
	for _, e := range log {
		slot, _, _ := strings.Cut(e.Stream, ".")
		switch holder := holders[slot]; {
		case e.Type == "PlanApproved" && holder != "":
			return fmt.Errorf("%s was approved while %s was", e.Stream, holder)
		case e.Type == "PlanApproved":
			holders[slot] = e.Stream
		case e.Type == "PlanCancelled" && holder == e.Stream:
			delete(holders, slot)
		}
	}
	return nil
}
