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
		closeIfLifted(&d.rules, &d.docket.cases[i].now, clock.Now)
	}
	d.watchPlans(craft, clock.Now)

	// An old flight log that stops in mid-air says nothing about the link today.
	flying := state.Airborne && state.Heard-state.Newest < day
	if flying && clock.Now-max(state.Heard, clock.ListeningSince) > limits[craft.Kind].Milliseconds() &&
		!slices.ContainsFunc(state.Open, func(i events.IncidentChanged) bool { return i.Type == events.LinkLost }) {
		d.docket.file(&events.Incident{
			Breach:   events.Breach{Type: events.LinkLost},
			Evidence: events.Evidence{Lng: state.LastFix.Get(events.Lng), Lat: state.LastFix.Get(events.Lat)},
			Progress: events.Progress{Last: state.Heard},
			First:    state.Heard,
		})
	}
	return d.conclude()
}
