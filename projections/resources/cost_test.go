package resources

import (
	"fmt"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/test/sqlrig"
)

// A young installation has more of its past than a search looks ahead in one step.
const (
	youngPast = 500
	liveItems = 50
	pageLimit = 5
)

func aPageCostsNoMoreInAnOldInstallation(r *sqlrig.Rig) {
	young, old := costsOfLists(r, youngPast), costsOfLists(sqlrig.New(r.T, r.Backend), 10*youngPast)
	for name, cost := range young {
		// One more level in a B-tree adds a page to each lookup, and the rows of a page lie further apart.
		// Reading through the past would take ten times as many.
		if old[name] >= 2*(cost+pageLimit) {
			r.Errorf("%s costs %d, and %d with ten times the past", name, cost, old[name])
		}
	}
}

// The fleet is so large that the index by time is of no help.
func aDevicesEarlyPlansCostTheSameLater(r *sqlrig.Rig) {
	const fleet, early = 500, 10
	plans, made := sqlrig.Open(r, PlansView(r.DB), 1), 0
	submit := func(deviceID string, count int) {
		r.Commit(plans, func() {
			for range count {
				made++
				r.Apply(plans, events.PlanKind.Stream("t", fmt.Sprintf("%08x", uint32(made)*2654435761)), submitted(deviceID, "p", 0))
			}
		})
	}
	submit("other", fleet)
	submit("d", early)
	page, cost := Page{Tenant: "t", Limit: early, AsOf: &events.Cut{Time: r.Now.UnixMilli()}}, r.Meter()
	list := func() ([]domain.Plan, int) {
		cost()
		found, err := plans.List(r.Context(), page, PlanFilter{DeviceID: "d"})
		r.Equal("the plans", []any{len(found), err}, []any{early, nil})
		return found, cost()
	}
	want, young := list()
	r.Now = r.Now.Add(time.Hour)
	submit("d", 30*early)
	got, old := list()
	if r.Equal("the plans", got, want); old > young*3/2 {
		r.Errorf("they cost %d, and %d once the device has many later plans", young, old)
	}
}

// pairs makes each filter, and each pair of filters on different fields. A field has values that are common, rare and absent.
func pairs[F any](fields ...[]func(*F)) []F {
	filters := make([]F, 1)
	for i, field := range fields {
		for _, set := range field {
			var one F
			set(&one)
			filters = append(filters, one)
			for _, setOther := range slices.Concat(fields[:i]...) {
				filters = append(filters, one)
				setOther(&filters[len(filters)-1])
			}
		}
	}
	return filters
}

func field[F, V any](of func(*F) *V, values ...V) (setters []func(*F)) {
	for _, value := range values {
		setters = append(setters, func(f *F) { *of(f) = value })
	}
	return setters
}

var alertFilters = pairs(
	field(func(f *AlertFilter) *string { return &f.DeviceID }, "d", "rare"),
	field(func(f *AlertFilter) *[]string { return &f.DeviceIDs }, []string{"d", "e"}, []string{"rare", "none"}),
	field(func(f *AlertFilter) *string { return &f.FenceID }, "f", "none"),
	field(func(f *AlertFilter) *string { return &f.RuleID }, "r", "none"),
	field(func(f *AlertFilter) *events.AlertType { return &f.Type }, events.FenceBreach, events.LowBattery, events.LinkLost),
	field(func(f *AlertFilter) *domain.Severity { return &f.Severity }, domain.Critical, domain.Warning),
	field(func(f *AlertFilter) *domain.Status { return &f.Status }, domain.Open, domain.Acknowledged, domain.Cleared, domain.Dismissed, domain.Superseded),
	field(func(f *AlertFilter) **bool { return &f.Acknowledged }, new(true), new(false)),
	field(func(f *AlertFilter) *time.Time { return &f.From }, sqlrig.Noon.Add(-time.Minute)),
	field(func(f *AlertFilter) *time.Time { return &f.To }, sqlrig.Noon.Add(-time.Minute)),
)

func (f *AlertFilter) passes(a *domain.Alert) bool {
	is := func(wanted, value string) bool { return wanted == "" || wanted == value }
	return is(f.DeviceID, a.DeviceID) && is(f.FenceID, a.FenceID) && is(f.RuleID, a.RuleID) && is(string(f.Type), string(a.Type)) &&
		is(string(f.Severity), string(a.Severity)) && is(string(f.Status), string(a.Status)) && (f.Status != "" || a.Status != domain.Superseded) &&
		(f.DeviceIDs == nil || slices.Contains(f.DeviceIDs, a.DeviceID)) && (f.Acknowledged == nil || *f.Acknowledged == (a.Acknowledgement != nil)) &&
		!a.StartedAt.Before(f.From) && (f.To.IsZero() || !a.StartedAt.After(f.To))
}

// alertEvents makes types, severities, statuses and acknowledgements that are each common, but seldom meet. Age counts back from the newest.
func alertEvents(age, past int) []events.Event {
	f := sqlrig.Finding("d", 1, sqlrig.Noon.UnixMilli()-int64(age)*1000, events.Breach{Type: events.LowBattery, FenceID: "f", RuleID: "r"})
	oldest := age >= past+liveItems-3
	if oldest {
		f.DeviceID = "rare"
	}
	if age%2 == 0 {
		f.Incident.Type = events.FenceBreach
	}
	raised := &events.AlertRaised{Finding: f}
	f.Incident.ClearedAt = sqlrig.Noon.UnixMilli()
	switch {
	case age < 2:
		return []events.Event{raised, &events.AlertAcknowledged{}}
	case age < 4:
		return []events.Event{raised, &events.AlertSuperseded{Finding: f}}
	case age < liveItems:
		return []events.Event{raised}
	case (age%2 == 0) != oldest:
		return []events.Event{raised, &events.AlertAcknowledged{}, &events.AlertDismissed{}}
	}
	return []events.Event{raised, &events.AlertCleared{Finding: f}}
}

var planFilters = pairs(
	field(func(f *PlanFilter) *string { return &f.DeviceID }, "d", "none"),
	field(func(f *PlanFilter) *string { return &f.PilotID }, "p", "none"),
	field(func(f *PlanFilter) *events.Group { return &f.Group }, "none"),
	field(func(f *PlanFilter) *string { return &f.DecidedBy }, "someone", "none"),
	field(func(f *PlanFilter) *domain.Status { return &f.Status }, domain.Pending, domain.Rejected, domain.Active),
	field(func(f *PlanFilter) *time.Time { return &f.From }, sqlrig.Noon.Add(-time.Hour)),
	field(func(f *PlanFilter) *time.Time { return &f.To }, sqlrig.Noon, sqlrig.Noon.AddDate(-9, 0, 0)),
)

// costsOfLists fills the views with some number of closed plans, closed alerts and versions of fences and devices, beside the same live work.
func costsOfLists(r *sqlrig.Rig, past int) map[string]int {
	plans, alerts := sqlrig.Open(r, PlansView(r.DB), 1), sqlrig.Open(r, AlertsView(r.DB), 1)
	fences, devices := sqlrig.Open(r, FencesView(r.DB), 1), sqlrig.Open(r, DevicesView(r.DB), 1)
	// Each view gets its events at the same times and positions, so that one cut serves them all.
	fill := func(view projections.Generation, add func(i int, id string)) {
		for first := 0; first < past+liveItems; first += 500 {
			r.Commit(view, func() {
				for i := first; i < min(first+500, past+liveItems); i++ {
					r.Now, r.Head = sqlrig.Noon.Add(time.Duration(i)*time.Second), events.Position{Commit: uint64(10 * i)}
					add(i, fmt.Sprintf("%08x", uint32(i)*2654435761))
				}
			})
		}
	}
	fill(plans, func(i int, id string) {
		stream := events.PlanKind.Stream("t", id)
		if r.Apply(plans, stream, submitted("d", "p", time.Duration(i-past))); i < past {
			r.Now = r.Now.Add(time.Second)
			r.Apply(plans, stream, &events.PlanRejected{})
		}
	})
	fill(alerts, func(i int, id string) {
		r.Apply(alerts, events.AlertKind.Stream("t", id), alertEvents(past+liveItems-1-i, past)...)
	})
	versions := func(view projections.Generation, kind events.Kind, first, later events.Event) {
		fill(view, func(i int, _ string) {
			r.Apply(view, kind.Stream("t", fmt.Sprint(i%liveItems)), []events.Event{first, later}[min(1, i/liveItems)])
		})
	}
	versions(fences, events.FenceKind, &events.FenceCreated{}, &events.FenceChanged{})
	versions(devices, events.DeviceKind, registered(events.Drone, "p"), &events.DeviceChanged{DeviceProfile: events.DeviceProfile{OwnerID: "p"}})

	ctx := r.Context()
	all, err := alerts.List(ctx, Page{Tenant: "t", Limit: NoLimit}, 0, AlertFilter{})
	r.Must(err)
	superseded, err := alerts.List(ctx, Page{Tenant: "t", Limit: NoLimit}, 0, AlertFilter{Status: domain.Superseded})
	r.Equal("alerts", []any{len(all) + len(superseded), err}, []any{past + liveItems, nil})
	all = append(all, superseded...)

	cost, costs := r.Meter(), map[string]int{}
	note := func(name string, err error) {
		r.Must(err)
		costs[name] = cost()
	}
	for _, f := range alertFilters {
		got, err := alerts.List(ctx, Page{Tenant: "t", Limit: pageLimit}, 0, f)
		name := fmt.Sprintf("alerts %+v", f)
		note(name, err)
		want := []domain.Alert{}
		for j := 0; j < len(all) && len(want) < pageLimit; j++ {
			if f.passes(&all[j]) {
				want = append(want, all[j])
			}
		}
		r.Equal(name, got, want)
	}
	cuts := map[string]*events.Cut{"now": nil}
	for name, i := range map[string]int{"early": liveItems, "midway": past / 2, "late": past + liveItems} {
		cuts[name+" time"] = &events.Cut{Time: sqlrig.Noon.UnixMilli() + int64(i)*1000}
		cuts[name+" position"] = &events.Cut{Position: &events.Position{Commit: uint64(10 * i)}}
	}
	for when, cut := range cuts {
		page := Page{Tenant: "t", Limit: pageLimit, AsOf: cut}
		for i, f := range planFilters {
			if cut != nil && cut.Position != nil && i%5 != 0 {
				continue // a position takes the same ways as a time
			}
			_, err := plans.List(ctx, page, f)
			note(fmt.Sprintf("plans %+v %s", f, when), err)
		}
		for _, f := range []FenceFilter{{}, {Status: domain.Active}, {Status: domain.Retired}, {Kind: events.NoFly}} {
			_, err := fences.List(ctx, page, f)
			note(fmt.Sprintf("fences %+v %s", f, when), err)
		}
		for _, f := range []DeviceFilter{{}, {Status: domain.Suspended}, {Kind: events.Drone}, {Kind: events.Vehicle}, {OwnerID: "p"}, {IDs: []string{"1", "2"}}} {
			_, err := devices.List(ctx, page, f)
			note(fmt.Sprintf("devices %+v %s", f, when), err)
		}
	}
	return costs
}
