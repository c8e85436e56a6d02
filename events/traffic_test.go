package events

import (
	"testing"

	"github.com/skyledger/skyledger/events/point"
)

func TestGoldenSky(t *testing.T) {
	const at = 1_800_000_000_000
	why, flight := Grounds{Reason: "motor"}, Flight{DeviceID: "d", Purpose: "survey", SeriesID: "round"}
	p := point.Point{Time: at, Stated: at, Received: at, Flags: point.InAir | point.DerivedAGL | point.Crewed, Protocol: point.BaseStation, EventID: "4B1908"}
	for i, r := range []point.Reading{point.Ground, point.TerrainVersion, point.TakeoffLevel} {
		p.SetExact(r, int64(100+i))
	}
	holdToGolden(t, "sky", &PlanChangeRequested{flight}, &PlanChangeRejected{why}, &PlanEmergencyDeclared{flight, why}, &AlertConfirmed{Review{Grounds: why}},
		&PlanApproved{Reservation: 2, Clearance: Clearance{Waived: Waiver{Terrain: true}, Emergency: true}, Change: true},
		&FenceCreated{FenceTerms{Kind: NoFly, Closure: true}}, &PointsRecorded{Received: at, Points: []point.Point{p}},
		&TenantChanged{Policy{ProximityOff: true, Separation: Separation{1, 2, 3, 4}, PlanGap: PlanGap{5, 6, 7}}},
		&IncidentChanged{Incident: Incident{Breach: Breach{Type: Proximity, AircraftID: "x"}, Evidence: Evidence{
			OtherID: "b", OtherKind: CrewedAircraft, BearingDeg: new(0.0), RangeM: new(40.0), AboveM: new(-3.0), WayOut: &[2]float64{8.5, 47.4},
		}}})
}
