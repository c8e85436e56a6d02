package watch

import (
	"encoding/json"
	"slices"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/wire"
)

// State is what a device's telemetry stream folds into. Its size does not grow with the stream.
type State struct {
	Newest   int64 // the greatest device time
	Heard    int64 // the greatest receipt time
	Settled  int64 // when the last incident cleared; no point up to then is news
	Numbered int64 // how many incidents there have been
	Airborne bool
	Open     []events.IncidentChanged
	LastFix  events.Point // the newest that has a position, without its text
}

// Hear applies a recorded point.
func (s *State) Hear(p *events.Point) {
	s.Heard = max(s.Heard, p.Received)
	if p.Time >= s.Newest {
		s.Newest = p.Time
		if p.Flags&(events.InAir|events.OnGround) != 0 {
			s.Airborne = p.Flags&events.InAir != 0
		}
	}
	if p.Positioned() && p.Time >= s.LastFix.Time {
		fix := &s.LastFix
		fix.Time, fix.Stated, fix.Present, fix.Flags, fix.Values = p.Time, p.Time, p.Present, p.Flags, p.Values
	}
}

// Advance applies an open incident's progress.
func (s *State) Advance(progress events.Progress) {
	if open := s.Incident(progress.Number); open != nil {
		open.Progress = progress
	}
}

// Change applies an incident's new version.
func (s *State) Change(e *events.IncidentChanged) {
	s.Numbered = max(s.Numbered, e.Number)
	s.Open = slices.DeleteFunc(s.Open, func(open events.IncidentChanged) bool { return open.Number == e.Number })
	if e.Open() {
		s.Open = append(s.Open, *e)
	} else if e.Type != events.LinkLost {
		s.Settled = max(s.Settled, e.ClearedAt)
	}
}

// Incident returns an open incident, or nil.
func (s *State) Incident(number int64) *events.Incident {
	for i := range s.Open {
		if s.Open[i].Number == number {
			return &s.Open[i].Incident
		}
	}
	return nil
}

// AppendTo appends the state's form in a snapshot.
func (s *State) AppendTo(buf []byte) []byte {
	var airborne int64
	if s.Airborne {
		airborne = 1
	}
	for _, n := range [...]int64{s.Newest, s.Heard, s.Settled, s.Numbered, airborne} {
		buf = wire.AppendUint(buf, n)
	}
	var open []byte
	if len(s.Open) > 0 {
		open, _ = json.Marshal(s.Open) // finite numbers and text always encode
	}
	trail := events.Trail{Time: s.Newest}
	return trail.Append(wire.AppendField(buf, open), &s.LastFix)
}

// Read is the inverse of AppendTo.
func (s *State) Read(in *wire.Reader) {
	*s = State{
		Newest: int64(in.Uint()), Heard: int64(in.Uint()), Settled: int64(in.Uint()),
		Numbered: int64(in.Uint()), Airborne: in.Uint() == 1,
	}
	if open := in.Field(); len(open) > 0 && json.Unmarshal(open, &s.Open) != nil {
		in.Fail()
	}
	trail := events.Trail{Time: s.Newest}
	trail.Read(in, &s.LastFix)
}
