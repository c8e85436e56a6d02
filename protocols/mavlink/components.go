package mavlink

import "slices"

const (
	autopilotID     = 1   // MAV_COMP_ID_AUTOPILOT1
	groundStationID = 190 // MAV_COMP_ID_MISSIONPLANNER
	noAutopilot     = 8   // MAV_AUTOPILOT_INVALID
)

// The values of MAV_TYPE that are no vehicle. Many such devices leave their autopilot field at 0, so that alone does not tell.
var (
	// An antenna tracker, a ground station and a charging station.
	groundTypes = []byte{5, 6, 31}
	// An ADS-B receiver and a FLARM know where other aircraft are. Gimbals, cameras and the rest know no position of their own.
	payloadTypes = []byte{26, 27, 30, 32, 33, 36, 37, 38, 39, 40, 42, 44, 48, 49}
	// A companion computer, a Remote ID module and a GPS.
	locatorTypes = []byte{18, 34, 41}
)

// rank is how good a component's claim is to speak for its system.
type rank uint8

const (
	unheard    rank = iota
	peripheral      // never speaks for it
	locator         // is on board, so its positions will do if there is no autopilot
	unnamed         // has not said what it is
	controller      // has a vehicle's heartbeat
	primary         // has the autopilot's own component id
)

// rankByID goes by MAV_COMPONENT, for a component that has not said what it is.
func rankByID(id byte) rank {
	switch {
	case id == autopilotID:
		return primary
	case 100 <= id && id <= 105, 140 <= id && id <= 161, 169 <= id && id <= 181, id == groundStationID:
		return peripheral // cameras; servos, gimbals and ADS-B; winches, more gimbals and batteries
	case 191 <= id && id <= 197, id == 220, id == 221, 236 <= id && id <= 238:
		return locator // companion computers and their services; GPS; Remote ID
	}
	return unnamed
}

// rank is that of the frame's component, as far as this one frame shows.
func (f *Frame) rank() rank {
	byID := rankByID(f.Component)
	if f.Message != heartbeat {
		return byID
	}
	m := f.fields()
	switch kind, autopilot := m[4], m[5]; {
	case slices.Contains(groundTypes, kind), slices.Contains(payloadTypes, kind):
		return peripheral
	case slices.Contains(locatorTypes, kind):
		return locator
	case autopilot == noAutopilot:
		return min(byID, unnamed)
	case kind == 0 && autopilot == 0 && byID < unnamed:
		return byID // it has filled in neither field
	}
	return max(byID, controller)
}

// FromBystander reports whether a frame is the heartbeat of something that is no autopilot, such as a gimbal or a ground station.
func (f *Frame) FromBystander() bool { return f.Message == heartbeat && f.rank() < controller }

// FromVehicle reports whether a frame shows that its system is a vehicle.
func (f *Frame) FromVehicle() bool {
	return f.isPosition() || f.Message == heartbeat && !f.FromBystander()
}

func (f *Frame) isPosition() bool {
	return f.Message == globalPositionInt || f.Message == gpsRawInt || f.Message == highLatency2
}

// components is what is known of those that share a system id.
type components struct {
	ranks   [256]rank
	vehicle [256]bool // it has had a vehicle's heartbeat
}

// note takes a frame, and returns the rank of its component.
// An autopilot keeps its rank when something else, such as a script, sends heartbeats under the same ids.
func (c *components) note(f *Frame) rank {
	id := f.Component
	if c.ranks[id] == unheard || f.Message == heartbeat && !c.vehicle[id] {
		c.ranks[id], c.vehicle[id] = f.rank(), f.Message == heartbeat && !f.FromBystander()
	}
	return c.ranks[id]
}

// speaker chooses the one component whose messages count. Times are milliseconds.
type speaker struct {
	components
	chosen  bool
	id      byte
	heardAt int64 // when the chosen one last spoke; until there is one, when the system first did
}

// admits reports whether a frame is that of the speaker, and whether the speaker has changed with it.
// A better claim wins at once. Any other wins only with a position, after the speaker has fallen silent.
// In a log, whose frames are already those of the best components, a locator need not wait for an autopilot.
func (s *speaker) admits(f *Frame, now int64, logged bool) (admitted, changed bool) {
	claim := s.note(f)
	if s.heardAt == 0 {
		s.heardAt = now
	}
	switch {
	case claim == peripheral || f.FromBystander():
		return false, false
	case s.chosen && f.Component == s.id:
	case (claim > locator || logged) && (!s.chosen || claim > s.ranks[s.id]),
		f.isPosition() && now-s.heardAt >= lastsFor && (claim > locator || !s.chosen || s.ranks[s.id] <= locator):
		changed, s.chosen, s.id = s.chosen, true, f.Component
	default:
		return false, false
	}
	s.heardAt = now
	return true, changed
}
