// Package gather lets concurrent callers share one slow step, such as a disk sync.
package gather

import (
	"errors"
	"sync"
)

// ErrClosed is returned for work handed in after Close.
var ErrClosed = errors.New("shutting down")

// Queue hands everything that arrived during one round of work to the next, in order.
// Every item has a caller blocked on it, so whoever admits callers bounds the queue.
type Queue[T any] struct {
	work    func([]T)
	wake    chan struct{}
	stopped chan struct{}

	mu      sync.Mutex
	waiting []T
	done    chan struct{}
	closed  bool
}

// New starts a queue that calls work from a single goroutine.
func New[T any](work func([]T)) *Queue[T] {
	q := &Queue[T]{work: work, wake: make(chan struct{}, 1), stopped: make(chan struct{})}
	go q.run()
	return q
}

// Do returns once the round that holds item has finished.
func (q *Queue[T]) Do(item T) error {
	q.mu.Lock()
	if q.closed {
		q.mu.Unlock()
		return ErrClosed
	}
	if len(q.waiting) == 0 {
		q.done = make(chan struct{})
		q.wake <- struct{}{}
	}
	q.waiting = append(q.waiting, item)
	done := q.done
	q.mu.Unlock()

	<-done
	return nil
}

// Close finishes the waiting work and refuses any more.
func (q *Queue[T]) Close() {
	q.mu.Lock()
	if !q.closed {
		q.closed = true
		close(q.wake)
	}
	q.mu.Unlock()
	<-q.stopped
}

func (q *Queue[T]) run() {
	defer close(q.stopped)
	var round []T
	for range q.wake {
		q.mu.Lock()
		round, q.waiting = q.waiting, round[:0]
		done := q.done
		q.mu.Unlock()

		q.work(round)
		clear(round)
		close(done)
	}
}
