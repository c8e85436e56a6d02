package removal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/logbook"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/archive"
	"github.com/skyledger/skyledger/events/store/archive/segment"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	expireEvery = time.Hour
	// firstExpiry is soon enough for a process that never runs for an hour.
	firstExpiry      = 5 * time.Minute
	expiryFailingKey = "expiry/failing-since"
	mostExamined     = 100_000
	// trafficDays is how long the points of aircraft that are not the tenant's are kept, unless its own are kept less long.
	trafficDays = 30
)

// RunExpiry applies the tenants' retention each hour, until ctx ends.
func (r *Remover) RunExpiry(ctx context.Context) {
	for pause := firstExpiry; await.Sleep(ctx, pause); pause = expireEvery {
		if err := r.Expire(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("will retry", "job", "expire old telemetry", "error", err)
		}
	}
}

// Expire removes the points and frames that are past their tenant's retention. A device that fails holds up no other.
func (r *Remover) Expire(ctx context.Context) error {
	r.expiring.Lock()
	defer r.expiring.Unlock()
	failure := r.expire(ctx, time.Now())
	since, err := r.log.Get(ctx, expiryFailingKey)
	switch {
	case err != nil:
	case failure == nil && since != nil:
		err = r.log.Delete(ctx, expiryFailingKey)
	case failure != nil && since == nil:
		err = r.log.Put(ctx, store.Entry{Key: expiryFailingKey, Value: []byte(time.Now().UTC().Format(time.RFC3339))})
	}
	return errors.Join(failure, err)
}

// cuts is where a policy has points and frames end, at a time. A day goes once that many whole days have followed it.
func cuts(policy events.Policy, now time.Time) (cut events.ExpiryBegun, zone *time.Location, err error) {
	if zone, err = timetable.Zone(policy.TimeZone); err != nil {
		return cut, nil, err
	}
	before := func(days int) int64 {
		if days == 0 {
			return 0
		}
		return max(0, (logbook.DateOf(now.UnixMilli(), zone) - logbook.Date(days)).Start(zone))
	}
	return events.ExpiryBegun{PointsBefore: before(policy.TelemetryDays), FramesBefore: before(policy.FrameDays)}, zone, nil
}

// expiry is one run.
type expiry struct {
	*Remover
	now        time.Time
	tenants    map[string]expiringTenant
	devices    map[events.Stream]expiredDevice // those that may have expired points in the archive
	unsure     map[string]bool
	hasTraffic map[string]bool // by tenant
	renewed    bool            // a snapshot with expired fixes has been replaced, and may still lie in the log's files
}

// expiringTenant is a tenant as it was last read.
type expiringTenant struct {
	*airspace.State
	cut  events.ExpiryBegun
	zone *time.Location
	// trafficBefore is the cut for the aircraft that are not its own.
	trafficBefore int64
}

func (r *Remover) expire(ctx context.Context, now time.Time) error {
	x := &expiry{Remover: r, now: now, devices: map[events.Stream]expiredDevice{}, unsure: map[string]bool{}, hasTraffic: map[string]bool{}}
	if err := x.readTenants(ctx); err != nil || len(x.tenants) == 0 {
		return err
	}
	var latestCut int64
	for _, t := range x.tenants {
		latestCut = max(latestCut, t.cut.PointsBefore, t.cut.FramesBefore, t.trafficBefore)
	}
	// Only the archive can remove anything, however long the log would otherwise keep it.
	if err := r.archive.Run(ctx, events.Instant(latestCut), nil); err != nil {
		return err
	}
	archived, err := r.archive.Entries(ctx)
	if err != nil {
		return err
	}

	var failure error
	var received int64
	for _, stream := range slices.Sorted(maps.Keys(archived)) {
		device, err := x.expireDevice(ctx, archived[stream])
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && failure == nil:
			failure = fmt.Errorf("expire %s: %w", stream, err)
		case err == nil && len(device.periods) > 0:
			x.devices[stream], received = device, max(received, device.received)
		}
	}
	failure = errors.Join(failure, x.archiveLatePoints(ctx, received), x.rewrite(ctx))
	if x.renewed {
		failure = errors.Join(failure, r.Purge(ctx))
	}
	return failure
}

// readTenants keeps those that have anything to expire, or to finish expiring.
func (x *expiry) readTenants(ctx context.Context) error {
	if err := x.registry.CatchUp(ctx); err != nil {
		return err
	}
	x.tenants = map[string]expiringTenant{}
	for _, id := range x.registry.Tenants() {
		// A stream whose start is in the archive has events too.
		first, err := x.log.ReadStream(store.RecentOnly(ctx), events.TelemetryKind.Stream(id, events.TrafficID), 1, 1)
		if x.hasTraffic[id] = len(first) > 0 || err != nil; ctx.Err() != nil {
			return ctx.Err()
		} else if err := x.noteTenant(x.registry.State(id)); err != nil {
			return err
		}
	}
	return nil
}

func (x *expiry) noteTenant(a *airspace.State) (err error) {
	t := expiringTenant{State: a}
	if delete(x.tenants, a.Tenant.ID); (a.EverExpires() || x.hasTraffic[a.Tenant.ID]) && a.CheckHoldsReadable() == nil {
		if t.cut, t.zone, err = cuts(a.Tenant.Policy, x.now); err == nil {
			if x.hasTraffic[a.Tenant.ID] {
				t.trafficBefore = max(t.cut.PointsBefore, (logbook.DateOf(x.now.UnixMilli(), t.zone) - trafficDays).Start(t.zone))
			}
			x.tenants[a.Tenant.ID] = t
		}
	}
	return err
}

// tenantOf returns a stream's tenant, with the cut that holds for that stream.
func (x *expiry) tenantOf(stream events.Stream) (t expiringTenant, expires bool) {
	tenant, _ := stream.Split()
	if t, expires = x.tenants[tenant]; stream.IsTraffic() {
		t.cut.PointsBefore = t.trafficBefore
	}
	return t, expires
}

// begin records how far a tenant's expiry goes, before anything is removed. Answers about those periods then say so.
func (x *expiry) begin(ctx context.Context, t expiringTenant) error {
	return store.Update(ctx, func(ctx context.Context) error {
		if t.Expiry.Advance(t.cut) == nil {
			return nil
		}
		a, err := x.registry.CatchUpTenant(ctx, t.Tenant.ID)
		if e := a.Expiry.Advance(t.cut); e != nil && err == nil {
			stream := events.ExpiryKind.Stream(t.Tenant.ID, events.ExpiryID)
			_, err = store.AppendEvents(ctx, x.log, stream, a.Expiry.Version, events.NewOrigin(events.SystemActor, time.Now()), e)
		}
		return err
	})
}

// archiveLatePoints moves the expired points that came late, and are still in the log and the views, to where they can be removed.
func (x *expiry) archiveLatePoints(ctx context.Context, received int64) error {
	stats, err := x.archive.Stats(ctx)
	if err != nil || received < stats.Newest.UnixMilli() {
		return err
	}
	if err = x.archiveAll(ctx); err == nil && x.Reclaim != nil {
		err = x.Reclaim(ctx)
	}
	return err
}

// framesDue returns the periods whose frames are to go, and those that are held.
func (x *expiry) framesDue(stream events.Stream) (due, held events.Intervals) {
	tenant, deviceID := stream.Split()
	t, expires := x.tenants[tenant]
	if !expires {
		return nil, nil
	}
	held = t.Held(deviceID)
	return events.Interval{To: min(t.cut.FramesBefore, t.Expiry.FramesBefore) - 1}.Without(held...), held
}

// rewrite removes the expired points and frames of all tenants in one pass, so that a segment is rewritten once for all.
func (x *expiry) rewrite(ctx context.Context) error {
	err := x.archive.Rewrite(ctx, archive.Rewrite{
		Begin: x.readTenants,
		Which: x.picks,
		Edit: func(r *events.Record) ([]byte, bool, error) {
			if r.Type != events.PointsRecordedType {
				return nil, false, nil
			}
			device := x.devices[r.Stream]
			frames, held := x.framesDue(r.Stream)
			return withoutPoints(r, device.periods, frames, held, device.open)
		},
	})
	if len(x.examined) > mostExamined {
		clear(x.examined)
	}
	if err == nil {
		maps.Copy(x.examined, x.unsure)
	}
	return err
}

// picks reports whether a segment may have something of a stream to remove. What is removed leaves its span, so a segment
// that is done is not picked again. Only where points stay on both sides of a due period does the span not tell,
// and then the process remembers having looked.
func (x *expiry) picks(e segment.Entry) bool {
	var points, frames events.Intervals
	if e.Points > 0 {
		points = x.devices[e.Stream].periods.Within(events.Interval{From: e.From, To: e.To})
	}
	if e.Frames {
		due, _ := x.framesDue(e.Stream)
		frames = due.Within(events.Interval{From: e.FramesFrom, To: e.FramesTo})
	}
	if len(points)+len(frames) == 0 {
		return false
	} else if points.Has(e.From) || points.Has(e.To) || frames.Has(e.FramesFrom) || frames.Has(e.FramesTo) {
		return true
	}
	key := fmt.Sprint(e, points, frames)
	x.unsure[key] = true
	return !x.examined[key]
}
