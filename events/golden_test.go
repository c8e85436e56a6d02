package events

import (
	"encoding/hex"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skyledger/skyledger/events/point"
)

var update = flag.Bool("update", false, "write the golden file of the current schema version")

// samples has an event of each type, with every field set.
func samples() []Event {
	at, later := Instant(1_800_000_000_123), Instant(1_800_003_600_000)
	why := Grounds{Reason: "因为 \"so\""}
	policy := Policy{TimeZone: "Asia/Shanghai", RequirePlan: true, CeilingM: 150, AutoApprove: true}
	profile := DeviceProfile{
		Model: "M300", OwnerID: "owner", PilotIDs: []string{"pilot"}, AltRef: AMSL, Ground: &Height{12.5, AMSL},
		Identifiers: Identifiers{JT808: "013800000000", VIN: "V", Plate: "粤B12345", DJI: "S", MAVLink: "1", RemoteID: "R"},
	}
	circle := Footprint{Geometry{Type: "Point", Coordinates: []byte("[113.948,22.537]")}, 200}
	band := Band{&Height{10, AGL}, &Height{90, WGS84}}
	schedule := []Period{{at, later, "Europe/Zurich", []string{"sat"}, "22:00", "06:00", "11-01", "02-29"}}
	terms := FenceTerms{NoFly, "Port", circle, new(50.0), band, 0, []Layer{{circle, band}}, at, later, schedule, []string{"d"}, []DeviceClass{Vehicle}, nil, "", ZoneNotes{}, false}
	flight := Flight{"d", "pilot", "", 5, &Height{12.5, AMSL}, []Volume{{circle, "port", 2, band, at, later}}, "", ""}
	clearance := Clearance{Waiver{[]Versioned{{"port", 2}}, true, false}, nil, []Displaced{{"q", 3}}, true, []string{"mind the port"}, 42, false, nil}
	obstacle := Obstacle{HigherPriority, "q"}
	progress := Progress{Number: 2, Fixes: 7, Last: 1_799_999_990_000, CalmFixes: 1, CalmSince: 1_799_999_992_000}
	incident := Incident{
		Breach{FenceBreach, "port", "SOS", "hot", 4, ""},
		Evidence{Cause: "no_plan", FenceVersion: 3, PlanID: "p", PlanVersion: 1, Lng: 113.948, Lat: 22.537, HeightsUncertain: true}, progress,
		1_799_999_980_000, true, Ending{1_799_999_999_000, "ended", true, 1, 0},
		Trigger{"temperature", 91.5, true, 1_799_999_985_000, 0}, true, 1_799_999_986_000, 1, "", false,
	}
	finding, review := Finding{"d", 9, incident, false, false}, Review{why, &progress}
	subscription := Subscription{Receiver: "https://ops.example", Types: []string{"PlanApproved"}}

	full := point.Point{
		Time: at.UnixMilli(), Stated: 4_000_000_000_000, Received: at.UnixMilli(), Flags: point.Future | point.InAir, Alt: point.HeightAMSL,
		EventID: "e", EventType: "SOS", Source: "lte", Protocol: point.JT808, Frame: "\x7e\x02\x00\xff\x7e",
		Metrics: point.MetricsOf([]point.Metric{{Name: "a", Value: 21.5}, {Name: "b", Value: 0.123456}, {Name: "c", Value: "ok"}, {Name: "d", Value: true}, {Name: "e", Value: false}}...),
	}
	for r := range point.SaysAirborne + 1 { // the readings that the golden file was written with
		full.SetExact(r, int64(r)*1000-3000)
	}
	bare := point.Point{Time: 1_799_999_000_000, Stated: 1_799_999_000_000, Received: at.UnixMilli(), Flags: point.Late, EventType: point.Normal}
	bare.Set(point.Battery, 80)

	return []Event{
		&TenantCreated{policy}, &TenantChanged{policy}, &TenantRevoked{why},
		&UserDetailsChanged{[]byte("sealed")}, &UserErased{why},
		&UserCreated{Roles: []Role{Pilot}, TokenID: "k"}, &UserRolesChanged{Roles: []Role{Auditor}}, &UserRevoked{why}, &TokenIssued{TokenID: "k"}, &TokenRevoked{"k", why},
		&DeviceRegistered{Drone, profile, true}, &DeviceChanged{DeviceProfile: profile}, &DeviceApproved{why}, &DeviceSuspended{Grounds: why},
		&FenceCreated{terms}, &FenceChanged{terms}, &FenceRetired{why},
		&PlanSubmitted{flight}, &PlanAmended{flight}, &AirspaceReserved{Versioned{"p", 1}, why, clearance},
		&PlanApproved{why, 4, clearance, false}, &PlanDisplaced{obstacle}, &PlanContested{obstacle},
		&PlanRejected{why}, &PlanCancelled{why}, &PlanStarted{why}, &PlanCompleted{why}, &PlanAborted{why}, &PlanExpired{},
		&PointsRecorded{at.UnixMilli(), 42, []point.Point{bare, full}, []Progress{progress}, nil, true},
		&IncidentChanged{incident, [2]int64{1_799_999_970_000, 1_799_999_999_000}, false},
		&AlertRaised{finding}, &AlertCorrected{finding}, &AlertCleared{finding}, &AlertSuperseded{finding},
		&AlertAcknowledged{review}, &AlertDismissed{review},
		&WebhookCreated{subscription}, &WebhookChanged{subscription}, &WebhookSecretRotated{}, &WebhookRetired{why},
		&NotificationDeadLettered{Letter{ID{1}, "PlanApproved", "plan-t/p", 2}, 7, "answered 500"},
		&RedeliveryRequested{ID{1}}, &NotificationRedelivered{ID{1}},
	}
}

func TestGolden(t *testing.T) { holdToGolden(t, "core", samples()...) }

func TestEveryTypeHasAGoldenSample(t *testing.T) {
	files, _ := filepath.Glob("testdata/v1/*.txt")
	var names []string
	for _, file := range files {
		golden, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(golden)) {
			names = append(names, strings.Fields(line)[0])
		}
	}
	slices.Sort(names)
	if diff := cmp.Diff(slices.Sorted(maps.Keys(catalogue)), slices.Compact(names)); diff != "" {
		t.Error(diff)
	}
}

func TestPackedMetricsKeepTheirBytes(t *testing.T) {
	const at = 1_800_000_000_000
	p := point.Point{Time: at, Stated: at, Received: at, Metrics: point.MetricsOf([]point.Metric{
		{Name: "cell.1", Value: 3.712}, {Name: "cell.2", Value: -21.5}, {Name: "count", Value: 7.0}, {Name: "mode", Value: "ok"},
		{Name: "off", Value: false}, {Name: "on", Value: true}, {Name: "third", Value: 1.0 / 3},
	}...)}
	holdToGolden(t, "metrics", &PointsRecorded{Received: at, Points: []point.Point{p, p}})

	for name, c := range map[string]struct {
		event   PointsRecorded
		version int
	}{
		"no metrics":      {PointsRecorded{Points: []point.Point{{}}}, 1},
		"listed metrics":  {PointsRecorded{Points: []point.Point{p}, ListsMetrics: true}, 1},
		"packed metrics":  {PointsRecorded{Points: []point.Point{{}, p}}, 2},
		"those of a copy": {PointsRecorded{Copies: []point.Point{p}}, 2},
	} {
		r, _ := Encode(&c.event, nil) // points always encode
		if _, err := Decode(&r); err != nil || r.Version != c.version {
			t.Errorf("%s: version %d, want %d; %v", name, r.Version, c.version, err)
		}
	}
}

// holdToGolden holds today's code to the bytes that have been written for a group of types, both ways.
func holdToGolden(t *testing.T, group string, samples ...Event) {
	goldenFile := "testdata/v1/" + group + ".txt"
	var encoded strings.Builder
	byType := map[string]Event{}
	for _, e := range samples {
		r, err := Encode(e, nil)
		if err != nil {
			t.Fatal(err)
		}
		if byType[r.Type] = e; r.Type == PointsRecordedType {
			r.Data = hex.AppendEncode(nil, r.Data)
		}
		fmt.Fprintf(&encoded, "%s %s\n", r.Type, r.Data)
	}
	if *update {
		if err := os.WriteFile(goldenFile, []byte(encoded.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	golden, err := os.ReadFile(goldenFile)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(golden), encoded.String()); diff != "" {
		t.Errorf("the encoding has changed, which needs a new schema version:\n%s", diff)
	}

	for line := range strings.Lines(string(golden)) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		r := Record{Type: name, Version: 1, Data: []byte(text)}
		if name == PointsRecordedType {
			r.Data, _ = hex.DecodeString(text) // bad hex fails the comparison
		}
		got, err := Decode(&r)
		if diff := cmp.Diff(byType[name], got, cmpopts.IgnoreUnexported(Geometry{})); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestUnreadableEventsAreRefused(t *testing.T) {
	points, _ := Encode(samples()[slices.IndexFunc(samples(), func(e Event) bool { _, is := e.(*PointsRecorded); return is })], nil)
	records := []Record{{Type: "PlanTeleported", Version: 1, Data: []byte("{}")}, {Type: "PlanExpired", Version: 2, Data: []byte("{}")}}
	for length := range points.Data {
		records = append(records, Record{Type: points.Type, Version: 1, Data: points.Data[:length]})
	}
	for _, r := range records {
		if e, err := Decode(&r); err == nil {
			t.Errorf("%s v%d of %d bytes decoded to %+v", r.Type, r.Version, len(r.Data), e)
		}
	}
}
