// Package audit gathers from the log what a fleet, a device or a flight did in the past.
package audit

import (
	"context"
	"strings"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/timeindex"
	"github.com/skyledger/skyledger/projections/history"
)

// Sweep reads a whole fleet's fixes in one pass over the log, which costs far less than a read for each device.
type Sweep struct {
	Log         store.Store
	Tenant      string
	Devices     map[string]events.Intervals // the times of each that count; nil for all
	Stretches   []history.Stretch
	Points      int64 // about how many of the tenant's lie in the period
	From, To    int64 // device time, ends included
	RecordedBy  int64
	Retractions map[string]events.Retractions // by device
	// Traffic takes in the aircraft that are not the tenant's, each as ~ and its id. That needs all devices.
	Traffic bool

	asSent bool // to visit each fix with its sender, and other senders' copies too
}

// Each visits the points, with a position or without, in the order of the log. A point is valid only during the call.
func (s *Sweep) Each(ctx context.Context, visit func(deviceID string, p *point.Point) error) error {
	prefix := string(events.TelemetryKind.Stream(s.Tenant, ""))
	var e events.PointsRecorded
	take := func(r *events.Record) error {
		id, ours := strings.CutPrefix(string(r.Stream), prefix)
		if !ours || r.Type != events.PointsRecordedType || r.RecordedAt.UnixMilli() > s.RecordedBy || s.Devices != nil && s.Devices[id] == nil ||
			id == events.TrafficID && !s.Traffic {
			return nil
		}
		if err := e.Decode(r); err != nil {
			return err
		}
		s.Retractions[id].Apply(&e)
		points := e.Points
		if s.asSent {
			e.Attribute(r)
			points = e.Sent()
		}
		for i := range points {
			if p := &points[i]; s.From <= p.Time && p.Time <= s.To && s.counts(id, p) {
				name := id
				if id == events.TrafficID {
					name = "~" + p.EventID
				}
				if err := visit(name, p); err != nil {
					return err
				}
			}
		}
		return nil
	}
	for _, stretch := range s.Stretches {
		_, _, err := store.ReadWhile(ctx, s.Log, events.Mark{Position: stretch.After}, events.KindsOf(events.TelemetryKind),
			func(r *events.Record) (bool, error) { return r.Position.Before(stretch.Through), take(r) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Sweep) counts(deviceID string, p *point.Point) bool {
	return s.Devices == nil || s.Devices[deviceID].Has(p.Time)
}

// sweep is Each for the fixes. It gives each its device's state, which begins as zero.
func sweep[T any](ctx context.Context, s *Sweep, visit func(deviceID string, state *T, p *point.Point)) (map[string]*T, error) {
	states := map[string]*T{}
	err := s.Each(ctx, func(id string, p *point.Point) error {
		if !p.Positioned() {
			return nil
		}
		state := states[id]
		if state == nil {
			state = new(T)
			states[id] = state
		}
		visit(id, state, p)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return states, nil
}

// device opens one device's telemetry, for what a sweep would find at too high a price.
func (s *Sweep) device(ctx context.Context, id string) (*timeindex.Reader, error) {
	return timeindex.Open(ctx, s.Log, events.TelemetryKind.Stream(s.Tenant, id), nil)
}

// LastFixes returns the newest fix of each device.
func (s *Sweep) LastFixes(ctx context.Context) (map[string]*point.Point, error) {
	return sweep(ctx, s, func(_ string, last, p *point.Point) {
		if point.Compare(last, p) < 0 {
			*last = *p
		}
	})
}
