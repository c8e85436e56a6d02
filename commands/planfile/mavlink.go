package planfile

import (
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// The MAVLink commands that decide where an aircraft goes.
const (
	waypoint       = 16
	loiterForever  = 17
	loiterTurns    = 18
	loiterTime     = 19
	returnToLaunch = 20
	land           = 21
	takeOff        = 22
	changeAltitude = 30
	loiterToHeight = 31
	orbit          = 34
	arcWaypoint    = 36
	splineWaypoint = 82
	vtolTakeOff    = 84
	vtolLand       = 85
	placePayload   = 94
	jump           = 177
	reposition     = 192
	tag            = 600
	jumpToTag      = 601
)

// The frames of a height above the sea and above home.
const seaFrame, homeFrame = 0, 3

const maxJumps = 100

var (
	// moves are the commands whose position is flown to. Others, such as a camera's target, have one too.
	moves = []int{
		waypoint, loiterForever, loiterTurns, loiterTime, land, takeOff, changeAltitude, loiterToHeight,
		orbit, splineWaypoint, vtolTakeOff, vtolLand, placePayload, reposition,
	}
	radiusParam = map[int]int{loiterForever: 2, loiterTurns: 2, loiterTime: 2, loiterToHeight: 1, orbit: 0}
	frames      = map[int]events.Datum{
		seaFrame: events.AMSL, 5: events.AMSL, homeFrame: events.Takeoff, 6: events.Takeoff, 10: events.AGL, 11: events.AGL,
	}
)

// item is one step of a MAVLink mission.
type item struct {
	source         string // its place in the file
	number         int    // what a jump calls it
	command, frame int
	params         [4]float64
	places         []place // one, but for the outline of a scan
	heightM        float64
	reachM         float64 // how far from its places it flies, where no parameter says so
}

// script is a MAVLink mission.
type script struct {
	home        place
	homeHeightM float64 // above the sea
	items       []item
}

func (s *script) mission() (mission, error) {
	if len(s.items) > maxItems {
		return mission{}, errTooManyItems
	}
	if err := s.home.check(); err != nil {
		return mission{}, domain.Within("home", err)
	}
	var r route
	r.flyTo(s.home)
	jumps := 0
	for _, it := range s.items {
		if it.jumps() {
			if jumps++; jumps > maxJumps {
				return mission{}, invalid("the mission has more than %d jumps", maxJumps)
			}
		}
		if err := s.fly(&r, &it); err != nil {
			return mission{}, domain.Within(it.source, err)
		}
	}
	m := mission{routes: []route{r}}
	if s.home != nowhere && s.homeHeightM != 0 { // 0 is what is written when it is not known
		m.ground = &events.Height{M: s.homeHeightM, Ref: events.AMSL}
	}
	return m, nil
}

func (it *item) jumps() bool { return it.command == jump || it.command == jumpToTag }

func (s *script) fly(r *route, it *item) error {
	switch {
	case it.command == returnToLaunch:
		r.flyTo(s.launch(r))
	case it.command == arcWaypoint:
		return invalid("arcs are not supported; use waypoints")
	case it.jumps():
		return s.branch(r, it, map[int]bool{})
	case slices.Contains(moves, it.command):
		datum, known := frames[it.frame]
		if !known {
			return invalid("frame %d does not give a latitude, a longitude and a height", it.frame)
		}
		for _, p := range it.places {
			if err := p.check(); err != nil {
				return err
			}
		}
		reachM := it.reachM
		if i, circles := radiusParam[it.command]; circles {
			reachM = math.Abs(it.params[i]) // its sign is the direction
		}
		r.flyAround(reachM, it.places...)
		r.climbTo(events.Height{M: it.heightM, Ref: datum})
	}
	return nil
}

// launch is home, or else where the route began.
func (s *script) launch(r *route) place {
	if len(r.line) == 0 {
		return s.home
	}
	return r.line[0]
}

// branch adds the leg to wherever a jump leads, which may be through further jumps.
func (s *script) branch(r *route, from *item, seen map[int]bool) error {
	target := slices.IndexFunc(s.items, func(it item) bool {
		if from.command == jumpToTag {
			return it.command == tag && it.params[0] == from.params[0]
		}
		return float64(it.number) == from.params[0]
	})
	if target < 0 {
		return invalid("it jumps to %v, which is not in the mission", from.params[0])
	}
	for i := target; i < len(s.items) && !seen[i]; i++ {
		seen[i] = true
		switch it := &s.items[i]; {
		case it.command == returnToLaunch:
			r.branchTo(s.launch(r))
			return nil
		case slices.Contains(moves, it.command) && it.places[0] != nowhere:
			r.branchTo(it.places[0])
			return nil
		case it.jumps():
			if err := s.branch(r, it, seen); err != nil {
				return err
			}
		}
	}
	return nil
}
