package point

import "math/bits"

// Reading is one of the numbers that a point can carry.
type Reading uint8

// The readings. The numbers are stored, so a new reading takes the next free one. There is room up to 30.
const (
	Lng           Reading = 0
	Lat           Reading = 1
	HeightTakeoff Reading = 2
	HeightAGL     Reading = 3
	HeightAMSL    Reading = 4
	HeightWGS84   Reading = 5
	Speed         Reading = 6
	Heading       Reading = 7
	Battery       Reading = 8
	Yaw           Reading = 9
	Pitch         Reading = 10
	Roll          Reading = 11
	Odometer      Reading = 12
	Seq           Reading = 13
	SaysAirborne  Reading = 14 // 1 or 0

	// The server works these out as it records a point. The two heights are above sea level.
	Ground         Reading = 15 // by the terrain
	TerrainVersion Reading = 16
	TakeoffLevel   Reading = 17 // by the flight's earlier points, or the terrain under its first

	// ReadingCount is how many readings this release knows. No stored format depends on it.
	ReadingCount = Reading(len(readings))
)

// readings has each reading's name in JSON, and how many stored steps make one of its unit.
// A step of a coordinate is about a centimetre on the ground.
var readings = [...]struct {
	name    string
	perUnit float64
}{
	Lng: {"lng", 1e7}, Lat: {"lat", 1e7},
	HeightTakeoff: {"takeoff", 100}, HeightAGL: {"agl", 100}, HeightAMSL: {"amsl", 100}, HeightWGS84: {"wgs84", 100},
	Speed: {"speed", 100}, Heading: {"heading", 100}, Battery: {"battery", 100},
	Yaw: {"yaw", 100}, Pitch: {"pitch", 100}, Roll: {"roll", 100},
	Odometer: {"odometerM", 100}, Seq: {"seq", 1}, SaysAirborne: {"airborne", 1},
	Ground: {"groundM", 100}, TerrainVersion: {"terrainVersion", 1}, TakeoffLevel: {"takeoffM", 100},
}

// String is the reading's name in JSON.
func (r Reading) String() string { return readings[r].name }

// Path is its name within a whole point, with a dot for nesting.
func (r Reading) Path() string {
	switch {
	case Heights&(1<<r) != 0:
		return "heights." + r.String()
	case attitude&(1<<r) != 0:
		return "attitude." + r.String()
	}
	return r.String()
}

// ReadingAt is the inverse of Path.
func ReadingAt(path string) (Reading, bool) {
	for r := range ReadingCount {
		if r.Path() == path {
			return r, true
		}
	}
	return 0, false
}

// Readings is a set of readings.
type Readings uint32

// The sets of readings that JSON shows together.
const (
	Heights  Readings = 1<<HeightTakeoff | 1<<HeightAGL | 1<<HeightAMSL | 1<<HeightWGS84
	attitude Readings = 1<<Yaw | 1<<Pitch | 1<<Roll
	topLevel          = ^(Heights | attitude | 1<<SaysAirborne)
)

// Derived are the readings that no device sends.
const Derived Readings = 1<<Ground | 1<<TerrainVersion | 1<<TakeoffLevel

// Next removes and returns the first member of a set that is not empty.
func (s *Readings) Next() Reading {
	first := Reading(bits.TrailingZeros32(uint32(*s)))
	*s &= *s - 1
	return first
}
