package await

import (
	"cmp"
	"context"
	"sync"
	"time"
)

const pollEvery = 10 * time.Millisecond

// Poll watches something remote on behalf of any number of waiters. It looks only while somebody
// waits, one look at a time, so the load on the other side does not grow with their number.
type Poll[T any] struct {
	wanted Nudge
	state  Value[polled[T]]
	stop   context.CancelFunc
	done   sync.WaitGroup
}

type polled[T any] struct {
	value           T // of the last look that succeeded
	at              time.Time
	err             error
	begun, finished int
}

// NewPoll returns a poll that has not looked yet.
func NewPoll[T any](look func(context.Context) (T, error)) *Poll[T] {
	ctx, stop := context.WithCancel(context.Background())
	p := &Poll[T]{wanted: NewNudge(), stop: stop}
	p.done.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-p.wanted:
				p.look(ctx, look)
				Sleep(ctx, pollEvery)
			case <-ctx.Done():
			}
		}
	})
	return p
}

func (p *Poll[T]) look(ctx context.Context, look func(context.Context) (T, error)) {
	began := time.Now()
	p.state.Update(func(s *polled[T]) { s.begun++ })
	value, err := look(ctx)
	p.state.Update(func(s *polled[T]) {
		if s.finished, s.err = s.begun, err; err == nil {
			s.value, s.at = value, began
		}
	})
}

// Last returns what the last successful look saw, and when. Both are zero before the first.
func (p *Poll[T]) Last() (T, time.Time) {
	s := p.state.Get()
	return s.value, s.at
}

// Until blocks until a look that began after the call satisfies ready, or fails.
func (p *Poll[T]) Until(ctx context.Context, ready func(T) bool) (T, error) {
	for {
		next := p.state.Get().begun + 1
		p.wanted.Send()
		var seen polled[T]
		err := p.state.Until(ctx, func(s polled[T]) bool {
			seen = s
			return s.finished >= next
		})
		if err = cmp.Or(err, seen.err); err != nil || ready(seen.value) {
			return seen.value, err
		}
	}
}

// Close ends the looking.
func (p *Poll[T]) Close() {
	p.stop()
	p.done.Wait()
}
