// Package history is the view that indexes the log for auditors.
package history

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/sqlkit"
	"github.com/skyledger/skyledger/internal/wire"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/sqlview"
)

const version = 2

var historyColumns = []string{"generation", "tenant", "id", "resource", "resource_id", "type", "actor", "recorded_ms", "packed"}

// Index is one generation of the auditors' index to the log. It has a row for each business event and retraction,
// the time in which each alert was open, and the stretches of the log that hold each moment's telemetry.
type Index struct {
	sqlview.Rows
	log store.Store

	erasures  erasures
	rows      []any
	decisions map[string][]string // the ids of their rows, by tenant
	stretches stretches
	findings  []alertChange
	imports   []importChange
	tags      tags
	event     events.PointsRecorded
	previous  events.Position
}

// View describes the auditors' index.
func View(db *sqlview.DB) projections.View[*Index] {
	return sqlview.NewView(db, []string{"history", "history_stretches", "history_alerts", "history_imports", "history_tags", decisionTally.Table}, version, events.AllKinds, func(rows sqlview.Rows) *Index {
		return &Index{Rows: rows, tags: newTags()}
	})
}

// Checkpoint implements projections.Generation.
func (v *Index) Checkpoint(ctx context.Context) (projections.Checkpoint, error) {
	checkpoint, err := v.StoredCheckpoint(ctx)
	v.rows, v.stretches, v.findings, v.erasures, v.previous = nil, stretches{}, nil, erasures{}, checkpoint.Position
	v.decisions, v.imports, v.tags = nil, nil, newTags()
	return checkpoint, err
}

// Apply implements projections.Generation.
func (v *Index) Apply(r *events.Record) error {
	stretch := Stretch{Through: r.Position}
	if v.previous.Before(r.Position) { // unless this is a dead letter's retry
		stretch.After, v.previous = v.previous, r.Position
	}
	tenant, id := r.Stream.Split()
	recorded := r.RecordedAt.UnixMilli()
	switch r.Type {
	case events.PointsRecordedType:
		err := v.event.EachTime(r, func(time int64) { v.stretches.note(slot{tenant, time / pointSlotMs, recorded / pointSlotMs}, stretch) })
		return cmp.Or(err, v.noteTags(r))
	case events.IncidentChangedType:
		return nil // it comes again, through the alert's own stream
	case events.PointsExpiredType, events.PointsHeldType:
		v.noteLoss(r)
		return nil // each device has one a day; ExpiryBegun and HoldPlaced tell of them
	case events.PointsRetractedType:
		v.noteLoss(r)
	}

	kind := r.Stream.Kind()
	switch kind {
	case events.AlertKind:
		v.noteFinding(r)
	case events.ImportKind:
		v.noteUpload(r)
	case events.AccessKind, events.AirspaceKind:
		id = cmp.Or(subjectOf(r), id)
	}
	v.stretches.note(slot{tenant, businessSlot, recorded / businessSlotMs}, stretch)
	if r.Type == approvedType || r.Type == rejectedType {
		if v.decisions == nil {
			v.decisions = map[string][]string{}
		}
		v.decisions[tenant] = append(v.decisions[tenant], keyOf(r.Position))
	}
	v.erasures.note(r)
	v.rows = v.appendRow(v.rows, r, id)
	return nil
}

// noteLoss follows an event that takes points out of use.
func (v *Index) noteLoss(r *events.Record) {
	switch e, _ := events.Decode(r); e := e.(type) { // one that cannot be read is still listed
	case *events.PointsExpired:
		v.noteRemoval(r.Stream, e.Retractions()...)
	case *events.PointsRetracted:
		if v.noteRemoval(r.Stream, *e); e.ImportID != "" {
			tenant, id := r.Stream.Split()
			v.imports = append(v.imports, importChange{tenant, id, e.ImportID, Logged{Interval: events.Interval{From: e.From, To: e.To}}, 0, true})
		}
	}
}

func (v *Index) appendRow(rows []any, r *events.Record, id string) []any {
	tenant, _ := r.Stream.Split()
	shown := *r
	shown.Secret, shown.Origin = nil, &events.Origin{RecordedAt: r.RecordedAt, Actor: r.Actor, Correlation: r.Correlation}
	return append(rows, v.Generation, tenant, keyOf(r.Position), r.Stream.Kind().String(), id, r.Type, r.Actor, r.RecordedAt.UnixMilli(),
		new(events.Packer).Append(wire.AppendField(nil, r.Stream), &shown))
}

// subjectOf returns the device or plan that an access was to, or what an exchange with other providers was about, since auditors search by that.
func subjectOf(r *events.Record) string {
	e, _ := events.Decode(r) // one that cannot be read is still listed
	switch e := e.(type) {
	case *events.DataAccessed:
		return e.Subject
	case events.IntentEvent:
		return e.Subject().PlanID
	case *events.PeerAirspaceChanged:
		return e.Reference.ID
	case *events.PeerAirspaceRemoved:
		return e.ID
	}
	return ""
}

// Commit implements projections.Generation.
func (v *Index) Commit(ctx context.Context, from, to projections.Checkpoint) error {
	rows, decisions, slots, findings := v.rows, v.decisions, v.stretches.bySlot, v.findings
	redacted, err := v.redactedRows(ctx, v.erasures, to.Position)
	imports := v.imports
	v.rows, v.decisions, v.stretches, v.findings, v.imports, v.erasures = nil, nil, stretches{}, nil, nil, erasures{}
	if err != nil {
		return err
	}
	staleTags, err := v.retag(ctx)
	if err != nil {
		return err
	}
	return v.DB.Transact(ctx, func(tx *sql.Tx) error {
		err := v.MoveCheckpoint(ctx, tx, from, to)
		if err == nil {
			err = v.Tallied(ctx, tx, []*sqlview.Tally{decisionTally}, decisions, func() error {
				return sqlview.ReplaceRows(ctx, tx, "history", historyColumns, append(rows, redacted...))
			})
		}
		if err == nil {
			err = v.writeStretches(ctx, tx, slots)
		}
		if err == nil {
			err = v.writeAlerts(ctx, tx, findings)
		}
		if err == nil {
			err = v.writeImports(ctx, tx, imports)
		}
		if err == nil {
			err = v.writeTags(ctx, tx, staleTags)
		}
		return err
	})
}

// Close implements projections.Generation.
func (*Index) Close() error { return nil }

// EventFilter narrows a search by the fields that are set.
type EventFilter struct {
	Resource, ResourceID, Type, Actor string
	From, To                          time.Time // it was recorded between these
	NewestFirst                       bool
}

// Search returns a tenant's first business events within a stretch of the log, or its last.
func (v *Index) Search(ctx context.Context, tenant string, in Stretch, limit int, f EventFilter) ([]events.Record, error) {
	if !f.From.IsZero() || !f.To.IsZero() {
		recorded, err := v.businessStretch(ctx, tenant, f.From, f.To)
		if err != nil {
			return nil, err
		}
		if in.After = in.After.Max(recorded.After); recorded.Through.Before(in.Through) {
			in.Through = recorded.Through
		}
	}
	var records []events.Record
	s := sqlview.Search{
		DB: v.DB, Table: "history", Whole: sqlview.PrimaryKey, Columns: "id, packed", Scan: appendTo(&records),
		Within: v.Within(tenant), Bounds: sqlview.Where("id > ? AND id <= ?", keyOf(in.After), keyOf(in.Through)),
		Filters: []sqlview.Filter{
			sqlview.FilterOn("resource_id", f.ResourceID, "resource_id"), sqlview.FilterOn("type", f.Type, "type"),
			sqlview.FilterOn("actor", f.Actor, "actor"), sqlview.FilterOn("resource", f.Resource, "resource"),
			{Where: sqlview.All(sqlview.Compare("recorded_ms >=", f.From), sqlview.Compare("recorded_ms <=", f.To))},
		},
	}
	if f.NewestFirst {
		s.Order = sqlview.ByIDDescending
	}
	err := s.Run(ctx, sqlview.SortKey{}, limit)
	return records, err
}

// Retractions returns a tenant's retractions of points in a period, by device.
func (v *Index) Retractions(ctx context.Context, tenant string, from, to int64) (map[string]events.Retractions, error) {
	where := sqlview.All(v.Within(tenant), sqlview.Equal("type", events.PointsRetractedType))
	records, err := v.records(ctx, where.Text, where.Args)
	if err != nil {
		return nil, err
	}
	found := map[string]events.Retractions{}
	for i := range records {
		decoded, err := events.Decode(&records[i])
		if err != nil {
			return nil, err
		}
		if e := decoded.(*events.PointsRetracted); e.From <= to && from <= e.To {
			_, id := records[i].Stream.Split()
			found[id] = append(found[id], *e)
		}
	}
	return found, nil
}

// Streams returns the events of some resources of one kind, by id, oldest first.
func (v *Index) Streams(ctx context.Context, tenant string, kind events.Kind, ids []string) (map[string][]events.Record, error) {
	streams := make(map[string][]events.Record, len(ids))
	for part := range slices.Chunk(ids, idsPerQuery) {
		where := sqlview.All(v.Within(tenant), v.DB.Among("resource_id", part))
		// The order is what keeps a database on this index.
		records, err := v.records(ctx, where.Text+" ORDER BY resource_id, id", where.Args)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			if _, id := r.Stream.Split(); r.Stream.Kind() == kind {
				streams[id] = append(streams[id], r)
			}
		}
	}
	return streams, nil
}

const idsPerQuery = 500

func (v *Index) records(ctx context.Context, where string, args []any) (records []events.Record, err error) {
	err = sqlkit.EachRow(ctx, v.DB.Read, "SELECT id, packed FROM history WHERE "+where, args, appendTo(&records))
	return records, err
}

// appendTo scans ids and packed events into a list.
func appendTo(records *[]events.Record) func(*sql.Rows) error {
	return func(row *sql.Rows) error {
		var (
			r      events.Record
			packed []byte
		)
		err := row.Scan((*key)(&r.Position), &packed)
		in := wire.NewReader(packed)
		r.Stream = events.Stream(in.Text())
		events.Unpack(&in, &r)
		*records = append(*records, r)
		return errors.Join(err, in.Err())
	}
}

// key is a position in a column: text that sorts as positions do, each number in base 36 behind a letter for its length.
type key events.Position

func keyOf(p events.Position) string {
	commit, offset := strconv.FormatUint(p.Commit, 36), strconv.FormatUint(p.Offset, 36)
	return string(rune('A'+len(commit))) + commit + string(rune('A'+len(offset))) + offset
}

// Scan implements sql.Scanner.
func (k *key) Scan(value any) error {
	text := fmt.Sprintf("%s", value)
	if text == "" || int(text[0]-'A')+2 > len(text) {
		return fmt.Errorf("%q is not the key of a position", text)
	}
	end := int(text[0]-'A') + 1
	var errCommit, errOffset error
	k.Commit, errCommit = strconv.ParseUint(text[1:end], 36, 64)
	k.Offset, errOffset = strconv.ParseUint(text[end+1:], 36, 64)
	return errors.Join(errCommit, errOffset)
}
