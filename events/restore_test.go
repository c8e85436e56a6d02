package events

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

// scripted is a log whose head is the next of a list at each look. Zero stands for an outage.
type scripted struct {
	Log
	heads []uint64
	now   uint64
	end   func()
}

func (s *scripted) Head(context.Context) (Mark, error) {
	if s.now, s.heads = s.heads[0], s.heads[1:]; len(s.heads) == 0 {
		s.end()
	}
	_, err := s.Holds(context.Background(), Mark{})
	return Mark{Position: Position{Commit: s.now}}, err
}

func (s *scripted) Holds(_ context.Context, mark Mark) (bool, error) {
	if s.now == 0 {
		return false, errors.New("down")
	}
	return mark.Position.Commit <= s.now, nil
}

func TestWatchForRestore(t *testing.T) {
	for back, want := range map[uint64]error{7: nil, 6: ErrRestored} {
		synctest.Test(t, func(t *testing.T) {
			ctx, end := context.WithCancel(t.Context())
			defer end()
			if got := WatchForRestore(ctx, &scripted{heads: []uint64{5, 7, 0, 0, back, 9}, end: end}); !errors.Is(got, want) {
				t.Errorf("back at %d: got %v, want %v", back, got, want)
			}
		})
	}
}
