package readapi

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain/logbook"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/projections/fleet"
	"github.com/skyledger/skyledger/projections/latest"
	"github.com/skyledger/skyledger/projections/tracks"
)

// rateSpan is how much of a source's track its rate is taken from.
const rateSpan = 30 * time.Minute

type sourceStatus struct {
	Source     string     `json:"source" doc:"Empty for points that name none."`
	LastReport *time.Time `json:"lastReport,omitempty" doc:"The time of its newest point."`
	IntervalS  *float64   `json:"intervalS,omitempty" doc:"The median time between its points, in the half hour up to that one."`
	Blocked    bool       `json:"blocked"`
}

func (r *Reads) sources(ctx context.Context, who *asker, in *metricsQuery, emit emitter[sourceStatus]) error {
	since, err := r.heldSince(who.Caller, in.ID)
	if err != nil {
		return err
	}
	stream, device := events.TelemetryKind.Stream(who.Tenant, in.ID), r.Registry.State(who.Tenant).Device(in.ID)
	heard, err := r.lastReports(ctx, who, stream)
	maps.DeleteFunc(heard, func(_ string, at int64) bool { return at < since })
	names := slices.AppendSeq(slices.Clone(device.BlockedSources), maps.Keys(heard))
	for id := range device.Identifiers.All() {
		if name := device.Identifiers.SourceOf(id); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		status := sourceStatus{Source: name, Blocked: slices.Contains(device.BlockedSources, name)}
		if at, known := heard[name]; known && err == nil {
			status.LastReport = new(who.local(at))
			status.IntervalS, err = r.usualInterval(ctx, who, stream, name, events.Interval{From: max(since, at-rateSpan.Milliseconds()), To: at})
		}
		if err == nil {
			err = emit(status, place{})
		}
	}
	return err
}

// lastReports returns when each source last reported. A device's newest day knows that of earlier days too.
func (r *Reads) lastReports(ctx context.Context, who *asker, stream events.Stream) (map[string]int64, error) {
	heard := map[string]int64{}
	states, err := query(ctx, r, r.Views.Latest.For(stream), who.Fresh, func(view latest.Generation) ([]latest.State, error) {
		return view.Store.Get(ctx, stream)
	})
	if err != nil || states[0].Empty() {
		return heard, err
	}
	newest, _ := states[0].Merged()
	_, id := stream.Split()
	date := logbook.DateOf(newest.Time, who.zone)
	return heard, r.readFleet(ctx, who, func(view *fleet.Days) error {
		// A day that is cut in a former time zone may have a neighbour's date.
		return view.EachDay(ctx, fleet.DayFilter{Tenant: who.Tenant, From: date - 1, To: date + 1, DeviceIDs: []string{id}}, func(day *fleet.DeviceDay) error {
			maps.Insert(heard, day.LastReports())
			return nil
		})
	})
}

func (r *Reads) usualInterval(ctx context.Context, who *asker, stream events.Stream, source string, period events.Interval) (*float64, error) {
	view := r.Views.Tracks.For(stream)
	if err := r.awaitView(ctx, view, who.freshOnce(view)); err != nil {
		return nil, err
	}
	var gaps []int64
	var last int64
	err := tracks.Read(ctx, r.Log, view, stream, period.From, period.To, func(p *point.Point) bool {
		if p.Source == source {
			if last != 0 {
				gaps = append(gaps, p.Time-last)
			}
			last = p.Time
		}
		return true
	})
	if slices.Sort(gaps); len(gaps) == 0 {
		return nil, err
	}
	return new(seconds(gaps[len(gaps)/2])), err
}
