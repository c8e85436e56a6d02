package airspace_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
)

// Whichever of the two is rechecked first, and by whom, the answer must be the same.
func TestThePlanThatTheGroundMovedGivesWay(t *testing.T) {
	for _, order := range [][]string{{"low", "high"}, {"high", "low"}} {
		s := &sky{airspace.New(), t, rand.New(rand.NewPCG(0, 0)), map[events.Stream]int64{}}
		s.record(events.TenantKind, "t", &events.TenantCreated{Policy: domain.DefaultPolicy})
		at := func(m float64, ref events.Datum) *events.Height { return &events.Height{M: m, Ref: ref} }
		bands := map[string]events.Band{
			"low":  {Floor: at(0, events.AGL), Ceiling: at(50, events.AGL)},
			"high": {Floor: at(460, events.AMSL), Ceiling: at(500, events.AMSL)},
		}
		volume := s.flight("").Volumes[0]
		volume.Start, volume.End = now, now.Add(time.Hour)
		for _, id := range order {
			volume.Band = bands[id]
			s.record(events.DeviceKind, id, &events.DeviceRegistered{Kind: events.Drone, DeviceProfile: events.DeviceProfile{Ground: at(400, events.AMSL)}})
			s.record(events.PlanKind, id, &events.PlanSubmitted{Flight: events.Flight{DeviceID: id, Volumes: []events.Volume{volume}}})
			s.record(events.AirspaceKind, events.AirspaceID, &events.AirspaceReserved{Plan: events.Versioned{ID: id, Version: 1}})
			s.record(events.PlanKind, id, &events.PlanApproved{})
		}
		s.record(events.DeviceKind, "low", &events.DeviceChanged{DeviceProfile: events.DeviceProfile{Ground: at(440, events.AMSL)}})

		for id, want := range map[string]events.Obstacle{"low": {Cause: events.GroundMoved, ID: "high"}, "high": {}} {
			if got, _ := s.ObstacleTo(id, now); got != want {
				t.Errorf("approved in order %v, %s gives way to %+v; want %+v", order, id, got, want)
			}
		}
	}
}

func TestAnEmergencyOutranksAllOnlyWhileItLasts(t *testing.T) {
	s := &sky{airspace.New(), t, rand.New(rand.NewPCG(0, 0)), map[events.Stream]int64{}}
	s.record(events.TenantKind, "t", &events.TenantCreated{Policy: domain.DefaultPolicy})
	volume := s.flight("").Volumes[0]
	volume.Start, volume.End = now, now.Add(8*time.Hour)
	flightOf := func(id string) events.Flight { return events.Flight{DeviceID: id, Volumes: []events.Volume{volume}} }
	approve := func(id string, version int64, c events.Clearance) {
		s.record(events.AirspaceKind, events.AirspaceID, &events.AirspaceReserved{Plan: events.Versioned{ID: id, Version: version}, Clearance: c})
		s.record(events.PlanKind, id, &events.PlanApproved{Clearance: c, Change: c.Emergency})
	}
	for _, id := range []string{"first", "second"} {
		s.record(events.DeviceKind, id, &events.DeviceRegistered{Kind: events.Drone})
		s.record(events.PlanKind, id, &events.PlanSubmitted{Flight: flightOf(id)})
		approve(id, 1, events.Clearance{})
		s.record(events.PlanKind, id, &events.PlanStarted{})
		s.record(events.PlanKind, id, &events.PlanEmergencyDeclared{Flight: flightOf(id)})
	}
	approve("first", 4, events.Clearance{Emergency: true})
	s.record(events.FenceKind, "ban", &events.FenceCreated{FenceTerms: events.FenceTerms{Kind: events.NoFly, Footprint: volume.Footprint, MarginM: new(0.0)}})

	for after, want := range map[time.Duration]bool{domain.EmergencyLength - time.Millisecond: false, domain.EmergencyLength: true} {
		at, urgent := now.Add(after), flightOf("second")
		urgent.Priority = 9
		check, err := s.NewCheck("second", &urgent, nil, at)
		s.must(err)
		toPriority := slices.ContainsFunc(check.Run().Conflicts, func(c airspace.Conflict) bool { return c.ID == "first" && c.Waivable })
		second, err := s.ReserveForEmergency(*s.Plans.Get("second"), at)
		s.must(err)
		if _, toFence := s.ObstacleTo("first", at); toFence != want || toPriority != want || len(second.Displaced) > 0 != want {
			t.Errorf("after %v it gives way to a fence: %v, to a priority: %v, to an emergency: %v; want %v", after, toFence, toPriority, second.Displaced, want)
		}
	}
}
