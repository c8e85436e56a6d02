package removal

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/logbook"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/archive/segment"
	"github.com/skyledger/skyledger/events/timeindex"
)

const (
	dayMs = 24 * 60 * 60 * 1000
	// bytesPerEvent is about how much of its days one event holds. It is well within what every backend takes.
	bytesPerEvent = 128 << 10
)

// expiredDevice is what the rewrite needs to know of a device.
type expiredDevice struct {
	periods  events.Intervals
	open     []events.IncidentChanged
	received int64 // the latest receipt among the points that have just expired
}

// expireDevice takes a device's due points out of use. Archived is all that the archive holds of it.
func (x *expiry) expireDevice(ctx context.Context, archived segment.Entry) (device expiredDevice, err error) {
	t, expires := x.tenantOf(archived.Stream)
	if expires && archived.Frames && archived.FramesFrom < t.cut.FramesBefore {
		err = x.begin(ctx, t)
	}
	// A run that was cut short may have left points in the archive that are out of use already.
	if err != nil || !expires || archived.Points == 0 || archived.From >= max(t.cut.PointsBefore, t.Expiry.PointsBefore) {
		return device, err
	}
	err = store.Update(ctx, func(ctx context.Context) (err error) {
		if device, err = x.attempt(ctx, archived); errors.Is(err, errOutdated) {
			return store.ErrConflict
		}
		return err
	})
	return device, err
}

func (x *expiry) attempt(ctx context.Context, archived segment.Entry) (device expiredDevice, err error) {
	var state alerting.State
	reader, err := timeindex.OpenWith(ctx, x.log, archived.Stream, &state)
	if err != nil {
		return device, err
	}
	device.periods, device.open = reader.Retracted().Expired(), state.Open

	// The holds are read after the stream. So a hold that this misses has its PointsHeld behind what was read.
	tenant, deviceID := archived.Stream.Split()
	a, err := x.registry.CatchUpTenant(ctx, tenant)
	if err = errors.Join(err, x.noteTenant(a)); err != nil {
		return device, err
	}
	t, expires := x.tenantOf(archived.Stream)
	if !expires {
		return device, nil
	}
	// One unbroken period is all that the time index then has to remember.
	whole := events.Interval{From: logbook.DateOf(archived.From, t.zone).Start(t.zone), To: min(t.cut.PointsBefore, (logbook.DateOf(archived.To, t.zone)+1).Start(t.zone)) - 1}
	if len(device.periods) > 0 {
		whole.From = min(whole.From, device.periods[0].From)
	}
	due := whole.Without(slices.Concat(t.Held(deviceID), device.periods)...)
	if len(due) == 0 {
		return device, nil
	}

	expired := []*events.PointsExpired{{Periods: due}} // no report needs the days of the traffic
	if !archived.Stream.IsTraffic() {
		expired, err = closeDays(reader, t, t.Device(deviceID).Kind == events.Drone, due)
		if err = errors.Join(err, reader.Err()); err == nil {
			err = x.begin(ctx, t)
		}
	}
	revision := reader.Revision()
	for i := 0; i < len(expired) && err == nil; i++ {
		revision, err = x.appendTelemetry(ctx, archived.Stream, revision, outdatesExpiry(whole.To), expired[i])
		device.periods, device.received = append(device.periods, expired[i].Periods...), max(device.received, expired[i].Received)
	}
	if err == nil && state.LastFix().Time <= whole.To {
		x.renewed = true
		err = recorder.RenewSnapshot(ctx, x.log, archived.Stream) // it holds the last fixes of a device that has fallen silent
	}
	return device, err
}

// outdatesExpiry passes over what a device that goes on sending adds to its stream.
func outdatesExpiry(to int64) func(events.Event) bool {
	return func(e events.Event) bool {
		switch e := e.(type) {
		case *events.PointsRecorded:
			return slices.ContainsFunc(e.Points, func(p point.Point) bool { return p.Time <= to })
		case *events.IncidentChanged:
			return false
		}
		return true
	}
}

// closeDays returns the events that expire some periods, earliest first, each with the days that it is the first to touch.
func closeDays(reader *timeindex.Reader, t expiringTenant, drone bool, due events.Intervals) (expired []*events.PointsExpired, err error) {
	closed, from, err := closedDaysFrom(reader, due[0].From)
	if err != nil {
		return nil, err
	}
	var received int64
	end := due[len(due)-1].To
	points := func(first, last int64) iter.Seq[*point.Point] {
		return func(yield func(*point.Point) bool) {
			for p := range reader.Points(max(first, from), min(last, t.cut.PointsBefore-1)) {
				if due.Has(p.Time) {
					received = max(received, p.Received)
				}
				if !yield(p) {
					return
				}
			}
		}
	}

	e, start, size := &events.PointsExpired{}, due[0].From, 0
	finish := func(to int64) {
		if e.Periods, e.Received = due.Within(events.Interval{From: start, To: to}), received; len(e.Periods) > 0 {
			expired = append(expired, e)
		}
		e, start, size = &events.PointsExpired{}, to+1, 0
	}
	for entry := range logbook.Entries(drone, t.zone, closed, points) {
		day := &entry.Day
		if !day.Closed && day.Until > t.cut.PointsBefore {
			end = min(end, day.Start-1) // a day of another zone has stretched it, so it is not over yet
		}
		if day.Start > end {
			break
		}
		if day.Closed {
			// A hold has kept these points beyond their day's closing.
			for _, period := range due.Within(day.Period()) {
				points(period.From, period.To)(func(*point.Point) bool { return true })
			}
		} else if due.Overlaps(day.Period()) {
			e.Days = append(e.Days, entry.Close())
			if size += e.Days[len(e.Days)-1].Size(); size >= bytesPerEvent {
				finish(day.Until - 1)
			}
		}
	}
	finish(end)
	return expired, nil
}

// closedDaysFrom returns the last closed day that ends before a time, and all after it. A day takes over from the one before,
// so the days after that one are worked out from the time that it also returns.
func closedDaysFrom(reader *timeindex.Reader, at int64) (closed []logbook.Entry, from int64, err error) {
	expired := reader.Retracted().Expired()
	if len(expired) == 0 {
		return nil, 0, nil
	}
	var days []events.ClosedDay
	for back := int64(2 * dayMs); ; back *= 8 {
		days = reader.ClosedDays(at-back, math.MaxInt64)
		before := slices.IndexFunc(append(slices.Clip(days), events.ClosedDay{Interval: events.Interval{To: at}}), func(day events.ClosedDay) bool { return day.To >= at })
		if before > 0 {
			days, from = days[before-1:], days[before-1].From
		}
		if before > 0 || at-back <= expired[0].From {
			closed, err = logbook.ReadClosed(days...)
			return closed, from, err
		}
	}
}
