package alerting

import (
	"math"
	"slices"

	"github.com/golang/geo/s2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// How a closed area concerns a drone.
const (
	causeInside      = "inside"
	causeApproaching = "approaching"
	causePlanNearby  = "plan_nearby"
)

const (
	clearedLeft   = "left"
	clearedLanded = "landed"

	// A drone is heading for an area if its course enters that within this time, and has turned away once it has not for that long.
	approachSpan, turnedAfter = 2 * minute, 30 * second
	nearbyPlanM               = 1000
)

// closureRule tells the pilots whom a closed area concerns. Its incident is a notice, in the server's time. A fix in the area is a breach as well.
type closureRule struct{ ruleDefaults }

// plansSeen is what a device's plans were last compared with.
type plansSeen struct {
	device   *airspace.DeviceState
	closures int64
}

func (closureRule) spec() ruleSpec {
	return ruleSpec{types: []events.AlertType{events.AreaClosed}, severity: domain.Critical, timed: true}
}

func (closureRule) owns(i *events.Incident) bool { return i.Type == events.AreaClosed }

func (closureRule) needsTimer(device *airspace.Device, state *State) bool {
	return len(device.Tenant.Closures) > 0 && device.Kind == events.Drone && (state.Airborne || state.plansSeen != plansSeenNow(device))
}

func plansSeenNow(device *airspace.Device) plansSeen {
	return plansSeen{device.DeviceState, device.Tenant.ClosureChanges}
}

func (closureRule) heard(d *Decider, points []*point.Point) {
	if len(d.checker.device.Tenant.Closures) == 0 || d.checker.device.Kind != events.Drone {
		return
	}
	var fix *point.Point
	before := d.state.fixes.last()
	for _, p := range points {
		if live(p) && p.Positioned() && p.Time > d.state.LastFix().Time {
			if fix != nil {
				before = fix
			}
			fix = p
		}
	}
	if fix != nil {
		d.watchClosures(before, fix, fix.Received, true)
	}
}

func (closureRule) tick(d *Decider, _ SilenceLimits, clock Clock) {
	device, state := d.checker.device, d.state
	for i := range d.incidents.edits {
		if notice := &d.incidents.edits[i].now; notice.Type == events.AreaClosed && notice.Open() && !slices.ContainsFunc(device.Tenant.Closures, func(z *airspace.FenceLayer) bool {
			return z.FenceID == notice.FenceID && !z.FirstDuring(timetable.Span{From: clock.Now, Until: math.MaxInt64}).Empty()
		}) {
			end(notice, max(clock.Now, notice.Last), clearedFenceLifted)
		}
	}
	if len(device.Tenant.Closures) == 0 || device.Kind != events.Drone {
		return
	}
	if n := len(state.fixes); n > 0 && state.Airborne {
		d.watchClosures(state.fixes[max(0, n-2)], state.fixes[n-1], clock.Now, false)
	}
	if state.plansSeen != plansSeenNow(device) {
		state.plansSeen = plansSeenNow(device)
		d.warnOfClosures(clock.Now)
	}
}

// watchClosures compares the device's newest fix with each closed area. Only a fix that has just come can end a notice.
func (d *Decider) watchClosures(before, fix *point.Point, now int64, fresh bool) {
	if now-fix.Time > longestGap {
		return
	}
	c, here := &d.checker, placeOf(fix)
	c.plans = c.device.ReservationsAt(fix.Time, timeTolerance, c.plans[:0])
	ahead, landed := placeAhead(c.device, before, fix), fix.Flags&point.OnGround != 0
	for _, area := range c.device.Tenant.Closures {
		if !area.Binds(c.device.DeviceState, now) || area.FirstDuring(timetable.Span{From: now, Until: now + approachSpan}).Empty() {
			continue
		}
		cause, breach := "", events.Breach{Type: events.AreaClosed, FenceID: area.FenceID}
		if part, _ := c.withinBand(area, fix, fix); part.empty() || landed || c.admitted(area, fix) {
			cause = ""
		} else if area.Shape.Contains(here) {
			cause = causeInside
		} else if ahead != here && area.Shape.Touches(here, ahead) {
			cause = causeApproaching
		}

		notice := d.incidents.openOf(breach)
		if notice != nil && notice.Cause == causePlanNearby && cause != "" {
			end(notice, max(now, notice.Last), clearedEnded) // this is news, which needs a confirmation of its own
			notice = nil
		}
		switch {
		case notice == nil && cause != "":
			notice = d.timerIncident(breach, closureEvidence(area, cause, here), now)
			notice.Lng, notice.Lat = fix.Get(point.Lng), fix.Get(point.Lat)
			d.incidents.put(notice)
		case notice == nil || notice.Cause == causePlanNearby || !fresh:
		case cause != "":
			if notice.Last = max(notice.Last, now); cause == causeInside && notice.Cause != cause {
				notice.Evidence = closureEvidence(area, cause, here)
				notice.Lng, notice.Lat = fix.Get(point.Lng), fix.Get(point.Lat)
			}
		case landed:
			end(notice, max(now, notice.Last), clearedLanded)
		case notice.Cause == causeInside && !area.Shape.NearEdge(here, noiseM), now-notice.Last >= turnedAfter:
			end(notice, max(now, notice.Last), clearedLeft)
		}
	}
}

func closureEvidence(area *airspace.FenceLayer, cause string, here s2.Point) events.Evidence {
	e := events.Evidence{Cause: cause, FenceVersion: area.Version}
	if cause == causeInside {
		out := area.Shape.WayOut(here)
		e.WayOut, e.BearingDeg, e.RangeM = new(geo.LngLat(out)), new(math.Mod(math.Round(geo.Bearing(here, out)), 360)), new(math.Ceil(geo.DistanceM(here, out)))
	}
	return e
}

// placeAhead is where a drone's present course leads within approachSpan.
func placeAhead(device *airspace.Device, before, fix *point.Point) s2.Point {
	here, speed, course := placeOf(fix), fix.Get(point.Speed), fix.Get(point.Heading)
	if !fix.StatesCourse() && before != fix && travelled(device, before, fix) && fix.Time > before.Time {
		speed, course = apartM(before, fix)*float64(second)/float64(fix.Time-before.Time), geo.Bearing(placeOf(before), here)
	} else if !fix.Has(point.Heading) {
		return here
	}
	if speed < 1 {
		return here
	}
	return geo.Moved(here, course, min(speed, topDroneSpeed)*float64(approachSpan/second))
}

// warnOfClosures gives a notice for each closed area that a plan lies near, or has been displaced by.
func (d *Decider) warnOfClosures(now int64) {
	device := d.checker.device
	for _, area := range device.Tenant.Closures {
		breach := events.Breach{Type: events.AreaClosed, FenceID: area.FenceID}
		if !area.Binds(device.DeviceState, now) || area.Until <= now || d.incidents.openOf(breach) != nil {
			continue
		}
		for _, plan := range device.ReservationsDuring(timetable.Span{From: area.MadeAt - 1, Until: area.Until}) {
			news := max(area.MadeAt, plan.Origin.RecordedAt.UnixMilli()) > d.state.Warned
			if news && !plan.Waives(area.FenceID) && slices.ContainsFunc(plan.Volumes, func(v *airspace.Volume) bool {
				if area.FirstDuring(timetable.Span{From: max(v.From, now), Until: v.Until}).Empty() {
					return false
				}
				_, near := v.Shape.Within(area.Shape, nearbyPlanM)
				return near
			}) {
				notice := &events.Incident{Breach: breach, Evidence: planEvidence(plan, causePlanNearby), Progress: events.Progress{Last: now}, First: now}
				notice.FenceVersion = area.Version
				d.incidents.put(notice)
				break
			}
		}
	}
}
