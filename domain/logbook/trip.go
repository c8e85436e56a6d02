package logbook

import (
	"cmp"
	"slices"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

const (
	// Standing still is a stop from this long, and ends a trip on the ground from that long.
	shortestStop = minute
	parkedAfter  = 5 * minute
	// A drone that lifts off again this soon has not landed.
	bounce = 10 * second
	// Less than this on the ground is manoeuvring, or a receiver that drifts.
	shortestTrip = 100 * metre
	// A device that always reports seldom is followed across silences up to this long, if it has moved at this pace in millimetres a second.
	longestInterval, slowestInterval = 65 * minute, 1000
)

// A flight ends at a silence of over LongestGapMs, or when it has been on the ground for over BounceMs.
const (
	LongestGapMs = longestGap
	BounceMs     = bounce
)

// Trip is a flight or a journey.
type Trip struct {
	Start, End int64
	Received   int64 // when the point that began it came in
	From, To   Place // zero without a fix
	Stops      int32

	topSpeed, topHeight int32         // in hundredths
	datum               point.Reading // of topHeight, or 0 for none
	flown, landed       bool
	seldom              bool  // its last leg spans a silence
	moved               int64 // when it last got anywhere
	distance            int64
}

// DistanceM is the length of the way.
func (t *Trip) DistanceM() float64 { return metres(t.distance) }

// TopSpeed is in metres a second.
func (t *Trip) TopSpeed() float64 { return float64(t.topSpeed) / 100 }

// TopHeight is the greatest alt, or nil. A flight's is above take-off rather than absolute where its points have both.
func (t *Trip) TopHeight() *events.Height {
	if t.datum == 0 {
		return nil
	}
	return &events.Height{M: float64(t.topHeight) / 100, Ref: events.Datums[t.datum-point.HeightTakeoff]}
}

// patience is the longest silence that the trip outlasts.
func (t *Trip) patience() int64 {
	if t.seldom {
		return longestInterval
	}
	return longestGap
}

// travelled reports whether a leg that ends at a moment is part of a trip.
func (l *leg) travelled(now int64) bool {
	silence := now - l.seen
	return l.moved && (silence <= longestGap || l.seldom && silence <= longestInterval && l.distance*second >= slowestInterval*silence)
}

// overBy reports whether a point at a moment comes too late to belong to the trip.
func (t *Trip) overBy(now, lastFix int64) bool {
	return t.Start != 0 && (now-t.End > t.patience() || t.landed && now-t.End > bounce || !t.flown && lastFix-t.End >= parkedAfter)
}

func (t *Trip) counts() bool { return t.End > t.Start && (t.flown || t.distance >= shortestTrip) }

// add takes a point, and the leg that led to it. A trip that it begins starts no earlier than its day.
func (t *Trip) add(p *point.Point, way *leg, here Place, dayStart int64) {
	flying, grounded := p.Flags&point.InAir != 0, p.Flags&point.OnGround != 0
	switch {
	case grounded && (t.Start == 0 || t.landed), !flying && !grounded && !way.travelled(p.Time):
		return
	case t.Start == 0 && flying:
		*t, *way = Trip{Start: p.Time, Received: p.Received, From: here, moved: p.Time}, leg{}
	case t.Start == 0:
		// It left the anchor at once, or else it stood there until about the fix before this one.
		start := way.seen
		if start-way.from.at < shortestStop/2 {
			start = way.from.at
		}
		*t = Trip{Start: max(start, dayStart), Received: p.Received, From: way.from.Place, moved: start}
	}

	t.End, t.To, t.From, t.flown, t.landed = p.Time, here, cmp.Or(t.From, here), t.flown || flying, grounded
	speed := p.Values[point.Speed]
	if way.moved {
		if way.seen-t.moved >= shortestStop {
			t.Stops++
		}
		t.moved, t.distance, t.seldom = p.Time, t.distance+way.distance, way.seldom
		if !p.Has(point.Speed) {
			speed = way.distance * 100 / max(p.Time-way.from.at, second)
		}
	}
	t.topSpeed = max(t.topSpeed, int32(speed))
	datum := p.Alt
	if t.flown && (datum == point.HeightAMSL || datum == point.HeightWGS84) {
		if p.Has(point.HeightTakeoff) {
			datum = point.HeightTakeoff
		} else if p.Flags&point.DerivedAGL != 0 {
			datum = point.HeightAGL
		}
	}
	if height := int32(p.Values[datum]); datum != 0 && (t.datum == 0 || t.datum == datum && height > t.topHeight) {
		t.topHeight, t.datum = height, datum
	}
}

func (s *source) endTrip() {
	if s.settle(); s.trip.counts() {
		s.ended = append(s.ended, s.trip)
	}
	s.trip, s.doubt = Trip{}, nil
}

// trips lists a copy's trips, with the one under way as far as it has come.
func (s source) trips() []Trip {
	s.dropLastOutlier()
	if s.settle(); s.trip.Start == 0 {
		return s.ended
	}
	return append(slices.Clip(s.ended), s.trip)
}

func (d *Day) mayOutlast(t *Trip) bool { return d.Until-t.End <= t.patience() }

// MayHaveTrips is a quick test that is true at least when Trips lists any.
func (d *Day) MayHaveTrips() bool {
	for i := range d.sources {
		if s := &d.sources[i]; len(s.ended) > 0 || s.trip.Start != 0 || s.doubt != nil && s.doubt.trip.Start != 0 {
			return true
		}
	}
	return false
}

// MayRunOn reports whether a trip may go on past midnight. If not, Trips needs no later day.
func (d *Day) MayRunOn() bool {
	for i := range d.sources {
		if s := &d.sources[i]; d.Until-s.heard <= longestInterval && slices.ContainsFunc(s.trips(), func(t Trip) bool { return d.mayOutlast(&t) }) {
			return true
		}
	}
	return false
}

// Trips lists those that began on this day, earliest first. One that runs past midnight is followed into
// the days that later gives, which is nil for a day without points. Of two sources' trips that overlap, the longer is kept.
func (d *Day) Trips(later func(Date) *Day) []Trip {
	var begun, kept []Trip
	for _, s := range d.sources {
		for _, trip := range s.trips() {
			if trip.Start < d.Start {
				kept = append(kept, trip) // an earlier day lists it
			} else if trip = d.follow(s.name, trip, later); trip.counts() {
				begun = append(begun, trip)
			}
		}
	}
	earlier := len(kept)
	slices.SortStableFunc(begun, func(a, b Trip) int { return cmp.Compare(b.End-b.Start, a.End-a.Start) })
	for _, trip := range begun {
		if !slices.ContainsFunc(kept, func(other Trip) bool { return other.Start < trip.End && trip.Start < other.End }) {
			kept = append(kept, trip)
		}
	}
	slices.SortFunc(kept[earlier:], func(a, b Trip) int { return cmp.Compare(a.Start, b.Start) })
	return kept[earlier:]
}

// follow returns a source's trip as the last day that it reaches has it.
func (d *Day) follow(name string, trip Trip, later func(Date) *Day) Trip {
	if !d.mayOutlast(&trip) {
		return trip
	}
	if next := later(d.Date + 1); next != nil {
		if at, known := next.find(name); known {
			if trips := next.sources[at].trips(); len(trips) > 0 && trips[0].Start == trip.Start {
				return next.follow(name, trips[0], later)
			}
		}
	}
	return trip
}
