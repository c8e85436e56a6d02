package airspace

import (
	"iter"
	"sort"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
)

// maxNeighbours bounds the pairs of a flight's volume and a fence or another volume near it, which a check holds in memory.
const maxNeighbours = 200_000

var errCrowded = domain.InvalidField("volumes", "taken one by one, they lie near more than %d fences and booked volumes; use fewer or smaller ones", maxNeighbours)

// obstacle is a fence layer or another flight's volume that lies near one of the flight's volumes,
// or else another flight of the same device anywhere.
type obstacle struct {
	volume int
	fence  *FenceLayer
	other  *Volume
	shape  *geo.Shape // nil for the same device, whose place makes no difference
}

// key is the kind and the id of the conflict that the obstacle would be.
func (o obstacle) key() [2]string {
	if o.fence != nil {
		return [2]string{WithFence, o.fence.FenceID}
	}
	return [2]string{WithPlan, o.other.reservation.Plan.ID}
}

// obstacles yields what lies near the flight, within reach of its windows in milliseconds.
// It compares only boxes. Shapes cost far more, so callers compare them last, with meeting.
func (f *Check) obstacles(reach int64) iter.Seq[obstacle] {
	a := f.tenant
	return func(yield func(obstacle) bool) {
		var fences []*FenceLayer
		var others []*Volume
		for i, volume := range f.volumes {
			when := timetable.Span{From: max(volume.From-reach, f.now), Until: volume.Until + reach}
			rival := func(other *Volume) bool {
				return !when.Intersect(f.spanOf(other)).Empty() && other.reservation.Plan.ID != f.planID
			}
			fences, others = a.keepOut.Search(volume.Shape.Box(), fences[:0]), a.reserved.Search(volume.Shape.Box().Widen(f.gap().SidewaysM), others[:0])
			for _, fence := range fences {
				if fence.Binds(f.device, f.now) && !when.Intersect(fence.Span).Empty() && !yield(obstacle{volume: i, fence: fence, shape: fence.Shape}) {
					return
				}
			}
			for _, other := range others {
				if other.reservation.DeviceID != f.device.ID && rival(other) && !yield(obstacle{volume: i, other: other, shape: other.Shape}) {
					return
				}
			}
			for _, reservation := range f.device.held {
				for _, other := range reservation.Volumes {
					if rival(other) && !yield(obstacle{volume: i, other: other}) {
						return
					}
				}
			}
		}
	}
}

// spanOf is the time of another flight's volume, with the gap that it is owed.
func (f *Check) spanOf(other *Volume) timetable.Span {
	if other.reservation.DeviceID == f.device.ID {
		return other.Span
	}
	gap := f.gap().Seconds * 1000
	return timetable.Span{From: other.From - gap, Until: other.Until + gap}
}

func (f *Check) crowded(reach int64) bool {
	count := 0
	for range f.obstacles(reach) {
		if count++; count > maxNeighbours {
			return true
		}
	}
	return false
}

// meeting reports whether an obstacle shares ground with its volume, and gives a place in both.
// Another flight of the same device always meets it, and has no place.
func (f *Check) meeting(o obstacle) (place *[2]float64, met bool) {
	if o.shape == nil {
		return nil, true
	}
	pair := [2]*geo.Shape{f.volumes[o.volume].Shape, o.shape}
	place, known := f.meetings[pair]
	if !known {
		gapM := 0.0
		if o.other != nil {
			gapM = f.gap().SidewaysM
		}
		if at, met := pair[0].Within(pair[1], gapM); met {
			place = new(geo.LngLat(at))
		}
		f.meetings[pair] = place
	}
	return place, place != nil
}

const (
	week = int64(7 * 24 * time.Hour / time.Millisecond)
	// longestByWeek is the longest span for which a schedule is worked out week by week.
	longestByWeek = 8 * week
)

type fenceWeek struct {
	fence *FenceLayer
	week  int64
}

// busy returns a stretch in which an obstacle is in force and that overlaps its volume, once that is shifted
// by some milliseconds. It is empty when there is none. The past does not count.
func (f *Check) busy(o obstacle, shift int64) timetable.Span {
	volume := f.volumes[o.volume]
	when := timetable.Span{From: max(volume.From+shift, f.now), Until: volume.Until + shift}
	var whole timetable.Span
	if o.fence != nil {
		whole = o.fence.Span
	} else {
		whole = f.spanOf(o.other)
	}
	switch when = when.Intersect(whole); {
	case when.Empty():
		return when
	case o.fence == nil || len(o.fence.Schedule) == 0:
		return whole
	case when.Until-when.From > longestByWeek:
		return o.fence.Schedule.First(when)
	}
	// All of the volumes ask about the same few weeks, so each is worked out once.
	for number := when.From / week; number*week < when.Until; number++ {
		stretches, known := f.weeks[fenceWeek{o.fence, number}]
		if !known {
			stretches = o.fence.Schedule.All(whole.Intersect(timetable.Span{From: number * week, Until: (number + 1) * week}))
			f.weeks[fenceWeek{o.fence, number}] = stretches
		}
		i := sort.Search(len(stretches), func(i int) bool { return stretches[i].Until > when.From })
		if i < len(stretches) && stretches[i].From < when.Until {
			return stretches[i]
		}
	}
	return timetable.Span{}
}
