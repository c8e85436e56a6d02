package node

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/skyledger/skyledger/commands/process"
	"github.com/skyledger/skyledger/commands/process/sky"
	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/commands/telemetry/kafkaintake"
	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/events/store/lease"
	"github.com/skyledger/skyledger/projections"
)

// managersLease is held by one node of a cluster, and by a node without Kafka, which finds out that way whether it is alone.
const managersLease = "managers"

// openIntake wires the way of a point into the log, and the timers and process managers behind it.
func (n *node) openIntake(ctx context.Context) error {
	alertProcess := process.NewAlertProcess(n.log)
	n.own(alertProcess)
	n.reads.AlertProcess = alertProcess
	if n.kafka != nil && n.HasRole(RoleAPI) {
		if err := n.openKafkaSink(); err != nil {
			return err
		}
	}
	if !n.HasRole(RoleIntake) {
		return nil
	}

	if n.kafka == nil && n.Log != "" {
		if err := n.requireSoleNode(ctx); err != nil {
			return err
		}
	}
	queue := recorder.NewQueue(n.log, n.registry, n.reads.Silence)
	n.own(queue)
	n.recording = queue
	watch, err := sky.NewWatch(ctx, n.log, n.registry, queue)
	if err != nil {
		return err
	}
	n.runOnce(managersLease, n.pacedByViews(alertProcess), watch.Run, process.PlanSupervisor{Executor: n.write}.Run,
		process.KeyDestroyer{Registry: n.registry, Executor: n.write}.Run)
	if n.kafka == nil {
		local := intake.NewLocal(queue, n.IntakeQueue)
		n.sink = intake.NewFair(local, nil)
		n.run(local.Run)
		return nil
	}
	owner, err := kafkaintake.NewOwner(n.kafka, n.log, n.registry, queue)
	if err != nil {
		return err
	}
	owner.Appends = n.appendLimit()
	n.own(owner)
	n.run(owner.Run)
	return nil
}

func (n *node) openKafkaSink() error {
	backlog, err := kafkaintake.NewBacklog(n.kafka)
	if n.own(backlog); err != nil {
		return err
	}
	sink, err := kafkaintake.NewSink(n.kafka, backlog, n.IntakeQueue)
	if err != nil {
		return err
	}
	n.own(sink)
	n.run(sink.Run)
	n.run(func(ctx context.Context) { sink.HeedViews(ctx, n.lagsOfPointViews) })
	n.monitor.Overload = sink.Overload
	n.sink, n.reads.Backlog = intake.NewFair(sink, backlog.Drain), backlog
	return nil
}

// lagsOfPointViews leaves out the views of alerts and what waits in intake, since one tenant's storm there must not slow another's points.
func (n *node) lagsOfPointViews(ctx context.Context) map[string]time.Duration {
	lags, views := map[string]time.Duration{}, &n.reads.Views
	for _, view := range n.reads.SurveyAgainstLog(ctx, views.Latest, views.Tracks, views.Fleet) {
		if view.State == projections.Live {
			lags[view.Name] = time.Duration(view.LagSeconds * float64(time.Second))
		}
	}
	return lags
}

// requireSoleNode refuses to start beside another node. Without Kafka no node would own a device, and lost links would go unseen.
func (n *node) requireSoleNode(ctx context.Context) error {
	holding, release := context.WithCancel(context.WithoutCancel(ctx))
	held := make(chan struct{})
	announce := sync.OnceFunc(func() { close(held) })
	var holder sync.WaitGroup
	holder.Go(func() {
		lease.Hold(holding, n.log, managersLease, func(ctx context.Context) {
			announce()
			<-ctx.Done()
		})
	})
	n.own(closerFunc(func() {
		release()
		holder.Wait()
	}))

	select {
	case <-held:
		return nil
	case <-time.After(2 * lease.Term):
		return errors.New("another node is using this log; several nodes need --kafka")
	case <-ctx.Done():
		return ctx.Err()
	}
}
