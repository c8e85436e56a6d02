package recorder

import (
	"context"
	"maps"
	"slices"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
)

// Meet records the encounters of some of a tenant's devices, which need not be this node's own.
// It deletes from the map those that it has recorded, or never can.
func (q *Queue) Meet(ctx context.Context, tenant string, encounters map[*airspace.DeviceRef][]alerting.Encounter) {
	// Points get in between the parts of a crowd.
	const devicesPerTask = 1000
	for refs := range slices.Chunk(slices.Collect(maps.Keys(encounters)), devicesPerTask) {
		if ctx.Err() == nil {
			do([]*tenantQueue{q.of(tenant)}, func(r *Recorder) { r.meet(context.WithoutCancel(ctx), refs, encounters) })
		}
	}
}

func (r *Recorder) meet(ctx context.Context, refs []*airspace.DeviceRef, encounters map[*airspace.DeviceRef][]alerting.Encounter) {
	round, found, decided := make([]*device, len(refs)), map[*device][]alerting.Encounter{}, map[*device]bool{}
	for i, ref := range refs {
		round[i] = r.deviceOf(ref)
		found[round[i]] = encounters[ref]
	}
	r.commit(ctx, round, func(d *device) *alerting.Outcome {
		outcome := r.decider.Meet(&r.judged, &d.state, &r.history, found[d])
		decided[d] = r.history.err == nil
		return outcome
	})
	for _, ref := range refs {
		if d := r.deviceOf(ref); decided[d] && d.loaded || r.parking.Has(ref.Telemetry) {
			delete(encounters, ref)
		}
	}
}
