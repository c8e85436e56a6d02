package airspace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
)

const (
	longestShift  = 14 * 24 * time.Hour
	thinnestBandM = 10
)

// Suggestion is the flight, changed as little as will clear it in one way.
type Suggestion struct {
	Kind         string `json:"kind"`
	ShiftSeconds int64  `json:"shiftSeconds,omitempty"`
	events.Band
	Volumes []events.Volume `json:"volumes"`
}

// Explanation is the findings of a check, and ways round them.
type Explanation struct {
	Findings
	Suggestions []Suggestion `json:"suggestions"`
}

// refusal explains why a flight cannot have its airspace.
func (e *Explanation) refusal() error {
	refusal := domain.Refuse(domain.Conflict, "airspace_conflict", "%s", e.Conflicts[0].Detail)
	if more := len(e.Conflicts) - 1; more > 0 {
		refusal.Detail += fmt.Sprintf("; and %d more", more)
	}
	return Blocked{refusal, e}
}

// Blocked is a refusal with its explanation.
type Blocked struct {
	*domain.Refusal
	*Explanation
}

// Unwrap lets callers that know only refusals find this one.
func (b Blocked) Unwrap() error { return b.Refusal }

// Explain adds to findings the nearest time and the nearest heights at which the flight would have no conflict.
func (f *Check) Explain(found Findings, volumes []events.Volume) *Explanation {
	e := &Explanation{Findings: found, Suggestions: []Suggestion{}}
	if len(found.Conflicts) == 0 {
		return e
	}
	if shift, ok := f.nearestShift(); ok {
		f.offer(e, volumes, Suggestion{Kind: "time", ShiftSeconds: shift / 1000}, func(v *events.Volume) {
			v.Start, v.End = v.Start.Add(time.Duration(shift)*time.Millisecond), v.End.Add(time.Duration(shift)*time.Millisecond)
		})
	}
	if band, ok := f.nearestBand(); ok {
		f.offer(e, volumes, Suggestion{Kind: "height", Band: band}, func(v *events.Volume) { v.Band = band })
	}
	return e
}

// offer keeps a suggestion only if the real check passes it.
func (f *Check) offer(e *Explanation, volumes []events.Volume, s Suggestion, change func(*events.Volume)) {
	changed := *f
	s.Volumes, changed.volumes = slices.Clone(volumes), make([]*Volume, len(volumes))
	for i := range s.Volumes {
		v := &s.Volumes[i]
		change(v)
		v.FenceID, v.FenceVersion = "", 0 // its shape is in the volume
		changed.volumes[i] = &Volume{Span: timetable.Between(v.Start, v.End), Band: v.Band, Shape: f.volumes[i].Shape}
	}
	if len(changed.Run().Conflicts) == 0 {
		e.Suggestions = append(e.Suggestions, s)
	}
}

// stretch is a range of heights that is taken. Its ends are free.
type stretch struct{ from, to float64 }

// gaps returns the free ranges between least and most, some of them single points.
func gaps(taken []stretch, least, most float64) (free []stretch) {
	slices.SortFunc(taken, func(a, b stretch) int { return cmp.Compare(a.from, b.from) })
	for _, s := range taken {
		if end := min(s.from, most); end >= least {
			free = append(free, stretch{least, end})
		}
		least = max(least, s.to)
	}
	if most >= least {
		free = append(free, stretch{least, most})
	}
	return free
}

// nearestShift returns milliseconds, in whole seconds. It never moves a flight's start into the past.
func (f *Check) nearestShift() (shift int64, found bool) {
	reach := longestShift.Milliseconds()
	if f.crowded(reach) {
		return 0, false
	}
	var near []obstacle
	for o := range f.obstacles(reach) {
		if o.fence == nil || o.fence.Rule == events.NoFly {
			near = append(near, o)
		}
	}
	start := slices.MinFunc(f.volumes, func(a, b *Volume) int { return cmp.Compare(a.From, b.From) }).From
	back := min(reach, start-f.now)
	if shift, found = f.firstFreeShift(near, 1, reach); found {
		back = min(back, shift-1) // of two that are as near, the later leaves more time to get ready
	}
	if earlier, free := f.firstFreeShift(near, -1, back); free {
		return -earlier, true
	}
	return shift, found && shift != 0
}

// firstFreeShift moves the flight later (direction 1) or earlier (-1), past each obstacle that it meets, until it
// has gone once round all of them and met none. It returns how far it has moved, unless that is over the limit.
func (f *Check) firstFreeShift(near []obstacle, direction, limit int64) (distance int64, found bool) {
	for i, passed := 0, 0; passed < len(near) && distance <= limit; {
		o := near[i]
		busy := f.busy(o, direction*distance)
		if busy.Empty() || !f.meets(o) {
			i, passed = (i+1)%len(near), passed+1
			continue
		}
		if volume := f.volumes[o.volume]; direction > 0 {
			distance = busy.Until - volume.From
		} else {
			distance = volume.Until - max(busy.From, f.now)
		}
		distance, passed = (distance+999)/1000*1000, 0
	}
	return distance, distance <= limit
}

// nearestBand returns one band for all volumes, in the datum of the first's ceiling: as thick
// as the flight's where there is room, between the ground and the tenant's ceiling.
func (f *Check) nearestBand() (band events.Band, found bool) {
	ref := f.volumes[0].Ceiling.Ref
	var relief geo.Relief
	for _, volume := range f.volumes {
		for _, sample := range f.surveyOwn(volume).samples {
			relief.Add(sample)
		}
	}
	site := f.siteUnder(f.volumes[0], f.volumes[0].Shape)
	site.Ground = relief.Ground
	// A band is open at an end that cannot be put in that datum.
	in := func(site geo.Site, band events.Band, takeoff geo.Level) stretch {
		end := func(h *events.Height, side geo.Side) float64 {
			if h != nil {
				if metres, known := site.Restate(*h, side, ref, takeoff); known {
					return metres
				}
			}
			return math.Inf(int(side))
		}
		return stretch{end(band.Floor, geo.Floor), end(band.Ceiling, geo.Ceiling)}
	}
	wanted := stretch{math.Inf(1), math.Inf(-1)}
	for _, volume := range f.volumes {
		own := in(site, volume.Band, geo.Level{})
		wanted = stretch{min(wanted.from, own.from), max(wanted.to, own.to)}
	}
	thickness := geo.Tidy(wanted.to - wanted.from)
	if math.IsInf(thickness, 0) {
		return band, false
	}

	var taken []stretch
	seen := map[stretch]bool{}
	for o := range f.obstacles(0) {
		if o.fence != nil && o.fence.Rule != events.NoFly {
			continue
		}
		band, takeoff := f.heightsOf(o)
		there := site
		if o.shape != nil && relief.Ground.Known && (ref == events.AGL) != uses(events.AGL, band) {
			there.Ground = f.sharedRelief(f.volumes[o.volume], o).Ground
		}
		if heights := in(there, band, takeoff); !seen[heights] && !f.busy(o, 0).Empty() {
			if _, met := f.meeting(o); met {
				seen[heights], taken = true, append(taken, heights)
			}
		}
	}

	// Where the ground is unknown, nothing is offered below the flight's floor, or far above its ceiling.
	limit := f.tenant.Tenant.CeilingM
	lowest, highest := wanted.from, max(wanted.to, wanted.from+limit)
	likely, _ := f.likelySite(f.volumes[0], f.ground())
	likely.Ground = relief.Ground
	if valley, known := likely.Convert(events.Height{Ref: events.AGL}, ref, geo.Floor); known {
		lowest, highest = min(lowest, valley), geo.Tidy(valley+limit)
	}
	// The top of the band must clear the highest ground.
	if peak, _ := likely.Convert(events.Height{Ref: events.AGL}, ref, geo.Ceiling); relief.Ground.Known && ref != events.AGL && wanted.to <= peak {
		lowest, highest = math.Ceil(peak)+geo.TerrainToleranceM, math.Floor(highest)
	}
	best := math.Inf(1)
	for _, gap := range gaps(taken, lowest, highest) {
		fits := min(thickness, geo.Tidy(gap.to-gap.from))
		floor := min(max(wanted.from, gap.from), geo.Tidy(gap.to-fits))
		if moved := math.Abs(floor-wanted.from) + math.Abs(floor+fits-wanted.to); fits >= min(thickness, thinnestBandM) && moved < best {
			best, found = moved, true
			band = events.Band{Floor: &events.Height{M: floor, Ref: ref}, Ceiling: &events.Height{M: geo.Tidy(floor + fits), Ref: ref}}
		}
	}
	return band, found
}
