package faults

import (
	"cmp"
	"maps"
	"sync"
)

// point is a position report, as it is sent and as the views show it.
type point struct {
	DeviceID string  `json:"deviceId"`
	TS       int64   `json:"ts"`
	Lng      float64 `json:"lng"`
	Lat      float64 `json:"lat"`
	Alt      float64 `json:"alt,omitempty"`
	Airborne bool    `json:"airborne"`
	// StatedTS is set on a point that the server has moved to its own time.
	StatedTS int64 `json:"statedTs,omitempty"`
}

func (p point) asSent() point {
	p.TS, p.StatedTS = cmp.Or(p.StatedTS, p.TS), 0
	return p
}

// entries is what the load has sent, and what of that was acknowledged.
type entries struct {
	points   map[string]map[point]bool // by device; true once acknowledged
	plans    map[string]int            // how many of each plan's commands were acknowledged
	contests []contest                 // only ever appended to

	acceptedLive, acceptedLate, acceptedTrespasses, approvals int
}

// ledger is entries that the load writes while the checks read.
type ledger struct {
	mu  sync.Mutex
	now entries
}

func newLedger() *ledger {
	return &ledger{now: entries{points: map[string]map[point]bool{}, plans: map[string]int{}}}
}

func (l *ledger) notePoints(points []point, acknowledged bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range points {
		if l.now.points[p.DeviceID] == nil {
			l.now.points[p.DeviceID] = map[point]bool{}
		}
		if l.now.points[p.DeviceID][p] {
			continue // it stays owed, whatever becomes of a copy
		}
		l.now.points[p.DeviceID][p] = acknowledged
		switch {
		case !acknowledged:
		case p.late():
			l.now.acceptedLate++
		case p.trespasses():
			l.now.acceptedTrespasses++
			fallthrough
		default:
			l.now.acceptedLive++
		}
	}
}

func (l *ledger) notePlan(id string, acknowledged int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.now.plans[id] = acknowledged; acknowledged == approved {
		l.now.approvals++
	}
}

func (l *ledger) noteContest(c contest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.now.contests = append(l.now.contests, c)
}

func (l *ledger) count(of func(*entries) int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return of(&l.now)
}

func (l *ledger) copy() entries {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.now
	e.points, e.plans = maps.Clone(e.points), maps.Clone(e.plans)
	for device, points := range e.points {
		e.points[device] = maps.Clone(points)
	}
	return e
}
