package process

import (
	"context"
	"time"

	"github.com/skyledger/skyledger/commands"
	"github.com/skyledger/skyledger/internal/await"
)

const superviseEvery = 500 * time.Millisecond

// PlanSupervisor gives the commands for plans that no user gives. It finishes approvals that a crash cut short,
// takes back those that something has come in the way of, and expires overdue plans.
// It keeps no state of its own, so a restart loses nothing and two at once do no harm.
type PlanSupervisor struct{ Executor *commands.Executor }

// Run supervises every tenant's plans until ctx ends.
func (s PlanSupervisor) Run(ctx context.Context) {
	duties := []commands.Command[struct{}]{commands.ConfirmReservations{}, commands.FinishEmergencies{}, commands.RecheckReservations{}, commands.ExpirePlans{}}
	await.Forever(ctx, "look after plans", func(ctx context.Context) error {
		tenants, err := s.Executor.Tenants(ctx)
		// One tenant's failure must not keep the others waiting.
		for _, tenant := range tenants {
			for _, duty := range duties {
				if _, failure := duty.Handle(ctx, s.Executor, commands.SystemRequest(tenant)); failure != nil {
					err = failure
					break
				}
			}
		}
		await.Sleep(ctx, superviseEvery)
		return err
	})
}
