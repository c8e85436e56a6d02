package commands

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// reservation decides to approve a plan. It returns no event if there is nothing to approve.
type reservation = func(domain.Plan, *airspace.State, time.Time) (*events.AirspaceReserved, error)

// sharedApproval is an approval that the DSS must accept first.
type sharedApproval struct {
	*exchange
	planID   string
	byPolicy bool
	decide   reservation

	unlock            func()
	proposal, version int64 // what the DSS has accepted, and for which version of the plan
	failure           error
}

// prepare has the DSS accept what decide would approve. Call finish afterwards.
func (s *sharedApproval) prepare(ctx context.Context) {
	var a *airspace.State
	if a, s.failure = s.registry.CatchUpTenant(ctx, s.req.tenant); s.failure != nil || a.Plans.Get(s.planID) == nil {
		return
	}
	plan := *a.Plans.Get(s.planID)
	// A conflict may be with something that a peer has since withdrawn. An emergency waits for nobody.
	e, err := s.decide(plan, a, time.Now())
	if _, blocked := errors.AsType[airspace.Blocked](err); !blocked && (e == nil || e.Emergency) {
		return
	} else if s.unlock, s.failure = s.lock(ctx, s.planID); s.failure == nil {
		s.version = plan.Version
		s.proposal, s.failure = s.proposeApproval(ctx, plan, s.decide)
	}
}

// reserve is decide, but approves nothing that the DSS has not accepted, or that another process has since begun to withdraw.
func (s *sharedApproval) reserve(plan domain.Plan, a *airspace.State, now time.Time) (*events.AirspaceReserved, error) {
	e, err := s.decide(plan, a, now)
	if e == nil || e.Emergency {
		return e, err
	}
	if intent := a.IntentOf(s.planID); s.failure == nil && intent != nil && intent.Proposal == s.proposal && intent.Tentative && plan.Version == s.version {
		return e, nil
	} else if s.byPolicy {
		slog.Info("left a plan pending that the DSS has not accepted", "tenant", s.req.tenant, "plan", s.planID, "error", s.failure)
		return nil, nil
	}
	return nil, cmp.Or[error](s.failure, errIntentOvertaken)
}

// finish withdraws what was not approved after all, or drops a flight's old route. If that fails, the intent supervisor does it.
func (s *sharedApproval) finish(ctx context.Context) {
	if s.unlock == nil {
		return
	}
	defer s.unlock()
	if s.proposal != 0 {
		_ = s.update(context.WithoutCancel(ctx), s.planID, false, nil)
	}
}

func (x *exchange) proposeApproval(ctx context.Context, plan domain.Plan, decide reservation) (proposal int64, err error) {
	// An intent that the plan had before must go first, since it may be past the state Accepted.
	if x.state().Reservations.Get(plan.ID) == nil {
		if err := x.update(ctx, plan.ID, false, nil); err != nil {
			return 0, err
		}
	}
	e, err := x.state().ProposeApproval(plan, time.Now())
	if err != nil {
		return 0, err
	} else if _, err := x.survey(ctx, slices.Concat(e.Volumes, e.OffNominal)); err != nil {
		return 0, err
	}
	proposal, err = x.publish(ctx, plan.ID, func(a *airspace.State, now time.Time) (_ *events.IntentProposed, err error) {
		if plans.current(a, plan.ID).Version != plan.Version {
			return nil, errIntentOvertaken
		} else if reserved, err := decide(plan, a, now); reserved == nil {
			return nil, err
		}
		e, err = a.ProposeApproval(plan, now)
		return e, err
	})
	if err == nil && proposal != 0 && e.State.OffNominal() {
		// The DSS asks no key of such an intent. Whoever comes later needs ours, and a second look finds whoever came before.
		unanswered, err := x.survey(ctx, slices.Concat(e.Volumes, e.OffNominal))
		return proposal, cmp.Or(err, unanswered)
	}
	return proposal, err
}

// activateFirst has the DSS take the start of a flight. It returns a decision that starts it only if the DSS has.
func (x *exchange) activateFirst(ctx context.Context, planID string, decide decision[domain.Plan]) decision[domain.Plan] {
	allow := func(a *airspace.State, now time.Time) error {
		plan := plans.current(a, planID)
		if !plan.Exists() {
			return domain.Missing("plan", planID)
		}
		_, err := decide(&plan, a, now)
		return err
	}
	a, failure := x.registry.CatchUpTenant(ctx, x.req.tenant)
	if failure == nil && allow(a, time.Now()) == nil {
		var unlock func()
		if unlock, failure = x.lock(ctx, planID); failure == nil {
			defer unlock()
			failure = x.update(ctx, planID, true, allow)
		}
	}
	return func(p *domain.Plan, a *airspace.State, now time.Time) (events.Event, error) {
		e, err := decide(p, a, now)
		if err == nil && (failure != nil || !a.InDSS(planID, true, now)) {
			return nil, cmp.Or[error](failure, errIntentOvertaken)
		}
		return e, err
	}
}
