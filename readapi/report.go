package readapi

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/logbook"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/sheet"
	"github.com/skyledger/skyledger/projections"
)

func (r *Reads) routeReports(api *rest.API) {
	routeReport(r, api, get("reportMileage", "/reports/mileage", "Mileage by day and device", watchers...), r.mileage)
	routeReport(r, api, get("reportTrips", "/reports/trips", "Flights and trips", watchers...), r.trips)
	routeReport(r, api, get("reportVisits", "/reports/visits", "Visits to places, in the order of arrival", watchers...), r.visits)
	routeReport(r, api, get("reportTracks", "/reports/tracks", "Find tracks by driver, order or another tag", watchers...), r.taggedTracks)
	routeReport(r, api, get("reportFlightHours", "/reports/flight-hours", "Flight hours by drone or pilot", watchers...), r.flightHours)
	routeReport(r, api, get("reportTotals", "/reports/totals", "Mileage and hours by device, group, driver or month", watchers...), r.totals)
	routeReport(r, api, get("reportActiveDevices", "/reports/active-devices", "How many devices reported on each day", watchers...), r.activeDevices)
	routeReport(r, api, get("reportRanking", "/reports/ranking", "Each day's leading devices, by a counter or by mileage", watchers...), r.ranking)
	routeReport(r, api, get("reportPlans", "/reports/plans", "Plans by status", watchers...), r.planCounts)
	routeReport(r, api, get("reportApprovers", "/reports/approvers", "Each approver's decisions, and how long they took", domain.Overseers...).WholeTenant(), r.approvers)
	routeReport(r, api, get("reportAlerts", "/reports/alerts", "Alerts by time, type, fence or device", watchers...), r.alertCounts)
	routeReport(r, api, get("listMetrics", "/devices/{id}/metrics", "The latest value of each of a device's metrics", watchers...), r.latestMetrics)
	routeReport(r, api, get("getMetricHistory", "/devices/{id}/metrics/history", "A device's metrics in buckets of time", watchers...), r.metricHistory)
	routeReport(r, api, get("listSources", "/devices/{id}/sources", "The last report and the rate of each of a device's sources", watchers...), r.sources)
	routeReport(r, api, get("listAlarms", "/devices/{id}/alarms", "A device's last alerts, newest first", watchers...), r.lastAlarms)
}

// Reported is the parameters of every report.
type Reported struct {
	Paged
	Format     string `query:"format" default:"json" enum:"json,csv" doc:"A CSV file holds the whole report, whatever the limit."`
	FormerZone bool   `query:"formerZone" doc:"With after, do not wait until a new time zone has reached every device."`
}

func (p *Reported) reported() *Reported { return p }

// needsOneZone keeps the promise of after: the write that it names may be a change of the time zone.
func (p *Reported) needsOneZone() bool { return !p.After.IsZero() && !p.FormerZone }

// ReportList is a page of a report.
type ReportList[T any] struct {
	PeriodList[T]
	ZoneChange
}

// ZoneChange is the part of a report that says how far a change of the time zone has to go.
type ZoneChange struct {
	InFormerZone int `json:"devicesInFormerZone,omitempty" doc:"How many of the tenant's devices still have their days cut in its former time zone."`
}

// Dates is a range of days in the tenant's time zone.
type Dates struct {
	From string `query:"from" format:"date" doc:"Such as 2030-05-01. Without it, from the beginning."`
	To   string `query:"to" format:"date" doc:"Likewise. Both days are included."`
}

func (d *Dates) bounds() (from, to logbook.Date, err error) {
	from, fromErr := logbook.ParseDate(cmp.Or(d.From, "1970-01-01"))
	to, toErr := logbook.ParseDate(cmp.Or(d.To, "9999-12-31"))
	if err = cmp.Or(fromErr, toErr); err == nil && to < from {
		err = domain.InvalidField("to", "lies before from")
	}
	return from, to, err
}

// moments returns the first and the last.
func (d *Dates) moments(zone *time.Location) (first, last time.Time, err error) {
	from, to, err := d.bounds()
	return time.UnixMilli(from.Start(zone)), time.UnixMilli((to + 1).Start(zone) - 1), err
}

// DatesOrTimes is a period for a report that does not go by days.
type DatesOrTimes struct {
	From string `query:"from" maxLength:"64" doc:"A date in the tenant's time zone, RFC 3339 or epoch milliseconds."`
	To   string `query:"to" maxLength:"64" doc:"Likewise. Both ends are included."`
}

func (d *DatesOrTimes) interval(zone *time.Location) (events.Interval, error) {
	from, fromErr := dateOrTime("from", cmp.Or(d.From, "0"), zone, false)
	to, toErr := dateOrTime("to", cmp.Or(d.To, "9999-12-31"), zone, true)
	return events.Interval{From: from.UnixMilli(), To: to.UnixMilli()}, cmp.Or(fromErr, toErr, CheckPeriod(from, to))
}

// dateOrTime reads one end of a period. A date stands for its first moment, or for its last.
func dateOrTime(field, text string, zone *time.Location, last bool) (time.Time, error) {
	var m Moment
	if date, err := logbook.ParseDate(text); err == nil && last {
		return time.UnixMilli((date + 1).Start(zone) - 1), nil
	} else if err == nil {
		return time.UnixMilli(date.Start(zone)), nil
	} else if m.UnmarshalText([]byte(text)) != nil {
		return m.at, domain.InvalidField(field, "%q is not a date, an RFC 3339 time with its zone, or epoch milliseconds", text)
	}
	return m.at, nil
}

// asker is who a report is for, and where its page begins.
type asker struct {
	*domain.Caller
	Fresh
	from       place // a report may leave out the items that lie before this Rank and ID
	zone       *time.Location
	priorities map[string]int
	gaps       Gaps       // set by a report that is made of points
	change     ZoneChange // set by one that is made of days
	// oneZone has a report wait for all days to be cut in the tenant's time zone.
	oneZone bool
	awaited []projections.Handle
}

// freshOnce returns what a view must show, for a report that reads it again and again. Only its first read has to wait for that.
func (a *asker) freshOnce(view projections.Handle) Fresh {
	if slices.Contains(a.awaited, view) {
		return Fresh{}
	}
	a.awaited = append(a.awaited, view)
	return a.Fresh
}

func (a *asker) local(ms int64) time.Time { return time.UnixMilli(ms).In(a.zone) }

// emitter takes a report's items in order, each with a place that it may share with its neighbours.
// The report stops at its first error.
type emitter[T any] func(item T, at place) error

// routeReport adds a list of flat items that can also be had as CSV.
func routeReport[T, Q any, P interface {
	*Q
	reported() *Reported
}](r *Reads, api *rest.API, route rest.Route, report func(context.Context, *asker, P, emitter[T]) error) {
	route.Answer = rest.SchemaOf[ReportList[T]](api)
	rest.Register(api, route.Heavy().RecordedAsFile().Sending(sheet.ContentType), func(ctx context.Context, caller *domain.Caller, query *Q) (*reportFile, error) {
		in := P(query).reported()
		var groupErr error
		if narrowed, is := any(query).(interface{ grouped() Grouped }); is {
			caller, groupErr = r.within(caller, narrowed.grouped())
		}
		who, err := r.askerFor(caller, in)
		if err = cmp.Or(groupErr, err); err != nil {
			return nil, err
		}
		run := func(emit emitter[T]) error { return report(ctx, who, query, emit) }
		var file *reportFile
		if in.Format != "csv" {
			if file, err = reportPage(who.from, in.Limit, run); err == nil {
				file.Body = addFields(who.gaps.addTo(file.Body), who.change)
			}
		} else if file, err = reportSheet(path.Base(route.Path), run); err == nil {
			if file.Removed = who.gaps.header(); who.change.InFormerZone > 0 {
				file.InFormerZone = strconv.Itoa(who.change.InFormerZone)
			}
		}
		return file, err
	})
}

func (r *Reads) askerFor(caller *domain.Caller, in *Reported) (*asker, error) {
	tenant := r.Registry.State(caller.Tenant).Tenant
	from, cursorErr := in.place()
	if in.Format == "csv" {
		from = place{}
	}
	zone, err := timetable.Zone(tenant.TimeZone)
	return &asker{caller, in.Fresh, from, zone, tenant.SourcePriorities, Gaps{}, ZoneChange{}, in.needsOneZone(), nil}, cmp.Or(cursorErr, err)
}

// emitAll is for a report that is worked out whole for each page.
func emitAll[T any](items []T, at place, emit emitter[T]) error {
	for _, item := range items {
		if err := emit(item, at); err != nil {
			return err
		}
	}
	return nil
}

func seconds(ms int64) float64 { return float64(ms) / 1000 }
