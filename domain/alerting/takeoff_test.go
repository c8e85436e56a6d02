package alerting

import (
	"testing"

	"github.com/skyledger/skyledger/events/point"
)

func TestTheTakeoffLevelOfADroneThatHoversAtIt(t *testing.T) {
	const hill, valley = 1000, 800
	fix := func(at int64, height float64) *point.Point {
		p := &point.Point{Time: at}
		p.Set(point.HeightTakeoff, height)
		p.Set(point.Ground, valley)
		p.Set(point.Speed, 0)
		return p
	}
	for name, c := range map[string]struct {
		heightBefore float64
		after        int64
		want         float64
	}{
		"it sinks past it over the valley":     {5, 2 * second, hill},
		"it has landed there, and starts anew": {valley - hill, 2 * second, valley},
		"it has been unheard for a minute":     {5, minute, valley},
	} {
		before := fix(0, c.heightBefore)
		before.Set(point.TakeoffLevel, hill)
		before.Set(point.HeightAGL, hill+c.heightBefore-valley)
		if got, known := takeoffLevel(before, fix(c.after, 1)); !known || got != c.want {
			t.Errorf("%s: got %v, %v; want %v", name, got, known, c.want)
		}
	}
}
