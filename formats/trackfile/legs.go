package trackfile

import (
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// maxLeg bounds what is held in memory: a line's times and datum are written apart from its coordinates.
const maxLeg = 50_000

// vertex is a point as a line needs it. A height that is not known is NaN.
type vertex struct {
	time    int64
	x, y    float64
	heights [len(events.Datums)]float64
}

func (v *vertex) height(r point.Reading) float64 { return v.heights[r-point.HeightTakeoff] }

// leg is a stretch of a track that is drawn as one line.
type leg []vertex

// has reports whether a height is known all along the leg.
func (l leg) has(r point.Reading) bool {
	return !slices.ContainsFunc(l, func(v vertex) bool { return math.IsNaN(v.height(r)) })
}

func (t *Track) vertex(p *point.Point) vertex {
	v := vertex{time: p.Time}
	v.x, v.y = t.place(p)
	v.x = math.Remainder(v.x, 360)
	for i, datum := range events.Datums {
		r, _ := datum.Reading()
		metres, known := geo.HeightOf(p, datum, t.Ground)
		// A file does not pass the take-off point off as the ground, or the reverse. Nor does it bring in an ellipsoid that nobody has named.
		if !known || !p.Has(r) && (r < point.HeightAMSL || datum == events.WGS84 && (t.Ground == nil || t.Ground.Ref != datum)) {
			metres = math.NaN()
		}
		v.heights[i] = metres
	}
	return v
}

// legs cuts the track at the antimeridian and after maxLeg vertices. Each leg begins where the last one ended.
func (t *Track) legs(draw func(leg) error) error {
	var line leg
	cut := func(next vertex) error {
		err := draw(line)
		line = append(line[:0], next)
		return err
	}
	err := t.Points(func(p *point.Point) (err error) {
		v := t.vertex(p)
		if n := len(line); n > 0 && math.Abs(v.x-line[n-1].x) > 180 {
			edge := atAntimeridian(line[n-1], v)
			line = append(line, edge)
			edge.x = -edge.x
			err = cut(edge)
		} else if n >= maxLeg {
			err = cut(line[n-1])
		}
		line = append(line, v)
		return err
	})
	if err != nil || len(line) == 0 {
		return err
	}
	return draw(line)
}

// atAntimeridian is where the short way from a to b leaves a's side of the map.
func atAntimeridian(a, b vertex) vertex {
	edge, share := a, 0.0
	edge.x = math.Copysign(180, a.x)
	if way := b.x + 2*edge.x - a.x; way != 0 {
		share = (edge.x - a.x) / way
	}
	between := func(from, to float64) float64 { return rounded(from + share*(to-from)) }
	edge.time += int64(math.Round(share * float64(b.time-a.time)))
	edge.y = between(a.y, b.y)
	for i := range edge.heights {
		edge.heights[i] = between(a.heights[i], b.heights[i])
	}
	return edge
}
