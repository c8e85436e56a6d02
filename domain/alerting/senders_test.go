package alerting_test

import (
	"fmt"
	"testing"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/journal"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

func by(sender string) detail { return func(p *point.Point) { p.Sender = sender } }

// north takes a fix a kilometre off the equator, and so round any fence.
var north = reading(point.Lat, 0.01)

// sends gives a sender's fixes in one place.
func sends(who detail, eastM float64, seconds ...float64) step {
	return func(s *scene) {
		for _, second := range seconds {
			fix(second, eastM, who)(s)
		}
	}
}

var (
	gateway, other = by("gateway"), by("other")
	pilotsLog      = func(p *point.Point) { p.Sender, p.Flags = "pilot", p.Flags|point.Imported }
)

func TestOnlyItsSenderDisprovesACrossing(t *testing.T) {
	const crossed = "FENCE_BREACH crossed_between_fixes 0-60 x0"
	west, east := fix(0, -200, gateway), fix(60, 200, gateway)
	numbered := func(p *point.Point) { p.EventID = "e" }
	scenes{
		"not a log":                    {all(west, east, fix(30, 0, north, pilotsLog)), crossed},
		"nor one that came first":      {all(fix(30, 0, north, pilotsLog), west, east), crossed},
		"nor a live sender":            {all(west, fix(30, 0, north, other), restart, east), crossed},
		"nor copies sent ahead":        {all(fix(0, -200, other), fix(30, 0, north, other), fix(60, 200, other), west, east), crossed},
		"nor a borrowed id":            {all(west, fix(60, -200, other, numbered), fix(60, 200, gateway, numbered)), crossed},
		"nor a log between two links":  {all(west, fix(30, 0, north, pilotsLog), fix(60, 200, other)), crossed},
		"its own late fix does":        {all(west, east, fix(30, 0, north, pilotsLog), fix(31, 0, north, gateway)), "disproved"},
		"though another sent it first": {all(west, east, fix(30, 0, north, other), fix(30, 0, north, gateway)), "disproved"},
		"a breach within it is apart":  {all(west, east, sends(other, -200, 10, 15, 20), sends(other, 0, 5)), crossed + "; FENCE_BREACH 5-5 x1 ended 20"},
	}.run(t, noFly)
}

func TestOnlyItsSendersEndAnIncident(t *testing.T) {
	scenes{
		"a log does not clear it":      {sends(pilotsLog, 200, 1, 6, 11, 700, 710, 720), "FENCE_BREACH 0-0 x1"},
		"nor does a live sender":       {sends(other, 200, 1, 6, 11), "FENCE_BREACH 0-0 x1"},
		"nor split it":                 {all(fix(60, 0, gateway), sends(other, 200, 10, 20, 30)), "FENCE_BREACH 0-60 x2"},
		"nor shorten it":               {all(sends(gateway, 200, 60, 70, 80), sends(pilotsLog, 200, 10, 20, 30)), "FENCE_BREACH 0-0 x1 ended 80"},
		"nor by showing it first":      {all(sends(other, 0, -5, 5), sends(other, 200, 10, 20, 30)), "FENCE_BREACH -5-5 x3"},
		"two senders are one alert":    {all(sends(other, 0, 1), restart, sends(other, 200, 10, 20, 30), sends(gateway, 200, 11, 21, 31)), "FENCE_BREACH 0-1 x2 ended 31"},
		"a copy counts once":           {sends(other, 0, 0), "FENCE_BREACH 0-0 x1"},
		"a link that is gone":          {sends(other, 200, 599, 600, 601, 606, 611), "FENCE_BREACH 0-0 x1 ended 611"},
		"a log that stops within it":   {all(sends(pilotsLog, 0, 1), sends(gateway, 200, 10, 20, 30), timer(999)), "FENCE_BREACH 0-1 x2 log_ended 601"},
		"a battery that another fills": {all(report(1, battery(9), gateway), report(2, battery(90), other)), "FENCE_BREACH 0-0 x1; LOW_BATTERY 1-1 x1"},
	}.run(t, noFly, fix(0, 0, gateway))
}

func TestAnotherSenderHidesNoSpeed(t *testing.T) {
	scenes{
		"by a fix just before": {all(fix(0, 0, gateway), fix(9.5, 300, other, speed(0)), fix(10, 300, gateway)), "OVERSPEED 10-10 x1 r v1"},
		"or within the spell":  {all(report(0, speed(30), gateway), report(9, speed(30), gateway), report(5, speed(0), other)), "OVERSPEED 0-9 x2 r v1"},
	}.run(t, rule(-100, "r", limit(20, 0)))
}

func TestALookoutFollowsEachSender(t *testing.T) {
	device := play(t, noFly).device()
	area := device.FencesFor(geo.BoxOfWay(baseLng, 0, baseLng, 0), journal.Always, nil)[0]
	for want, track := range map[string][]*point.Point{
		"0-60 x0 ": {pointAt(0, east(-200), gateway), pointAt(30, east(0), north, pilotsLog), pointAt(60, east(200), gateway)},
		"0-60 x2 ": {pointAt(0, east(0), gateway), pointAt(30, east(0), north, pilotsLog), pointAt(60, east(0), gateway)},
		"":         {pointAt(0, east(-200), gateway), pointAt(30, east(0), north, gateway), pointAt(60, east(200), gateway)},
	} {
		lookout, got := alerting.NewLookout(domain.Device{Kind: events.Drone}, area), ""
		for _, p := range track {
			lookout.See(p)
		}
		for _, visit := range lookout.Visits {
			got += fmt.Sprintf("%d-%d x%d ", (visit.From.UnixMilli()-noon)/1000, (visit.To.UnixMilli()-noon)/1000, visit.Fixes)
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
