package alerting

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/wire"
)

// State is what a device's telemetry stream folds into. Its size does not grow with the stream.
type State struct {
	Newest   int64 // the greatest device time
	Heard    int64 // the greatest receipt time, imports aside
	Settled  int64 // when the last incident cleared; no point up to then is news
	Numbered int64 // how many incidents there have been
	Vacated  int64 // when the last incident of a lost airspace ended; no loss up to then is news
	Warned   int64 // likewise for the last notice of a closed area
	Airborne bool
	toldAt   int64 // the time of the point that settled Airborne
	quietAt  int64 // when a timer first looked after the last point, if Heard lay ahead of it; not stored
	silence  silenceCount
	Open     []events.IncidentChanged
	fixes    recentFixes
	forgotAt int64 // the newest fix of the senders that are no longer in fixes
	unsure   bool  // a retraction has taken points that these fields may rest on

	// These are not stored.
	permanence permanence
	plansSeen  plansSeen
}

// noFix stands in for the last fix of a device that has had none.
var noFix point.Point

// LastFix returns the newest point that has a position, or else an empty one. Do not change it.
func (s *State) LastFix() *point.Point { return cmp.Or(s.fixes.last(), &noFix) }

// ReadAhead touches the memory that the next point will use, to bring it into the cache. The result means nothing.
func (s *State) ReadAhead() int64 {
	sum := s.Newest + s.silence.total + s.permanence.basis
	if len(s.Open) > 0 {
		i := &s.Open[0]
		sum += int64(len(i.Type)+len(i.Cause)+len(i.Onset)+len(i.Metric)) + i.Last + i.ClearedAt + i.Reach[0]
	}
	for _, fix := range s.fixes {
		sum += fix.Time + fix.Values[point.HeightTakeoff] + fix.Values[point.Battery] + fix.Values[point.Seq] + int64(len(fix.EventType)+len(fix.Frame))
	}
	return sum
}

// Evolve applies the next event of the device's telemetry stream.
func (s *State) Evolve(e events.Event) {
	switch e := e.(type) {
	case *events.PointsRecorded:
		sent := e.Sent()
		for i := range sent {
			s.Hear(&sent[i])
		}
		for _, progress := range e.Progress {
			s.Advance(progress)
		}
	case *events.IncidentChanged:
		s.Change(e)
	case *events.PointsRetracted:
		s.forget(e)
	case *events.PointsExpired:
		for _, period := range e.Retractions() {
			s.forget(&period)
		}
	}
}

// Hear applies a recorded point.
func (s *State) Hear(p *point.Point) {
	s.Newest = max(s.Newest, p.Time)
	if p.Positioned() {
		s.keepFix(p)
	}
	if !live(p) {
		return // a log or a copy says nothing of the link, or of what flies now
	}
	s.Heard, s.quietAt, s.silence = max(s.Heard, p.Received), 0, silenceCount{}
	// Of two points that disagree at one time, the flying one wins: a missed lost link is the worse mistake.
	if flying := p.Flags&point.InAir != 0; flying && p.Time >= s.toldAt || p.Flags&point.OnGround != 0 && p.Time > s.toldAt {
		s.Airborne, s.toldAt = flying, p.Time
	}
}

// Silence is how much of a long silence has been counted. It grows without any event, so only a snapshot keeps it.
func (s *State) Silence() int64 { return s.silence.total }

// heardBy returns Heard, unless the server's clock has since been set back before it.
// Silence is then counted from the timer's first look, and not from a time that may be years away.
func (s *State) heardBy(now int64) int64 {
	if s.Heard <= now {
		return s.Heard
	}
	if s.quietAt == 0 || s.quietAt > now {
		s.quietAt = now
	}
	return s.quietAt
}

// keepFix adds a copy of p to the recent fixes, in the memory of one that it pushes out.
func (s *State) keepFix(p *point.Point) {
	if f := s.fixes; len(f) == 2 && f[0].Sender == p.Sender && f[1].Sender == p.Sender && f[1].Time < p.Time && p.Time-f[1].Time <= recentSpan {
		// Nearly every point is the next one of a device's only sender.
		f[0], f[1] = f[1], f[0]
		copyFix(f[1], p)
		return
	}
	var room [2]*point.Point
	dropped := room[:0]
	s.fixes.add(p, func(fix *point.Point) { dropped = append(dropped, fix) })
	for _, fix := range dropped {
		if s.fixes.count(fix.Sender) == 0 {
			s.forgotAt = max(s.forgotAt, fix.Time)
		}
	}
	if at := slices.Index(s.fixes, p); at >= 0 {
		if len(dropped) == 0 {
			dropped = append(dropped, new(point.Point))
		}
		s.fixes[at] = dropped[0]
		copyFix(dropped[0], p)
	}
}

// copyFix leaves out what the rules never read of an earlier fix. Its metrics matter only where they are a part of its identity.
func copyFix(to, p *point.Point) {
	*to = *p
	if to.Frame = ""; p.EventID != "" || p.Has(point.Seq) {
		to.Metrics = point.Metrics{}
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
	s.Numbered, s.permanence = max(s.Numbered, e.Number), permanence{}
	if at := s.indexOf(e.Number); at == 0 && len(s.Open) > 1 {
		s.Open = s.Open[1:] // many that end together do so in this order, and then nothing need move
	} else if at >= 0 {
		s.Open = slices.Delete(s.Open, at, at+1)
	}
	switch {
	case e.Open():
		s.Open = append(s.Open, *e)
	case ofPoints(&e.Incident):
		s.Settled = max(s.Settled, e.ClearedAt)
	case lostAirspace(&e.Incident):
		s.Vacated = max(s.Vacated, e.ClearedAt)
	case e.Type == events.AreaClosed:
		s.Warned = max(s.Warned, e.ClearedAt)
	}
}

// Incident returns an open incident, or nil.
func (s *State) Incident(number int64) *events.Incident {
	if at := s.indexOf(number); at >= 0 {
		return &s.Open[at].Incident
	}
	return nil
}

func (s *State) indexOf(number int64) int {
	for i := range s.Open {
		if s.Open[i].Number == number {
			return i
		}
	}
	return -1
}

// AppendTo appends the state's form in a snapshot.
func (s *State) AppendTo(buf []byte) []byte {
	var airborne int64
	if s.Airborne {
		airborne = 1
	}
	for _, n := range [...]int64{s.Newest, s.Heard, s.Settled, s.Numbered, airborne, s.Newest - s.toldAt, s.Vacated} {
		buf = wire.AppendUint(buf, n)
	}
	var open []byte
	if len(s.Open) > 0 {
		open, _ = json.Marshal(s.Open) // finite numbers and text always encode
	}
	trail := point.Codec{Time: s.Newest}
	buf = trail.Append(wire.AppendField(buf, open), s.LastFix())
	buf = wire.AppendUint(wire.AppendUint(buf, s.silence.total), s.silence.through)
	buf = wire.AppendUint(wire.AppendUint(buf, s.forgotAt), len(s.fixes))
	for _, fix := range s.fixes {
		if buf = wire.AppendField(buf, fix.Sender); fix != s.fixes.last() {
			buf = trail.Append(buf, fix)
		}
	}
	if s.unsure {
		buf = append(buf, 1)
	} else if s.Warned > 0 {
		buf = append(buf, 0)
	}
	if s.Warned > 0 {
		buf = wire.AppendUint(buf, s.Warned)
	}
	return buf
}

// Read is the inverse of AppendTo. If the bytes cannot be read, it leaves the state empty.
func (s *State) Read(in *wire.Reader) {
	if s.read(in); in.Err() != nil {
		*s = State{}
	}
}

func (s *State) read(in *wire.Reader) {
	*s = State{
		Newest: int64(in.Uint()), Heard: int64(in.Uint()), Settled: int64(in.Uint()),
		Numbered: int64(in.Uint()), Airborne: in.Uint() == 1,
	}
	s.toldAt, s.Vacated = s.Newest-int64(in.Uint()), int64(in.Uint())
	if open := in.Field(); len(open) > 0 && json.Unmarshal(open, &s.Open) != nil {
		in.Fail()
	}
	trail, last := point.Codec{Time: s.Newest}, new(point.Point)
	if trail.Read(in, last); !in.More() {
		// An older snapshot ends here, and says nothing of who sent its fixes.
		if s.forgotAt = s.Newest; last.Positioned() {
			s.fixes = recentFixes{last}
		}
		return
	}
	s.silence, s.forgotAt = silenceCount{int64(in.Uint()), int64(in.Uint())}, int64(in.Uint())
	for left := in.Count(); left > 0; left-- {
		fix, sender := last, in.Text()
		if left > 1 {
			fix = new(point.Point)
			trail.Read(in, fix)
		}
		fix.Sender, s.fixes = sender, append(s.fixes, fix)
	}
	if s.unsure = in.More() && in.Uint() == 1; in.More() {
		s.Warned = int64(in.Uint())
	}
}
