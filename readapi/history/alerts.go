package history

import (
	"context"
	"maps"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/timeindex"
	"github.com/skyledger/skyledger/internal/wire"
)

// standing follows a device's open incidents. It implements timeindex.State.
type standing struct{ watch.State }

func (s *standing) Read(in *wire.Reader) {
	if s.State.Read(in); in.Err() != nil {
		*s = standing{}
	}
}

func (s *standing) Evolve(e events.Event) {
	switch e := e.(type) {
	case *events.PointsRecorded:
		for _, progress := range e.Progress {
			s.Advance(progress)
		}
	case *events.IncidentChanged:
		s.Change(e)
	}
}

func (g *gathering) addAlerts(ctx context.Context) (err error) {
	var now standing
	if g.Telemetry, err = timeindex.OpenWith(ctx, g.Log, events.TelemetryKind.Stream(g.Tenant, g.Device.ID), &now); err != nil {
		return err
	}
	numbers := map[int64]bool{}
	for _, e := range g.Telemetry.Incidents(g.From, g.To) {
		numbers[e.(*events.IncidentChanged).Number] = true
	}
	// An incident that goes on says nothing new of its reach.
	for _, incident := range now.Open {
		if incident.First <= g.To {
			numbers[incident.Number] = true
		}
	}
	if err = g.Telemetry.Err(); err != nil {
		return err
	}

	for _, number := range slices.Sorted(maps.Keys(numbers)) {
		stream := events.AlertKind.Stream(g.Tenant, domain.AlertID(g.Device.ID, number))
		records, err := g.read(ctx, stream)
		if err != nil {
			return err
		}
		alert, err := domain.Fold[domain.Alert](records)
		if err == nil && alert.FenceID != "" {
			err = g.addFence(ctx, events.Versioned{ID: alert.FenceID, Version: alert.FenceVersion})
		}
		if err != nil {
			return err
		} else if !alert.Exists() {
			continue // the carrier has yet to raise it
		}
		if open := now.Incident(number); open != nil {
			alert.Count(&open.Progress)
		}
		g.need(stream, len(records))
		g.Alerts = append(g.Alerts, alert)
	}
	return nil
}
