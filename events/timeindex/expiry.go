package timeindex

import (
	"cmp"
	"iter"
	"slices"

	"github.com/skyledger/skyledger/events"
)

// Readers take an expired period for an erased one. Each day adds to it, so the periods are joined, and stand first
// among the retractions with revision 0.

// expiries is how many of the retractions are expired periods.
func (r *Retracted) expiries() int {
	count := 0
	for count < len(r.Revisions) && r.Revisions[count] == 0 {
		count++
	}
	return count
}

// Expired returns the periods whose points have expired, earliest first.
func (r Retracted) Expired() (periods events.Intervals) {
	for _, e := range r.Retractions[:r.expiries()] {
		periods = append(periods, events.Interval{From: e.From, To: e.To})
	}
	return periods
}

func (r *Retracted) noteExpiry(e *events.PointsExpired) {
	var joined events.PointsExpired
	for _, period := range slices.SortedFunc(slices.Values(append(r.Expired(), e.Periods...)), func(a, b events.Interval) int { return cmp.Compare(a.From, b.From) }) {
		if last := len(joined.Periods) - 1; last >= 0 && period.From <= joined.Periods[last].To+1 {
			joined.Periods[last].To = max(joined.Periods[last].To, period.To)
		} else {
			joined.Periods = append(joined.Periods, period)
		}
	}
	count := r.expiries()
	r.Retractions = slices.Concat(joined.Retractions(), r.Retractions[count:])
	r.Revisions = slices.Concat(make([]int64, len(joined.Periods)), r.Revisions[count:])
}

// Newest returns the greatest device time that the stream has held, or 0. For erased points, it is the end of their period.
func (x *Indexed) Newest() int64 {
	newest := x.index.whole[liveTimes].to
	for _, e := range x.Retractions[x.expiries():] {
		if e.Erased {
			newest = max(newest, e.To)
		}
	}
	return newest
}

// Revision is the length of the stream that the reader sees.
func (r *Reader) Revision() int64 { return r.loaded.Revision }

// Expiries yields, by revision, each PointsExpired that has closed a day which reaches into a period.
func (r *Reader) Expiries(from, to int64) iter.Seq2[int64, *events.PointsExpired] {
	wanted := func(day events.ClosedDay) bool { return day.Overlaps(events.Interval{From: from, To: to}) }
	return func(yield func(int64, *events.PointsExpired) bool) {
		if r.loaded.expiries() == 0 {
			return
		}
		for numbers := range slices.Chunk(r.tree.search(interval{from, to}, incidentTimes), leavesAtOnce) {
			for record, e := range r.contents(numbers...) {
				if e, ok := e.(*events.PointsExpired); ok && slices.ContainsFunc(e.Days, wanted) && !yield(record.Revision, e) {
					return
				}
			}
		}
	}
}

// ClosedDays returns those that reach into a period, earliest first.
func (r *Reader) ClosedDays(from, to int64) (days []events.ClosedDay) {
	for _, e := range r.Expiries(from, to) {
		days = append(days, e.Days...)
	}
	slices.SortFunc(days, events.CompareClosedDays)
	return slices.DeleteFunc(days, func(day events.ClosedDay) bool { return day.To < from || day.From > to })
}
