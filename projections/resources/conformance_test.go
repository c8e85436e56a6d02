package resources

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/test/sqlrig"
)

func TestConformance(t *testing.T) {
	sqlrig.OnEachBackend(t, map[string]func(*sqlrig.Rig){
		"devices":                         listsDevices,
		"fences":                          listsFences,
		"plans":                           listsPlans,
		"alerts":                          listsAlerts,
		"alerts count their progress":     countsProgress,
		"keeps any text":                  keepsAnyText,
		"one racer moves a checkpoint":    oneRacerMovesCheckpoint,
		"one racer sets a catalog":        oneRacerSetsCatalog,
		"drops old generations":           dropsOldGenerations,
		"a paused follower does no harm":  pausedFollowerDoesNoHarm,
		"a page costs the same when old":  aPageCostsNoMoreInAnOldInstallation,
		"early plans cost the same later": aDevicesEarlyPlansCostTheSameLater,
		"tallies follow their rows":       talliesFollowTheirRows,
		"counts read only their tallies":  countsReadOnlyTheirTallies,
		"lists use their indexes":         listsUseIndexes,
		"lists agree with a replay":       listsAgreeWithAReplay,
		"fences at a moment":              findsFencesAtAMoment,
		"alerts page through two filters": alertsPageThroughTwoFilters,
	})
}

func device(id string) events.Stream { return events.DeviceKind.Stream("t", id) }

func registered(kind events.DeviceClass, owner string) events.Event {
	return &events.DeviceRegistered{Kind: kind, DeviceProfile: events.DeviceProfile{OwnerID: owner}}
}

func submitted(deviceID, pilot string, hour time.Duration) events.Event {
	start := sqlrig.Noon.Add(hour * time.Hour)
	return &events.PlanSubmitted{Flight: events.Flight{DeviceID: deviceID, PilotID: pilot, Volumes: []events.Volume{{Start: start, End: start.Add(time.Hour)}}}}
}

func listsDevices(r *sqlrig.Rig) {
	v := sqlrig.Open(r, DevicesView(r.DB), 1)
	r.Commit(v, func() {
		r.Apply(v, device("a"), registered(events.Drone, "airman"))
		r.Apply(v, device("B"), registered(events.Drone, "Airman"))
		r.Apply(v, device("A"), registered(events.Vehicle, "airman"))
		r.Apply(v, events.DeviceKind.Stream("T", "c"), registered(events.Drone, "airman"))
	})
	r.Commit(v, func() { r.Apply(v, device("a"), &events.DeviceApproved{}) })

	many := append(slices.Repeat([]string{"other"}, 70_000), "B", "b") // more than a prepared statement takes
	lists(r, func(f DeviceFilter) ([]domain.Device, error) { return v.List(r.Context(), firstPage, f) }, map[string]DeviceFilter{
		"A B a": {}, "B a": {Kind: events.Drone}, "a": {Status: domain.Active}, "A a": {OwnerID: "airman"},
		"B": {IDs: many}, "": {IDs: []string{}}, "A": {OwnerID: "airman", Status: domain.Pending},
	})
	lists(r, func(p Page) ([]domain.Device, error) { return v.List(r.Context(), p, DeviceFilter{}) }, map[string]Page{
		"A B": {"t", "", 2, nil}, "B a": {"t", "A", 2, nil}, "": {"t", "a", 2, nil}, "c": {"T", "", 2, nil},
	})
	for id, version := range map[string]int64{"a": 2, "A": 1, "b": 0, "a ": 0, "á": 0} {
		got, err := v.Get(r.Context(), "t", id)
		r.Must(err)
		r.Equal("version of "+id, got.Version, version)
	}
}

func listsFences(r *sqlrig.Rig) {
	v := sqlrig.Open(r, FencesView(r.DB), 1)
	r.Commit(v, func() {
		r.Apply(v, events.FenceKind.Stream("t", "a"), &events.FenceCreated{FenceTerms: events.FenceTerms{Kind: events.NoFly}}, &events.FenceRetired{})
		r.Apply(v, events.FenceKind.Stream("t", "b"), &events.FenceCreated{FenceTerms: events.FenceTerms{Kind: events.KeepIn}})
	})
	lists(r, func(f FenceFilter) ([]domain.Fence, error) { return v.List(r.Context(), firstPage, f) }, map[string]FenceFilter{
		"a b": {}, "a": {Status: domain.Retired}, "b": {Kind: events.KeepIn}, "": {Status: "RETIRED"},
	})
}

func listsPlans(r *sqlrig.Rig) {
	v := sqlrig.Open(r, PlansView(r.DB), 1)
	r.Commit(v, func() {
		r.Apply(v, events.PlanKind.Stream("t", "a"), submitted("x", "airman", 0))
		r.Apply(v, events.PlanKind.Stream("t", "b"), submitted("X", "reviewer", 1), &events.PlanApproved{})
		r.Apply(v, events.PlanKind.Stream("t", "c"), submitted("x", "reviewer", 2))
	})
	one := sqlrig.Noon.Add(time.Hour)
	lists(r, func(f PlanFilter) ([]domain.Plan, error) { return v.List(r.Context(), firstPage, f) }, map[string]PlanFilter{
		"a b c": {}, "a c": {DeviceID: "x"}, "a": {PilotID: "airman"}, "b": {Status: domain.Approved}, "b c": {From: one}, "a b": {To: one},
	})
}

func listsAlerts(r *sqlrig.Rig) {
	v := sqlrig.Open(r, AlertsView(r.DB), 1)
	breach, battery := events.Breach{Type: events.FenceBreach, FenceID: "f"}, events.Breach{Type: events.LowBattery}
	r.Commit(v, func() {
		r.Apply(v, events.AlertKind.Stream("t", "a.1"), &events.AlertRaised{Finding: sqlrig.Finding("a", 1, 1000, breach)}, &events.AlertAcknowledged{})
		r.Apply(v, events.AlertKind.Stream("t", "b.1"), &events.AlertRaised{Finding: sqlrig.Finding("b", 1, 2000, battery)})
		r.Apply(v, events.AlertKind.Stream("t", "B.1"), &events.AlertRaised{Finding: sqlrig.Finding("B", 1, 2000, breach)})
		r.Apply(v, events.AlertKind.Stream("t", "c.1"), &events.AlertSuperseded{Finding: sqlrig.Finding("c", 1, 3000, breach)})
	})
	lists(r, func(f AlertFilter) ([]domain.Alert, error) { return v.List(r.Context(), firstPage, 0, f) }, map[string]AlertFilter{
		"b.1 B.1 a.1": {}, "c.1": {Status: domain.Superseded}, "B.1": {DeviceID: "B"}, "B.1 a.1": {FenceID: "f", Severity: domain.Critical},
		"b.1": {Type: events.LowBattery}, "b.1 B.1": {From: events.Instant(2000)}, "a.1": {To: events.Instant(1000)},
		"b.1 a.1": {DeviceIDs: []string{"a", "b"}}, "": {DeviceIDs: []string{}},
	})
	lists(r, func(f AlertFilter) ([]domain.Alert, error) { return v.List(r.Context(), firstPage, 0, f) }, map[string]AlertFilter{
		"a.1": {Acknowledged: new(true)}, "b.1 B.1": {Acknowledged: new(false)},
		"B.1": {Acknowledged: new(false), Status: domain.Open, Severity: domain.Critical},
	})
	lists(r, func(p Page) ([]domain.Alert, error) { return v.List(r.Context(), p, 2000, AlertFilter{}) }, map[string]Page{
		"B.1": {"t", "b.1", 1, nil}, "a.1": {"t", "B.1", 5, nil},
	})
}

func countsProgress(r *sqlrig.Rig) {
	v, alert, breach := sqlrig.Open(r, AlertsView(r.DB), 1), events.AlertKind.Stream("t", "a.1"), events.Breach{Type: events.LowBattery}
	goesOn := func(fixes int64) {
		r.Apply(v, events.TelemetryKind.Stream("t", "a"), &events.PointsRecorded{Progress: []events.Progress{{Number: 1, Fixes: fixes, Last: 1000 + fixes}}})
	}
	expect := func(what string, fixes int64, fill func()) {
		r.Commit(v, fill)
		got, err := v.Get(r.Context(), "t", "a.1")
		r.Must(err)
		r.Equal("occurrences "+what, got.Occurrences, fixes)
	}
	expect("before the alert", 0, func() { goesOn(2); goesOn(3) })
	expect("once it is raised", 3, func() { r.Apply(v, alert, &events.AlertRaised{Finding: sqlrig.Finding("a", 1, 1000, breach)}) })
	expect("as it goes on", 4, func() { goesOn(4) })
	expect("after a correction", 1, func() { r.Apply(v, alert, &events.AlertCorrected{Finding: sqlrig.Finding("a", 3, 1000, breach)}) })
}

func keepsAnyText(r *sqlrig.Rig) {
	v, owner := sqlrig.Open(r, DevicesView(r.DB), 1), strings.Repeat("🛩", 64)
	var records []events.Record
	r.Commit(v, func() {
		records = r.Apply(v, device("a"), &events.DeviceRegistered{DeviceProfile: events.DeviceProfile{Model: "大疆 é ' \\ \" ? \x00", OwnerID: owner}})
	})
	want, err := domain.Fold[domain.Device](records)
	r.Must(err)
	got, err := v.List(r.Context(), firstPage, DeviceFilter{OwnerID: owner})
	r.Must(err)
	r.Equal("devices", got, []domain.Device{want})
}

// race checks that one of several wins, and that the others are told ErrMoved.
func race(r *sqlrig.Rig, try func(racer int) error) (winner int) {
	r.Helper()
	results := make([]error, 6)
	var racers sync.WaitGroup
	for i := range results {
		racers.Go(func() { results[i] = try(i) })
	}
	racers.Wait()
	winner = slices.Index(results, nil)
	r.Equal("who was not told ErrMoved", slices.DeleteFunc(results, func(err error) bool { return errors.Is(err, projections.ErrMoved) }), []error{nil})
	return winner
}

func oneRacerMovesCheckpoint(r *sqlrig.Rig) {
	var from projections.Checkpoint
	var want []string
	v := sqlrig.Open(r, DevicesView(r.DB), 1)
	for round := range 2 {
		to := sqlrig.NewCheckpoint()
		to.Parked = []projections.DeadLetter{{Stream: device("x"), Revision: 1, Error: "无法读取"}}
		var feeding sync.Mutex
		winner := race(r, func(racer int) error {
			own := sqlrig.Open(r, DevicesView(r.DB), 1)
			feeding.Lock()
			r.Apply(own, device(fmt.Sprint(round, "-", racer)), registered(events.Drone, ""))
			feeding.Unlock()
			return own.Commit(r.Context(), from, to)
		})
		want = append(want, fmt.Sprint(round, "-", winner))
		stored, err := v.Checkpoint(r.Context())
		r.Must(err)
		r.Equal("the checkpoint", stored, to)
		from = stored
	}
	lists(r, func(p Page) ([]domain.Device, error) { return v.List(r.Context(), p, DeviceFilter{}) }, map[string]Page{strings.Join(want, " "): firstPage})
	// MySQL would count no row here, were it asked for those that changed.
	r.Must(v.Commit(r.Context(), from, from))
}

func oneRacerSetsCatalog(r *sqlrig.Rig) {
	generations, first, second := PlansView(r.DB).Generations, projections.CatalogEntry{Number: 1, Version: 1}, projections.CatalogEntry{Number: 2, Version: 3}
	var from projections.Catalog
	for _, to := range []projections.Catalog{{Live: first}, {Live: first, Next: second}, {Live: second}} {
		race(r, func(int) error { return generations.SetCatalog(r.Context(), from, to) })
		stored, err := generations.Catalog(r.Context())
		r.Must(err)
		r.Equal("the catalog", stored, to)
		from = stored
	}
}

func dropsOldGenerations(r *sqlrig.Rig) {
	view := DevicesView(r.DB)
	old, live := sqlrig.Open(r, view, 1), sqlrig.Open(r, view, 2)
	reached := r.Commit(old, func() {
		for i := range 2001 {
			r.Apply(old, device(fmt.Sprint(i)), registered(events.Drone, ""))
		}
	})
	r.Commit(live, func() { r.Apply(live, device("new"), registered(events.Drone, "")) })
	list := func(v *Devices) ([]domain.Device, error) {
		return v.List(r.Context(), Page{"t", "", 2, nil}, DeviceFilter{})
	}
	lists(r, list, map[string]*Devices{"0 1": old, "new": live})

	r.Must(view.Generations.SetCatalog(r.Context(), projections.Catalog{}, projections.Catalog{Live: projections.CatalogEntry{Number: 2, Version: 1}}))
	r.Must(view.Generations.Drop(r.Context(), 1))
	for _, from := range []projections.Checkpoint{reached, {}} {
		r.Apply(old, device("late"), registered(events.Drone, ""))
		r.Equal("a commit to the dropped generation", errors.Is(old.Commit(r.Context(), from, sqlrig.NewCheckpoint()), projections.ErrMoved), true)
	}
	lists(r, list, map[string]*Devices{"": old, "new": live})
}

func pausedFollowerDoesNoHarm(r *sqlrig.Rig) {
	if r.Backend == sqlrig.SQLite {
		r.Skip("SQLite serves one process, which pauses as a whole")
	}
	paused, other := sqlrig.Open(r, DevicesView(r.DB), 1), sqlrig.Open(r, DevicesView(r.DB), 1)
	from := r.Commit(paused, func() {})
	r.Apply(paused, device("stale"), registered(events.Drone, ""))
	err := r.DB.Transact(r.Context(), func(tx *sql.Tx) error {
		r.Must(paused.write(r.Context(), tx, from, sqlrig.NewCheckpoint()))
		r.Commit(other, func() { r.Apply(other, device("fresh"), registered(events.Drone, "")) })
		return nil
	})
	r.Equal("the paused commit fails", err != nil, true)
	lists(r, func(p Page) ([]domain.Device, error) { return other.List(r.Context(), p, DeviceFilter{}) }, map[string]Page{"fresh": firstPage})
}

// lists checks the ids that each filter finds, which its key names with spaces between.
func lists[A any, P domain.Aggregate[A], F any](r *sqlrig.Rig, list func(F) ([]A, error), cases map[string]F) {
	r.Helper()
	for want, filter := range cases {
		found, err := list(filter)
		r.Must(err)
		ids := make([]string, len(found))
		for i := range found {
			ids[i] = P(&found[i]).Identity().ID
		}
		r.Equal(fmt.Sprintf("list by %+v", filter), strings.Join(ids, " "), want)
	}
}

var firstPage = Page{Tenant: "t", Limit: 100}
