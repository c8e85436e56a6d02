package proximity

import (
	"cmp"
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

const (
	// A cell with more aircraft than this holds a crowd.
	crowded = 200
	// Once a fix in a crowd has a threat, so many more aircraft are looked at for a nearer one. That keeps a crowd's cost linear.
	// The others find it by their own fixes.
	searchedAtFirst, searchedLater = 256, 24

	planSlack = 60_000
	// An unknown drone has gone once it has been unseen for this long.
	unidentifiedHold = 60_000
)

// Sky is where one tenant's aircraft are now. It takes each aircraft's fixes in the order of their times, and is for one goroutine.
type Sky struct {
	grid
	ours, foreign map[string]*aircraft
	spells        map[*spell]struct{}
	changed       []*spell
	searches      int
	threats       []found
	fences        []*airspace.FenceLayer
	plans         []*airspace.Reservation
}

type aircraft struct {
	motion
	searched int // the last search that met it
	reach    span
	filed    []membership
	pilot    string
	spell    *spell

	device *airspace.DeviceState // as of a basis of the tenant
	basis  int64
}

type found struct {
	threat
	other *aircraft
}

// NewSky returns one in which only some encounters go on, which may be none.
func NewSky(ongoing []Report, now int64) *Sky {
	s := &Sky{
		grid: grid{map[Cell]*cell{}, map[partyKey]*party{}},
		ours: map[string]*aircraft{}, foreign: map[string]*aircraft{}, spells: map[*spell]struct{}{},
	}
	for _, report := range ongoing {
		a := s.aircraft(&Fix{ID: cmp.Or(report.AircraftID, report.DeviceID), Foreign: report.AircraftID != ""})
		a.spell, a.Received = &spell{Report: report, of: a, heard: now}, now
		s.spells[a.spell] = struct{}{}
	}
	return s
}

func (s *Sky) aircraft(f *Fix) *aircraft {
	all := s.ours
	if f.Foreign {
		all = s.foreign
	}
	a := all[f.ID]
	if a == nil {
		a = new(aircraft)
		all[f.ID] = a
	}
	return a
}

// Empty reports whether the sky has nothing to remember.
func (s *Sky) Empty() bool { return len(s.ours)+len(s.foreign) == 0 }

// See takes a fix, unless its aircraft has given a later one.
func (s *Sky) See(tenant *airspace.State, past airspace.Past, f Fix) {
	if !f.Foreign && (tenant.Tenant.ProximityOff || !f.Airborne() && s.ours[f.ID] == nil) {
		return
	}
	a := s.aircraft(&f)
	if !a.takes(&f) {
		return
	}
	pilot := s.complete(a, tenant, past, &f)
	if a.advance(&f); a.spell != nil && f.Time > a.spell.Until {
		s.end(a.spell)
	}
	if !f.Airborne() {
		s.remove(a)
		return
	} else if f.Foreign && f.Kind() != events.CrewedAircraft {
		s.noteUnidentified(a, &airspace.Device{DeviceState: tenant.Traffic(), Tenant: tenant, Past: past})
	}
	if separation := tenant.Tenant.OrDefaults(); !tenant.Tenant.ProximityOff {
		sidewaysM, _ := separationFrom(a, a, &separation)
		s.file(a, spanOf(a.motion.reach(sidewaysM), cellsAround), pilot)
		s.search(a, &separation)
	}
}

// complete adds the heights that a plan or the device tells, and returns the pilot whose plan the drone flies, if any.
func (s *Sky) complete(a *aircraft, tenant *airspace.State, past airspace.Past, f *Fix) (pilot string) {
	if f.Foreign {
		return ""
	} else if a.device == nil || a.basis != tenant.Basis {
		if a.device, a.basis = tenant.DeviceState(f.ID), tenant.Basis; a.device == nil {
			return ""
		}
	}
	device, ground := airspace.Device{DeviceState: a.device, Tenant: tenant, Past: past}, a.device.Ground
	if s.plans = device.ReservationsAt(f.Time, planSlack, s.plans[:0]); len(s.plans) > 0 {
		pilot, ground = s.plans[0].PilotID, cmp.Or(s.plans[0].Ground, ground)
	}
	if ground != nil && known(f.Sea) != known(f.Low) {
		if level := float32(geo.SiteAt(f.Lng, f.Lat, ground).Takeoff.Low); known(f.Sea) {
			f.Low = f.Sea - level
		} else {
			f.Sea = f.Low + level
		}
	}
	return pilot
}

func separationFrom(a, b *aircraft, s *events.Separation) (sidewaysM, verticalM float64) {
	if (a.Flags|b.Flags)&point.Crewed != 0 {
		return max(s.CrewedSeparationM, s.SeparationM), max(s.CrewedVerticalSeparationM, s.VerticalSeparationM)
	}
	return s.SeparationM, s.VerticalSeparationM
}

// search warns an aircraft and all that it threatens.
func (s *Sky) search(a *aircraft, separation *events.Separation) {
	s.searches++
	s.threats, a.searched = s.threats[:0], s.searches
	left, crowd := searchedAtFirst, slices.ContainsFunc(a.filed, func(m membership) bool { return m.cell.count > crowded })
	look := func(b *aircraft) (more bool) {
		if b.searched != s.searches && (!a.Foreign || !b.Foreign) {
			b.searched = s.searches
			sidewaysM, verticalM := separationFrom(a, b, separation)
			if t, threatened := threatens(&a.motion, &b.motion, sidewaysM, verticalM); threatened {
				s.threats = append(s.threats, found{t, b})
			}
		}
		if crowd && len(s.threats) > 0 {
			left--
		}
		return left > 0
	}
	if a.spell != nil && a.spell.other != nil {
		if left = searchedLater; len(a.spell.other.filed) > 0 && (a.pilot == "" || a.pilot != a.spell.other.pilot) {
			look(a.spell.other)
		}
	}
	s.eachNeighbour(a, look)
	if len(s.threats) == 0 {
		return
	}
	nearest := slices.MinFunc(s.threats, func(x, y found) int { return cmp.Compare(x.distance(), y.distance()) })
	if first := s.threats[0]; first.other != nearest.other && a.spell != nil && first.other == a.spell.other {
		s.warn(a, first.other, first.threat)
	}
	s.warn(a, nearest.other, nearest.threat)
	for _, t := range s.threats {
		s.warn(t.other, a, t.reversed())
	}
	if !a.Foreign {
		a.spell.Fixes++
	}
}

// eachNeighbour begins at another place with each search, so that in a crowd all get their turn.
func (s *Sky) eachNeighbour(a *aircraft, visit func(*aircraft) (more bool)) {
	const stride = 7919
	for _, own := range a.filed {
		parties := own.cell.parties
		for i := range parties {
			p := parties[(i+s.searches*stride)%len(parties)]
			if p.pilot != "" && p == own.party || len(p.members) == 0 {
				continue
			}
			start := s.searches * stride % len(p.members)
			for _, part := range [...][]*aircraft{p.members[start:], p.members[:start]} {
				for _, b := range part {
					if !visit(b) {
						return
					}
				}
			}
		}
	}
}

func (s *Sky) noteUnidentified(a *aircraft, traffic *airspace.Device) {
	breach, evidence := events.Breach{Type: events.UnidentifiedAircraft, AircraftID: a.ID}, events.Evidence{Lng: a.Lng, Lat: a.Lat}
	s.fences = traffic.FencesFor(geo.BoxOfWay(a.Lng, a.Lat, a.Lng, a.Lat), timetable.Span{From: a.Time, Until: a.Time + 1}, s.fences[:0])
	for _, fence := range s.fences {
		inBand, uncertain := a.within(fence.Band)
		// Of several fences, it stays with the one that it has its alert for.
		if fence.Rule == events.NoFly && inBand && (breach.FenceID == "" || a.spell != nil && a.spell.FenceID == fence.FenceID) &&
			fence.HoldsAt(a.Time) && fence.Shape.Contains(geo.At(a.Lng, a.Lat)) {
			breach.FenceID, evidence.FenceVersion, evidence.HeightsUncertain = fence.FenceID, fence.Version, uncertain
		}
	}
	if sp := a.spell; sp != nil && sp.Breach != breach {
		if breach.FenceID == "" && a.Time-sp.Last < firstHold {
			return // it may be on the fence's edge
		}
		sp.Until = a.Time
		s.end(sp)
	}
	if breach.FenceID == "" && a.Kind() == events.NetworkedDrone {
		return // its own provider answers for it, unless it is in one of our no-fly fences
	} else if a.spell == nil {
		s.begin(a, alerting.Encounter{Breach: breach, Evidence: evidence, First: a.Time})
	}
	a.spell.extend(a.Time, a.Time+unidentifiedHold, a.Received)
	a.spell.Fixes++
}

// within takes a bound that cannot be compared not to bound.
func (f *Fix) within(band events.Band) (inside, uncertain bool) {
	inside = true
	for side, bound := range map[geo.Side]*events.Height{geo.Floor: band.Floor, geo.Ceiling: band.Ceiling} {
		if bound == nil {
			continue
		}
		height, limit := f.Low, bound.M
		if !geo.OverGround(bound.Ref) {
			height, limit = f.Sea, geo.SiteAt(f.Lng, f.Lat, bound).Takeoff.Low
		}
		inside, uncertain = inside && !(float64(side)*(float64(height)-limit) > 0), uncertain || !known(height)
	}
	return inside, uncertain
}

// Forget drops the aircraft that have not been heard for long, by the server's clock.
func (s *Sky) Forget(now int64) {
	for _, all := range []map[string]*aircraft{s.ours, s.foreign} {
		for id, a := range all {
			if now-a.Received > SightingLasts && a.spell == nil {
				s.remove(a)
				delete(all, id)
			}
		}
	}
	s.dropEmpty()
}

// Sightings lists the aircraft that are not the tenant's, and were seen lately.
func (s *Sky) Sightings(now int64) (all []Sighting) {
	metres := func(height float32) *float64 {
		if !known(height) {
			return nil
		}
		return new(math.Round(float64(height)))
	}
	for _, a := range s.foreign {
		if now-a.Time <= SightingLasts {
			all = append(all, Sighting{
				AircraftID: a.ID, Kind: a.Kind(), Time: a.Time, Lng: a.Lng, Lat: a.Lat, AMSL: metres(a.Sea), AGL: metres(a.Low),
				Speed: math.Round(math.Hypot(a.east, a.north)), Heading: bearing(a.east, a.north), Airborne: a.Airborne(),
			})
		}
	}
	slices.SortFunc(all, func(a, b Sighting) int { return cmp.Compare(a.AircraftID, b.AircraftID) })
	return all
}

func bearing(east, north float64) float64 {
	return math.Mod(math.Round(math.Atan2(east, north)*180/math.Pi)+360, 360)
}
