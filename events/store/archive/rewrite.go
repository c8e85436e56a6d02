package archive

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/merkle"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/events/store/archive/segment"
)

const (
	dayMs = 24 * 60 * 60 * 1000
	// fewStreams are read one by one, and more by reading their whole segment.
	fewStreams = 8
	// mostSeeds bounds what a redactor has to remember.
	mostSeeds = 1 << 20
)

var errPlanOutdated = errors.New("what is to be removed keeps changing")

// Rewrite says what to remove from archived telemetry.
type Rewrite struct {
	// Which picks the streams to edit in a segment. It is also asked about the joined entries of many segments,
	// so it must pick an entry if it would pick a part of it.
	Which func(segment.Entry) bool
	// Edit sees each event of those streams several times. It must leave alone what it has already changed.
	Edit merkle.Editor
	// Begin, unless nil, is called before a run of calls to Which and Edit, and may change their answers.
	// A segment is committed only if no Fence has come since.
	Begin func(context.Context) error
	// Progress, unless nil, is told how many segments have been replaced.
	Progress func(segments int)
}

// Rewrite replaces segments, one commit each, and deletes the old ones. The audit tree stays as it is.
// After an error or a kill, call it again.
func (l *Log) Rewrite(ctx context.Context, rewrite Rewrite) error {
	// What a kill has left behind, in the log or in the bucket, may hold the same events.
	if _, err := l.step(ctx, func(*events.Record) bool { return false }); err != nil {
		return err
	}
	job := &rewriting{Log: l, Rewrite: rewrite}
	for after, more := (events.Position{}), true; more; {
		if job.redactor == nil || job.seeds > mostSeeds {
			job.redactor, job.seeds = merkle.NewRedactor(l), 0
		}
		err := store.Update(ctx, func(ctx context.Context) error {
			p, err := job.plan(ctx, after)
			if err == nil {
				err = job.carryOut(ctx, p)
			}
			if errors.Is(err, errPlanOutdated) {
				return store.ErrConflict
			} else if err == nil {
				after, more = p.through, p.more
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rewriting is one call of Log.Rewrite.
type rewriting struct {
	*Log
	Rewrite
	redactor *merkle.Redactor
	seeds    int // about how many it knows
	done     int
}

// plan is the work on the segments of one day. Each is named by the position that it follows.
type plan struct {
	// Unseed has the segments that share a seed with events that change elsewhere. They go first, since a
	// seed is known to be spent only for as long as such an event is unchanged.
	unseed, edit []events.Position
	through      events.Position
	more         bool

	seeded map[events.Stream]bool // the streams whose seeds are spent
	days   interval               // on which those seeds were in use
}

func (j *rewriting) begin(ctx context.Context) error {
	if j.Begin == nil {
		return nil
	}
	return j.Begin(ctx)
}

func (j *rewriting) plan(ctx context.Context, after events.Position) (p *plan, err error) {
	err = j.withCatalog(ctx, func(c *catalog) error {
		p = &plan{through: after, seeded: map[events.Stream]bool{}, days: noTime}
		if err := j.begin(ctx); err != nil {
			return err
		}
		if err := j.findEdits(ctx, c, p); err != nil {
			return err
		}
		j.seeds += len(p.seeded)
		return j.findSharedSeeds(ctx, c, p)
	})
	return p, err
}

func (j *rewriting) findEdits(ctx context.Context, c *catalog, p *plan) error {
	var day int64
	return j.walk(ctx, c.edge, func(r ref) (bool, error) {
		if p.more = p.more || len(p.edit) > 0 && r.recorded.from/dayMs > day; p.more || !p.through.Before(r.last.Position) {
			return false, nil
		}
		picked, err := j.pick(ctx, r, j.Which)
		if err != nil || r.level > 0 {
			return len(picked) > 0, err
		}
		changes := false
		err = j.scan(ctx, r, picked, func(record *events.Record) error {
			_, changed, err := j.Edit(record)
			if _, seeded := record.Seed(); changed && seeded {
				j.redactor.Spend(record)
				midnight := record.RecordedAt.UnixMilli() / dayMs * dayMs
				p.seeded[record.Stream], p.days = true, p.days.join(interval{midnight, midnight + dayMs - 1})
			}
			changes = changes || changed
			return err
		})
		if p.through = r.last.Position; changes {
			p.edit, day = append(p.edit, r.after), r.recorded.from/dayMs
		}
		return false, err
	})
}

func (j *rewriting) findSharedSeeds(ctx context.Context, c *catalog, p *plan) error {
	return j.walk(ctx, c.edge, func(r ref) (bool, error) {
		if r.recorded.cut(p.days).empty() {
			return false, nil
		}
		seeded, err := j.pick(ctx, r, func(e segment.Entry) bool { return p.seeded[e.Stream] })
		if err != nil || r.level > 0 {
			return len(seeded) > 0, err
		}
		edited := slices.Contains(p.edit, r.after)
		spentHere := map[events.Seed]bool{}
		err = j.scan(ctx, r, seeded, func(record *events.Record) (err error) {
			if seed, _ := record.Seed(); j.redactor.Spent(record) && !spentHere[seed] {
				if spentHere[seed] = false; edited && j.Which(seeded[record.Stream]) {
					_, spentHere[seed], err = j.Edit(record)
				}
			}
			return err
		})
		if slices.Contains(slices.Collect(maps.Values(spentHere)), false) {
			p.unseed = append(p.unseed, r.after)
		}
		return false, err
	})
}

// pick returns those of an object's entries that are wanted.
func (l *Log) pick(ctx context.Context, r ref, wanted func(segment.Entry) bool) (map[events.Stream]segment.Entry, error) {
	picked := map[events.Stream]segment.Entry{}
	return picked, l.eachEntry(ctx, r, func(e entry) {
		if wanted(e.Entry) {
			picked[e.Stream] = e.Entry
		}
	})
}

// scan visits the events that a segment has of some streams.
func (l *Log) scan(ctx context.Context, r ref, streams map[events.Stream]segment.Entry, visit store.Visitor) error {
	if len(streams) > fewStreams {
		return l.readSegment(ctx, r, r.after, store.NoLimit, func(record *events.Record) error {
			if _, wanted := streams[record.Stream]; wanted {
				return visit(record)
			}
			return nil
		})
	}
	for stream, e := range streams {
		for from := e.First; from <= e.Last; from += eventsPerPart {
			s := &streamReading{stream: stream, from: from, limit: eventsPerPart}
			err := l.readStream(ctx, []ref{r}, s)
			for i := 0; i < len(s.records) && err == nil; i++ {
				err = visit(&s.records[i])
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *rewriting) carryOut(ctx context.Context, p *plan) error {
	for i, after := range slices.Concat(p.unseed, p.edit) {
		which := j.Which
		if i < len(p.unseed) {
			which = func(segment.Entry) bool { return false }
		}
		if err := j.update(ctx, func(ctx context.Context, c *catalog) error { return j.rewriteSegment(ctx, c, after, which) }); err != nil {
			return err
		}
	}
	return nil
}

func (j *rewriting) rewriteSegment(ctx context.Context, c *catalog, after events.Position, which func(segment.Entry) bool) error {
	path, err := j.pathTo(ctx, c.edge, after)
	if err != nil {
		return err
	}
	old := path[len(path)-1]
	if err := j.begin(ctx); err != nil {
		return err
	}
	picked, err := j.pick(ctx, old, which)
	if err != nil {
		return err
	}

	b, differs := newBuilder(), false
	vouch, err := j.redactor.Redact(ctx, old.after, old.last.Position, func(r *events.Record) (data []byte, changed bool, err error) {
		if _, wanted := picked[r.Stream]; wanted {
			data, changed, err = j.Edit(r)
		}
		if _, seeded := r.Seed(); err == nil && changed && seeded && !j.redactor.Spent(r) {
			err = errPlanOutdated
		}
		differs = differs || changed || j.redactor.Spent(r)
		return data, changed, err
	}, b.add)
	if err != nil || !differs {
		return err
	}
	made, err := j.stage(ctx, b, old.after)
	if err != nil {
		return err
	}
	ch, err := j.substitute(ctx, c, path, made)
	if err != nil {
		return err
	} else if vouch != nil {
		ch.vouch = vouch
	}
	if err := j.commit(ctx, c, ch); err != nil {
		return err
	}
	if j.done++; j.Progress != nil {
		j.Progress(j.done)
	}
	return nil
}

// substitute puts a segment in the place of the one that ends a path, and makes the indexes above it anew.
func (l *Log) substitute(ctx context.Context, c *catalog, path []ref, made ref) (*change, error) {
	ch := &change{replaced: path, rewrites: true}
	for i := len(path) - 1; ; i-- {
		siblings := c.edge
		if i > 0 {
			parent, err := l.open(ctx, path[i-1])
			if err != nil {
				return nil, err
			}
			siblings = parent.children
		}
		ch.edge, ch.added = slices.Clone(siblings), append(ch.added, made)
		ch.edge[slices.IndexFunc(siblings, func(r ref) bool { return r.Name == path[i].Name })] = made
		if i == 0 {
			return ch, nil
		}
		var err error
		if made, err = l.makeIndex(ctx, ch.edge); err != nil {
			return nil, err
		}
	}
}
