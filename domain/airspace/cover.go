package airspace

import (
	"math"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

const (
	// An intent may have 10,000 corners. It can hold a flight's old route, its new one and a deviation.
	flightCorners, deviationCorners = 4500, 1000
	// All land lies between these heights above the ellipsoid.
	lowestGroundM, highestGroundM = -500, 9000
	lowestM, highestM             = -8000, 100_000
)

// Cover returns what other providers are shown of the flight: volumes that ASTM F3548 allows, and that contain its own.
func (f *Check) Cover() []events.Volume { return f.coverWith(flightCorners) }

func (f *Check) coverWith(corners int) (cover []events.Volume) {
	for _, volume := range f.volumes {
		cover = append(cover, f.coverOf(volume, corners)...)
	}
	return cover
}

func (f *Check) coverOf(volume *Volume, corners int) (cover []events.Volume) {
	if volume.Until <= f.now {
		return nil
	}
	band := f.aboveEllipsoid(volume)
	for _, footprint := range volume.Shape.Cover(corners / len(f.volumes)) {
		cover = append(cover, events.Volume{Footprint: footprint, Band: band, Start: events.Instant(volume.From), End: events.Instant(volume.Until)})
	}
	return cover
}

// aboveEllipsoid returns a band that holds the volume's, wherever in it the drone is. Where the ground is not known, it could be at any height.
func (f *Check) aboveEllipsoid(volume *Volume) events.Band {
	site, box := f.siteUnder(volume, volume.Shape), volume.Shape.Box()
	for _, corner := range [...][2]float64{{box.West, box.South}, {box.West, box.North}, {box.East, box.South}, {box.East, box.North}} {
		level := -geo.GeoidM(corner[0], corner[1])
		site.Ellipsoid.Low, site.Ellipsoid.High = min(site.Ellipsoid.Low, level), max(site.Ellipsoid.High, level)
	}
	terrainKnown := false
	if geo.OverGround(volume.Floor.Ref) || geo.OverGround(volume.Ceiling.Ref) {
		relief := f.surveyOwn(volume).Relief
		if terrainKnown = relief.Ground.Known && !relief.Gaps; terrainKnown {
			site.Ground = relief.Ground
		}
	}
	convert := func(h events.Height, side geo.Side, anyGroundM float64) *events.Height {
		metres, known := site.Convert(h, events.WGS84, side)
		switch {
		case !known:
			metres = anyGroundM + h.M
		case geo.OverGround(h.Ref):
			metres = float64(side) * math.Ceil(float64(side)*metres+geo.TerrainToleranceM)
		}
		return &events.Height{M: max(lowestM, min(highestM, metres)), Ref: events.WGS84}
	}
	band := events.Band{Floor: convert(*volume.Floor, geo.Floor, lowestGroundM), Ceiling: convert(*volume.Ceiling, geo.Ceiling, highestGroundM)}
	// A floor on the ground leaves no room beneath it, even where the ground falls away from the take-off point.
	if geo.Grounded(volume.Band).Floor == nil {
		if band.Floor.M = min(band.Floor.M, convert(events.Height{Ref: events.AGL}, geo.Floor, lowestGroundM).M); !terrainKnown {
			band.Floor.M = min(band.Floor.M, lowestGroundM)
		}
	}
	if band.Floor.M > band.Ceiling.M {
		band.Floor, band.Ceiling = band.Ceiling, band.Floor
	}
	return band
}
