package readapi

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/logbook"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/projections/fleet"
	"github.com/skyledger/skyledger/projections/history"
	"github.com/skyledger/skyledger/projections/resources"
	"github.com/skyledger/skyledger/registry"
)

type tripQuery struct {
	FleetReport
	Kind     string `query:"kind" enum:"flight,trip"`
	PilotID  string `query:"pilotId"`
	DriverID string `query:"driverId" doc:"Whom the device was assigned to when the trip began."`
}

func (q *tripQuery) takes(t *plannedTrip) bool {
	return (q.PilotID == "" || q.PilotID == t.pilotID) && (q.DriverID == "" || q.DriverID == t.driverID)
}

type tripSummary struct {
	DeviceID          string       `json:"deviceId"`
	Kind              string       `json:"kind" enum:"flight,trip" doc:"A drone's is a flight."`
	Start             time.Time    `json:"start"`
	End               time.Time    `json:"end" doc:"So far, if it still goes on."`
	DurationS         float64      `json:"durationS"`
	DistanceM         float64      `json:"distanceM"`
	TopSpeed          float64      `json:"topSpeed"`
	TopHeightM        *float64     `json:"topHeightM,omitempty"`
	HeightRef         events.Datum `json:"heightRef,omitempty"`
	Stops             int          `json:"stops"`
	StartLng          *float64     `json:"startLng,omitempty"`
	StartLat          *float64     `json:"startLat,omitempty"`
	EndLng            *float64     `json:"endLng,omitempty"`
	EndLat            *float64     `json:"endLat,omitempty"`
	PlanID            string       `json:"planId,omitempty"`
	PilotID           string       `json:"pilotId,omitempty" doc:"The plan's, or else the imported log's."`
	WithinPlanPercent *float64     `json:"withinPlanPercent,omitempty" doc:"Of its time. Time that was not checked does not count as within. Absent if none was checked."`
	NotCheckedPercent float64      `json:"notCheckedPercent,omitempty" doc:"Of its time, in which its height could not be checked."`
	DriverID          string       `json:"driverId,omitempty" doc:"The device's first pilot then, or else its owner."`
}

// plannedTrip is a trip with the plan that it was made under, if any.
type plannedTrip struct {
	logbook.Trip
	day             *fleet.DeviceDay
	planID, pilotID string
	driverID        string
	covered         []timetable.Span
}

func (t *plannedTrip) kind() string {
	if t.day.Drone {
		return "flight"
	}
	return "trip"
}

// zoneMarginMs is how far away a day that is cut in another time zone may lie.
const zoneMarginMs = 27 * 3_600_000

// tripFinder finds the plan and the pilot of each trip in a report.
type tripFinder struct {
	tenant *airspace.State
	past   *registry.Past
	logs   map[string][]history.Logged // by device
}

func (r *Reads) newTripFinder(ctx context.Context, who *asker, f *fleet.DayFilter) (*tripFinder, error) {
	logs, err := r.importedLogs(ctx, who, f)
	return &tripFinder{r.Registry.State(who.Tenant), r.Registry.Past(ctx, who.Tenant), logs}, err
}

// importedLogs returns, by device, the logs that may name the pilot of a flight in a report.
func (r *Reads) importedLogs(ctx context.Context, who *asker, f *fleet.DayFilter) (map[string][]history.Logged, error) {
	if f.Classes == fleet.WithTrips {
		return nil, nil
	}
	var only string
	if len(f.DeviceIDs) == 1 {
		only = f.DeviceIDs[0]
	}
	period := events.Interval{From: f.From.Start(who.zone) - zoneMarginMs, To: (f.To + 1).Start(who.zone) + zoneMarginMs}
	return query(ctx, r, r.Views.History, who.Fresh, func(index *history.Index) (map[string][]history.Logged, error) {
		return index.LogsDuring(ctx, who.Tenant, only, period)
	})
}

func (f *tripFinder) find(day *fleet.DeviceDay, made *logbook.Trip) (plannedTrip, error) {
	trip := plannedTrip{Trip: *made, day: day}
	if device := f.tenant.DeviceWith(f.past, day.DeviceID); device != nil {
		trip.driverID = device.Assignments().At(trip.Start).Driver()
		if reservation, covered := trip.Plan(device); reservation != nil {
			trip.planID, trip.pilotID, trip.covered = reservation.Plan.ID, reservation.PilotID, covered
		}
	}
	for _, log := range f.logs[day.DeviceID] {
		if trip.pilotID == "" && day.Drone && log.From <= trip.End && trip.Start <= log.To {
			trip.pilotID = log.PilotID
		}
	}
	return trip, f.past.Err
}

// pilotedDates returns, by device, the dates on which a trip of a filter may have begun under a plan or in a log of a pilot, or of any.
func (r *Reads) pilotedDates(ctx context.Context, who *asker, finder *tripFinder, pilotID string, f *fleet.DayFilter) (map[string]fleet.Dates, error) {
	if err := r.requireVersion(ctx, r.Views.Plans, who.Fresh, resources.PlansAsOf); err != nil {
		return nil, err
	}
	// No point lies an hour in the future.
	from, to := f.From.Start(who.zone)-zoneMarginMs, min((f.To+1).Start(who.zone)+zoneMarginMs, time.Now().Add(time.Hour).UnixMilli())
	times, err := query(ctx, r, r.Views.Plans, Fresh{}, func(rows *resources.Plans) (map[string]events.Interval, error) {
		return rows.ApprovedTimes(ctx, who.Tenant, pilotID, time.UnixMilli(from), time.UnixMilli(to))
	})
	if err != nil {
		return nil, err
	}
	for id, logs := range finder.logs {
		for _, log := range logs {
			if t := cmp.Or(times[id], log.Interval); pilotID == "" || pilotID == log.PilotID {
				times[id] = events.Interval{From: min(t.From, log.From), To: max(t.To, log.To)}
			}
		}
	}
	dates := make(map[string]fleet.Dates, len(times))
	for id, t := range times {
		dates[id] = fleet.Dates{From: logbook.DateOf(t.From-zoneMarginMs, who.zone), To: logbook.DateOf(t.To+zoneMarginMs, who.zone)}
	}
	return dates, nil
}

var tripClasses = map[string]fleet.Classes{"": fleet.WithFlights | fleet.WithTrips, "flight": fleet.WithFlights, "trip": fleet.WithTrips}

func (r *Reads) eachTrip(ctx context.Context, who *asker, in *tripQuery, visit func(*plannedTrip) error) error {
	f, err := r.days(who, &in.FleetReport, tripClasses[in.Kind])
	if err != nil {
		return err
	}
	finder, err := r.newTripFinder(ctx, who, &f)
	if in.DriverID != "" && f.DeviceIDs == nil {
		f.DeviceIDs = r.visibleDevices(&domain.Caller{Tenant: who.Tenant, UserID: in.DriverID, Roles: []events.Role{events.Pilot}})
	} else if err == nil && in.PilotID != "" && f.DeviceIDs == nil {
		// A trip may go on for days before its plan begins.
		var planned map[string]fleet.Dates
		planned, err = r.pilotedDates(ctx, who, finder, in.PilotID, &fleet.DayFilter{From: f.From, To: logbook.DateOf(time.Now().UnixMilli(), who.zone)})
		f.DeviceIDs = slices.AppendSeq([]string{}, maps.Keys(planned))
	}
	if err != nil {
		return err
	}
	return r.readFleet(ctx, who, func(view *fleet.Days) error {
		return view.EachDay(ctx, f, func(day *fleet.DeviceDay) error {
			trips, err := view.Trips(ctx, who.Tenant, day)
			for i := 0; i < len(trips) && err == nil; i++ {
				var trip plannedTrip
				if trip, err = finder.find(day, &trips[i]); err == nil && in.takes(&trip) {
					err = visit(&trip)
				}
			}
			return err
		})
	})
}

func (r *Reads) trips(ctx context.Context, who *asker, in *tripQuery, emit emitter[tripSummary]) error {
	// Most fleets have no such alert, which spares them a query for each flight.
	unknown, err := r.listAlertsOf(ctx, who, 1, resources.AlertFilter{Type: events.HeightUnknown})
	if err != nil {
		return err
	}
	return r.eachTrip(ctx, who, in, func(t *plannedTrip) (err error) {
		item := tripSummary{
			DeviceID: t.day.DeviceID, Kind: t.kind(), Start: who.local(t.Start), End: who.local(t.End), DurationS: seconds(t.End - t.Start),
			DistanceM: t.DistanceM(), TopSpeed: t.TopSpeed(), Stops: int(t.Stops), PlanID: t.planID, PilotID: t.pilotID, DriverID: t.driverID,
		}
		if t.planID != "" && r.Registry.Hidden(who.Caller).Plan(t.planID) {
			item.PlanID = ""
		}
		item.StartLng, item.StartLat = degreesOf(t.From)
		item.EndLng, item.EndLat = degreesOf(t.To)
		if top := t.TopHeight(); top != nil {
			item.TopHeightM, item.HeightRef = &top.M, top.Ref
		}
		var unchecked []timetable.Span
		if t.day.Drone && len(unknown) > 0 {
			if unchecked, err = r.alertsDuring(ctx, who, t, events.HeightUnknown); err != nil {
				return err
			}
			item.NotCheckedPercent = t.PercentIn(unchecked)
		}
		if t.planID != "" && item.NotCheckedPercent < 100 {
			deviations, err := r.alertsDuring(ctx, who, t, events.RouteDeviation)
			if err != nil {
				return err
			}
			item.WithinPlanPercent = new(t.PercentWithin(t.covered, append(deviations, unchecked...)))
		}
		return emit(item, placeOfDay(t.day))
	})
}

func degreesOf(p logbook.Place) (lng, lat *float64) {
	if p == (logbook.Place{}) {
		return nil, nil
	}
	x, y := p.Degrees()
	return &x, &y
}

// alertsDuring goes by the alerts, so a report and an alert never disagree about a flight.
func (r *Reads) alertsDuring(ctx context.Context, who *asker, t *plannedTrip, of events.AlertType) (spans []timetable.Span, err error) {
	// An alert outlasts a trip that ends without a landing, so one may have begun earlier.
	filter := resources.AlertFilter{DeviceID: t.day.DeviceID, Type: of, From: events.Instant(t.Start).Add(-24 * time.Hour), To: events.Instant(t.End)}
	alerts, err := r.listAlertsOf(ctx, who, rest.MaxItems, filter)
	if of == events.HeightUnknown && len(alerts) == 0 && err == nil {
		// This one lasts from flight to flight, for as long as the drone never says that it has landed.
		filter.From = time.Time{}
		alerts, err = r.listAlertsOf(ctx, who, 1, filter)
	}
	for _, alert := range alerts {
		if of == events.HeightUnknown && alert.ClearedAt.After(alert.LastSeenAt) {
			alert.LastSeenAt = alert.ClearedAt
		}
		spans = append(spans, timetable.Span{From: alert.StartedAt.UnixMilli(), Until: alert.LastSeenAt.UnixMilli()})
	}
	return spans, err
}

func (r *Reads) listAlertsOf(ctx context.Context, who *asker, limit int, filter resources.AlertFilter) ([]domain.Alert, error) {
	return query(ctx, r, r.Views.Alerts, who.freshOnce(r.Views.Alerts), func(rows *resources.Alerts) ([]domain.Alert, error) {
		return rows.List(ctx, resources.Page{Tenant: who.Tenant, Limit: limit}, 0, filter)
	})
}

type flightHoursQuery struct {
	FleetReport
	By string `query:"by" default:"device" enum:"device,pilot"`
}

type flightTotal struct {
	ID        string  `json:"id" doc:"Of the drone or the pilot. Flights with neither a plan nor an imported log have no pilot, and count under an empty id."`
	Flights   int     `json:"flights"`
	Hours     float64 `json:"hours"`
	DurationS float64 `json:"durationS"`
	DistanceM float64 `json:"distanceM"`
}

func (r *Reads) flightHours(ctx context.Context, who *asker, in *flightHoursQuery, emit emitter[flightTotal]) error {
	f, err := r.days(who, &in.FleetReport, fleet.WithFlights)
	if err != nil {
		return err
	}
	add := func(id string, sum fleet.FlightTotal) error {
		return emit(flightTotal{id, int(sum.Flights), hours(sum.DurationMs), seconds(sum.DurationMs), float64(sum.DistanceCm) / 100}, place{ID: id})
	}
	if in.By != "pilot" {
		return r.readFleet(ctx, who, func(view *fleet.Days) error { return view.EachFlightTotal(ctx, f, add) })
	}

	finder, err := r.newTripFinder(ctx, who, &f)
	if err != nil {
		return err
	}
	byPilot := fleet.Grouping{GroupOf: func(day *fleet.DeviceDay, flight *logbook.Trip) (string, error) {
		trip, err := finder.find(day, flight)
		return trip.pilotID, err
	}}
	if f.DeviceIDs == nil {
		if byPilot.Dates, err = r.pilotedDates(ctx, who, finder, "", &f); err != nil {
			return err
		}
	}
	return r.readFleet(ctx, who, func(view *fleet.Days) error {
		totals, err := view.FlightTotalsBy(ctx, f, byPilot)
		for _, id := range slices.Sorted(maps.Keys(totals)) {
			if err == nil && id >= who.from.ID {
				err = add(id, totals[id])
			}
		}
		return err
	})
}
