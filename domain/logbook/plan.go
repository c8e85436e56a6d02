package logbook

import (
	"cmp"
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/timetable"
)

// Plan returns the approved plan that covers most of a trip, or nil, and the times of the trip that it covers.
func (t *Trip) Plan(device *airspace.Device) (plan *airspace.Reservation, covered []timetable.Span) {
	var spans []timetable.Span
	var before *airspace.Reservation
	reservations := slices.Clone(device.ReservationsDuring(timetable.Span{From: t.Start, Until: t.End + minute}))
	slices.SortStableFunc(reservations, func(a, b *airspace.Reservation) int { return cmp.Compare(a.Plan.ID, b.Plan.ID) })
	for _, b := range reservations {
		// A change of route goes on from the plan's reservation before it.
		if !b.Change || before == nil || before.Plan.ID != b.Plan.ID {
			spans = nil
		}
		if before = b; b.Confirmed {
			if spans = append(spans, t.coveredBy(b)...); duration(spans) > duration(covered) {
				plan, covered = b, slices.Clone(spans)
			}
		}
	}
	return plan, covered
}

func (t *Trip) coveredBy(b *airspace.Reservation) (spans []timetable.Span) {
	from := t.Start
	// Points that were in before the approval were not checked against the plan.
	if approved := b.Origin.RecordedAt.UnixMilli(); approved > t.Received {
		from = max(from, approved)
	}
	for _, volume := range b.Volumes {
		if span := (timetable.Span{From: max(from, volume.From-minute), Until: min(t.End, b.ReleasedAt, b.ParkedAt, volume.Until+minute)}); span.From < span.Until {
			spans = append(spans, span)
		}
	}
	return spans
}

// PercentWithin is the share of a trip's time that a plan covered, and that lies in no deviation from it.
func (t *Trip) PercentWithin(covered, deviations []timetable.Span) float64 {
	within := duration(slices.Concat(covered, deviations)) - duration(deviations)
	return math.Round(1000*float64(within)/float64(t.End-t.Start)) / 10
}

// PercentIn is the share of a trip's time that lies in some spans.
func (t *Trip) PercentIn(spans []timetable.Span) float64 {
	return math.Round(1000-10*t.PercentWithin([]timetable.Span{{From: t.Start, Until: t.End}}, spans)) / 10
}

// duration counts the time that spans share only once. It sorts them.
func duration(spans []timetable.Span) (total int64) {
	slices.SortFunc(spans, func(a, b timetable.Span) int { return cmp.Compare(a.From, b.From) })
	var reached int64
	for _, span := range spans {
		total += max(0, span.Until-max(span.From, reached))
		reached = max(reached, span.Until)
	}
	return total
}
