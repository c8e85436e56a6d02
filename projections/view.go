// Package projections keeps views up with the log, and rebuilds them beside the live ones.
package projections

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/skyledger/skyledger/events"
)

// ErrMoved means that a compare-and-set found another value: someone else has been at the store.
var ErrMoved = errors.New("the view's store has changed under it")

// View describes a pure function of the log, and where its results are kept.
type View[G Generation] struct {
	Name string
	// Version is raised when the view's logic or rows change, which has it rebuilt.
	Version int
	// ServesFrom, unless 0, is the oldest version whose rows this one can read and keep up during that rebuild.
	ServesFrom int
	Kinds      events.Kinds
	// Paced is for a store whose commits are dear. They are then spaced out unless a reader waits.
	Paced bool
	// Shared is for a store that other processes read too.
	Shared bool
	// Node, unless empty, tells this copy of the view from those that other processes keep of the same log.
	Node string
	// Keeps, unless nil, limits the view to a slice of the streams.
	Keeps func(events.Stream) bool

	Generations GenerationStore
	Open        func(ctx context.Context, generation int) (G, error)

	Inspection Inspection[G]
	Retention  Retention[G]
	// Archive is nil for a view that keeps its rows of archived events.
	Archive *Archive[G]

	whole string // the name of the view that this is a slice of
}

func (v *View[G]) wholeName() string { return cmp.Or(v.whole, v.Name) }

// keeps leaves the aircraft that are not the tenant's out of the views of devices' points.
func (v *View[G]) keeps(stream events.Stream) bool {
	return (v.Keeps == nil || v.Keeps(stream)) && (v.Inspection.Subject != events.TelemetryKind || !stream.IsTraffic())
}

// serves reports whether this release can read and fill a generation.
func (v *View[G]) serves(e CatalogEntry) bool {
	return cmp.Or(v.ServesFrom, v.Version) <= e.Version && e.Version <= v.Version
}

// Generation is one copy of a view's rows. One goroutine calls these methods, while any number read.
type Generation interface {
	// Checkpoint returns what is stored, and forgets whatever has been applied but not committed.
	Checkpoint(ctx context.Context) (Checkpoint, error)
	// Apply gathers an event in memory. An error means that this view can never apply it.
	Apply(r *events.Record) error
	// Commit stores what was gathered, and with or after it moves the checkpoint, or returns ErrMoved.
	Commit(ctx context.Context, from, to Checkpoint) error
	io.Closer
}

// BackgroundWorker is a Generation with work that is too long for a commit.
type BackgroundWorker interface {
	// Work does a short part of it, and reports whether any is left. The log is followed between the parts.
	Work(ctx context.Context) (more bool, err error)
}

// Awaited is a Generation of a paced view that others wait for. Those in another process cannot hurry it.
type Awaited interface {
	// HasNews reports whether it has gathered something that they wait for. A shared view then cuts its rest short.
	HasNews() bool
}

// Buffered is a Generation in a shared store whose writer keeps the newest rows in memory. Its readers take those from the log.
type Buffered interface {
	// Reached returns how far readers see. Checkpoint is for the writer, which must go on from the rows that it has.
	Reached(ctx context.Context) (Checkpoint, error)
}

// GenerationStore is the part of a view's store that knows its generations.
type GenerationStore interface {
	// Catalog returns what is stored. For a new store that is zero, but for Issued if generations have outlived their catalog.
	Catalog(ctx context.Context) (Catalog, error)
	// SetCatalog replaces the catalog, or returns ErrMoved.
	SetCatalog(ctx context.Context, from, to Catalog) error
	// Drop deletes a generation, which need not exist.
	Drop(ctx context.Context, generation int) error
}

// Checkpoint is how far a generation has come.
type Checkpoint struct {
	events.Mark
	Parked  []DeadLetter `json:"parked,omitempty"`
	Skipped []DeadLetter `json:"skipped,omitempty"`
	// Pace is stored so that any process can report it.
	Pace Pace `json:"pace,omitzero"`
}

// DeadLetter is an event that a view could not apply. The rest of its stream waits behind it.
type DeadLetter struct {
	Stream   events.Stream `json:"stream"`
	Revision int64         `json:"revision"`
	Error    string        `json:"error"`
}
