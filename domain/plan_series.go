package domain

import (
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
)

const (
	maxSeriesDays  = 366
	maxSeriesBytes = 8 << 20
)

// Repeat says on which days a flight is made: those days of the week, or else all, from its own through a date.
type Repeat struct {
	Days  []string
	Until string
}

// Occurrence is one day's plan of a series.
type Occurrence struct {
	ID     string
	Flight events.Flight
}

// Occurrences returns a flight for each day, at the same time on the tenant's wall clock.
func (r Repeat) Occurrences(seriesID string, flight events.Flight, policy events.Policy) (all []Occurrence, err error) {
	zone, err := timetable.Zone(policy.TimeZone)
	if err != nil {
		return nil, err
	}
	last, err := time.ParseInLocation(time.DateOnly, r.Until, zone)
	if err != nil {
		return nil, InvalidField("repeat.until", "must be a date, such as 2030-05-31")
	} else if room := MaxIDLength - len("."+time.DateOnly); len(seriesID) > room {
		return nil, InvalidField("id", "may have %d characters with repeat, since each day's plan adds its date", room)
	}
	start, _ := windowOf(flight)
	size := 0
	for day := 0; start.In(zone).AddDate(0, 0, day).Before(last.AddDate(0, 0, 1)); day++ {
		begins := start.In(zone).AddDate(0, 0, day)
		if day == maxSeriesDays {
			return nil, InvalidField("repeat.until", "may lie %d days after the first flight at most", maxSeriesDays-1)
		} else if len(r.Days) > 0 && !slices.Contains(r.Days, strings.ToLower(begins.Format("Mon"))) {
			continue
		}
		one := flight
		one.SeriesID, one.Volumes = seriesID, slices.Clone(flight.Volumes)
		for i := range one.Volumes {
			v := &one.Volumes[i]
			v.Start, v.End, size = v.Start.Add(begins.Sub(start)), v.End.Add(begins.Sub(start)), size+len(v.Geometry.Coordinates)+200
		}
		if all = append(all, Occurrence{seriesID + "." + begins.Format(time.DateOnly), one}); size > maxSeriesBytes {
			return nil, InvalidField("repeat", "all of the days' volumes may take %d MiB; ask for fewer days", maxSeriesBytes>>20)
		}
	}
	if all == nil {
		return nil, InvalidField("repeat", "none of its days lies between the flight's own, %s, and until", start.In(zone).Format(time.DateOnly))
	}
	return all, nil
}
