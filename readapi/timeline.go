package readapi

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
	"github.com/skyledger/skyledger/readapi/audit"
)

// TimelineQuery is the parameters that both timelines have.
type TimelineQuery struct {
	ID string `path:"id"`
	Paged
	EventsOnly bool `query:"eventsOnly" doc:"Leave out the points."`
}

type deviceTimelineQuery struct {
	TimelineQuery
	Period
}

// timelineEntry is an event or a point.
type timelineEntry[P any] struct {
	At             time.Time        `json:"at" doc:"Device time for a point and for an alert's start and end, else the recorded time."`
	Kind           string           `json:"kind" doc:"point, or the event's resource, such as plan, fence or alert."`
	Event          *resource.Public `json:"event,omitempty"`
	CheckedAgainst *checkedAgainst  `json:"checkedAgainst,omitempty" doc:"On a PlanApproved."`
	Point          P                `json:"point,omitzero"`
}

// checkedAgainst is the version of each thing when an approval was decided.
type checkedAgainst struct {
	PlanVersion   int64                `json:"planVersion"`
	DeviceVersion int64                `json:"deviceVersion"`
	PolicyVersion int64                `json:"policyVersion" doc:"The tenant's version."`
	Fences        []resource.Versioned `json:"fences" nullable:"false" doc:"Those near its volumes that bound the device, or kept it in."`
}

type writtenEntry = timelineEntry[json.RawMessage]

func (r *Reads) routeTimelines(api *rest.API) {
	ofPlan := get("getPlanTimeline", "/plans/{id}/timeline", "List a flight's decisions, track and alerts in one order", events.Auditor).Heavy()
	ofPlan.Answer = rest.SchemaOf[rest.List[timelineEntry[*TrackPoint]]](api)
	rest.Register(api, ofPlan, func(ctx context.Context, caller *domain.Caller, in *TimelineQuery) (*written, error) {
		return r.timeline(ctx, caller, in, func() (*audit.Flight, error) { return r.flightOfPlan(ctx, caller, in.ID) })
	})

	rest.Register(api, get("getPlanFlight", "/plans/{id}/flight", "Get the period of a plan's flight", watchers...).Heavy(), r.getPlanFlight)

	ofDevice := get("getDeviceTimeline", "/devices/{id}/timeline", "List the same for a device and a period", events.Auditor).Heavy()
	ofDevice.Answer = ofPlan.Answer
	rest.Register(api, ofDevice, func(ctx context.Context, caller *domain.Caller, in *deviceTimelineQuery) (*written, error) {
		if err := in.check(); err != nil {
			return nil, err
		}
		return r.timeline(ctx, caller, &in.TimelineQuery, func() (*audit.Flight, error) { return r.flightOfDevice(ctx, caller, in.ID, &in.Period) })
	})
}

func (r *Reads) archive(caller *domain.Caller) audit.Archive {
	archive := audit.Archive{Log: r.Log, Registry: r.Registry, Tenant: caller.Tenant}
	if r.Registry.State(caller.Tenant).Exchanged {
		archive.Exchanges = r.exchangesOf
	}
	return archive
}

// timeline pages as a track does: a place is a time, and how many of its entries have been shown.
func (r *Reads) timeline(ctx context.Context, caller *domain.Caller, in *TimelineQuery, gather func() (*audit.Flight, error)) (*written, error) {
	after, err := in.place()
	if err == nil {
		err = r.carried(ctx, in.Fresh)
	}
	if err != nil {
		return nil, err
	}
	flight, err := gather()
	if err != nil {
		return nil, err
	}
	flight.Records = append(flight.Records, flight.Telemetry.Retractions(flight.From, flight.To)...)
	flight.Records, err = sift(len(flight.Records)+1, func(*events.Record, int) ([]events.Record, error) { return flight.Records, nil }, r.eventSight(ctx, caller).test())
	if err != nil {
		return nil, err
	}
	entries, err := entriesOf(flight)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e writtenEntry) bool { return e.At.UnixMilli() < after.Rank })

	points := 0
	for p := range flight.Telemetry.Marked(max(flight.From, after.Rank), flight.To) {
		if in.EventsOnly {
			break
		}
		point := append(Mapped{geo.WGS84}.appendPoint(nil, flight.Device.ID, p), '}')
		entries = append(entries, writtenEntry{At: events.Instant(p.Time), Kind: "point", Point: point})
		if points++; points-in.Limit > after.Skip {
			break
		}
	}
	// A point comes before the alert that it raised.
	afterPoints := func(e *writtenEntry) int { return 1 - min(len(e.Point), 1) }
	slices.SortStableFunc(entries, func(a, b writtenEntry) int { return cmp.Or(a.At.Compare(b.At), afterPoints(&a)-afterPoints(&b)) })

	page, at := rest.List[writtenEntry]{Items: []writtenEntry{}}, place{}
	for _, e := range entries {
		if len(page.Items) == in.Limit {
			page.Next = at.cursor()
			break
		}
		if at.step(place{Rank: e.At.UnixMilli()}, after) {
			page.Items = append(page.Items, e)
		}
	}
	body, err := json.Marshal(page)
	return jsonOf(body), cmp.Or(flight.Telemetry.Err(), err)
}

// entriesOf lists a flight's events, in the order of the log.
func entriesOf(flight *audit.Flight) (entries []writtenEntry, err error) {
	for i := range flight.Records {
		record := &flight.Records[i]
		shown, err := record.Public()
		e, decodeErr := events.Decode(record)
		if err = cmp.Or(err, decodeErr); err != nil {
			return nil, err
		}
		entry := writtenEntry{At: record.RecordedAt, Kind: record.Stream.Kind().String(), Event: (*resource.Public)(&shown)}
		switch e := e.(type) {
		case *events.AlertRaised:
			entry.At = events.Instant(e.Incident.First)
		case *events.AlertCleared:
			entry.At = events.Instant(e.Incident.ClearedAt)
		case *events.PlanApproved:
			_, id := record.Stream.Split()
			at := slices.IndexFunc(flight.Approvals, func(a audit.Approval) bool { return a.PlanID == id && a.Revision == record.Revision })
			against := flight.Approvals[at].CheckedAgainst
			entry.CheckedAgainst = &checkedAgainst{against.PlanVersion, against.DeviceVersion, against.PolicyVersion, resource.Each(against.Fences, resource.VersionedOf)}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
