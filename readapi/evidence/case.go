package evidence

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/rest/resource"
	"github.com/skyledger/skyledger/readapi/audit"
)

// A bundle is made in memory, so that a failed proof is an answer and not half a file.
const (
	MaxEvents = 200_000
	MaxPoints = 500_000
)

// mostNeighbours bounds the reads for a period that was uploaded piecemeal among other points.
const mostNeighbours = 1000

// ErrTooLarge refuses a period past those limits.
var ErrTooLarge = errors.New("too much telemetry for one bundle")

// Case is what a bundle is about.
type Case struct {
	Tenant   string
	PlanID   string    // empty for a device and a period
	From, To time.Time // zero where the period is open
	Device   domain.Device
	Plans    []domain.Plan
	Fences   []domain.Fence
	Alerts   []domain.Alert
	// Replaced is the volumes that the plans had before they changed in flight.
	Replaced []events.Volume
	// Direct has every event proved by its own leaf, and none by a digest.
	Direct bool

	Records   []events.Record // in the log's order
	Redacted  []events.Record // likewise; these cannot be proved
	Track     []point.Point
	Retracted []point.Point
	Removed   []resource.Removal

	// neighbours are proved and not shown, so that an event cannot be edited out of the period unnoticed.
	neighbours []events.Record
}

// CaseOf reads a flight's telemetry within a period, whose ends may be zero. The track,
// the device and the plans are made of the very records that will be proved.
func CaseOf(ctx context.Context, source audit.Archive, planID string, flight *audit.Flight, from, to time.Time) (c *Case, err error) {
	first, last := flight.From, flight.To
	if !from.IsZero() {
		first = max(first, from.UnixMilli())
	}
	if !to.IsZero() {
		last = min(last, to.UnixMilli())
	}
	if planID != "" {
		from, to = events.Instant(first), events.Instant(last)
	}
	c = &Case{Tenant: source.Tenant, PlanID: planID, From: from, To: to, Fences: flight.Fences, Alerts: flight.Alerts, Records: flight.Records}
	c.Device, err = domain.Fold[domain.Device](c.stream(events.DeviceKind, flight.Device.ID))
	for i := 0; i < len(flight.Plans) && err == nil; i++ {
		err = c.addPlan(c.stream(events.PlanKind, flight.Plans[i].ID))
	}
	if err != nil {
		return nil, err
	}

	for _, removal := range source.Registry.State(c.Tenant).Removed(c.Device.ID, first, last) {
		c.Removed = append(c.Removed, resource.RemovalOf(removal))
	}

	points, business := 0, len(c.Records)
	for record, e := range flight.Telemetry.Records(first, last) {
		if changed, ok := e.(*events.IncidentChanged); ok && (first > last || flight.OtherIncidents[changed.Number]) {
			continue
		}
		c.Records = append(c.Records, *record)
		if recorded, ok := e.(*events.PointsRecorded); ok {
			if err := withholdRemoved(&c.Records[len(c.Records)-1], recorded); err != nil {
				return nil, err
			}
			points += len(recorded.Points)
			c.addPositions(recorded.Points, first, last)
		}
		if len(c.Records) > MaxEvents || points > MaxPoints {
			return nil, ErrTooLarge
		}
	}
	neighbours, err := neighboursOf(ctx, source.Log, c.Records[business:])
	c.neighbours, _ = splitRedacted(neighbours)
	c.Records, c.Redacted = splitRedacted(append(c.Records, flight.Telemetry.Retractions(first, last)...))
	for _, track := range [][]point.Point{c.Track, c.Retracted} {
		slices.SortFunc(track, func(a, b point.Point) int { return point.Compare(&a, &b) })
	}
	return c, cmp.Or(flight.Telemetry.Err(), err)
}

func (c *Case) addPlan(records []events.Record) error {
	var plan domain.Plan
	for i := range records {
		e, err := events.Decode(&records[i])
		if err != nil {
			return err
		}
		// An emergency only adds to what is left of the route, so some of the volumes stay.
		before := plan.Volumes
		plan.Evolve(e, &records[i])
		if approved, is := e.(*events.PlanApproved); is && approved.Change {
			c.Replaced = append(c.Replaced, slices.DeleteFunc(slices.Clone(before), func(v events.Volume) bool {
				return slices.ContainsFunc(plan.Volumes, func(kept events.Volume) bool { return reflect.DeepEqual(kept, v) })
			})...)
		}
	}
	c.Plans = append(c.Plans, plan)
	return nil
}

func (c *Case) addPositions(points []point.Point, first, last int64) {
	for _, p := range points {
		switch {
		case !p.Positioned() || p.Time < first || p.Time > last:
		case p.Flags&point.Retracted != 0:
			c.Retracted = append(c.Retracted, p)
		default:
			c.Track = append(c.Track, p)
		}
	}
}

// withholdRemoved redacts a record that still holds points which its reader has left out, as it does until their removal has reached the archive.
func withholdRemoved(r *events.Record, shown *events.PointsRecorded) error {
	stored := 0
	err := new(events.PointsRecorded).EachTime(r, func(int64) { stored++ })
	if stored > len(shown.Sent()) {
		r.Data = shown.AppendTo(nil)
		r.SetStandIn([32]byte{})
	}
	return err
}

// neighboursOf returns the event before and the one after each unbroken run of a stream's records.
func neighboursOf(ctx context.Context, log store.Store, records []events.Record) (neighbours []events.Record, err error) {
	read := func(stream events.Stream, revision int64) {
		if err == nil && revision > 0 && len(neighbours) < mostNeighbours {
			var found []events.Record
			found, err = log.ReadStream(ctx, stream, revision, 1)
			neighbours = append(neighbours, found...)
		}
	}
	for i, r := range records {
		if i == 0 || records[i-1].Revision != r.Revision-1 {
			read(r.Stream, r.Revision-1)
		}
		if i == len(records)-1 || records[i+1].Revision != r.Revision+1 {
			read(r.Stream, r.Revision+1)
		}
	}
	// One that parts two runs has been read for both.
	return slices.CompactFunc(neighbours, func(a, b events.Record) bool { return a.Revision == b.Revision }), err
}

func (c *Case) stream(kind events.Kind, id string) []events.Record {
	stream := kind.Stream(c.Tenant, id)
	return slices.DeleteFunc(slices.Clone(c.Records), func(r events.Record) bool { return r.Stream != stream })
}
