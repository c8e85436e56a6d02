package registry

import (
	"slices"
	"testing"
	"time"

	"github.com/skyledger/skyledger/events"
)

func TestKeysAreForgottenAfterAWeek(t *testing.T) {
	r, first := New(nil, ""), time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC)
	for _, step := range []struct {
		after time.Duration
		key   string
		known []string
	}{
		{0, "a", []string{"a"}},
		{keyLifetime, "b", []string{"a", "b"}},
		{keyLifetime + time.Millisecond, "", []string{"b"}},
	} {
		r.noteRequest(&events.Record{Origin: &events.Origin{RecordedAt: first.Add(step.after), IdempotencyKey: step.key}})
		var known []string
		for key := range r.requests {
			known = append(known, key.key)
		}
		if slices.Sort(known); !slices.Equal(known, step.known) {
			t.Errorf("after %s, keys %q are known; want %q", step.after, known, step.known)
		}
	}
}
