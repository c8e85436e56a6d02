package projections

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/bus"
	"github.com/skyledger/skyledger/internal/await"
)

// Projection runs a view: its live generation and, during a rebuild, the next.
// It is also the Source of a view that only this process can reach.
type Projection[G Generation] struct {
	view View[G]
	log  events.Log

	// reading is held by whoever uses a generation, so that a swap never closes one under them.
	reading sync.RWMutex
	// cast is set again whenever a follower makes progress, which wakes those who wait for it.
	cast await.Value[cast[G]]

	cataloguing sync.Mutex
	review      await.Nudge
	dropAt      time.Time // when the generations before the live one are to go
}

// cast is the followers at work. Either may be nil.
type cast[G Generation] struct {
	live, next *follower[G]
	rebuilding bool
	failure    error // of the supervisor
}

// New returns a projection that Run sets going.
func New[G Generation](log events.Log, view View[G]) *Projection[G] {
	return &Projection[G]{view: view, log: log, review: await.NewNudge()}
}

// Name is the view's name.
func (p *Projection[G]) Name() string { return p.view.Name }

// Read calls read with the generation that serves.
func (p *Projection[G]) Read(_ context.Context, read func(G) error) error {
	p.reading.RLock()
	defer p.reading.RUnlock()
	live := p.cast.Get().live
	if live == nil {
		return fmt.Errorf("view %s is not open", p.view.Name)
	}
	return read(live.generation)
}

// Await blocks until the generation that serves has reached a position.
func (p *Projection[G]) Await(ctx context.Context, position events.Position) error {
	var hurried *follower[G]
	return p.cast.Until(ctx, func(c cast[G]) bool {
		if c.live == nil {
			return false
		}
		behind := c.live.progress.Get().Position.Before(position)
		if behind && hurried != c.live {
			hurried = c.live
			c.live.hurry.Send()
		}
		return !behind
	})
}

// Offer hands the projection a batch from the bus.
func (p *Projection[G]) Offer(batch bus.Batch) {
	c := p.cast.Get()
	c.live.offer(batch)
	c.next.offer(batch)
}

// Rebuild starts a new generation from zero, unless one is being built already.
func (p *Projection[G]) Rebuild(ctx context.Context) error {
	p.cataloguing.Lock()
	defer p.cataloguing.Unlock()
	if err := p.view.orderRebuild(ctx); err != nil {
		return err
	}
	p.cast.Update(func(c *cast[G]) { c.rebuilding = true })
	p.review.Send()
	return nil
}
