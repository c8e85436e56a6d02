package zonefile

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
)

// How far the world's clocks run from UTC.
const furthestAhead, furthestBehind = 14 * time.Hour, 12 * time.Hour

var weekdays = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}

// applicability is a time in which a zone holds, in either standard.
type applicability struct {
	Permanent                  text
	StartDateTime, EndDateTime text
	Schedule, DailyPeriod      oneOrMore[dailyPeriod]
}

type dailyPeriod struct {
	Day                                      oneOrMore[text]
	StartTime, EndTime, StartEvent, EndEvent text
}

// schedule makes the zone hold during any of the stated times.
func (z *zone) schedule(stated []applicability) error {
	var periods []events.Period
	for _, a := range stated {
		if a.Permanent.word() == "YES" {
			return nil
		}
		start, end, err := z.datesOf(&a)
		if err != nil {
			return err
		}
		daily := slices.Concat(a.Schedule, a.DailyPeriod)
		if len(daily) == 0 {
			daily = []dailyPeriod{{}}
		}
		for _, d := range daily {
			period := z.periodOf(&d)
			if period.Start, period.End = start, end; allDay(period) && start.IsZero() && end.IsZero() {
				return nil
			}
			periods = append(periods, period)
		}
	}
	if periods != nil {
		z.holdDuring(periods)
	}
	return nil
}

func allDay(p events.Period) bool { return p.Days == nil && p.From == "" }

// holdDuring bounds the fence by its periods, and keeps those that say more than the bounds do.
func (z *zone) holdDuring(periods []events.Period) {
	t := &z.terms
	t.Schedule = periods
	t.Start = slices.MinFunc(periods, func(a, b events.Period) int { return a.Start.Compare(b.Start) }).Start
	if t.Start.IsZero() {
		return // it starts at its creation, which an end in the past may not precede
	}
	if !slices.ContainsFunc(periods, func(p events.Period) bool { return p.End.IsZero() }) {
		t.End = slices.MaxFunc(periods, func(a, b events.Period) int { return a.End.Compare(b.End) }).End
	}
	if len(periods) == 1 && allDay(periods[0]) {
		t.Schedule = nil
	}
}

func (z *zone) datesOf(a *applicability) (start, end time.Time, err error) {
	start, latestStart, err := a.StartDateTime.moment("startDateTime")
	if err != nil {
		return start, end, err
	}
	earliestEnd, end, err := a.EndDateTime.moment("endDateTime")
	if !start.Equal(latestStart) || !end.Equal(earliestEnd) {
		z.warn("its dates have no time zone, and were widened to hold in any")
	}
	return start, end, err
}

// moment returns the earliest and the latest time that the text can mean. Both are zero when it is empty.
func (t text) moment(field string) (earliest, latest time.Time, err error) {
	if t == "" {
		return earliest, latest, nil
	}
	if at, ok := t.parse(time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700"); ok {
		return at, at, nil
	}
	if at, ok := t.parse("2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime); ok {
		return at.Add(-furthestAhead), at.Add(furthestBehind), nil
	}
	if day, ok := t.parse(time.DateOnly); ok {
		return day.Add(-furthestAhead), day.AddDate(0, 0, 1).Add(furthestBehind), nil
	}
	return earliest, latest, domain.InvalidField(field, "%.60q is not a date and time, such as 2030-05-01T08:00:00Z", t)
}

func (t text) parse(layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if at, err := time.Parse(layout, string(t)); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// periodOf returns a period that always holds for one that a schedule cannot express.
func (z *zone) periodOf(d *dailyPeriod) (p events.Period) {
	for _, stated := range d.Day {
		day := strings.ToLower(string(stated))
		if !slices.Contains(weekdays, day) {
			if p.Days = nil; day != "any" && day != "" {
				z.warn("%.40q is not a day of the week, and was read as every day", stated)
			}
			break
		}
		if !slices.Contains(p.Days, day) {
			p.Days = append(p.Days, day)
		}
	}
	if d.StartTime+d.EndTime+d.StartEvent+d.EndEvent == "" {
		return p
	}

	from, hasFrom := d.StartTime.clock()
	to, hasTo := d.EndTime.clock()
	if !hasFrom || !hasTo || d.StartEvent+d.EndEvent != "" {
		z.warn("its daily hours follow the sun or are not times with a zone, so it holds at all hours")
		return events.Period{}
	}
	p.TimeZone, p.From, p.To = from.Format("-07:00"), from.Format(time.TimeOnly), to.In(from.Location()).Format(time.TimeOnly)
	if strings.HasPrefix(p.To, "23:59") { // meant as the end of the day
		p.To = "24:00"
	}
	return p
}

func (t text) clock() (time.Time, bool) {
	if rest, midnight := strings.CutPrefix(string(t), "24:00"); midnight {
		t = text("00:00" + rest)
	}
	return t.parse("15:04:05Z07:00", "15:04Z07:00")
}

// seasons reads windows that come each year, such as {"from": "04-15", "to": "07-31"}.
func (z *zone) seasons(windows json.RawMessage) {
	var stated []struct{ From, To string }
	readable := json.Unmarshal(windows, &stated) == nil
	var periods []events.Period
	for _, w := range stated {
		period := events.Period{FirstDay: w.From, LastDay: w.To}
		periods = append(periods, period)
		period.TimeZone = "UTC" // any will do for the check
		_, err := timetable.Of([]events.Period{period})
		readable = readable && err == nil && w.From != "" && w.To != ""
	}
	if !readable {
		z.warn("its windows are not from and to as month and day, so it holds all year")
		return
	}
	z.terms.Schedule = periods
}
