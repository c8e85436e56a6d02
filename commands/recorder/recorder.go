// Package recorder turns admitted points into events: it loads each device's state, has the rules
// decide, and appends the outcome to the device's telemetry stream.
package recorder

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/registry"
)

const (
	// maxConflicts bounds how often a round yields to another writer of the same streams.
	maxConflicts    = 8
	concurrentLoads = 8
)

// Delivery is the admitted points of one request.
type Delivery struct {
	Origin *events.Origin
	Points []events.Point
	Crafts []*authority.Craft // the device of each point, or nil to leave it out

	// Whoever takes the delivery sets one of these. After an error, sending everything again is safe.
	Horizon events.Horizon
	Err     error
}

// Recorder keeps the devices that it has seen in memory. It is for one goroutine. Several may
// share a log: the expected revision keeps them right, and giving each its own devices keeps them fast.
type Recorder struct {
	log      events.Log
	registry *registry.Registry
	silence  watch.SilenceLimits

	devices map[*authority.Craft]*device
	all     []*device
	known   map[*authority.Authority]int // how much of each fleet the timers have met
	warmed  int                          // how far into all the warm-up has come

	decider watch.Decider
	history history
	writer  writer
	round   []*device

	found     []*device
	readAhead int64 // only so that the compiler keeps those reads
}

// device is a dossier, and the work that waits on it.
type device struct {
	craft  *authority.Craft
	loaded bool
	dossier
	waiting    []arrival
	room       [1]arrival // enough for waiting, most of the time
	deferred   []arrival  // for a later append, when the log cannot take all at once
	dirtySince int64
}

type arrival struct {
	point    *events.Point
	delivery *Delivery
}

// New returns a recorder that has loaded nothing yet.
func New(log events.Log, reg *registry.Registry, silence watch.SilenceLimits) *Recorder {
	return &Recorder{
		log: log, registry: reg, silence: silence,
		devices: map[*authority.Craft]*device{},
		known:   map[*authority.Authority]int{},
		history: history{leaves: newLeafCache(log), aside: reg.Aside},
	}
}

// Record makes deliveries durable, in one group commit.
func (r *Recorder) Record(ctx context.Context, deliveries []*Delivery) {
	if err := r.registry.CatchUp(ctx); err != nil {
		for _, delivery := range deliveries {
			delivery.Err = err
		}
		return
	}
	round := r.round[:0]
	for _, delivery := range deliveries {
		for i, d := range r.devicesOf(delivery.Crafts) {
			if d == nil {
				continue
			}
			if len(d.waiting) == 0 {
				round = append(round, d)
			}
			d.waiting = append(d.waiting, arrival{&delivery.Points[i], delivery})
		}
	}
	r.round = round

	var points []*events.Point
	reached := r.commit(ctx, round, func(d *device) *watch.Outcome {
		points = points[:0]
		for _, a := range d.waiting {
			points = append(points, a.point)
		}
		return r.decider.Decide(d.craft, &d.state, &r.history, points)
	})

	// When all were copies, their originals lie somewhere before the head.
	var err error
	if reached == (events.Position{}) {
		var head events.Mark
		head, err = r.log.Head(ctx)
		reached = head.Position
	}
	for _, delivery := range deliveries {
		delivery.Horizon.Position, delivery.Err = reached, errors.Join(delivery.Err, err)
	}
}

// devicesOf finds them in a loop of its own, and reads ahead what a decision will, so that the cache misses of a large fleet overlap.
func (r *Recorder) devicesOf(crafts []*authority.Craft) []*device {
	r.found = r.found[:0]
	for _, craft := range crafts {
		var d *device
		if craft != nil {
			d = r.deviceOf(craft)
		}
		r.found = append(r.found, d)
	}
	for _, d := range r.found {
		if d != nil {
			fix := &d.state.LastFix
			r.readAhead += d.revision + d.state.Numbered + fix.Time + fix.Values[events.Speed] + fix.Values[events.Seq] + int64(len(fix.Frame)) + d.snapshotRevision + d.dirtySince
		}
	}
	return r.found
}

func (r *Recorder) deviceOf(craft *authority.Craft) *device {
	d := r.devices[craft]
	if d == nil {
		d = &device{craft: craft}
		d.waiting = d.room[:0]
		r.devices[craft], r.all = d, append(r.all, d)
	}
	return d
}

// commit decides for each device and appends the outcomes. It returns the last position written.
func (r *Recorder) commit(ctx context.Context, round []*device, decide func(*device) *watch.Outcome) (reached events.Position) {
	var due []*device
	for conflicts := 0; len(round) > 0; {
		deciders := r.decideAll(ctx, r.loadAll(ctx, round), decide)
		if round = nil; len(deciders) == 0 {
			break
		}
		contended := false
		for i, outcome := range r.log.Append(ctx, r.writer.appends) {
			d := deciders[i]
			// The dossier has run ahead of the log, so after any failure it is loaded again.
			d.loaded, reached = outcome.Err == nil, reached.Max(outcome.Position)
			switch {
			case errors.Is(outcome.Err, events.ErrConflict) && conflicts < maxConflicts:
				round, contended = append(round, d), true
			case errors.Is(outcome.Err, events.ErrTooLarge) && len(d.waiting) > 1:
				half := len(d.waiting) / 2
				d.waiting, d.deferred = d.waiting[:half], slices.Concat(d.waiting[half:], d.deferred)
				round = append(round, d)
			default:
				if d.answer(outcome.Err) {
					round = append(round, d)
				} else if d.loaded && d.revision-d.snapshotRevision >= eventsPerSnapshot {
					due = append(due, d)
				}
			}
		}
		if contended {
			conflicts++
		}
	}
	r.snapshot(ctx, due)
	return reached
}

// loadAll returns the devices that it has, or could get, in memory. It answers for the others.
func (r *Recorder) loadAll(ctx context.Context, round []*device) []*device {
	if !slices.ContainsFunc(round, func(d *device) bool { return !d.loaded }) {
		return round
	}
	loads, ctx := errgroup.WithContext(ctx)
	loads.SetLimit(concurrentLoads)
	for _, d := range round {
		if !d.loaded {
			loads.Go(func() (err error) {
				if err = ctx.Err(); err == nil {
					d.dossier, err = loadDossier(ctx, r.log, d.craft.Telemetry)
				}
				d.loaded = err == nil
				return err
			})
		}
	}
	failure := loads.Wait()
	return slices.DeleteFunc(round, func(d *device) bool {
		if !d.loaded {
			d.answer(failure)
		}
		return !d.loaded
	})
}

// decideAll fills the writer, and returns the device of each of its appends.
func (r *Recorder) decideAll(ctx context.Context, round []*device, decide func(*device) *watch.Outcome) []*device {
	r.writer.reset()
	r.registry.ReadAll(func(map[string]*authority.Authority) {
		round = slices.DeleteFunc(round, func(d *device) bool {
			for {
				r.history.ctx, r.history.of, r.history.err = ctx, &d.dossier, nil
				outcome := decide(d)
				err := r.history.err
				if err == nil && len(outcome.Points)+len(outcome.Changes) > 0 {
					if err = r.writer.add(d, outcome); err == nil {
						return false
					}
					d.loaded = false
				}
				if !d.answer(err) {
					return true
				}
			}
		})
	})
	return round
}

// answer settles the waiting points, and reports whether deferred ones have taken their place.
func (d *device) answer(err error) (more bool) {
	if err == nil && len(d.deferred) > 0 {
		d.waiting, d.deferred = d.deferred, nil
		return true
	} else if err != nil {
		for _, a := range slices.Concat(d.waiting, d.deferred) {
			a.delivery.Err = err
		}
	}
	clear(d.room[:])
	d.waiting, d.deferred = d.room[:0], nil
	return false
}
