package readapi

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
	"github.com/skyledger/skyledger/projections/history"
	"github.com/skyledger/skyledger/projections/resources"
)

func (r *Reads) routeAirspace(api *rest.API) {
	moment := get("getAirspace", "/airspace", "Get the whole airspace at a moment", watchers...).Heavy()
	moment.Answer = rest.SchemaOf[airspaceMoment](api)
	rest.Register(api, moment, r.getAirspace)

	tracks := get("getAirspaceTracks", "/airspace/tracks", "Get every track of a period, thinned to a bounded size", watchers...).Heavy()
	tracks.Answer = rest.SchemaOf[airspaceReplay](api)
	rest.Register(api, tracks, r.getReplay)

	rest.Register(api, get("listAircraft", "/traffic", "List the aircraft that are not yours, and were seen in the last minute", watchers...), r.listAircraft)
	rest.Register(api, get("getExchange", "/exchange", "Get what you and other providers have in the DSS", domain.Overseers...).WholeTenant(), r.getExchange)
	rest.Register(api, get("listKnownAlerts", "/airspace/alerts", "List the alerts of a period as the server learnt of them", watchers...).Heavy(), r.listKnownAlerts)
	rest.Register(api, get("listPresence", "/airspace/presence", "List who was in an area in a period", watchers...).Heavy().Recorded(), r.listPresence)
}

// Clocked is the parameter that chooses between the two accounts of the past.
type Clocked struct {
	Clock string `query:"clock" default:"actual" enum:"actual,known" doc:"actual: what had really happened, late data included. known: what the system knew at the time."`
}

func (c Clocked) known() bool { return c.Clock == "known" }

// recordedBy is the last moment whose records count in an account of a time.
func (c Clocked) recordedBy(at int64) int64 {
	if c.known() {
		return at
	}
	return math.MaxInt64
}

type airspaceQuery struct {
	Fresh
	Clocked
	At      Moment   `query:"at" doc:"RFC 3339 or epoch milliseconds. Now, by default."`
	MaxAgeS int64    `query:"maxAgeS" default:"300" minimum:"1" maximum:"86400" doc:"Leaves out a device whose last fix was older, in seconds."`
	Include []string `query:"include" enum:"fences,plans,positions,alerts" doc:"The parts wanted. All, by default."`
}

// airspaceMoment documents the answer, whose positions are written by appendPoint.
type airspaceMoment struct {
	At        time.Time        `json:"at"`
	Clock     string           `json:"clock" enum:"actual,known"`
	Fences    []resource.Fence `json:"fences,omitzero" nullable:"false" doc:"In force, each in its version of that moment."`
	Plans     []resource.Plan  `json:"plans,omitzero" nullable:"false" doc:"Under way, or approved for that moment."`
	Positions []TrackPoint     `json:"positions,omitzero" nullable:"false" doc:"Each device's last fix."`
	Alerts    []openAlert      `json:"alerts,omitzero" nullable:"false" doc:"Open or acknowledged."`
}

// openAlert leaves out what is only known of an alert as a whole, such as its count of fixes.
type openAlert struct {
	ID       string          `json:"id"`
	Status   domain.Status   `json:"status" enum:"open,acknowledged"`
	Severity domain.Severity `json:"severity"`
	DeviceID string          `json:"deviceId"`
	resource.Breach
	resource.Evidence
	Late      bool      `json:"late"`
	StartedAt time.Time `json:"startedAt"`
}

// moment is one caller's question about one time.
type moment struct {
	*Reads
	Clocked
	caller *domain.Caller
	at     int64
}

func (r *Reads) getAirspace(ctx context.Context, caller *domain.Caller, in *airspaceQuery) (*written, error) {
	if in.At.at.Year() > 9999 || !in.At.at.IsZero() && in.At.at.UnixMilli() < 0 {
		return nil, domain.InvalidField("at", "must lie between the years 1970 and 9999")
	}
	_, err := r.indexed(ctx, in.Fresh)
	m := moment{r, in.Clocked, caller, cmp.Or(in.At.at, time.Now()).UnixMilli()}
	wants := func(part string) bool {
		return err == nil && (len(in.Include) == 0 || slices.Contains(in.Include, part))
	}
	answer := struct {
		airspaceMoment
		Positions []json.RawMessage `json:"positions,omitzero"`
	}{airspaceMoment: airspaceMoment{At: events.Instant(m.at), Clock: in.Clock}}
	if wants("fences") {
		var fences []domain.Fence
		fences, err = m.fences(ctx)
		answer.Fences = resource.Each(fences, resource.FenceOf)
	}
	if wants("plans") {
		var plans []domain.Plan
		plans, err = m.plans(ctx)
		answer.Plans = resource.Each(plans, resource.PlanOf)
	}
	if wants("positions") {
		answer.Positions, err = m.positions(ctx, in.MaxAgeS*1000)
	}
	if wants("alerts") {
		answer.Alerts, err = m.alerts(ctx)
	}
	if err != nil {
		return nil, err
	}
	hidden := r.Registry.Hidden(caller)
	for i := range answer.Plans {
		answer.Plans[i].Conceal(hidden)
	}
	for i := range answer.Alerts {
		answer.Alerts[i].Conceal(hidden)
	}
	body, err := json.Marshal(answer)
	return jsonOf(body), err
}

// fences goes by the rule that judges late points: a fence's first version holds from its start, however late it was drawn.
func (m moment) fences(ctx context.Context) ([]domain.Fence, error) {
	if err := m.awaitPast(ctx, m.Views.Fences, resources.FencesAsOf); err != nil {
		return nil, err
	}
	fences, err := query(ctx, m.Reads, m.Views.Fences, Fresh{}, func(rows *resources.Fences) ([]domain.Fence, error) {
		return rows.ActiveAt(ctx, m.caller.Tenant, m.at, !m.known())
	})
	held := fences[:0]
	for _, f := range fences {
		schedule, _ := timetable.Of(f.Schedule) // it was checked before it was recorded
		if !schedule.First(timetable.Span{From: m.at, Until: m.at + 1}).Empty() && m.narrowFence(m.caller, &f) {
			held = append(held, f)
		}
	}
	return held, err
}

// plans are the same on both clocks, since a decision happens when it is recorded.
func (m moment) plans(ctx context.Context) ([]domain.Plan, error) {
	if err := m.awaitPast(ctx, m.Views.Plans, resources.PlansAsOf); err != nil {
		return nil, err
	}
	at, page := events.Instant(m.at), resources.Page{Tenant: m.caller.Tenant, Limit: resources.NoLimit, AsOf: &events.Cut{Time: m.at}}
	return query(ctx, m.Reads, m.Views.Plans, Fresh{}, func(rows *resources.Plans) ([]domain.Plan, error) {
		plans, errActive := visiblePlans(ctx, rows, m.caller, page, resources.PlanFilter{Status: domain.Active})
		approved, errApproved := visiblePlans(ctx, rows, m.caller, page, resources.PlanFilter{Status: domain.Approved, From: at, To: at})
		plans = append(plans, approved...)
		slices.SortFunc(plans, func(a, b domain.Plan) int { return cmp.Compare(a.ID, b.ID) })
		return plans, cmp.Or(errActive, errApproved)
	})
}

func (m moment) positions(ctx context.Context, maxAgeMs int64) ([]json.RawMessage, error) {
	to := m.at
	if m.known() {
		to += alerting.FurthestAheadMs // the system knew, too, what a device with a fast clock had told it
	}
	sweep, err := m.sweep(ctx, m.caller, m.at-maxAgeMs, to, m.recordedBy(m.at), "maxAgeS")
	if err != nil {
		return nil, err
	}
	sweep.Traffic = true
	fixes, err := sweep.LastFixes(ctx)
	positions := make([]json.RawMessage, 0, len(fixes))
	for _, id := range slices.Sorted(maps.Keys(fixes)) {
		positions = append(positions, append(Mapped{geo.WGS84}.appendPoint(nil, id, fixes[id]), '}'))
	}
	return positions, err
}

func (m moment) alerts(ctx context.Context) ([]openAlert, error) {
	ids, err := query(ctx, m.Reads, m.Views.History, Fresh{}, func(index *history.Index) ([]string, error) {
		return index.AlertsAround(ctx, m.caller.Tenant, m.at, m.at)
	})
	if err != nil {
		return nil, err
	}
	alerts, at := []openAlert{}, events.Instant(m.at)
	by := func(d *domain.Decision) bool { return d != nil && !d.At.After(at) }
	err = m.eachStream(ctx, m.caller.Tenant, events.AlertKind, ids, func(records []events.Record) (bool, error) {
		a, err := domain.Fold[domain.Alert](events.Cut{Time: m.recordedBy(m.at)}.Of(records))
		wentOn := a.ClearedAt.IsZero()
		if !m.known() {
			wentOn = !a.StartedAt.After(at) && (wentOn || a.ClearedAt.After(at))
		}
		if a.Exists() && wentOn && a.Status != domain.Superseded && !by(a.Dismissal) && m.seesAlert(m.caller, &a) {
			if a.Status = domain.Open; by(a.Acknowledgement) {
				a.Status = domain.Acknowledged
			}
			alerts = append(alerts, openAlert{a.ID, a.Status, a.Severity, a.DeviceID, resource.Breach(a.Breach), resource.Evidence(a.Evidence), a.Late, a.StartedAt})
		}
		return true, err
	})
	return alerts, err
}
