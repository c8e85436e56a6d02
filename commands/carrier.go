package commands

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	carrierCursor  = "cursor/alerts"
	eventsPerCarry = 20_000
	carrierLinger  = 20 * time.Millisecond
)

// Carrier is the process manager that carries incidents from telemetry streams to their alerts' streams.
// An alert knows which findings it has seen, so carrying one twice, or on two nodes, does no harm.
type Carrier struct {
	log     events.Log
	reached await.Value[events.Position]
	hurry   await.Nudge
}

// NewCarrier returns a carrier that Run sets going.
func NewCarrier(log events.Log) *Carrier { return &Carrier{log: log, hurry: await.NewNudge()} }

// Reached is how far into the log every incident has been carried.
func (c *Carrier) Reached() events.Position { return c.reached.Get() }

// Await blocks until every incident up to a position has reached its alert.
func (c *Carrier) Await(ctx context.Context, position events.Position) error {
	if c.Reached().Before(position) {
		c.hurry.Send()
	}
	return c.reached.Until(ctx, func(reached events.Position) bool { return !reached.Before(position) })
}

// Run carries incidents until ctx ends.
func (c *Carrier) Run(ctx context.Context) {
	await.Forever(ctx, "carry incidents to their alerts", func(ctx context.Context) error {
		cursor, err := c.recall(ctx)
		for err == nil {
			c.reached.Set(cursor.Position)
			if err = c.log.Wait(ctx, cursor.Position); err == nil {
				cursor, err = c.step(ctx, cursor)
			}
		}
		return err
	})
}

// recall starts from the beginning when the cursor is lost, or is not of this log.
func (c *Carrier) recall(ctx context.Context) (events.Mark, error) {
	var cursor events.Mark
	stored, err := c.log.Recall(ctx, carrierCursor)
	if err != nil || json.Unmarshal(stored, &cursor) != nil {
		return events.Mark{}, err
	}
	if held, err := c.log.Holds(ctx, cursor); !held {
		return events.Mark{}, err
	}
	return cursor, nil
}

func (c *Carrier) step(ctx context.Context, cursor events.Mark) (events.Mark, error) {
	var incidents []events.Record
	read := 0
	through, err := c.log.Read(ctx, cursor.Position, events.KindsOf(events.TelemetryKind), eventsPerCarry, func(r *events.Record) error {
		if read++; r.Type == events.IncidentChangedType {
			incidents = append(incidents, r.Clone())
		}
		return nil
	})
	if err == nil && len(incidents) > 0 {
		err = c.carry(ctx, incidents)
	}
	if err != nil {
		return cursor, err
	}
	c.reached.Set(through.Position)

	stored, err := json.Marshal(through)
	if err == nil {
		err = c.log.Remember(ctx, events.Memo{Key: carrierCursor, Value: stored})
	}
	if read < eventsPerCarry {
		select {
		case <-c.hurry:
		case <-time.After(carrierLinger):
		}
	}
	return through, err
}

func (c *Carrier) carry(ctx context.Context, incidents []events.Record) error {
	var (
		appends []events.Append
		alerts  []domain.Alert
		indexOf = map[events.Stream]int{}
		now     = events.Instant(time.Now().UnixMilli())
	)
	for i := range incidents {
		source := &incidents[i]
		changed, err := events.Decode(source)
		if err != nil {
			return err
		}
		tenant, deviceID := source.Stream.Split()
		finding := events.Finding{DeviceID: deviceID, SourceRevision: source.Revision, Incident: changed.(*events.IncidentChanged).Incident}
		stream := events.AlertKind.Stream(tenant, domain.AlertID(deviceID, finding.Incident.Number))

		at, loaded := indexOf[stream]
		if !loaded {
			alert, err := c.load(ctx, stream)
			if err != nil {
				return err
			}
			at, indexOf[stream] = len(alerts), len(alerts)
			alerts, appends = append(alerts, alert), append(appends, events.Append{Stream: stream, Expected: alert.Version})
		}
		e := alerts[at].Follow(finding)
		if e == nil {
			continue
		}
		record, err := events.Encode(e, &events.Origin{RecordedAt: now, Actor: events.SystemActor, Correlation: source.Correlation})
		if err != nil {
			return err
		}
		record.Stream, record.Revision = stream, alerts[at].Version+1
		alerts[at].Evolve(e, &record)
		appends[at].Records = append(appends[at].Records, record)
	}

	appends = slices.DeleteFunc(appends, func(a events.Append) bool { return len(a.Records) == 0 })
	for _, outcome := range c.log.Append(ctx, appends) {
		if errors.Is(outcome.Err, events.ErrConflict) {
			return c.carry(ctx, incidents) // someone has just reviewed the alert
		} else if outcome.Err != nil {
			return outcome.Err
		}
	}
	return nil
}

func (c *Carrier) load(ctx context.Context, stream events.Stream) (domain.Alert, error) {
	records, err := c.log.ReadStream(ctx, stream, 1, events.NoLimit)
	if err != nil {
		return domain.Alert{}, err
	}
	return domain.Fold[domain.Alert](records)
}
