package removal

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/events/store"
)

// alertsPerRedaction bounds the memory of an erasure, and spares the backend a rewrite for each alert.
const alertsPerRedaction = 500

// redactAlerts takes the erased points out of the events of alerts and visits. It returns how many alerts have nothing else left.
func (j *erasure) redactAlerts(ctx context.Context, found *traces) (erased int64, err error) {
	for numbers := range slices.Chunk(slices.Sorted(maps.Keys(found.incidents)), alertsPerRedaction) {
		var redacted []events.Record
		for _, number := range numbers {
			kind := new(found.incidents[number]).StreamKind()
			// A conflict means that someone has just reviewed the alert.
			err := store.Update(ctx, func(ctx context.Context) error {
				records, whole, err := j.vouchForAlert(ctx, found, kind.Stream(j.tenant, domain.AlertID(j.DeviceID, number)))
				if err == nil {
					if redacted = append(redacted, records...); whole && kind == events.AlertKind {
						erased++
					}
				}
				return err
			})
			if err != nil {
				return 0, err
			}
		}
		if len(redacted) > 0 {
			if err := j.archive.Redact(ctx, redacted); err != nil {
				return 0, err
			}
		}
	}
	return erased, nil
}

// vouchForAlert appends the voucher for an alert's redacted events, and returns those. Whole says that the alert itself is erased.
func (j *erasure) vouchForAlert(ctx context.Context, found *traces, stream events.Stream) (redacted []events.Record, whole bool, err error) {
	records, err := j.log.ReadStream(ctx, stream, 1, store.NoLimit)
	if err != nil {
		return nil, false, err
	}
	var last events.Finding
	for i := range records {
		e, err := events.Decode(&records[i])
		if err != nil {
			return nil, false, err
		} else if finding := events.FindingIn(e); finding != nil {
			last = *finding
		}
	}
	var added []events.Event
	// Views do not read an alert's earlier events again, so they are told what it has become.
	if found.Apply(&last.Incident) && len(records) > 0 {
		added = append(added, restated(stream.Kind(), last))
	}
	whole = len(records) > 0 && last.Incident.Erased() && j.Has(last.Incident.First)

	redacted, voucher, err := merkle.RedactAlert(records, func(r *events.Record) ([]byte, bool, error) {
		e, err := events.Decode(r)
		changed := false
		if finding, review := events.FindingIn(e), reviewIn(e); finding != nil {
			changed = found.Apply(&finding.Incident)
		} else if review != nil && whole {
			changed, *review = *review != events.Review{}, events.Review{}
		}
		if err != nil || !changed {
			return nil, false, err
		}
		data, err := json.Marshal(e)
		return data, true, err
	}, events.Grounds{Reason: "erasure " + j.ID})
	if err != nil || len(redacted) == 0 {
		return nil, whole, err
	}

	add, origin := store.Append{Stream: stream, Expected: int64(len(records))}, events.NewOrigin(events.SystemActor, time.Now())
	for _, e := range append(added, voucher) {
		record, err := events.Encode(e, origin)
		if err != nil {
			return nil, false, err
		}
		record.Secret = events.NewSeed()
		add.Records = append(add.Records, record)
	}
	return redacted, whole, j.log.Append(ctx, []store.Append{add})[0].Err
}

// restated is the event that says what an erasure has left of an incident.
func restated(kind events.Kind, f events.Finding) events.Event {
	switch counts := f.Incident.Alerts(); {
	case kind == events.VisitKind && counts:
		return &events.VisitCorrected{Finding: f}
	case kind == events.VisitKind:
		return &events.VisitWithdrawn{Finding: f}
	case counts:
		return &events.AlertCorrected{Finding: f}
	}
	return &events.AlertSuperseded{Finding: f}
}

func reviewIn(e events.Event) *events.Review {
	switch e := e.(type) {
	case *events.AlertAcknowledged:
		return &e.Review
	case *events.AlertConfirmed:
		return &e.Review
	case *events.AlertDismissed:
		return &e.Review
	}
	return nil
}
