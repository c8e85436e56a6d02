package alerting_test

import (
	"testing"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// coast is 500 m high at the origin. It rises by a fifth to the east, and 100 m to the west it falls sheer to 300 m.
type coast struct{}

func (coast) At(lng, _ float64) (geo.Elevation, bool) {
	if eastM := (lng - baseLng) * degreeM; eastM > -100 {
		return geo.Elevation{M: 500 + max(eastM, 0)/5, Version: 1}, true
	}
	return geo.Elevation{M: 300, Version: 1}, true
}

func onTheCoast(s *scene) { s.authority.Terrain = coast{} }

func sea(metres float64) detail   { return reading(point.HeightAMSL, metres) }
func going(speed float64) detail  { return reading(point.Speed, speed) }
func flying(yesNo float64) detail { return reading(point.SaysAirborne, yesNo) }

func TestTheCeilingFollowsTheGround(t *testing.T) {
	takeoff := fix(0, 0, height(0))
	scenes{
		"up a slope":               {all(takeoff, fix(100, 1000, height(300))), ""},
		"level off a cliff":        {all(takeoff, fix(10, -50, height(10)), fix(20, -150, height(10))), "ALTITUDE_LIMIT 20-20 x1"},
		"down its face":            {all(takeoff, fix(20, -150, height(-100))), ""},
		"across a restart":         {all(takeoff, restart, fix(20, -150, height(10))), "ALTITUDE_LIMIT 20-20 x1"},
		"within the tolerance":     {fix(0, 0, sea(635)), ""},
		"past it":                  {fix(0, 0, sea(635.1)), "ALTITUDE_LIMIT 0-0 x1"},
		"above the ellipsoid":      {fix(0, 0, reading(point.HeightWGS84, 700)), "ALTITUDE_LIMIT 0-0 x1"},
		"its own word counts":      {fix(0, 0, sea(900), reading(point.HeightAGL, 50)), ""},
		"a second take-off, below": {all(takeoff, fix(300, -500, height(0)), fix(320, -500, height(100))), ""},
		"from a roof": {
			all(device(-60, &events.DeviceChanged{DeviceProfile: events.DeviceProfile{Ground: &events.Height{M: 560, Ref: events.AMSL}}}), fix(0, 0, height(80))),
			"ALTITUDE_LIMIT 0-0 x1",
		},
		"within a plan over the slope": {all(plan(volume(1000, -60, 600)), fix(0, 1000, sea(790), going(5))), ""},
	}.run(t, onTheCoast)
}

func TestTheTerrainsErrorIsNoFlight(t *testing.T) {
	scenes{
		"parked":           {all(fix(0, 0, sea(520), going(0)), fix(5, 0, sea(528), going(0))), ""},
		"parked on a roof": {fix(0, 0, sea(560), height(0), going(0)), ""},
		"hovering":         {fix(0, 0, sea(560), going(0)), "UNAUTHORIZED_FLIGHT no_plan 0-0 x1"},
	}.run(t, onTheCoast, plansRequired)
}

func TestHeightsWithoutTerrain(t *testing.T) {
	high := fence(-60, events.FenceTerms{Band: between(1500, 3000, events.AMSL)})
	scenes{
		"from its own take-off":     {all(fix(0, 0, sea(2900), flying(0)), fix(60, 0, sea(3000), flying(1)), fix(90, 0, sea(3040), flying(1))), "ALTITUDE_LIMIT 90-90 x1"},
		"from a fix at rest":        {all(fix(0, 0, sea(2900), going(0)), fix(60, 0, sea(3040), going(0))), "ALTITUDE_LIMIT 60-60 x1"},
		"first seen in the air":     {all(fix(0, 0, sea(3000), going(9)), fix(1, 9, sea(3000), going(9))), "HEIGHT_UNKNOWN no_ground 0-1 x2"},
		"and saying nothing of it":  {all(fix(0, 0, sea(3000)), fix(1, 9, sea(3001)), fix(2, 18, sea(3002))), "HEIGHT_UNKNOWN no_ground 1-2 x2"},
		"until it lands":            {all(fix(0, 0, sea(3000), flying(1)), fix(60, 0, sea(2900), flying(0))), "HEIGHT_UNKNOWN no_ground 0-0 x1 ended 60"},
		"with no height":            {fix(0, 0, flying(1)), "HEIGHT_UNKNOWN no_height 0-0 x1"},
		"with one now and then":     {all(fix(0, 0, height(50)), fix(1, 0, flying(1))), ""},
		"under a zone that is high": {all(high, fix(0, 0, height(15), reading(point.HeightWGS84, 60))), ""},
	}.run(t)
}

func TestACopyIsKnownWhateverWasDerived(t *testing.T) {
	s := play(t, fix(0, 0, sea(600)), onTheCoast, fix(0, 0, sea(600)), fix(1, 0, sea(600)), fix(1, 0, sea(600)))
	if last := s.track[len(s.track)-1]; len(s.track) != 2 || last.Get(point.HeightAGL) != 100 || last.Values[point.TerrainVersion] != 1 {
		t.Errorf("%d points, of which the last is %+v", len(s.track), last)
	}
}

func TestAClosedArea(t *testing.T) {
	closed := fence(5, events.FenceTerms{Closure: true, MarginM: new(0.0)})
	west := []detail{height(50), going(10), reading(point.Heading, 270)}
	scenes{
		"inside, until it leaves": {
			all(fix(0, 50, height(50)), closed, timer(6), fix(8, 130, height(50)), timer(9)), "AREA_CLOSED inside 6-6 x0 left 8",
		},
		"heading there":     {all(fix(0, 1000, west...), closed, timer(6)), "AREA_CLOSED approaching 6-6 x0"},
		"and turning away":  {all(fix(0, 1000, west...), closed, timer(6), fix(20, 1000, height(50)), fix(36, 1000, height(50))), "AREA_CLOSED approaching 6-6 x0 left 36"},
		"from too far":      {all(fix(0, 1400, west...), closed, timer(6)), ""},
		"on the ground":     {all(fix(0, 50, height(0)), closed, timer(6)), ""},
		"a plan nearby":     {all(plan(volume(1200, 600, 900)), closed, timer(6), timer(7), restart, timer(8)), "AREA_CLOSED plan_nearby 6-6 x0"},
		"a plan further on": {all(plan(volume(1400, 600, 900)), closed, timer(6)), ""},
		"until it opens": {
			all(plan(volume(1200, 600, 900)), closed, timer(6), happens(7, events.FenceKind, "f", &events.FenceRetired{}), timer(8)), "AREA_CLOSED plan_nearby 6-6 x0 fence_lifted 8",
		},
	}.run(t)
}
