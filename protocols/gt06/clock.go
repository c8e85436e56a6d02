package gt06

import (
	"time"

	"github.com/skyledger/skyledger/protocols/gateway"
)

// clockSlack is how far a live fix may be from its receipt, in milliseconds.
const clockSlack = 2 * 60_000

// clock finds out whether a box writes times in the zone of its login. Many name a zone and write UTC all the same.
type clock struct {
	offset int64 // of that zone, in milliseconds
	local  bool  // a fix has borne it out
}

// clockOf reads the zone that may follow the model in a login.
func clockOf(login []byte) clock {
	const modelSize, westBit = 2, 1 << 3
	c := gateway.Cursor{Rest: login}
	c.Take(imeiSize + modelSize)
	zone := c.Number(2)
	offset := time.Duration(zone>>4/100)*time.Hour + time.Duration(zone>>4%100)*time.Minute
	if zone&westBit != 0 {
		offset = -offset
	}
	return clock{offset: offset.Milliseconds()}
}

// toUTC corrects a time that was read as UTC. A report with no time of its own has been given now.
// In the west, a local time looks like that of a stored fix, so only a live one proves anything.
func (c *clock) toUTC(stated, now int64, live bool) int64 {
	ahead, aheadInZone := stated-now, stated-c.offset-now
	if aheadInZone <= clockSlack && (ahead > clockSlack || live && ahead < -clockSlack && aheadInZone >= -clockSlack) {
		c.local = true
	}
	if c.local && stated != now {
		return stated - c.offset
	}
	return stated
}

// isLive reports whether a message has a fix, and says that it was not stored.
func isLive(m Message) bool {
	const beforeCourse, beforeStored = 16, 2
	r := report{Cursor: gateway.Cursor{Rest: m.Body}}
	r.Take(beforeCourse)
	hasFix := r.Number(2)&FixBit != 0
	r.skipCell(m.Type)
	r.Take(beforeStored)
	return (m.Type == IgnitionLocation || m.Type == WideCellLocation) && hasFix && r.Number(1) == 0 && r.Err == nil
}
