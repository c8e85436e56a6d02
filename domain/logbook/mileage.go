package logbook

import (
	"cmp"
	"slices"
	"strings"
)

// The methods of measuring.
const (
	ByOdometer = "odometer"
	ByTrack    = "track"
)

// tally is what one way of measuring has come to in a day.
type tally struct {
	// After whole days of silence, distance begins below zero, by what those days show from other readings.
	// The step that bridges the silence makes up for that, so that nothing is shown twice.
	distance         int64
	readings, faults int32
}

// next begins the tally of a later day. Shown is the most that this day can show.
func (t tally) next(shown int64) tally {
	if t.readings > 0 {
		shown = 0
	}
	return tally{distance: min(t.distance, 0) - shown}
}

// resume follows a reading that was believed. What its step has not made up for is not taken from later ones.
func (t *tally) resume() { t.distance = max(t.distance, 0) }

// measured returns a copy's mileage, by the better of its methods.
func (s source) measured() (measured tally, method string) {
	s.settle()
	if measured, method = s.track.tally, ByTrack; s.odometer != nil && s.odometer.readings > 0 {
		measured, method = s.odometer.tally, ByOdometer
	}
	measured.resume()
	return measured, method
}

// Candidate is a day's mileage as one source tells it.
type Candidate struct {
	Source    string  `json:"source" doc:"Empty for points that name none."`
	DistanceM float64 `json:"distanceM"`
	Method    string  `json:"method" enum:"odometer,track"`
	Priority  int     `json:"priority"`
	Readings  int     `json:"readings" doc:"Of the odometer, or fixes."`
	Faults    int     `json:"faults" doc:"Readings that were left out as resets, absurd steps or jumps."`
}

// criteria decide an election, one after another. The better candidate compares lower.
var criteria = []struct {
	reason  string
	compare func(a, b *Candidate) int
}{
	{"priority", func(a, b *Candidate) int { return cmp.Compare(b.Priority, a.Priority) }},
	{"odometer", func(a, b *Candidate) int { return strings.Compare(a.Method, b.Method) }},
	{"fewer_faults", func(a, b *Candidate) int { return cmp.Compare(a.faultPercent(), b.faultPercent()) }},
	{"more_readings", func(a, b *Candidate) int { return cmp.Compare(b.Readings, a.Readings) }},
	{"name", func(a, b *Candidate) int { return strings.Compare(a.Source, b.Source) }},
}

// faultPercent is rounded down, so that one bad fix in thousands does not lose to a source that has hardly reported.
func (c *Candidate) faultPercent() int { return 100 * c.Faults / c.Readings }

func contest(a, b *Candidate) (order int, reason string) {
	for _, criterion := range criteria {
		if order = criterion.compare(a, b); order != 0 {
			return order, criterion.reason
		}
	}
	return 0, ""
}

// Mileage ranks the sources that measured any, and says why the first beat the second.
func (d *Day) Mileage(priorities map[string]int) (ranked []Candidate, reason string) {
	for _, s := range d.sources {
		if measured, method := s.measured(); measured.readings > 0 {
			ranked = append(ranked, Candidate{s.name, metres(measured.distance), method, priorities[s.name], int(measured.readings), int(measured.faults)})
		}
	}
	if len(ranked) < 2 {
		return ranked, "only_source"
	}
	slices.SortFunc(ranked, func(a, b Candidate) int {
		order, _ := contest(&a, &b)
		return order
	})
	_, reason = contest(&ranked[0], &ranked[1])
	return ranked, reason
}

// metres rounds to the centimetre.
func metres(distance int64) float64 { return float64((distance+5)/10) / 100 }
