package geo

import "github.com/skyledger/skyledger/events"

// overGround reports whether d is the ground, for which the take-off point stands in.
func overGround(d events.Datum) bool { return d == events.AGL || d == events.Takeoff }

// Convert gives h above another datum, if it can be known. Ground, which may be nil,
// is the height of the ground above the sea or the ellipsoid.
func Convert(h events.Height, to events.Datum, ground *events.Height) (metres float64, known bool) {
	switch {
	case h.Ref == to || overGround(h.Ref) && overGround(to):
		return h.M, true
	case ground == nil:
		return 0, false
	case h.Ref == ground.Ref && overGround(to):
		return h.M - ground.M, true
	case overGround(h.Ref) && to == ground.Ref:
		return h.M + ground.M, true
	}
	return 0, false
}

// HeightOf gives a point's height above a datum, from the best of the heights that it carries.
func HeightOf(p *events.Point, above events.Datum, ground *events.Height) (metres float64, known bool) {
	if exact, _ := above.Reading(); p.Has(exact) {
		return p.Get(exact), true
	}
	for left := p.Present & events.Heights; left != 0 && !known; {
		r := left.Next()
		metres, known = Convert(events.Height{M: p.Get(r), Ref: events.Datums[r-events.HeightTakeoff]}, above, ground)
	}
	return metres, known
}

// Raised reports whether a floor leaves room beneath it. One on the ground does not, even for a
// drone that has flown down from its take-off point.
func Raised(floor *events.Height) bool {
	return floor != nil && (floor.M > 0 || !overGround(floor.Ref))
}
