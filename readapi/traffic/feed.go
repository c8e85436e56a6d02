package traffic

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	// every is how often a watcher is told what has changed.
	every = time.Second
	// A picture for a newcomer waits this many times as long as the last one took, but not past the next second.
	restPerWork = 20
	// linger is how long a feed outlasts its watchers, and an area its watcher. It spans the pause of a client that polls.
	linger = 3 * time.Second
)

// Source is the devices that some users may see.
type Source interface {
	// Read returns at least those in an area.
	Read(ctx context.Context, area geo.Box) ([]Device, error)
	// ID names a device that Read has returned.
	ID(number int) string
}

// Feeds keeps a feed for each source that is being watched. Sources that are equal share one.
type Feeds struct {
	serving context.Context
	mu      sync.Mutex
	open    map[Source]*feed
}

// NewFeeds returns feeds that read until serving ends.
func NewFeeds(serving context.Context) *Feeds {
	return &Feeds{serving: serving, open: map[Source]*feed{}}
}

func (fs *Feeds) join(source Source) *feed {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.open[source]
	if f == nil {
		f = &feed{serving: fs.serving, source: source, opened: time.Now()}
		f.newest.Store(new(picture))
		fs.open[source] = f
	}
	f.watchers++
	return f
}

func (fs *Feeds) leave(f *feed) {
	time.AfterFunc(linger, func() {
		fs.mu.Lock()
		defer fs.mu.Unlock()
		if f.watchers--; f.watchers == 0 {
			delete(fs.open, f.source)
		}
	})
}

// feed takes the pictures of one source, when they are asked for.
type feed struct {
	serving  context.Context
	source   Source
	opened   time.Time // its seconds count from here, so that all its watchers ask at once
	watchers int       // guarded by Feeds.mu

	newest    atomic.Pointer[picture]
	former    atomic.Pointer[picture] // the one before, for events that are still being written
	taking    singleflight.Group
	restUntil time.Time // only take uses it

	mu          sync.Mutex
	asked, past geo.Box // all areas since askedSince, and those of the while before
	askedSince  time.Time
}

// tickBefore returns the start of the feed's second in which a time lies.
func (f *feed) tickBefore(t time.Time) time.Time {
	return f.opened.Add(t.Sub(f.opened).Truncate(every))
}

// since returns a picture of an area that was begun no earlier than a time.
func (f *feed) since(ctx context.Context, at time.Time, box geo.Box) (*picture, error) {
	serves := func(p *picture) bool { return !p.takenAt.Before(at) && p.area.Union(box) == p.area }
	for {
		f.ask(box)
		if p := f.newest.Load(); serves(p) {
			return p, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case taken := <-f.taking.DoChan("", func() (any, error) {
			if serves(f.newest.Load()) {
				return nil, nil // it came just now
			}
			return nil, f.take()
		}):
			if taken.Err != nil {
				return nil, taken.Err
			}
		}
	}
}

// find returns a picture by its serial while the feed has it, and the newest after that.
func (f *feed) find(serial uint32) *picture {
	newest := f.newest.Load()
	if former := f.former.Load(); former.serial == serial {
		return former
	}
	return newest
}

// ask has the next pictures cover an area. They cover no more than is watched, since a store with an index then reads less.
func (f *feed) ask(box geo.Box) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.askedSince.IsZero() {
		f.asked = box
	}
	if now := time.Now(); now.Sub(f.askedSince) > linger {
		f.asked, f.past, f.askedSince = box, f.asked, now
	}
	f.asked = f.asked.Union(box)
}

func (f *feed) area() geo.Box {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.asked.Union(f.past)
}

// take makes the next picture. It does not end with the watcher who asked, since others wait for it too.
func (f *feed) take() error {
	await.Sleep(f.serving, time.Until(f.restUntil))
	began, area := time.Now(), f.area()
	devices, err := f.source.Read(f.serving, area)
	if err == nil {
		f.former.Store(f.newest.Load())
		f.newest.Store(f.newest.Load().next(devices, area, began))
	}
	f.restUntil = began.Add(min(restPerWork*time.Since(began), f.tickBefore(began).Add(every).Sub(began)))
	return err
}
