package airspace

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

const (
	// A check samples the ground at so many places in all, but within these bounds for one volume.
	samplesPerCheck, fewestSamples, mostSamples = 400_000, 256, 65_536
	// coarseStepM is a step between samples in which a hill can hide.
	coarseStepM = 100
)

// survey is the ground under a shape.
type survey struct {
	geo.Relief
	samples []geo.Sample
	stepM   float64
}

// surveys is what a check has found out about the ground. The checks of suggestions share it.
type surveys struct {
	under  map[*geo.Shape]*survey
	shared map[[2]*geo.Shape]geo.Relief
	spent  int // on finding out which samples lie in other shapes
}

func newSurveys() *surveys {
	return &surveys{under: map[*geo.Shape]*survey{}, shared: map[[2]*geo.Shape]geo.Relief{}}
}

// survey knows no ground where there is no terrain.
func (f *Check) survey(shape *geo.Shape, most int) *survey {
	found := f.surveys.under[shape]
	if found == nil {
		if found = new(survey); f.tenant.Terrain != nil {
			found.samples, found.stepM = shape.Survey(f.tenant.Terrain, most)
		}
		for _, sample := range found.samples {
			found.Add(sample)
		}
		f.surveys.under[shape] = found
	}
	return found
}

func (f *Check) surveyOwn(volume *Volume) *survey {
	return f.survey(volume.Shape, min(max(samplesPerCheck/len(f.volumes), fewestSamples), mostSamples))
}

// ground is the flight's take-off point, as its plan or its device gives it.
func (f *Check) ground() *events.Height { return cmp.Or(f.ownGround, f.device.Ground) }

func (a *State) groundOf(b *Reservation) *events.Height {
	return cmp.Or(b.Ground, a.DeviceState(b.DeviceID).Ground)
}

func earliest(volumes []*Volume) *Volume {
	return slices.MinFunc(volumes, func(a, b *Volume) int { return cmp.Compare(a.From, b.From) })
}

func siteOf(shape *geo.Shape, takeoff *events.Height) geo.Site {
	at := geo.LngLat(shape.Center())
	return geo.SiteAt(at[0], at[1], takeoff)
}

// takeoffOf is the level that a flight is given, or else that of the terrain where it begins: anywhere in its
// first volume, unless that is a corridor.
func (f *Check) takeoffOf(volumes []*Volume, given *events.Height) geo.Level {
	first := earliest(volumes).Shape
	if start, corridor := first.Start(); given != nil {
		return siteOf(first, given).Takeoff
	} else if corridor {
		return f.levelAt(start)
	}
	return f.survey(first, 4*fewestSamples).Ground
}

func (f *Check) levelAt(place s2.Point) geo.Level {
	var relief geo.Relief
	if f.tenant.Terrain != nil {
		relief.Add(geo.SampleAt(f.tenant.Terrain, place))
	}
	return relief.Ground
}

// heightsOf returns an obstacle's band, with the gap that it is owed, and the level that its heights above take-off count from.
func (f *Check) heightsOf(o obstacle) (events.Band, geo.Level) {
	if o.fence != nil {
		return o.fence.Band, geo.Level{}
	}
	band, theirs, gap := geo.Grounded(o.other.Band), o.other.reservation, f.gap().HeightM
	if gap > 0 {
		if band.Ceiling = (&events.Height{M: band.Ceiling.M + gap, Ref: band.Ceiling.Ref}); band.Floor != nil {
			band.Floor = &events.Height{M: band.Floor.M - gap, Ref: band.Floor.Ref}
		}
	}
	if given := f.tenant.groundOf(theirs); given != nil || uses(events.Takeoff, band) {
		return band, f.takeoffOf(theirs.Volumes, given)
	}
	return band, geo.Level{}
}

func uses(datum events.Datum, bands ...events.Band) bool {
	return slices.ContainsFunc(bands, func(band events.Band) bool {
		band = geo.Grounded(band)
		return band.Floor != nil && band.Floor.Ref == datum || band.Ceiling != nil && band.Ceiling.Ref == datum
	})
}

func absolute(bands ...events.Band) bool {
	return uses(events.AMSL, bands...) || uses(events.WGS84, bands...)
}

// siteUnder relates the flight's datums around a shape, but for the ground.
func (f *Check) siteUnder(volume *Volume, shape *geo.Shape) geo.Site {
	site := siteOf(shape, nil)
	if f.ground() != nil || uses(events.Takeoff, volume.Band) {
		f.surveyOwn(earliest(f.volumes))
		site.Takeoff = f.takeoffOf(f.volumes, f.ground())
	}
	return site
}

// heightsMet returns the heights that a volume shares with an obstacle, anywhere on the ground that they share.
func (f *Check) heightsMet(volume *Volume, o obstacle) (shared events.Band, met, uncertain bool) {
	if o.shape == nil {
		return events.Band{}, true, false
	}
	band, theirTakeoff := f.heightsOf(o)
	site := f.siteUnder(volume, geo.Smaller(volume.Shape, o.shape))
	overlap := func(relief geo.Relief) {
		site.Ground = relief.Ground
		if shared, met, uncertain = site.Overlap(volume.Band, band, theirTakeoff); !met && relief.Gaps {
			site.Ground = geo.Level{}
			shared, met, uncertain = site.Overlap(volume.Band, band, theirTakeoff)
		}
	}
	mixed := uses(events.Takeoff, volume.Band, band) || absolute(volume.Band, band)
	if bothLevels := site.Takeoff.Known && theirTakeoff.Known; f.tenant.Terrain == nil || !mixed && !bothLevels {
		overlap(geo.Relief{})
	} else if overlap(f.surveyOwn(volume).Relief); met && uses(events.AGL, volume.Band, band) {
		overlap(f.sharedRelief(volume, o))
	}
	return shared, met, uncertain
}

// sharedRelief is that of the ground under both a volume and an obstacle. It is that of the whole volume once a check has done enough.
func (f *Check) sharedRelief(volume *Volume, o obstacle) geo.Relief {
	const mostComparisons = 20_000_000
	pair, whole := [2]*geo.Shape{volume.Shape, o.shape}, f.surveyOwn(volume)
	if relief, known := f.surveys.shared[pair]; known {
		return relief
	}
	relief, cost := whole.Relief, len(whole.samples)*o.shape.Intricacy()
	if place, met := f.meeting(o); met && f.surveys.spent+cost <= mostComparisons && whole.stepM < coarseStepM {
		relief, f.surveys.spent = geo.Relief{}, f.surveys.spent+cost
		relief.Add(geo.SampleAt(f.tenant.Terrain, geo.At(place[0], place[1])))
		for _, sample := range whole.samples {
			if o.shape.Contains(sample.Place) {
				relief.Add(sample)
			}
		}
	}
	f.surveys.shared[pair] = relief
	return relief
}

// likelySite is a volume's site for comparing it with the ground. Unless it is given, the take-off is where the flight most likely begins.
func (f *Check) likelySite(volume *Volume, given *events.Height) (geo.Site, *survey) {
	site, ground := siteOf(volume.Shape, given), new(survey)
	if volume.Ceiling.Ref != events.AGL || absolute(volume.Band) || uses(events.Takeoff, volume.Band) {
		ground = f.surveyOwn(volume)
	}
	if site.Ground = ground.Ground; given == nil && ground.Ground.Known {
		first := earliest(f.volumes).Shape
		start, corridor := first.Start()
		if !corridor {
			start = first.Center()
		}
		site.Takeoff = f.levelAt(start)
	}
	return site, ground
}

// overCeiling returns how high above the ground a volume reaches, and whether that is over the limit.
func (f *Check) overCeiling(volume *Volume, site geo.Site) (top float64, over, known bool) {
	top, known = site.Convert(*volume.Ceiling, events.AGL, geo.Ceiling)
	limit := f.tenant.Tenant.CeilingM
	if askedOver := geo.OverGround(volume.Ceiling.Ref) && volume.Ceiling.M > limit; site.Ground.Known && !askedOver {
		limit += geo.TerrainToleranceM
	}
	return top, top > limit, known
}

// checkGround compares each volume of a drone's flight with the ground beneath it, and with the tenant's ceiling above that.
func (f *Check) checkGround(found *Findings) {
	limit, waived := f.tenant.Tenant.CeilingM, events.Waiver{}
	if f.reservation != nil {
		waived = f.reservation.Waived
	}
	for i, volume := range f.volumes {
		conflict := func(kind, reason string, place s2.Point, band events.Band, detail string) {
			c := Conflict{Kind: kind, ID: kind, Reason: reason, Volume: i, Waivable: true, Start: events.Instant(volume.From), End: events.Instant(volume.Until), Band: band}
			if c.Detail = fmt.Sprintf("volume %d %s", i, detail); place != (s2.Point{}) {
				c.Place = new(geo.LngLat(place))
				c.Detail = fmt.Sprintf("at [%.5f, %.5f], %s", c.Place[0], c.Place[1], c.Detail)
			}
			found.Conflicts = append(found.Conflicts, c)
		}
		site, ground := f.likelySite(volume, f.ground())
		// The device's ground has been vetted, and the plan's is only its pilot's word.
		vetted, _ := f.likelySite(volume, f.device.Ground)
		_, overIfVetted, knownIfVetted := f.overCeiling(volume, vetted)
		switch top, over, known := f.overCeiling(volume, site); {
		case !known:
			found.warn("heights in %s cannot be compared with the ceiling of %v m above ground; give the plan a ground height", volume.Ceiling.Ref, limit)
		case over && !waived.Ceiling:
			waived.Ceiling, top = true, math.Round(top*100)/100 // one conflict is enough
			conflict(WithCeiling, "above_ceiling", ground.Lowest, events.Band{Floor: &events.Height{M: limit, Ref: events.AGL}, Ceiling: &events.Height{M: top, Ref: events.AGL}},
				fmt.Sprintf("reaches %v m above ground, and the ceiling is %v m", top, limit))
		case !over && (overIfVetted || !knownIfVetted):
			found.warn("only the ground height that the plan itself gives keeps it under the ceiling")
		}
		if !ground.Ground.Known {
			continue
		}
		if clearance, _ := site.Convert(*volume.Ceiling, events.AGL, geo.Floor); clearance <= 0 && !waived.Terrain {
			waived.Terrain = true
			conflict(WithTerrain, "below_ground", ground.Highest, volume.Band,
				fmt.Sprintf("runs into the ground, which rises to %.0f m above sea level: %.0f m over its top", ground.Ground.High, -clearance))
		} else if floor := geo.Grounded(volume.Band).Floor; floor != nil && clearance > 0 {
			least, _ := site.Convert(*floor, events.AGL, geo.Floor)
			if most, _ := site.Convert(*floor, events.AGL, geo.Ceiling); least < -geo.TerrainToleranceM && most > geo.TerrainToleranceM {
				at := geo.LngLat(ground.Highest)
				found.warn("at [%.5f, %.5f], the ground rises %.0f m above the floor of volume %d", at[0], at[1], -least, i)
			}
		}
		if ground.Gaps {
			found.warn("the terrain does not cover all of the flight, so some of it is not checked against the ground")
		} else if ground.stepM > coarseStepM {
			found.warn("the flight is so large that the ground under it was sampled only every %.0f m", ground.stepM)
		}
	}
}
