package watch

import (
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/events"
)

// SilenceLimits is how long a device of each class may go unheard and still be online.
type SilenceLimits map[events.DeviceClass]time.Duration

// Clock is the server's own view of time.
type Clock struct {
	Now int64
	// ListeningSince is when the server last became able to hear. Its own downtime is nobody's silence.
	ListeningSince int64
}

// stallAfter is a gap in the server's time that means it was not listening, or that its clock was set.
const stallAfter = 5 * second

// Advance moves the clock on. Up to deafUntil, points were being turned away.
func (c *Clock) Advance(now, deafUntil int64) {
	if now-c.Now > stallAfter || c.Now-now > stallAfter {
		c.Now, c.ListeningSince = now, now
	}
	c.Now, c.ListeningSince = max(c.Now, now), max(c.ListeningSince, deafUntil)
}

// Tick works out what the passing of time does to a device's incidents.
func (d *Decider) Tick(craft *authority.Craft, state *State, limits SilenceLimits, clock Clock) *Outcome {
	d.begin(craft, state)
	for i := range d.docket.cases {
		d.rules.closeIfLapsed(&d.docket.cases[i].now, clock.Now)
	}
	d.watchAirspace(clock.Now)

	// An old flight log that stops in mid-air says nothing about the link today.
	flying := state.Airborne && state.Heard-state.Newest < day
	if flying && clock.Now-max(state.Heard, clock.ListeningSince) > limits[craft.Kind].Milliseconds() &&
		!slices.ContainsFunc(state.Open, func(i events.IncidentChanged) bool { return i.Type == events.LinkLost }) {
		d.docket.file(d.unprompted(events.Breach{Type: events.LinkLost}, events.Evidence{}, state.Heard))
	}
	return d.conclude()
}

// unprompted returns an incident that no point has shown, where the device was last seen.
func (d *Decider) unprompted(breach events.Breach, evidence events.Evidence, at int64) *events.Incident {
	evidence.Lng, evidence.Lat = d.state.LastFix.Get(events.Lng), d.state.LastFix.Get(events.Lat)
	return &events.Incident{Breach: breach, Evidence: evidence, Progress: events.Progress{Last: at}, First: at}
}

// ofPoints reports whether an incident follows from the track, and so is for late points to correct.
func ofPoints(i *events.Incident) bool { return i.Type != events.LinkLost && !lostAirspace(i) }
