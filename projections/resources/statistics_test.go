package resources

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/sqlview"
	"github.com/skyledger/skyledger/test/sqlrig"
)

// countAlerts reads every page.
func countAlerts(r *sqlrig.Rig, v *Alerts, by AlertGrouping, f AlertFilter) (all []sqlview.Count) {
	for from := ""; ; from = all[len(all)-1].Key + "!" {
		groups, more, err := v.Count(r.Context(), "t", by, from, f)
		r.Must(err)
		if all = append(all, groups...); !more {
			return all
		}
	}
}

func alertCountsAgreeWithTheList(r *sqlrig.Rig, v *Alerts, after string) {
	r.Helper()
	for _, f := range []AlertFilter{{}, {Type: events.LowBattery}, {FenceID: "f"}, {DeviceID: "d1"}, {From: sqlrig.Noon.Add(15 * time.Minute), To: sqlrig.Noon.Add(30*time.Minute - time.Millisecond)}} {
		alerts, err := v.List(r.Context(), Page{Tenant: "t", Limit: NoLimit}, 0, f)
		r.Must(err)
		for _, by := range []AlertGrouping{AlertsBySlot, AlertsByType, AlertsByFence, AlertsByDevice} {
			groups := map[string]sqlview.Count{}
			for _, a := range alerts {
				key := map[AlertGrouping]string{
					AlertsBySlot: fmt.Sprint(a.StartedAt.Truncate(15 * time.Minute).UnixMilli()), AlertsByType: string(a.Type), AlertsByFence: a.FenceID, AlertsByDevice: a.DeviceID,
				}[by]
				one := sqlview.Count{Key: key, Items: 1}
				if wait, answered := acknowledgementWait(&a).(int64); answered {
					one.Answered, one.WaitMs, one.LongestMs = 1, wait, wait
				}
				if one.Add(groups[key]); key != "" {
					groups[key] = one
				}
			}
			want := slices.SortedFunc(maps.Values(groups), func(a, b sqlview.Count) int { return cmp.Compare(a.Key, b.Key) })
			r.Equal(fmt.Sprintf("after %s, by %q, of %+v", after, by, f), countAlerts(r, v, by, f), want)
		}
	}
}

func talliesFollowTheirRows(r *sqlrig.Rig) {
	view, seed := AlertsView(r.DB), rand.Uint64()
	v, random := sqlrig.Open(r, view, 1), rand.New(rand.NewPCG(seed, 0))
	r.Logf("seed %d", seed)
	stream := func(i int) events.Stream { return events.AlertKind.Stream("t", fmt.Sprint(i)) }
	finding := func(i int) events.Finding {
		breach := []events.Breach{{Type: events.LowBattery}, {Type: events.FenceBreach, FenceID: "f"}, {Type: events.FenceBreach, FenceID: "g"}}[i%3]
		return sqlrig.Finding(fmt.Sprint("d", i%4), 1, sqlrig.Noon.Add(time.Duration(random.IntN(9))*5*time.Minute).UnixMilli(), breach)
	}
	var at projections.Checkpoint
	for round := range 8 {
		at = r.Commit(v, func() {
			for range 30 {
				i := random.IntN(60)
				changes := []events.Event{&events.AlertAcknowledged{}, &events.AlertAcknowledged{}, &events.AlertCorrected{Finding: finding(i)}, &events.AlertSuperseded{Finding: finding(i)}}
				if r.Now = r.Now.Add(time.Second); r.Lengths[stream(i)] == 0 {
					changes = []events.Event{&events.AlertRaised{Finding: finding(i)}}
				}
				r.Apply(v, stream(i), changes[random.IntN(len(changes))])
			}
		})
		alertCountsAgreeWithTheList(r, v, fmt.Sprint("commit ", round))
	}

	listed, err := v.List(r.Context(), Page{Tenant: "t", Limit: 1}, 0, AlertFilter{})
	r.Must(err)
	scope := projections.Scope{Stream: events.AlertKind.Stream("t", listed[0].ID), Generation: 1}
	sound, err := view.Inspection.Stored(r.Context(), v, scope)
	r.Must(err)
	_, err = r.DB.Write.ExecContext(r.Context(), "UPDATE alerts SET started_ms = 0, type = 'damaged' WHERE id = ?", listed[0].ID)
	r.Must(err)
	next := sqlrig.NewCheckpoint()
	r.Must(view.Inspection.Replace(r.Context(), v, scope, sound, at, next))
	alertCountsAgreeWithTheList(r, v, "a repair")
	r.Must(view.Inspection.Replace(r.Context(), v, scope, nil, next, sqlrig.NewCheckpoint()))
	alertCountsAgreeWithTheList(r, v, "the removal of a stray row")
}

func countsReadOnlyTheirTallies(r *sqlrig.Rig) {
	const devices = 5 * devicesPerCount
	alerts, plans := sqlrig.Open(r, AlertsView(r.DB), 1), sqlrig.Open(r, PlansView(r.DB), 1)
	var want []sqlview.Count
	r.Commit(alerts, func() {
		for i := range devices {
			id := fmt.Sprintf("%05d", i)
			r.Apply(alerts, events.AlertKind.Stream("t", id), &events.AlertRaised{Finding: sqlrig.Finding(id, 1, sqlrig.Noon.UnixMilli(), events.Breach{FenceID: "f"})})
			want = append(want, sqlview.Count{Key: id, Items: 1})
		}
	})
	for _, e := range []events.Event{submitted("d", "p", 0), &events.PlanRejected{}} {
		r.Commit(plans, func() {
			for i := range 500 {
				r.Apply(plans, events.PlanKind.Stream("t", fmt.Sprint(i)), e)
			}
		})
	}
	cost := r.Meter()
	for _, pilot := range []string{"p", ""} {
		cost()
		groups, err := plans.CountByStatus(r.Context(), "t", PlanFilter{PilotID: pilot}, sqlrig.Noon, sqlrig.Noon.Add(time.Hour))
		r.Equal("plans", []any{groups, err}, []any{[]sqlview.Count{{Key: string(domain.Rejected), Items: 500}}, nil})
	}
	for _, by := range []AlertGrouping{AlertsBySlot, AlertsByType, AlertsByFence} {
		r.Equal("alerts", countAlerts(r, alerts, by, AlertFilter{})[0].Items, int64(devices))
	}
	if spent := cost(); spent > 50 {
		r.Errorf("four counts cost %d", spent)
	}
	first, more, err := alerts.Count(r.Context(), "t", AlertsByDevice, "", AlertFilter{})
	r.Equal("the first devices", []any{first, more, err}, []any{want[:devicesPerCount], true, nil})
	firstCost := cost()
	few, more, err := alerts.Count(r.Context(), "t", AlertsByDevice, "", AlertFilter{EnoughDevices: 50})
	r.Equal("a short page", []any{few, more, err}, []any{want[:50], true, nil})
	if fewCost := cost(); fewCost > firstCost/4 {
		r.Errorf("a twentieth of those costs %d, against %d", fewCost, firstCost)
	}
	r.Equal("all devices", countAlerts(r, alerts, AlertsByDevice, AlertFilter{}), want)
	if allCost := cost(); firstCost > allCost/4 {
		r.Errorf("the first fifth of the devices costs %d, and all %d", firstCost, allCost)
	}
}
