package readapi

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/domain/logbook"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections/latest"
	"github.com/skyledger/skyledger/projections/reports"
	"github.com/skyledger/skyledger/projections/tracks"
)

type metricsQuery struct {
	ID string `path:"id"`
	Reported
}

type metricValue struct {
	Name  string    `json:"name"`
	Value any       `json:"value" doc:"A number, text or a flag."`
	At    time.Time `json:"at" doc:"In device time."`
}

func (r *Reads) latestMetrics(ctx context.Context, who *asker, in *metricsQuery, emit emitter[metricValue]) error {
	if _, err := r.device(who.Caller, in.ID); err != nil {
		return err
	}
	stream := events.TelemetryKind.Stream(who.Tenant, in.ID)
	states, err := query(ctx, r, r.Views.Latest.For(stream), who.Fresh, func(view latest.Generation) ([]latest.State, error) {
		return view.Store.Get(ctx, stream)
	})
	if err != nil || states[0].Heard == 0 {
		return err
	}
	point, older := states[0].Merged()
	items := make([]metricValue, len(point.Metrics))
	for i, metric := range point.Metrics {
		items[i] = metricValue{metric.Name, metric.Value, who.local(cmp.Or(older["metrics."+metric.Name], point.Time))}
	}
	return emitAll(items, place{}, emit)
}

type metricHistoryQuery struct {
	ID string `path:"id"`
	Reported
	Period
	Name   string `query:"name" doc:"A metric, or a reading such as battery. Without it, every metric."`
	Bucket string `query:"bucket" default:"1h" enum:"1m,5m,15m,1h,1d"`
}

// bucketSizes are counted from the start of the day. That of a day is longer than any.
var bucketSizes = map[string]time.Duration{"1m": time.Minute, "5m": 5 * time.Minute, "15m": 15 * time.Minute, "1h": time.Hour, "1d": 48 * time.Hour}

type metricBucket struct {
	Start time.Time `json:"start"`
	Name  string    `json:"name"`
	Count int64     `json:"count"`
	Min   *float64  `json:"min,omitempty" doc:"Of the values that are numbers, like max and mean."`
	Max   *float64  `json:"max,omitempty"`
	Mean  *float64  `json:"mean,omitempty"`
	Last  any       `json:"last"`
}

// bucketer gathers values, in the order of time, into buckets.
type bucketer struct {
	who          *asker
	emit         emitter[metricBucket]
	name         string
	sizeMs       int64
	start, until int64
	open         map[string]logbook.Bucket
}

func (h *bucketer) bucketAt(ms int64) (start, until int64) {
	date := logbook.DateOf(ms, h.who.zone)
	start = ms - (ms-date.Start(h.who.zone))%h.sizeMs
	return start, min(start+h.sizeMs, (date + 1).Start(h.who.zone))
}

func (h *bucketer) add(at int64, name string, values logbook.Bucket) (err error) {
	if h.name != "" && name != h.name {
		return nil
	}
	if at >= h.until {
		err = h.flush()
		h.start, h.until = h.bucketAt(at)
	}
	bucket := h.open[name]
	bucket.Merge(values)
	h.open[name] = bucket
	return err
}

func (h *bucketer) flush() error {
	var items []metricBucket
	for _, name := range slices.Sorted(maps.Keys(h.open)) {
		b := h.open[name]
		item := metricBucket{Start: h.who.local(h.start), Name: name, Count: b.Count, Last: b.Last}
		if b.Numbers > 0 {
			item.Min, item.Max, item.Mean = &b.Min, &b.Max, new(tidy(b.Sum/float64(b.Numbers)))
		}
		items = append(items, item)
	}
	clear(h.open)
	return emitAll(items, place{Rank: h.start}, h.emit)
}

func (r *Reads) metricHistory(ctx context.Context, who *asker, in *metricHistoryQuery, emit emitter[metricBucket]) error {
	_, err := r.device(who.Caller, in.ID)
	if err = cmp.Or(err, in.check()); err != nil {
		return err
	}
	h := &bucketer{who: who, emit: emit, name: in.Name, sizeMs: bucketSizes[in.Bucket].Milliseconds(), open: map[string]logbook.Bucket{}}
	from, _ := h.bucketAt(max(in.From.at.UnixMilli(), who.from.Rank, 0))
	_, until := h.bucketAt(cmp.Or(in.To.at, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)).UnixMilli())
	read := r.readHours
	if _, isReading := events.ReadingAt(in.Name); isReading || in.Name == "alt" || bucketSizes[in.Bucket] < time.Hour {
		read = r.readMetrics
	}
	if err := read(ctx, in.ID, from, until-1, h); err != nil {
		return err
	}
	return h.flush()
}

func (r *Reads) readHours(ctx context.Context, deviceID string, from, to int64, h *bucketer) error {
	days := reports.DayFilter{From: logbook.DateOf(from, h.who.zone), To: logbook.DateOf(to, h.who.zone)}
	return r.eachDayOf(ctx, h.who, deviceID, days, func(view *reports.Fleet, day *reports.DeviceDay) error {
		hours, err := view.Hours(ctx, h.who.Tenant, day)
		for _, hour := range hours {
			for name, values := range hour.Buckets {
				if err == nil && from <= hour.Start && hour.Start <= to {
					err = h.add(hour.Start, name, values)
				}
			}
		}
		return err
	})
}

// readMetrics reads the points, since rows for buckets this short would be as many, and rows for readings would slow the intake.
func (r *Reads) readMetrics(ctx context.Context, deviceID string, from, to int64, h *bucketer) error {
	stream := events.TelemetryKind.Stream(h.who.Tenant, deviceID)
	view := r.Views.Tracks.For(stream)
	if err := r.awaitView(ctx, view, h.who.Fresh); err != nil {
		return err
	}
	var stopped error
	reading, isReading := events.ReadingAt(h.name)
	err := tracks.Read(ctx, r.Log, view, stream, from, to, func(p *events.Point) bool {
		if h.name == "alt" {
			reading, isReading = p.Alt, p.Alt != 0
		}
		if isReading && p.Has(reading) {
			stopped = h.add(p.Time, h.name, logbook.BucketOf(p.Get(reading)))
			return stopped == nil
		}
		for i := 0; i < len(p.Metrics) && stopped == nil; i++ {
			stopped = h.add(p.Time, p.Metrics[i].Name, logbook.BucketOf(p.Metrics[i].Value))
		}
		return stopped == nil
	})
	return cmp.Or(err, stopped)
}

// tidy drops the last digits of a sum, where its rounding errors lie.
func tidy(sum float64) float64 {
	if tidied, err := strconv.ParseFloat(strconv.FormatFloat(sum, 'g', 12, 64), 64); err == nil {
		return tidied
	}
	return sum
}
