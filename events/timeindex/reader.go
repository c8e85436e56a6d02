package timeindex

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
)

// leavesAtOnce are read side by side: in a busy log, each event lies in another block of the disk.
const leavesAtOnce = 8

// Reader reads periods of one telemetry stream, at a cost that follows the period and not the stream's length.
// Periods are in device time and include their ends. It leaves retracted points out, and is for one goroutine.
type Reader struct {
	ctx     context.Context
	log     store.Store
	through *events.Position
	loaded  Indexed
	tree    Tree
	err     error
}

// Open reads a stream as it is now or, unless through is nil, as it was at that position.
func Open(ctx context.Context, log store.Store, stream events.Stream, through *events.Position) (*Reader, error) {
	return open(ctx, log, stream, through, nil)
}

// OpenWith is Open for the present, and also brings a new state up to the stream's end.
func OpenWith(ctx context.Context, log store.Store, stream events.Stream, state State) (*Reader, error) {
	return open(ctx, log, stream, nil, state)
}

func open(ctx context.Context, log store.Store, stream events.Stream, through *events.Position, state State) (*Reader, error) {
	loaded, err := Load(ctx, log, stream, through, state)
	if err != nil {
		return nil, err
	}
	r := &Reader{ctx: ctx, log: log, through: through, loaded: loaded}
	r.tree = r.loaded.Tree(r)
	return r, nil
}

// Err reports why an iteration ended early. Check it after each.
func (r *Reader) Err() error { return r.err }

// Points yields a period's points, with a position or without, in the order of the track. Stopping early saves the rest.
func (r *Reader) Points(from, to int64) iter.Seq[*point.Point] { return r.tree.Forwards(from, to) }

// Sent is Points as the rules see them: each with its sender, and with other senders' copies.
func (r *Reader) Sent(from, to int64) iter.Seq[*point.Point] {
	tree := r.tree
	tree.Source = asSent{r}
	return tree.Forwards(from, to)
}

// Marked is Points for auditors. It yields the retracted ones too, flagged, but not the erased.
func (r *Reader) Marked(from, to int64) iter.Seq[*point.Point] {
	tree := r.tree
	tree.Retracted = Retracted{}
	return tree.Forwards(from, to)
}

// Retracted returns the stream's retractions.
func (r *Reader) Retracted() Retracted { return r.loaded.Retracted }

// PointsBackwards is Points, newest first.
func (r *Reader) PointsBackwards(from, to int64) iter.Seq[*point.Point] {
	return r.tree.Backwards(from, to)
}

// Records yields, in the order of the stream, each PointsRecorded that has a point in a period and each
// IncidentChanged that reaches into it, with the decoded event. An incident that still goes on reaches only as
// far as it had got at its last change. Retracted points are flagged, as in Marked, and erased ones are left out of the decoded event.
func (r *Reader) Records(from, to int64) iter.Seq2[*events.Record, events.Event] {
	return r.records(interval{from, to}, true, liveTimes, backlogTimes, incidentTimes)
}

// Retractions returns the events that retract points of a period.
func (r *Reader) Retractions(from, to int64) (found []events.Record) {
	for i, e := range r.loaded.Retractions {
		if r.err == nil && r.loaded.Revisions[i] > 0 && e.From <= to && from <= e.To {
			var records []events.Record
			records, r.err = r.log.ReadStream(r.ctx, r.tree.Stream, r.loaded.Revisions[i], 1)
			found = append(found, records...)
		}
	}
	return found
}

// Incidents is Records without the points.
func (r *Reader) Incidents(from, to int64) iter.Seq2[*events.Record, events.Event] {
	return r.records(interval{from, to}, false, incidentTimes)
}

func (r *Reader) records(period interval, withPoints bool, sorts ...int) iter.Seq2[*events.Record, events.Event] {
	within := func(p point.Point) bool { return period.from <= p.Time && p.Time <= period.to }
	return func(yield func(*events.Record, events.Event) bool) {
		for numbers := range slices.Chunk(r.tree.search(period, sorts...), leavesAtOnce) {
			for record, e := range r.leaves(r.ctx, numbers) {
				var wanted bool
				switch e := e.(type) {
				case *events.PointsRecorded:
					wanted = withPoints && slices.ContainsFunc(e.Sent(), within)
				case *events.IncidentChanged:
					wanted = interval{e.Reach[0], e.Reach[1]}.overlaps(period)
				}
				if wanted && !yield(record, e) {
					return
				}
			}
		}
	}
}

// contents is leaves for those who use no more of a record than store.ContentOnly promises.
func (r *Reader) contents(numbers ...int64) iter.Seq2[*events.Record, events.Event] {
	return r.leaves(store.ContentOnly(r.ctx, r.through), numbers)
}

func (r *Reader) leaves(ctx context.Context, numbers []int64) iter.Seq2[*events.Record, events.Event] {
	return func(yield func(*events.Record, events.Event) bool) {
		if r.err = cmp.Or(r.err, ctx.Err()); r.err != nil {
			return
		}
		leaves := make([][]events.Record, len(numbers))
		read := func(i int) (err error) {
			first := numbers[i]*EventsPerLeaf + 1
			leaves[i], err = readThrough(ctx, r.log, r.tree.Stream, first, min(EventsPerLeaf, r.tree.Length-first+1), r.through)
			return err
		}
		var others errgroup.Group
		for i := 1; i < len(numbers); i++ {
			others.Go(func() error { return read(i) })
		}
		r.err = cmp.Or(read(0), others.Wait())
		for _, records := range leaves {
			for i := 0; i < len(records) && r.err == nil; i++ {
				var e events.Event
				if e, r.err = events.Decode(&records[i]); r.err != nil {
					return
				}
				if points, ok := e.(*events.PointsRecorded); ok {
					r.loaded.Retractions.Mark(points)
				}
				if !yield(&records[i], e) {
					return
				}
			}
		}
	}
}

// Page implements Source.
func (r *Reader) Page(key string) []byte {
	page := r.loaded.UnsavedPage(key)
	if page == nil && r.err == nil {
		page, r.err = r.log.Get(r.ctx, key)
	}
	return page
}

// Leaf implements Source.
func (r *Reader) Leaf(number int64) (points []*point.Point) {
	for _, e := range r.contents(number) {
		if e, ok := e.(*events.PointsRecorded); ok {
			for i := range e.Points {
				points = append(points, &e.Points[i])
			}
		}
	}
	return points
}

// asSent is the Source of Reader.Sent.
type asSent struct{ *Reader }

func (r asSent) Leaf(number int64) (points []*point.Point) {
	for record, e := range r.contents(number) {
		if e, ok := e.(*events.PointsRecorded); ok {
			e.Attribute(record)
			sent := e.Sent()
			for i := range sent {
				points = append(points, &sent[i])
			}
		}
	}
	return points
}
