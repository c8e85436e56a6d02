package main

import (
	"context"
	"fmt"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

const (
	quietBlocks, busyBlocks = 100, 10_000
	approvalsPerRun         = 200

	// The city is a grid of blocks, each with a fence in the middle and a live plan in one corner.
	blocksPerRow = 100
	blockSideM   = 1800
	// A corner is clear of its fence, but near enough that only exact geometry can tell.
	cornerM              = 750
	northEast, southWest = fullTurn / 8, fullTurn * 5 / 8
)

// approval times an approver's request in a quiet airspace and in a busy one.
func (b *bench) approval(ctx context.Context) error {
	quiet, err := b.timeApprovals(ctx, quietBlocks)
	if err != nil {
		return err
	}
	busy, err := b.timeApprovals(ctx, busyBlocks)
	if err != nil {
		return err
	}
	b.report.add(figure{
		name: "Approval, 10,000 plans and fences", value: busy, unit: "µs",
		baseline: quiet, against: "100 of each", target: atMost(2),
	})
	return nil
}

func (b *bench) timeApprovals(ctx context.Context, blocks int) (micros float64, err error) {
	err = b.withEmptySkyledger(ctx, func(s *skyledger) error {
		approver, err := s.setUpCity(ctx, blocks)
		if err != nil {
			return fmt.Errorf("set up the city: %w", err)
		}
		micros, err = b.median(fmt.Sprintf("approval among %d, µs", blocks), func(run int) (float64, error) {
			var totalMs float64
			for i := range approvalsPerRun {
				plan := planAt(blocks+run*approvalsPerRun+i, droneID(blocks), blockAt(i*blocks/approvalsPerRun).moved(southWest, cornerM))
				ms, err := s.timeApproval(ctx, approver, plan)
				if err != nil {
					return 0, err
				}
				totalMs += ms
			}
			return 1000 * totalMs / approvalsPerRun, nil
		})
		return err
	})
	return micros, err
}

func blockAt(i int) place {
	const north, east = 0, fullTurn / 4
	return place{areaWest, areaSouth}.moved(east, float64(i%blocksPerRow)*blockSideM).moved(north, float64(i/blocksPerRow)*blockSideM)
}

// setUpCity fills the blocks in tenant default, and leaves one drone free.
func (s *skyledger) setUpCity(ctx context.Context, blocks int) (approver rig.Client, err error) {
	s.tenant = s.Admin
	var user struct{ Token string }
	if err := s.tenant.Post(ctx, "/api/v1/users", object{"id": "approver", "roles": []string{"approver"}}, &user); err != nil {
		return approver, err
	}
	approver = s.tenant.As(user.Token)
	if err := s.registerDrones(ctx, blocks+1); err != nil {
		return approver, err
	}
	if err := s.createMany(ctx, "/api/v1/fences", blocks, func(i int) object { return region.noFlyFence(i, blockAt(i)) }); err != nil {
		return approver, err
	}
	livePlan := func(i int) object { return planAt(i, droneID(i), blockAt(i).moved(northEast, cornerM)) }
	if err := s.submitPlans(ctx, blocks, livePlan); err != nil {
		return approver, err
	}
	for i := range blocks {
		if err := approver.Post(ctx, pathOf(livePlan(i))+"/approve", nil, nil); err != nil {
			return approver, err
		}
	}
	return approver, s.caughtUp(ctx)
}

// timeApproval cancels the plan afterwards, so that the number of live plans stays the same.
func (s *skyledger) timeApproval(ctx context.Context, approver rig.Client, plan object) (ms float64, err error) {
	if err := s.tenant.Post(ctx, "/api/v1/plans", plan, nil); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := approver.Post(ctx, pathOf(plan)+"/approve", nil, nil); err != nil {
		return 0, err
	}
	return millisSince(began), approver.Post(ctx, pathOf(plan)+"/cancel", nil, nil)
}

func pathOf(plan object) string { return fmt.Sprint("/api/v1/plans/", plan["id"]) }
