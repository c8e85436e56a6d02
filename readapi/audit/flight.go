package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/timeindex"
	"github.com/skyledger/skyledger/registry"
)

// Flight is all that the log says of one device in one period, but for the points, which Telemetry reads.
type Flight struct {
	Device domain.Device // as it is now, like the plans and alerts
	Period
	Plans     []domain.Plan
	Approvals []Approval
	// Fences are the versions that an approval was checked against, or that a plan lay near or an alert names.
	Fences []domain.Fence
	Alerts []domain.Alert // with the superseded
	// Records are the business events behind all of these, in the order of the log. Their secrets are still in them.
	Records []events.Record
	// OtherIncidents reach into the period, and are of the flight before or after a plan's.
	OtherIncidents map[int64]bool
	Telemetry      *timeindex.Reader
}

// Archive finds flights in one tenant's history.
type Archive struct {
	Log      store.Store
	Registry *registry.Registry
	Tenant   string
	// Exchanges, unless nil, finds the events of the exchange with other providers that concern some ids.
	Exchanges func(ctx context.Context, tenant string, ids []string) ([]events.Record, error)
}

// PeriodOf returns a plan, and the period of its flight.
func (a Archive) PeriodOf(ctx context.Context, planID string, now int64) (domain.Plan, Period, error) {
	plan, g, err := a.openPlan(ctx, planID, now)
	if err != nil {
		return plan, Period{}, err
	}
	return plan, g.Period, nil
}

// OfPlan gathers a plan's flight, without the device's flights before and after it.
func (a Archive) OfPlan(ctx context.Context, planID string, now int64) (*Flight, error) {
	_, g, err := a.openPlan(ctx, planID, now)
	if err != nil {
		return nil, err
	}
	return g.gather(ctx, []string{planID})
}

// OfDevice gathers a device's period, with the plans whose flights overlap it.
func (a Archive) OfDevice(ctx context.Context, deviceID string, from, to, now int64) (*Flight, error) {
	g, err := a.open(ctx, deviceID, now)
	if err != nil {
		return nil, err
	}
	g.Period = Period{from, to}
	return g.gather(ctx, g.flights.overlapping(g.Period))
}

// gathering is a flight in the making.
type gathering struct {
	Archive
	*Flight
	planID    string // empty for a device's period
	past      *registry.Past
	flights   flights
	incidents alerting.State
	streams   map[events.Stream][]events.Record
	needed    map[events.Stream]int64 // how many of each stream's events belong to the flight
	fences    map[events.Versioned]domain.Fence
}

func (a Archive) openPlan(ctx context.Context, planID string, now int64) (plan domain.Plan, g *gathering, err error) {
	if plan, err = a.Registry.Plan(ctx, a.Registry.State(a.Tenant), planID); err != nil {
		return plan, nil, err
	} else if !plan.Exists() {
		return plan, nil, domain.Missing("plan", planID)
	}
	if g, err = a.open(ctx, plan.DeviceID, now); err != nil {
		return plan, nil, err
	}
	g.planID, g.Period = planID, g.flights.of(planID)
	return plan, g, g.Telemetry.Err()
}

func (a Archive) open(ctx context.Context, deviceID string, now int64) (g *gathering, err error) {
	g = &gathering{
		Archive: a, Flight: &Flight{OtherIncidents: map[int64]bool{}},
		streams: map[events.Stream][]events.Record{}, needed: map[events.Stream]int64{}, fences: map[events.Versioned]domain.Fence{},
	}
	g.past = a.Registry.Past(ctx, a.Tenant)
	device := a.Registry.State(a.Tenant).DeviceWith(g.past, deviceID)
	if device == nil {
		return nil, domain.Missing("device", deviceID)
	} else if g.Device, g.flights.plans = device.Device, plansOf(device); g.past.Err != nil {
		return nil, g.past.Err
	}
	g.Telemetry, err = timeindex.OpenWith(ctx, a.Log, events.TelemetryKind.Stream(a.Tenant, deviceID), &g.incidents)
	g.flights.track, g.flights.now = g.Telemetry, now
	return g, err
}

func (g *gathering) gather(ctx context.Context, planIDs []string) (*Flight, error) {
	// The device and the tenant's policy count as they stood until the period's end.
	for _, stream := range []events.Stream{g.deviceStream(), g.tenantStream()} {
		records, err := g.read(ctx, stream)
		if err != nil {
			return nil, err
		}
		g.need(stream, max(1, len(events.Cut{Time: g.To}.Of(records))))
	}
	for _, id := range planIDs {
		if err := g.addPlan(ctx, id); err != nil {
			return nil, err
		}
	}
	if err := g.addAlerts(ctx); err != nil {
		return nil, err
	} else if err := g.addExchanges(ctx); err != nil {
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
		records, err = g.Log.ReadStream(ctx, stream, 1, store.NoLimit)
		g.streams[stream] = records
	}
	return records, err
}

func (g *gathering) need(stream events.Stream, length int) {
	g.needed[stream] = max(g.needed[stream], int64(length))
}
