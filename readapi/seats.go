package readapi

import (
	"sync"

	"github.com/skyledger/skyledger/domain"
)

// seatsPerUser keeps one runaway client from taking every stream of a node.
const seatsPerUser = 100

// seats counts the open streams.
type seats struct {
	mu     sync.Mutex
	free   int
	byUser map[[2]string]int
}

func newSeats(limit int) *seats { return &seats{free: limit, byUser: map[[2]string]int{}} }

// take claims a seat until leave is called.
func (s *seats) take(caller *domain.Caller) (leave func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	user := [2]string{caller.Tenant, caller.UserID}
	switch {
	case s.byUser[user] >= seatsPerUser:
		return nil, domain.Refuse(domain.Overloaded, "too_many_streams", "a user may have %d streams open on a node; close one", seatsPerUser)
	case s.free == 0:
		return nil, domain.Refuse(domain.Overloaded, "too_many_streams", "this node has as many streams open as --max-streams allows")
	}
	s.free--
	s.byUser[user]++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.free++
		if s.byUser[user]--; s.byUser[user] == 0 {
			delete(s.byUser, user)
		}
	}, nil
}
