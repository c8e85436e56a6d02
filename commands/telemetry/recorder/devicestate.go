package recorder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/timeindex"
)

const concurrentLoads = 8

var errParked = errors.New("its stream is parked behind an event that cannot be read")

// deviceState is all that a decision needs of one telemetry stream.
type deviceState struct {
	timeindex.Indexed
	state           alerting.State
	snapshotSilence int64
	seeds           events.Seeder // starts anew at each load, and so after an erasure
}

func (d *deviceState) load(ctx context.Context, log store.Store, stream events.Stream) (err error) {
	*d = deviceState{}
	d.Indexed, err = timeindex.Load(ctx, log, stream, nil, &d.state)
	if d.snapshotSilence = d.state.Silence(); err == nil && d.state.Unsure() {
		h := history{ctx: ctx, leaves: newLeafCache(log), of: d}
		h.recall()
		err = h.err
	}
	return err
}

func (d *deviceState) evolve(e events.Event) {
	d.Add(e)
	if points, ok := e.(*events.PointsRecorded); ok {
		d.Retractions.Apply(points)
	}
	d.state.Evolve(e)
}

// loadAll returns the devices that are in memory, or that it could load. It answers the points of the others.
// A device that fails costs no other anything, unless the whole log is down, which logUp then reports.
func (r *Recorder) loadAll(ctx context.Context, round []*device) (loaded []*device, logUp bool) {
	if !slices.ContainsFunc(round, func(d *device) bool { return !d.loaded }) {
		return round, true
	}
	failures := make([]error, len(round))
	loads, ctx := errgroup.WithContext(ctx)
	loads.SetLimit(concurrentLoads)
	for i, d := range round {
		if !d.loaded {
			loads.Go(func() (outage error) {
				if outage = ctx.Err(); outage == nil {
					failures[i], outage = r.load(ctx, d)
				}
				return outage
			})
		}
	}
	outage := loads.Wait()
	loaded = round[:0]
	for i, d := range round {
		switch {
		case d.loaded:
			loaded = append(loaded, d)
		case outage != nil:
			d.answer(outage)
		default:
			d.fail(failures[i])
		}
	}
	return loaded, outage == nil
}

func (r *Recorder) load(ctx context.Context, d *device) (failure, outage error) {
	stream := d.ref.Telemetry
	if r.parking.Has(stream) {
		return fmt.Errorf("load %s: %w", stream, errParked), nil
	}
	failure = d.load(ctx, r.log, stream)
	if d.loaded = failure == nil; r.parking.Park(failure) == nil {
		return failure, nil
	}
	if _, outage = r.log.Head(ctx); outage == nil {
		slog.Warn("could not load a device; will retry", "error", failure)
	}
	return failure, outage
}

// ProgressOf returns how far one of a device's incidents has got, or nil when it is not open.
func ProgressOf(ctx context.Context, log store.Store, stream events.Stream, incident int64) (*events.Progress, error) {
	var d deviceState
	err := d.load(ctx, log, stream)
	if open := d.state.Incident(incident); err == nil && open != nil {
		return &open.Progress, nil
	}
	return nil, err
}

// LastFix returns a device's newest point that has a position, or else an empty one.
func LastFix(ctx context.Context, log store.Store, stream events.Stream) (*point.Point, error) {
	var d deviceState
	err := d.load(ctx, log, stream)
	return d.state.LastFix(), err
}
