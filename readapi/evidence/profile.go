package evidence

import (
	"math"
	"slices"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// profileHeight is as in the report's template.
const profileHeight = 120

// profile is height against time. It is above sea level where the ground is known, and else in the first datum that the track has.
type profile struct {
	Path, Ground, Datum        string
	Lowest, Highest, Clearance float64
}

func overGround(p point.Point) bool { return p.Has(point.Ground) && p.Has(point.HeightAGL) }

func profileOf(track []point.Point) *profile {
	first := slices.IndexFunc(track, func(p point.Point) bool { return p.Alt != 0 })
	if first < 0 {
		return nil
	}
	reading := track[first].Alt
	p := &profile{Datum: datumNames[events.Datums[reading-point.HeightTakeoff]], Lowest: math.Inf(1), Highest: math.Inf(-1)}
	// A flight that leaves the terrain is drawn whole, without the ground.
	grounded := !slices.ContainsFunc(track, func(fix point.Point) bool { return fix.Has(reading) && !overGround(fix) })
	var way, ground []spot
	for i := range track {
		fix := &track[i]
		if !fix.Has(reading) {
			continue
		}
		at := spot{X: float64(fix.Time - track[0].Time), Y: fix.Get(reading)}
		if grounded {
			ground = append(ground, spot{X: at.X, Y: fix.Get(point.Ground)})
			at.Y, p.Clearance = tenths(fix.Get(point.Ground)+fix.Get(point.HeightAGL)), max(p.Clearance, tenths(fix.Get(point.HeightAGL)))
		}
		p.Lowest, p.Highest, way = min(p.Lowest, at.Y), max(p.Highest, at.Y), append(way, at)
	}
	floor, top := min(p.Lowest, 0), p.Highest
	if grounded {
		floor, p.Datum = p.Lowest, datumNames[events.AMSL]
		for _, s := range ground {
			floor, top = min(floor, s.Y), max(top, s.Y)
		}
		floor -= (top - floor) / 10 // so that level ground shows too
		ground = append(ground, spot{X: ground[len(ground)-1].X, Y: floor}, spot{X: ground[0].X, Y: floor})
	}
	duration := float64(max(track[len(track)-1].Time-track[0].Time, 1))
	draw := func(spots []spot) string {
		for i, s := range spots {
			spots[i] = spot{X: tenths(chartWidth * s.X / duration), Y: tenths(profileHeight * (top - s.Y) / max(top-floor, 1))}
		}
		return pathOf(spots)
	}
	p.Path, p.Ground = draw(way), draw(ground)
	return p
}
