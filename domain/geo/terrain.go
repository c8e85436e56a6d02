package geo

import (
	"math"

	"github.com/golang/geo/s2"
)

// TerrainToleranceM is how far the ground may lie from what the terrain says. Nine in ten of SRTM's heights are closer.
const TerrainToleranceM = 10

// Terrain knows the height of the ground. It is safe for concurrent use.
type Terrain interface {
	// At reports false where it has no data.
	At(lng, lat float64) (Elevation, bool)
}

// Elevation is the ground at one place.
type Elevation struct {
	M       float64 // above sea level
	Version int64   // of the file that gave it
}

// Sample is the ground at one place of a shape.
type Sample struct {
	Place s2.Point
	M     float64 // above sea level, or NaN where the terrain has none
}

// finestStepM is half the width of a cell in the usual terrain.
const finestStepM = 15

// Survey samples the ground under a shape on an even grid, which it widens until there are about so many places at most.
// Places up to a step beyond the edge are among them.
func (s *Shape) Survey(terrain Terrain, most int) (samples []Sample, stepM float64) {
	// Each square on the edge is compared with the whole outline.
	const mostComparisons = 5_000_000
	type square struct {
		lng, lat float64
		inside   bool // all of it
	}
	eastM, northM := DegreeM(max(s.box.South, min(s.box.North, 0)))
	stepM = finestStepM
	for stepM < max((s.box.East-s.box.West)*eastM, (s.box.North-s.box.South)*northM) {
		stepM *= 2
	}
	squares := []square{{lng: (s.box.West + s.box.East) / 2, lat: (s.box.South + s.box.North) / 2}}
	for onEdge := 1; stepM > finestStepM && 4*len(squares) <= most && 4*onEdge*len(s.outline) <= mostComparisons; {
		var quarters []square
		stepM, onEdge = stepM/2, 0
		for _, whole := range squares {
			for _, way := range [...][2]float64{{-1, -1}, {1, -1}, {-1, 1}, {1, 1}} {
				q := square{whole.lng + way[0]*stepM/2/eastM, max(-90, min(90, whole.lat+way[1]*stepM/2/northM)), whole.inside}
				if !q.inside {
					if place := At(q.lng, q.lat); s.NearEdge(place, stepM/math.Sqrt2) {
						onEdge++
					} else if q.inside = s.Contains(place); !q.inside {
						continue
					}
				}
				quarters = append(quarters, q)
			}
		}
		squares = quarters
	}
	for _, q := range squares {
		samples = append(samples, SampleAt(terrain, At(q.lng, q.lat)))
	}
	return samples, stepM
}

// SampleAt returns the ground at a place.
func SampleAt(terrain Terrain, place s2.Point) Sample {
	at := LngLat(place)
	if ground, known := terrain.At(at[0], at[1]); known {
		return Sample{place, ground.M}
	}
	return Sample{place, math.NaN()}
}

// Relief is the range of the ground in an area.
type Relief struct {
	Ground          Level
	Lowest, Highest s2.Point
	// Gaps means that the terrain has no data for some of the area.
	Gaps bool
}

// Add takes a sample in.
func (r *Relief) Add(s Sample) {
	switch {
	case math.IsNaN(s.M):
		r.Gaps = true
	case !r.Ground.Known:
		r.Ground, r.Lowest, r.Highest = LevelAt(s.M), s.Place, s.Place
	case s.M < r.Ground.Low:
		r.Ground.Low, r.Lowest = s.M, s.Place
	case s.M > r.Ground.High:
		r.Ground.High, r.Highest = s.M, s.Place
	}
}
