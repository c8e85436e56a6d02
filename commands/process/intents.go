package process

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/registry"
)

const (
	watchIntentsEvery = 100 * time.Millisecond
	// A job that fails waits a second, then twice as long each time, up to longestPause.
	longestPause = 30 * time.Second
	// Each attempt that the DSS refuses is in the log for good, so those are repeated less often.
	longestPauseIfRefused = 15 * time.Minute
	// notifyTries takes about a minute.
	notifyTries = 7
	// A plan that is under way or due within resurveyAhead is compared with the DSS this often, in case a notice was lost.
	resurveyEvery, resurveyAhead = time.Minute, time.Hour
	// concurrentJobs is how many of each kind run at once.
	concurrentJobs = 64
)

// IntentSupervisor keeps the DSS in line with one tenant's plans, and tells subscribers of each change.
// It works from the registry alone, so after a crash it finishes or undoes whatever was under way.
type IntentSupervisor struct {
	Executor *commands.Executor
	Registry *registry.Registry
	Tenant   string
	// Patience is how long another process may take over an approval before it counts as abandoned. It is 0 for a lone process.
	Patience time.Duration
}

// Run supervises until ctx ends.
func (s IntentSupervisor) Run(ctx context.Context) {
	var (
		syncs, notices, surveys jobs
		seen                    *airspace.State
		seenAt                  time.Time
	)
	defer syncs.wait()
	defer notices.wait()
	defer surveys.wait()
	for await.Sleep(ctx, watchIntentsEvery) {
		a, now := s.Registry.State(s.Tenant), time.Now()
		if a == seen && now.Sub(seenAt) < time.Second || !a.Tenant.Exists() {
			continue
		}
		seen, seenAt = a, now
		for b := range a.Reservations.Values() {
			if planID := b.Plan.ID; a.Intents.Get(planID) == nil && !a.InDSS(planID, false, now) {
				syncs.start(ctx, planID, 0, s.giving(commands.SyncIntent{PlanID: planID}))
			}
		}
		for planID, intents := range a.Intents.All() {
			s.tell(ctx, &notices, intents)
			switch plan := a.Plans.Get(planID); {
			case slices.ContainsFunc(intents, func(i *airspace.Intent) bool {
				return (i.Tentative || i.Unanswered) && now.Sub(i.ProposedAt) < s.Patience
			}):
			case !a.InDSS(planID, false, now):
				// A new version of the plan, such as an emergency, does not wait out the pause after a failure.
				syncs.start(ctx, planID+"/"+versionOf(a, planID), 0, s.giving(commands.SyncIntent{PlanID: planID}))
			case slices.ContainsFunc(intents, (*airspace.Intent).Doubtful):
				syncs.start(ctx, planID+"/doubt", time.Second, s.giving(commands.SyncIntent{PlanID: planID}))
			case plan != nil && plan.Start.Before(now.Add(resurveyAhead)):
				surveys.start(ctx, planID, resurveyEvery, s.giving(commands.SyncIntent{PlanID: planID, Verify: true}, commands.SurveyIntent{PlanID: planID}))
			}
		}
		syncs.start(ctx, "/expiry", time.Second, s.giving(commands.ExpirePeers{}))
		for _, kind := range []*jobs{&syncs, &notices, &surveys} {
			kind.forget(now)
		}
	}
}

func (s IntentSupervisor) tell(ctx context.Context, notices *jobs, intents []*airspace.Intent) {
	for _, intent := range intents {
		for _, subscriber := range intent.Untold {
			notices.start(ctx, fmt.Sprint(intent.Change, " ", subscriber.URL), 0, func(ctx context.Context, failures int) error {
				return s.giving(commands.NotifyPeer{IntentID: intent.IntentID, URL: subscriber.URL, LastTry: failures+1 >= notifyTries})(ctx, failures)
			})
		}
	}
}

func versionOf(a *airspace.State, planID string) string {
	var plan, deviation int64
	if p := a.Plans.Get(planID); p != nil {
		plan = p.Version
	}
	if d := a.Deviations.Get(planID); d != nil {
		deviation = d.Revision
	}
	return fmt.Sprint(plan, deviation)
}

func (s IntentSupervisor) giving(orders ...commands.Command[struct{}]) func(context.Context, int) error {
	return func(ctx context.Context, _ int) error {
		for _, order := range orders {
			if _, err := order.Handle(ctx, s.Executor, commands.SystemRequest(s.Tenant)); err != nil {
				return err
			}
		}
		return nil
	}
}

// jobs runs named pieces of work side by side, so that a slow one holds up no other.
type jobs struct {
	group   sync.WaitGroup
	lock    sync.Mutex
	running int
	byName  map[string]*job
}

type job struct {
	running   bool
	failures  int
	notBefore time.Time
}

// start does nothing if the job is running or pausing, or if too many are. After a success, it pauses for rest.
func (all *jobs) start(ctx context.Context, name string, rest time.Duration, work func(ctx context.Context, failures int) error) {
	all.lock.Lock()
	defer all.lock.Unlock()
	j := all.byName[name]
	if j == nil {
		j = new(job)
	}
	if j.running || time.Now().Before(j.notBefore) || all.running == concurrentJobs {
		return
	} else if all.byName == nil {
		all.byName = map[string]*job{}
	}
	all.byName[name], j.running, all.running = j, true, all.running+1
	all.group.Go(func() {
		err := work(ctx, j.failures)
		all.lock.Lock()
		defer all.lock.Unlock()
		if err == nil {
			j.failures = 0
		} else if rest, j.failures = max(rest, min(time.Second<<min(j.failures, 10), longestPauseAfter(err))), j.failures+1; ctx.Err() == nil {
			slog.Warn("an exchange with the DSS or a peer failed", "job", name, "error", err)
		}
		j.running, j.notBefore, all.running = false, time.Now().Add(rest), all.running-1
	})
}

func longestPauseAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok && slices.Contains([]string{"dss_refused", "peer_unavailable", "peer_down"}, refusal.Code) {
		return longestPauseIfRefused
	}
	return longestPause
}

// forget drops the jobs that nobody has asked for again.
func (all *jobs) forget(now time.Time) {
	all.lock.Lock()
	defer all.lock.Unlock()
	maps.DeleteFunc(all.byName, func(_ string, j *job) bool { return !j.running && now.Sub(j.notBefore) > longestPause })
}

func (all *jobs) wait() { all.group.Wait() }
