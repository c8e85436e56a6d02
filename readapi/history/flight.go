package history

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/timeindex"
	"github.com/skyledger/skyledger/registry"
)

// Flight is all that the log says of one device in one period, but for the points, which Telemetry reads.
type Flight struct {
	Device    domain.Device // as it is now, like the plans and alerts
	From, To  int64         // device time, ends included
	Plans     []domain.Plan
	Approvals []Approval
	// Fences are the versions that an approval was checked against, or that a plan lay near or an alert names.
	Fences []domain.Fence
	Alerts []domain.Alert // with the superseded
	// Records are the business events behind all of these, in the order of the log. Their secrets are still in them.
	Records   []events.Record
	Telemetry *timeindex.Reader
}

// Archive finds flights in one tenant's history.
type Archive struct {
	Log      events.Log
	Registry *registry.Registry
	Tenant   string
}

// OfPlan gathers a plan's flight: its window, and any time before or after it that the plan was under way.
func (a Archive) OfPlan(ctx context.Context, planID string, now int64) (*Flight, error) {
	var plan domain.Plan
	a.Registry.Read(a.Tenant, func(tenant *authority.Authority) { plan = *cmp.Or(tenant.Plans[planID], &plan) })
	if !plan.Exists() {
		return nil, domain.Missing("plan", planID)
	}
	from, to := periodOf(&plan, now)
	return a.gather(ctx, plan.DeviceID, from, to, []string{planID})
}

// OfDevice gathers a device's period, with the plans that overlap it.
func (a Archive) OfDevice(ctx context.Context, deviceID string, from, to, now int64) (*Flight, error) {
	var planIDs []string
	a.Registry.Read(a.Tenant, func(tenant *authority.Authority) {
		for _, plan := range tenant.PlansOf(deviceID) {
			if first, last := periodOf(plan, now); first <= to && from <= last {
				planIDs = append(planIDs, plan.ID)
			}
		}
	})
	slices.Sort(planIDs)
	return a.gather(ctx, deviceID, from, to, planIDs)
}

func periodOf(plan *domain.Plan, now int64) (from, to int64) {
	from, to = plan.Start.UnixMilli(), plan.End.UnixMilli()
	if plan.Departure == nil {
		return from, to
	}
	if plan.Closure != nil {
		now = plan.Closure.At.UnixMilli()
	}
	return min(from, plan.Departure.At.UnixMilli()), max(to, now)
}

// gathering is a flight in the making.
type gathering struct {
	Archive
	*Flight
	streams map[events.Stream][]events.Record
	needed  map[events.Stream]int64 // how many of each stream's events belong to the flight
	fences  map[events.Versioned]domain.Fence
}

func (a Archive) gather(ctx context.Context, deviceID string, from, to int64, planIDs []string) (*Flight, error) {
	g := &gathering{a, &Flight{From: from, To: to}, map[events.Stream][]events.Record{}, map[events.Stream]int64{}, map[events.Versioned]domain.Fence{}}
	a.Registry.Read(a.Tenant, func(tenant *authority.Authority) { g.Device = tenant.Device(deviceID) })
	if !g.Device.Exists() {
		return nil, domain.Missing("device", deviceID)
	}
	// The device and the tenant's policy count as they stood until the period's end.
	for _, stream := range []events.Stream{g.deviceStream(), g.tenantStream()} {
		records, err := g.read(ctx, stream)
		if err != nil {
			return nil, err
		}
		g.need(stream, max(1, len(Cut{Time: to}.Of(records))))
	}
	for _, id := range planIDs {
		if err := g.addPlan(ctx, id); err != nil {
			return nil, err
		}
	}
	if err := g.addAlerts(ctx); err != nil {
		return nil, err
	}

	for stream, records := range g.streams {
		g.Records = append(g.Records, records[:min(int64(len(records)), g.needed[stream])]...)
	}
	slices.SortFunc(g.Records, func(a, b events.Record) int { return a.Position.Compare(b.Position) })
	g.Fences = slices.SortedFunc(maps.Values(g.fences), func(a, b domain.Fence) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Version, b.Version))
	})
	return g.Flight, nil
}

func (g *gathering) deviceStream() events.Stream {
	return events.DeviceKind.Stream(g.Tenant, g.Device.ID)
}

func (g *gathering) tenantStream() events.Stream { return events.TenantKind.Stream(g.Tenant, g.Tenant) }

func (g *gathering) read(ctx context.Context, stream events.Stream) (records []events.Record, err error) {
	if records = g.streams[stream]; records == nil {
		records, err = g.Log.ReadStream(ctx, stream, 1, events.NoLimit)
		g.streams[stream] = records
	}
	return records, err
}

func (g *gathering) need(stream events.Stream, length int) {
	g.needed[stream] = max(g.needed[stream], int64(length))
}
