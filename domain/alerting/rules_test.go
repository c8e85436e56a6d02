package alerting_test

import (
	"testing"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

type terms = events.FenceTerms

func circleOf(radiusM float64) terms { return terms{Footprint: events.Footprint{RadiusM: radiusM}} }

var (
	noFly         = fence(-60, terms{})
	aloft, landed = height(50), height(0)
)

func TestEntry(t *testing.T) {
	scenes{
		"outside the margin":              {fix(0, 150.1), ""},
		"within the margin":               {fix(0, 149.9), "FENCE_BREACH 0-0 x1"},
		"a copy counts once":              {fixes(0, 0, 1, 0, 1), "FENCE_BREACH 0-1 x2"},
		"two readings at one time":        {all(fix(0, 0), fix(0, 1)), "FENCE_BREACH 0-0 x2"},
		"between two fixes":               {all(fix(0, -200), fix(20, 200)), "FENCE_BREACH crossed_between_fixes 0-20 x0"},
		"between fixes ten minutes apart": {all(fix(0, -200), fix(600, 200)), "FENCE_BREACH crossed_between_fixes 0-600 x0"},
		"not over a longer gap":           {all(fix(0, -200), fix(601, 200)), ""},
		"across a heartbeat":              {all(fix(0, -200), report(5), fix(20, 200)), "FENCE_BREACH crossed_between_fixes 0-20 x0"},
		"by an impossible jump":           {all(fix(0, -30_000), fix(1, 0)), "FENCE_BREACH 1-1 x1"},
		"not on the way of a wild jump":   {all(fix(0, -30_000), fix(1, 200)), ""},
		"nor when that comes late":        {all(fix(1, 200), fix(0, -30_000)), ""},
	}.run(t, noFly)
}

func TestExit(t *testing.T) {
	scenes{
		"three fixes over ten seconds": {fixes(200, 1, 6, 11), "FENCE_BREACH 0-0 x1 ended 11"},
		"just under ten seconds":       {fixes(200, 1, 6, 10.999), "FENCE_BREACH 0-0 x1"},
		"only two fixes":               {fixes(200, 1, 60), "FENCE_BREACH 0-0 x1"},
		"heartbeats do not count":      {all(fix(1, 200), report(6), report(11), fix(20, 200)), "FENCE_BREACH 0-0 x1"},
		"jitter is one incident":       {all(fixes(152, 5, 10), fix(15, 148), fixes(152, 20, 25), fix(30, 148)), "FENCE_BREACH 0-30 x3"},
		"a return is another":          {all(fixes(200, 1, 6, 11), fix(12, 0)), "FENCE_BREACH 0-0 x1 ended 11; FENCE_BREACH 12-12 x1"},
	}.run(t, noFly, fix(0, 0))
}

func TestHeights(t *testing.T) {
	band := func(floorM, ceilingM float64, ref events.Datum) step {
		return fence(-60, terms{Band: between(floorM, ceilingM, ref)})
	}
	ground := device(-60, &events.DeviceChanged{DeviceProfile: events.DeviceProfile{Ground: &events.Height{M: 500, Ref: events.AMSL}}})
	scenes{
		"at a fence's ceiling":        {all(band(30, 60, events.AGL), fix(0, 0, height(60))), "FENCE_BREACH 0-0 x1"},
		"above it":                    {all(band(30, 60, events.AGL), fix(0, 0, height(60.01))), ""},
		"below its floor":             {all(band(30, 60, events.AGL), fix(0, 0, height(29.99))), ""},
		"below the take-off point":    {all(band(0, 60, events.AGL), fix(0, 0, height(-20))), "FENCE_BREACH 0-0 x1"},
		"climbing through it":         {all(band(30, 60, events.AGL), fix(0, 0, height(10)), fix(9, 0, height(90))), "FENCE_BREACH crossed_between_fixes 0-9 x0"},
		"climbing over it":            {all(band(0, 60, events.AGL), fix(0, -900, height(10)), fix(60, 200, height(120))), ""},
		"no height":                   {all(band(30, 60, events.AGL), fix(0, 0)), "FENCE_BREACH 0-0 x1 uncertain"},
		"another datum":               {all(band(530, 560, events.AMSL), fix(0, 0, height(100))), "FENCE_BREACH 0-0 x1 uncertain"},
		"another datum, known ground": {all(ground, band(530, 560, events.AMSL), fix(0, 0, height(100)), fix(1, 0, height(50))), "FENCE_BREACH 1-1 x1"},

		"within the ceiling's tolerance": {report(0, height(125)), ""},
		"beyond it":                      {report(0, height(125.01)), "ALTITUDE_LIMIT 0-0 x1"},
		"measured from the ground first": {report(0, height(200), reading(point.HeightAGL, 100)), ""},
		"above the sea, unknown ground":  {report(0, reading(point.HeightAMSL, 700)), ""},
		"above the sea, known ground":    {all(ground, report(0, reading(point.HeightAMSL, 700))), "ALTITUDE_LIMIT 0-0 x1"},
		"back down":                      {all(report(0, height(130)), report(1, height(99)), report(6, height(99)), report(11, height(99))), "ALTITUDE_LIMIT 0-0 x1 ended 11"},
	}.run(t)
}

func TestFenceTerms(t *testing.T) {
	window := fence(-60, terms{Start: events.Instant(at(10)), End: events.Instant(at(20))})
	retire := func(seconds float64) step { return happens(seconds, events.FenceKind, "f", &events.FenceRetired{}) }
	scenes{
		"from its start up to its end":   {all(window, fixes(0, 9.999, 10, 19.999, 20)), "FENCE_BREACH 10-19.999 x2 fence_lifted 20"},
		"grown":                          {all(noFly, fence(10, circleOf(500)), fixes(400, 5, 10)), "FENCE_BREACH 10-10 x1 v2"},
		"a late point meets its own day": {all(noFly, fence(10, circleOf(1)), fix(700, 120), fix(5, 120)), "FENCE_BREACH 5-5 x1"},
		"one incident across versions":   {all(noFly, fix(0, 0), fence(5, circleOf(500)), fix(10, 0)), "FENCE_BREACH 0-10 x2"},
		"retired, seen by a point":       {all(noFly, fix(0, 0), retire(5), fix(9, 0)), "FENCE_BREACH 0-0 x1 fence_lifted 5"},
		"retired, seen by the timer":     {all(noFly, fix(0, 0), retire(5), tick(9, 0)), "FENCE_BREACH 0-0 x1 fence_lifted 5"},
		"retired before a backlog came":  {all(noFly, fix(0, 0), retire(5), tick(9, 0), fix(3, 0)), "FENCE_BREACH 0-3 x2 fence_lifted 5"},
		"no longer binding":              {all(noFly, fix(0, 0), fence(5, terms{DeviceIDs: []string{"other"}}), fix(9, 0)), "FENCE_BREACH 0-0 x1 fence_lifted 5"},
		"for vehicles":                   {all(fence(-60, terms{DeviceKinds: []events.DeviceClass{events.Vehicle}}), fix(0, 0)), ""},
	}.run(t)
}

func TestUnauthorizedFlight(t *testing.T) {
	scenes{
		"on the ground":         {report(0, height(3)), ""},
		"shown by height":       {report(0, height(3.01)), "UNAUTHORIZED_FLIGHT no_plan 0-0 x1"},
		"shown by speed":        {report(0, reading(point.Speed, 4)), "UNAUTHORIZED_FLIGHT no_plan 0-0 x1"},
		"the device knows best": {report(0, aloft, reading(point.SaysAirborne, 0)), ""},
		"past the plan's end":   {all(plan(volume(0, 0, 10)), report(0, aloft), report(69.999, aloft), report(70, aloft)), "UNAUTHORIZED_FLIGHT no_plan 70-70 x1"},
		"until the plan opens":  {all(plan(volume(0, 65, 99)), report(0, aloft), report(5, aloft)), "UNAUTHORIZED_FLIGHT no_plan 0-0 x1 ended 5"},
		"suspended":             {all(plan(volume(0, 0, 60)), device(5, &events.DeviceSuspended{}), report(4, aloft), report(5, aloft)), "UNAUTHORIZED_FLIGHT device_suspended 5-5 x1"},
		"a noisy low hover":     {all(report(0, height(4)), report(1, height(2.5)), report(2, height(4))), "UNAUTHORIZED_FLIGHT no_plan 0-2 x2"},
		"landing":               {all(report(0, aloft), report(9, height(0))), "UNAUTHORIZED_FLIGHT no_plan 0-0 x1 ended 9"},
	}.run(t, plansRequired)
}

func TestLowBattery(t *testing.T) {
	scenes{
		"at the limit":      {report(0, battery(20)), ""},
		"wavering about it": {all(report(0, battery(19.99)), report(20, battery(24.99)), report(40), report(60, battery(19))), "LOW_BATTERY 0-60 x2"},
		"recovered":         {all(report(0, battery(10)), report(1, battery(25))), "LOW_BATTERY 0-0 x1 ended 1"},
	}.run(t)
}

func TestDeviceAlarms(t *testing.T) {
	breach := says("FENCE_BREACH")
	scenes{
		"normal":                        {report(0, says(point.Normal)), ""},
		"its own":                       {all(report(0, says("MOTOR")), report(1), report(6), report(11)), "DEVICE_ALARM MOTOR 0-0 x1 ended 11"},
		"seen by the server too":        {all(fix(0, 0, breach), fix(1, 0, breach)), "FENCE_BREACH 0-1 x2"},
		"seen by the device first":      {all(fix(0, 200, breach), fix(5, 0, breach)), "FENCE_BREACH 0-5 x2"},
		"the device holds it open":      {all(fix(0, 0), fix(1, 200, breach), fix(6, 200, breach), fix(11, 200, breach)), "FENCE_BREACH 0-0 x1"},
		"confirmed by a late point":     {all(fix(5, 200, breach), fix(0, 200, breach), fix(3, 0, breach)), "FENCE_BREACH 0-3 x2"},
		"late, before it was confirmed": {all(fix(0, 200, breach), fix(9, 0), fix(3, 200, breach)), "FENCE_BREACH 0-9 x3"},
		"of another rule":               {fix(0, 0, says("LOW_BATTERY")), "FENCE_BREACH 0-0 x1; DEVICE_ALARM LOW_BATTERY 0-0 x1"},
	}.run(t, noFly)
}

func TestAHealthAlarmStandsUntilAListLacksIt(t *testing.T) {
	var dji detail = func(p *point.Point) { p.Protocol = point.DJI }
	lists := func(alarms string) detail {
		return func(p *point.Point) { p.Metrics = point.MetricsOf(point.Metric{Name: "hms", Value: alarms}) }
	}
	raised := report(0, dji, says("HMS_1"), lists("HMS_1"))
	telemetry := all(report(1, dji), report(6, dji), report(11, dji))
	scenes{
		"among telemetry":    {all(raised, telemetry), "DEVICE_ALARM HMS_1 0-0 x1"},
		"beside another":     {all(raised, report(2, dji, says("HMS_2"), lists("HMS_2 HMS_1"))), "DEVICE_ALARM HMS_1 0-0 x1; DEVICE_ALARM HMS_2 2-2 x1"},
		"gone from the list": {all(raised, report(2, dji, lists("HMS_12"))), "DEVICE_ALARM HMS_1 0-0 x1 ended 2"},
		"a late list":        {all(raised, telemetry, report(2, dji, lists(""))), "DEVICE_ALARM HMS_1 0-0 x1 ended 2"},
		"raised late":        {all(telemetry, report(20, dji, lists("")), raised), "DEVICE_ALARM HMS_1 0-0 x1 ended 20"},
		"not DJI's":          {all(report(0, says("HMS_1")), report(1), report(6), report(11)), "DEVICE_ALARM HMS_1 0-0 x1 ended 11"},
	}.run(t)
}

func TestLostLink(t *testing.T) {
	scenes{
		"at the limit":                  {all(report(0, aloft), tick(30, 0)), ""},
		"past it, once":                 {all(report(0, aloft), tick(30.001, 0), tick(90, 0)), "LINK_LOST 0-0 x0"},
		"heard again":                   {all(report(0, aloft), tick(31, 0), report(40, aloft)), "LINK_LOST 0-0 x0 heard_again 40"},
		"after landing":                 {all(report(0, aloft), report(1, landed), tick(90, 0)), ""},
		"while the server was down":     {all(report(0, aloft), tick(90, 60)), ""},
		"after a heartbeat":             {all(report(0, aloft), report(1), tick(90, 0)), "LINK_LOST 1-1 x0"},
		"a heartbeat overtook take-off": {all(report(0, landed), report(2), report(1, aloft), tick(90, 0)), "LINK_LOST 2-2 x0"},
		"a heartbeat overtook landing":  {all(report(0, aloft), report(2), report(1, landed), tick(90, 0)), ""},
	}.run(t)
}

func TestLatePointInABackdatedFence(t *testing.T) {
	backdated := fence(25, terms{Start: events.Instant(at(-60))})
	scenes{
		"joins the incident": {all(fixes(0, 10, 20), backdated, fixes(0, 30, 40, 50, 5)), "FENCE_BREACH 5-50 x6"},
		"one after another":  {all(fixes(0, 10, 20), backdated, fixes(0, 30, 40, 15, 5)), "FENCE_BREACH 5-40 x6"},
	}.run(t)
}

func TestLateData(t *testing.T) {
	scenes{
		"merges, keeping the first raised": {all(fix(20, 0), fixes(200, 15, 10, 5), fix(0, 0), fix(12, 0)), "FENCE_BREACH 0-20 x3; merged into 1"},
		"splits":                           {all(fixes(0, 0, 1, 30, 31), fixes(200, 5, 10, 15)), "FENCE_BREACH 0-1 x2 ended 15; FENCE_BREACH 30-31 x2"},
		"disproves a crossing":             {all(fix(0, -200), fix(60, 200), report(30, east(0), reading(point.Lat, 0.01))), "disproved"},
		"reopens":                          {all(fix(0, 0), fixes(200, 5, 10, 15), fix(12, 0)), "FENCE_BREACH 0-12 x2"},
	}.run(t, noFly)
}
