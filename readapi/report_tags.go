package readapi

import (
	"cmp"
	"context"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/projections/history"
	"github.com/skyledger/skyledger/projections/tracks"
)

const (
	// One request reads at most so many days of devices, and stops after the day in which it passes so many points.
	mostTaggedDays   = 2000
	mostTaggedPoints = 5_000_000
)

var errManyTagged = domain.InvalidField("format", "so many tracks have this tag that no file can be made; ask for a shorter period")

type tagQuery struct {
	Reported
	Grouped
	DatesOrTimes
	DeviceID string `query:"deviceId" doc:"Without it, every device that you may see."`
	Tag      string `query:"tag" required:"true" minLength:"1" maxLength:"128" doc:"driver, driverId, order, orderId, or a name in a point's tags."`
	Value    string `query:"value" required:"true" minLength:"1" maxLength:"1024"`
}

type taggedTrack struct {
	DeviceID string    `json:"deviceId"`
	Start    time.Time `json:"start" doc:"The first point with the tag."`
	End      time.Time `json:"end" doc:"The last, before one with another value or midnight in UTC."`
	Points   int       `json:"points" doc:"How many have the tag."`
}

func (r *Reads) taggedTracks(ctx context.Context, who *asker, in *tagQuery, emit emitter[taggedTrack]) error {
	period, periodErr := in.interval(who.zone)
	ids, held, err := r.devicesFor(who, in.DeviceID)
	if err = cmp.Or(periodErr, err); err != nil {
		return err
	}
	tag, from := point.Tag{Name: in.Tag, Value: in.Value}, history.TaggedDay{Day: history.DayOf(period.From)}
	if who.from.ID != "" {
		from = history.TaggedDay{Day: who.from.Rank, DeviceID: who.from.ID}
	}
	days, err := query(ctx, r, r.Views.History, who.Fresh, func(index *history.Index) ([]history.TaggedDay, error) {
		return index.TaggedDays(ctx, who.Tenant, ids, tag, from, history.DayOf(period.To), mostTaggedDays+1)
	})
	for i, read := 0, 0; i < len(days) && err == nil; i++ {
		day, at := days[i], place{Rank: days[i].Day, ID: days[i].DeviceID}
		if i == mostTaggedDays || read > mostTaggedPoints {
			return cutShort{at, errManyTagged}
		}
		finder := tagFinder{tag: tag, deviceID: day.DeviceID, zone: who.zone, held: held[day.DeviceID]}
		stream, whole := events.TelemetryKind.Stream(who.Tenant, day.DeviceID), day.Interval()
		view := r.Views.Tracks.For(stream)
		if err = r.awaitView(ctx, view, who.freshOnce(view)); err == nil {
			err = tracks.Read(ctx, r.Log, view, stream, max(whole.From, period.From), min(whole.To, period.To), finder.see)
		}
		if read += finder.seen; err == nil {
			err = emitAll(finder.found, at, emit)
		}
	}
	return err
}

// tagFinder finds the stretches of one track that have a tag. A point that lacks the tag's name ends none.
type tagFinder struct {
	tag      point.Tag
	deviceID string
	zone     *time.Location
	held     events.Intervals // nil for all time

	found  []taggedTrack
	goesOn bool
	seen   int
}

func (f *tagFinder) see(p *point.Point) (more bool) {
	f.seen++
	if f.held != nil && !f.held.Has(p.Time) {
		f.goesOn = false
		return true
	}
	for tag := range p.Metrics.Tags() {
		if tag == f.tag {
			at := time.UnixMilli(p.Time).In(f.zone)
			if !f.goesOn {
				f.found, f.goesOn = append(f.found, taggedTrack{DeviceID: f.deviceID, Start: at}), true
			}
			last := &f.found[len(f.found)-1]
			last.End, last.Points = at, last.Points+1
			break
		} else if tag.Name == f.tag.Name {
			f.goesOn = false
		}
	}
	return true
}
