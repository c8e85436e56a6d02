package main

import (
	"math"
	"math/rand/v2"
)

// The fleet flies in a square, usually of 2° × 2°, taken to be flat. Coordinates are in units of 1e-7 degrees.
const (
	unitsPerDegree = 1e7

	areaWest  = 113 * unitsPerDegree
	areaSouth = 29 * unitsPerDegree
	areaSide  = 2 * unitsPerDegree

	unitsPerMetreNorth = unitsPerDegree / 111_195
	unitsPerMetreEast  = unitsPerMetreNorth / 0.866 // the cosine of the middle latitude

	fullTurn = 3600 // tenths of a degree
)

// area is a square with fences in it. All have the same south-west corner.
type area struct {
	side         float64
	fences       int
	fenceRadiusM float64
}

var (
	region    = area{areaSide, fenceCount, fenceRadiusM}
	cityBlock = area{300 * unitsPerMetreNorth, 1, 20} // with its margin, the fence covers up to a sixth
	continent = area{40 * unitsPerDegree, fenceCount, 20 * fenceRadiusM}

	otherAreas = map[string]area{"block": cityBlock, "continent": continent}
)

// place is a position in the area's units.
type place struct {
	lng, lat float64
}

// metreTowards holds a step of one metre for each heading, which spares the generator all trigonometry.
var metreTowards = func() (steps [fullTurn]place) {
	for heading := range steps {
		east, north := math.Sincos(2 * math.Pi * float64(heading) / fullTurn)
		steps[heading] = place{east * unitsPerMetreEast, north * unitsPerMetreNorth}
	}
	return steps
}()

func (a *area) randomPlace(random *rand.Rand) place {
	return place{areaWest + random.Float64()*a.side, areaSouth + random.Float64()*a.side}
}

func (p place) moved(heading int64, metres float64) place {
	step := metreTowards[heading]
	return place{p.lng + step.lng*metres, p.lat + step.lat*metres}
}

func (a *area) holds(p place) bool {
	return p.lng >= areaWest && p.lng <= areaWest+a.side && p.lat >= areaSouth && p.lat <= areaSouth+a.side
}

func (p place) geoJSON() [2]float64 {
	return [2]float64{math.Round(p.lng) / unitsPerDegree, math.Round(p.lat) / unitsPerDegree}
}
