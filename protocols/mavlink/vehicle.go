package mavlink

import (
	"slices"
	"strings"

	"github.com/skyledger/skyledger/events/point"
)

// patience is how long readings wait for a position to carry them, in milliseconds.
const patience = 1500

// carried are the messages whose readings ride on positions.
var carried = [...]uint32{heartbeat, sysStatus, gpsRawInt, attitude, batteryStatus}

// Vehicle gathers the messages of one system into points. Each position makes one, with the other readings of
// the last few seconds. Times are epoch milliseconds.
type Vehicle struct {
	// Logged says that the times given are a log's stamps. They then date the points, which keep no frames.
	Logged bool

	speaker   speaker
	clock     clock
	readings  readings
	estimate  *fields // the last GLOBAL_POSITION_INT
	fix       *fields // a GPS_RAW_INT that no point has carried
	summary   *fields // the last HIGH_LATENCY2
	locatedAt int64   // when the estimate came
	lastPoint int64

	waiting                  [len(carried)][]byte // the newest frame of each message that no point has carried
	waitingSince, waitingTil int64
}

// Hear takes a known frame, and reports whether it has made the empty p a point.
func (v *Vehicle) Hear(f *Frame, now int64, p *point.Point) bool {
	admitted, changed := v.speaker.admits(f, now, v.Logged)
	if !admitted {
		return false
	} else if changed {
		// What another component said does not hold for this one.
		*v = Vehicle{Logged: v.Logged, speaker: v.speaker, lastPoint: v.lastPoint}
	}
	m := f.fields()
	switch f.Message {
	case systemTime:
		v.clock.set(&m, now)
		return false
	case globalPositionInt:
		return v.locate(f, &m, now, p)
	case highLatency2:
		return v.summarise(f, &m, now, p)
	case gpsRawInt:
		if v.estimate == nil {
			v.fix = new(m)
		}
	}
	v.readings.note(f.Message, &m, now)
	if kept := &v.waiting[slices.Index(carried[:], f.Message)]; !v.Logged {
		*kept = append((*kept)[:0], f.Raw...)
	}
	if v.waitingTil = now; v.waitingSince == 0 {
		v.waitingSince = now
	}
	return false
}

func (v *Vehicle) locate(f *Frame, m *fields, now int64, p *point.Point) bool {
	uptime := int64(m.u32(0))
	if v.estimate == nil {
		v.estimate = new(fields)
	} else if !v.Logged && uptime != 0 && *m == *v.estimate {
		return false // it came by a second link
	}
	*v.estimate, v.locatedAt = *m, now
	addEstimate(p, m)

	switch v.clock.advance(uptime, now); {
	case v.Logged:
		p.Stated = now
	case v.clock.bootedAt != 0:
		// With the uptime as its identity, a copy is one whatever readings ride on it.
		p.Stated = v.clock.at(now)
		p.SetExact(point.Seq, uptime)
	default:
		p.Stated = v.following(now)
	}
	v.finish(p, f.Raw, now)
	return true
}

// summarise takes what a satellite link sends in place of all else. It is dated by its arrival, since its own time may count
// from the boot or from 1970. So beside a faster link, whose positions are newer, it gives only its other readings.
func (v *Vehicle) summarise(f *Frame, m *fields, now int64, p *point.Point) bool {
	if v.summary != nil && *m == *v.summary && m.u32(0) != 0 {
		return false // it came by a second link
	}
	v.summary = new(*m)
	if v.readings.note(highLatency2, m, now); v.estimate != nil && now < v.locatedAt+lastsFor {
		return false
	}
	addSummary(p, m)
	if p.Stated = now; !v.Logged {
		p.Stated = v.following(v.clock.at(now))
	}
	v.finish(p, f.Raw, now)
	return true
}

// Flush makes the empty p a point of the readings that have waited too long for a position, if there are any.
// For a vehicle that sends no position estimate, its receiver's fix stands in.
func (v *Vehicle) Flush(now int64, p *point.Point) bool {
	if v.waitingSince == 0 || now < v.waitingSince+patience {
		return false
	}
	if v.fix != nil {
		addFix(p, v.fix)
	}
	if p.Stated = v.waitingTil; !v.Logged {
		p.Stated = v.following(v.clock.at(v.waitingTil))
	}
	v.finish(p, nil, v.waitingTil)
	return true
}

// following keeps points in order where they are dated by their arrival, and arrive together.
func (v *Vehicle) following(time int64) int64 {
	if time <= v.lastPoint && v.lastPoint < time+trustFor {
		return v.lastPoint + 1
	}
	return time
}

func (v *Vehicle) finish(p *point.Point, position []byte, now int64) {
	v.readings.addTo(p, now)
	v.lastPoint, v.waitingSince, v.fix = p.Stated, 0, nil
	if v.Logged {
		return
	}
	var frames strings.Builder
	for i, frame := range v.waiting {
		frames.Write(frame)
		v.waiting[i] = frame[:0]
	}
	frames.Write(position)
	// Its log is dated by another clock. As one source, the two would make a zigzag of the way.
	p.Protocol, p.Source, p.Frame = point.MAVLink, point.MAVLink.String(), frames.String()
}
