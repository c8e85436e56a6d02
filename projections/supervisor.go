package projections

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/skyledger/skyledger/events/bus"
	"github.com/skyledger/skyledger/internal/await"
)

// Run keeps the generations that the catalog names up with the log, until ctx ends.
func (p *Projection[G]) Run(ctx context.Context) {
	await.Forever(ctx, "supervise view "+p.view.Name, func(ctx context.Context) error {
		err := p.supervise(ctx)
		if p.cast.Update(func(c *cast[G]) { c.failure = err }); err == nil {
			select {
			case <-p.review:
			case <-time.After(idleCheck):
			case <-ctx.Done():
			}
		}
		return err
	})
	p.install(cast[G]{})
}

// supervise takes the one step that brings the followers and the catalog closer to where they should be.
func (p *Projection[G]) supervise(ctx context.Context) error {
	p.cataloguing.Lock()
	defer p.cataloguing.Unlock()
	catalog, err := p.view.catalog(ctx)
	if err != nil {
		return err
	}

	now, wanted := p.cast.Get(), catalog
	// Should a swap fail halfway, the live generation must go on.
	defer func() { p.cast.Get().live.start(ctx) }()
	switch {
	case catalog.Next.Number == 0 && (catalog.Live.Version < p.view.Version || now.live.diverged(catalog.Live)),
		catalog.Next.Number != 0 && (catalog.Next.Version < p.view.Version || now.next.diverged(catalog.Next)):
		wanted = p.view.withNext(catalog)
		slog.Info("rebuilding a view that does not match this release or this log", "view", p.view.Name)
	case now.next.follows(catalog.Next) && now.next.progress.Get().wasAtHead:
		if err := now.overtake(ctx); err != nil {
			return err
		}
		wanted = Catalog{Live: catalog.Next}
	}
	if wanted != catalog {
		if err := p.view.Shelf.SetCatalog(ctx, catalog, wanted); err != nil {
			return err
		}
	}

	live, liveErr := p.followerOf(ctx, wanted.Live)
	next, nextErr := p.followerOf(ctx, wanted.Next)
	p.install(cast[G]{live: live, next: next, rebuilding: wanted.Next.Number != 0, failure: now.failure})
	if live != nil && live != now.live {
		if p.dropAt = time.Now(); p.view.Shared {
			p.dropAt = p.dropAt.Add(dropAfter)
		}
	}
	if live != nil && !p.dropAt.IsZero() && !time.Now().Before(p.dropAt) {
		if liveErr = p.view.Shelf.DropBefore(ctx, wanted.Live.Number); liveErr == nil {
			p.dropAt = time.Time{}
		}
	}
	return errors.Join(liveErr, nextErr)
}

// overtake stops the live generation and waits for the next to pass it, so that no reader goes back in time.
func (c *cast[G]) overtake(ctx context.Context) error {
	if c.live == nil {
		return nil
	}
	c.live.halt()
	reached := c.live.progress.Get().Position
	c.next.hurry.Send()
	var failure error
	err := c.next.progress.Until(ctx, func(now progress) bool {
		failure = now.failure
		return failure != nil || !now.Position.Before(reached)
	})
	return cmp.Or(err, failure)
}

// followerOf returns a running follower of an edition, or nil for one that this release does not fill.
func (p *Projection[G]) followerOf(ctx context.Context, edition Edition) (*follower[G], error) {
	if edition.Version != p.view.Version {
		return nil, nil
	}
	now := p.cast.Get()
	for _, f := range [...]*follower[G]{now.live, now.next} {
		if f.follows(edition) {
			return f, nil
		}
	}
	generation, err := p.view.Open(ctx, edition.Number)
	if err != nil {
		return nil, err
	}
	f := &follower[G]{
		view: &p.view, log: p.log, edition: edition, generation: generation,
		inbox: make(chan bus.Batch, inboxBatches), hurry: await.NewNudge(),
	}
	f.changed = func() {
		p.cast.Update(func(c *cast[G]) {
			if c.live != f && f.progress.Get().wasAtHead || f.diverged(edition) {
				p.review.Send()
			}
		})
	}
	f.start(ctx)
	return f, nil
}

// install puts a cast to work, and closes the generations that it leaves out.
func (p *Projection[G]) install(c cast[G]) {
	old := p.cast.Get()
	p.cast.Set(c)
	for _, f := range [...]*follower[G]{old.live, old.next} {
		if f == nil || f == c.live || f == c.next {
			continue
		}
		f.halt()
		p.reading.Lock()
		p.reading.Unlock() //nolint:staticcheck // empty on purpose: it waits for the generation's last readers
		if err := f.generation.Close(); err != nil {
			slog.Warn("could not close a view", "view", p.view.Name, "error", err)
		}
	}
}
