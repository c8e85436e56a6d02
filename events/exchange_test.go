package events

import "testing"

func TestExchangeGolden(t *testing.T) {
	at, later, plan := Instant(1_800_000_000_123), Instant(1_800_003_600_000), OfPlan{"p", "i"}
	volumes := []Volume{{
		Footprint: Footprint{Geometry{Type: "Point", Coordinates: []byte("[113.948,22.537]")}, 200},
		Band:      Band{&Height{10, WGS84}, &Height{90, WGS84}}, Start: at, End: later,
	}}
	details := IntentDetails{IntentNonconforming, 5, volumes, volumes}
	ref := Reference{"i", "uss", "https://uss.example", 2, "ovn", IntentNonconforming, "Normal", "s", at, later}
	holdToGolden(t, "exchange",
		&IntentProposed{plan, "source", true, details}, &IntentPublished{plan, ref, []Subscriber{{"https://peer.example", map[string]int64{"s": 3}}}},
		&IntentRefused{plan, Grounds{"no"}}, &IntentFound{plan, &ref}, &IntentDisclosed{plan, 2, "peer"},
		&PeerNotified{plan, 7, "https://peer.example", "answered 500"}, &ConformanceChanged{plan, volumes},
		&PeerAirspaceChanged{PeerAirspace{ref, true, "closure", details}}, &PeerAirspaceRemoved{"i"},
		&PeerReported{"r", "peer", "GET", "https://uss.example/x", "too slow"},
	)
}
