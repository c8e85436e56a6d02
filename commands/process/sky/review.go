package sky

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/proximity"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/timeindex"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	// Reviews take about a tenth of one core, so that a backlog does not slow what flies now.
	restPerWork, longestRest = 9, 10 * time.Second
	minutesPerReview         = 10
	// mostFixes bounds the memory of a review, at about 70 MB. One that meets more is done in two halves.
	mostFixes = 1_000_000
	// mostCells is where an area is no longer worth keeping, and a minute is reviewed everywhere.
	mostCells = 1024
)

// reviews is the past that has to be looked at again, because fixes came out of order or were retracted.
type reviews struct {
	wake        await.Nudge
	minutes     map[int64]*review
	underWay    []int64
	retractions []retraction
}

// review is where, in one minute, such fixes lay. Both sets are nil for everywhere.
type review struct{ late, around proximity.Area }

func (r *reviews) note(f *proximity.Fix) {
	key := f.Time / minuteMs
	m := r.minutes[key]
	if m == nil {
		m = &review{proximity.Area{}, proximity.Area{}}
		r.minutes[key] = m
	}
	if m.late == nil {
		return
	}
	cell := proximity.AreaCell(f)
	if _, known := m.late[cell]; !known {
		if m.late[cell] = struct{}{}; len(m.late) > mostCells {
			*m = review{}
		} else {
			m.around.Surround(f)
		}
	}
}

func (r *reviews) list() (minutes []int64, retractions []retraction) {
	return slices.AppendSeq(slices.Clone(r.underWay), maps.Keys(r.minutes)), slices.Clone(r.retractions)
}

func (r *reviews) restore(s state) {
	for _, key := range s.Minutes {
		r.minutes[key] = new(review)
	}
	r.retractions = append(s.Retractions, r.retractions...)
}

// take removes the newest minutes that follow each other, since those matter most.
func (r *reviews) take() (area proximity.Area) {
	area, r.underWay = proximity.Area{}, nil
	for key := slices.Max(slices.Collect(maps.Keys(r.minutes))); r.minutes[key] != nil && len(r.underWay) < minutesPerReview; key-- {
		if r.minutes[key].around == nil {
			area = nil
		} else if area != nil {
			maps.Copy(area, r.minutes[key].around)
		}
		r.underWay = append(r.underWay, key)
		delete(r.minutes, key)
	}
	return area
}

func (t *tenant) runReviews(ctx context.Context) {
	for {
		select {
		case <-t.reviews.wake:
		case <-ctx.Done():
			return
		}
		for t.reviewNext(ctx) && ctx.Err() == nil {
			t.wake.Send() // to save that it is done
		}
	}
}

func (t *tenant) reviewNext(ctx context.Context) (found bool) {
	var find func(context.Context) ([]proximity.Report, error)
	t.mu.Lock()
	r := &t.reviews
	done := func() { r.underWay = nil }
	if len(r.retractions) > 0 {
		retracted := r.retractions[0]
		find, done = func(ctx context.Context) ([]proximity.Report, error) { return t.disproved(ctx, retracted) }, func() { r.retractions = r.retractions[1:] }
	} else if len(r.minutes) > 0 {
		area := r.take()
		from, to := slices.Min(r.underWay)*minuteMs, (slices.Max(r.underWay)+1)*minuteMs-1
		find = func(ctx context.Context) ([]proximity.Report, error) {
			return t.encounters(ctx, from, to+proximity.LeadMs, area)
		}
	}
	t.mu.Unlock()
	if find == nil {
		return false
	}
	await.Success(ctx, "compare late fixes", func(ctx context.Context) error {
		reports, err := t.inTurn(ctx, find)
		if err == nil && len(t.record(ctx, reports)) > 0 {
			err = errors.New("some encounters could not be recorded")
		}
		return err
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	if ctx.Err() == nil {
		done()
	}
	return true
}

// inTurn runs one tenant's review at a time, and keeps the next waiting for a rest.
func (t *tenant) inTurn(ctx context.Context, find func(context.Context) ([]proximity.Report, error)) ([]proximity.Report, error) {
	select {
	case t.reviewing <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	began := time.Now()
	defer func() { time.AfterFunc(min(restPerWork*time.Since(began), longestRest), func() { <-t.reviewing }) }()
	if err := t.saveIndex(ctx); err != nil {
		return nil, err
	}
	return find(ctx)
}

// encounters replays a period within an area, which is nil for everywhere.
func (t *tenant) encounters(ctx context.Context, from, to int64, area proximity.Area) ([]proximity.Report, error) {
	fixes, whole, err := t.read(ctx, from-proximity.LeadMs, to, area)
	if err != nil {
		return nil, err
	} else if !whole {
		if middle := from + (to-from)/2; to-from > proximity.LeadMs/4 {
			first, err := t.encounters(ctx, from, middle, area)
			second, secondErr := t.encounters(ctx, middle+1, to, area)
			return append(first, second...), errors.Join(err, secondErr)
		}
	}
	a, past := t.registry.State(t.id), t.registry.Past(ctx, t.id)
	// Few devices have an encounter, so only theirs are looked up for retractions. Without those points, others may have one.
	for looked := map[string]bool{}; ; {
		reports, before := proximity.Replay(a, past, fixes), len(fixes)
		for _, report := range reports {
			if !looked[report.DeviceID] && report.Type == events.Proximity {
				looked[report.DeviceID] = true
				if fixes, err = t.withoutRetracted(ctx, fixes, report.DeviceID, from-proximity.LeadMs, to); err != nil {
					return nil, err
				}
			}
		}
		if len(fixes) == before {
			// The first fixes of the lead have no course yet.
			return slices.DeleteFunc(reports, func(r proximity.Report) bool { return r.Last < from }), past.Err
		}
	}
}

// read stops at mostFixes.
func (t *tenant) read(ctx context.Context, from, to int64, area proximity.Area) (fixes []proximity.Fix, whole bool, err error) {
	stretches, err := t.stretchesOf(ctx, from, to)
	var e events.PointsRecorded
	for i := 0; i < len(stretches) && err == nil && len(fixes) < mostFixes; i++ {
		_, _, err = store.ReadWhile(ctx, t.log, events.Mark{Position: stretches[i].After}, events.KindsOf(events.TelemetryKind), func(r *events.Record) (bool, error) {
			if id, _ := r.Stream.Split(); id == t.id {
				eachFix(&e, r, func(f proximity.Fix) {
					if from <= f.Time && f.Time <= to && area.Has(&f) {
						fixes = append(fixes, f)
					}
				})
			}
			return r.Position.Before(stretches[i].Through) && len(fixes) < mostFixes, nil
		})
	}
	return fixes, len(fixes) < mostFixes, err
}

func (t *tenant) withoutRetracted(ctx context.Context, fixes []proximity.Fix, deviceID string, from, to int64) ([]proximity.Fix, error) {
	reader, err := timeindex.Open(ctx, t.log, events.TelemetryKind.Stream(t.id, deviceID), nil)
	if err != nil || !slices.ContainsFunc(reader.Retracted().Retractions, func(r events.PointsRetracted) bool { return r.From <= to && from <= r.To }) {
		return fixes, unlessUnreadable(err)
	}
	kept := map[[2]int64]bool{}
	for p := range reader.Points(from, to) {
		kept[[2]int64{p.Time, p.Received}] = true
	}
	return slices.DeleteFunc(fixes, func(f proximity.Fix) bool { return f.DeviceID() == deviceID && !kept[[2]int64{f.Time, f.Received}] }), reader.Err()
}

// disproved finds the encounters of a device, and of those whom it met, that the points which are left no longer show.
func (t *tenant) disproved(ctx context.Context, r retraction) (reports []proximity.Report, err error) {
	suspects, err := t.recorded(ctx, r.DeviceID, r.From, min(r.To, math.MaxInt64-proximity.LeadMs)+proximity.LeadMs)
	// The other's alert may reach further, to an aircraft that was really there. So each is judged over its own time.
	for _, own := range suspects {
		if own.OtherKind == events.RegisteredDrone {
			theirs, failure := t.recorded(ctx, own.OtherID, own.First, own.Until)
			suspects, err = append(suspects, theirs...), errors.Join(err, failure)
		}
	}
	for i := 0; i < len(suspects) && err == nil; i++ {
		var left []proximity.Report
		suspect := suspects[i]
		left, err = t.encounters(ctx, suspect.First, suspect.Until, nil)
		if !slices.ContainsFunc(left, func(e proximity.Report) bool { return e.DeviceID == suspect.DeviceID && e.First <= suspect.Until }) {
			suspect.Stage = alerting.Disproved
			reports = append(reports, suspect)
		}
	}
	return reports, err
}

// recorded returns a device's incidents of proximity that stand in a period.
func (t *tenant) recorded(ctx context.Context, deviceID string, from, to int64) (reports []proximity.Report, err error) {
	reader, err := timeindex.Open(ctx, t.log, events.TelemetryKind.Stream(t.id, deviceID), nil)
	if err != nil {
		return nil, unlessUnreadable(err)
	}
	incidents := map[int64]events.Incident{}
	for _, e := range reader.Records(from, to) {
		if changed, ok := e.(*events.IncidentChanged); ok {
			incidents[changed.Number] = changed.Incident
		}
	}
	for _, i := range incidents {
		if i.Type == events.Proximity && !i.Superseded {
			spell := alerting.Encounter{Breach: i.Breach, Evidence: i.Evidence, First: i.First, Until: max(i.Last, i.ClearedAt)}
			reports = append(reports, proximity.Report{DeviceID: deviceID, Encounter: spell})
		}
	}
	return reports, reader.Err()
}

// unlessUnreadable lets a review go on past a stream that this release cannot read. The recorder reports that.
func unlessUnreadable(err error) error {
	if _, unreadable := errors.AsType[*events.UnreadableError](err); unreadable {
		return nil
	}
	return err
}
