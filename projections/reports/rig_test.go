package reports

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/test/servers"
)

const sqlite = "SQLITE"

var (
	noon      = time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC)
	firstPage = Page{Tenant: "t", Limit: 100}
)

// rig is an empty database, and the log that its views are fed from.
type rig struct {
	*testing.T
	backend string
	db      *DB
	lengths map[events.Stream]int64
}

func newRig(t *testing.T, backend string) *rig {
	r := &rig{T: t, backend: backend, lengths: map[events.Stream]int64{}}
	var err error
	if backend == sqlite {
		r.db, err = OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "reports.db"))
	} else {
		r.db, err = OpenMySQL(t.Context(), servers.MySQL(t, backend))
	}
	r.must(err)
	t.Cleanup(func() { r.must(r.db.Close()) })
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	testkit.Must(r, err)
}

func (r *rig) equal(what string, got, want any) {
	r.Helper()
	testkit.Equal(r, what, got, want, cmpopts.EquateErrors())
}

func open[G projections.Generation](r *rig, view projections.View[G], generation int) G {
	g, err := view.Open(r.Context(), generation)
	r.must(err)
	return g
}

// apply adds events to a stream, and returns their records.
func (r *rig) apply(g projections.Generation, stream events.Stream, happened ...events.Event) (records []events.Record) {
	r.Helper()
	for _, e := range happened {
		record, err := events.Encode(e, events.NewOrigin("someone", noon))
		r.must(err)
		r.lengths[stream]++
		record.Stream, record.Revision = stream, r.lengths[stream]
		r.must(g.Apply(&record))
		records = append(records, record)
	}
	return records
}

func newCheckpoint() projections.Checkpoint {
	return projections.Checkpoint{Mark: events.Mark{Position: events.Position{Commit: 1}, ID: events.NewID()}}
}

// commit stores what fill applies, and returns the checkpoint that it reaches.
func (r *rig) commit(g projections.Generation, fill func()) projections.Checkpoint {
	r.Helper()
	from, err := g.Checkpoint(r.Context())
	r.must(err)
	fill()
	to := newCheckpoint()
	r.must(g.Commit(r.Context(), from, to))
	return to
}

// lists checks the ids that each filter finds, which its key names with spaces between.
func lists[A any, P domain.Aggregate[A], F any](r *rig, list func(F) ([]A, error), cases map[string]F) {
	r.Helper()
	for want, filter := range cases {
		found, err := list(filter)
		r.must(err)
		ids := make([]string, len(found))
		for i := range found {
			ids[i] = P(&found[i]).Identity().ID
		}
		r.equal(fmt.Sprintf("list by %+v", filter), strings.Join(ids, " "), want)
	}
}
