package fencefile_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/formats/fencefile"
	"github.com/skyledger/skyledger/internal/testkit"
)

const (
	aCircle      = "V X=47:30:00 N 008:15:00 E\nDC 0.5\n"
	circleTerms  = `"geometry":{"type":"Point","coordinates":[8.25,47.5]},"radiusM":926`
	missionStart = "QGC WPL 110\n0 0 0 5000 0 0 0 0 47 8 0 1\n"
)

func geofence(shapes string) string {
	return `{"fileType": "Plan","version":1,"geoFence":{` + shapes + `}}`
}

// outlines gives each file's fences and warnings, or the start of its refusal.
var outlines = map[string]string{
	"* made by hand\r\nAC P\r\nAN Dam * 2\r\nAL SFC\r\nAH 1000F AGL * until May\r\nSP 0,1,0,0,255\r\n" + aCircle: `{"kind":"no_fly","name":"Dam * 2",` + circleTerms + `,"ceiling":{"m":304.8,"ref":"agl"}}`,
	"ac UNC\ray Q\ral 300m amsl\rah unlim\r" + aCircle:                                                           `{"kind":"advisory",` + circleTerms + `,"floor":{"m":300,"ref":"amsl"}}`,
	"AC R\nAL 0\nAH 2500\nAA 2030-05-01T08:00Z/NONE\n" + aCircle: `{"kind":"restricted",` + circleTerms + `,"ceiling":{"m":762,"ref":"amsl"}}` +
		"\nthese were not read, and limit no fence: AA\nzone 1: its upper limit states no datum, and was read as a height above the sea",
	"AC R\nDP 33:30.6S 70:15.3W\nDP 33:30:00 S, 070:00:00 W\nDP 33:00:00.0S 070:00:00.0W": `{"kind":"restricted","geometry":{"type":"Polygon","coordinates":[[[-70.255,-33.51],[-70,-33.5],[-70,-33],[-70.255,-33.51]]]}}`,
	"AC R\nV W=2\nDY 47:00:00N 8:00:00E\nDY 47:30:00N 8:00:00E":                           `{"kind":"restricted","geometry":{"type":"LineString","coordinates":[[8,47],[8,47.5]]},"radiusM":1852}`,
	"AC R\nAN Dam\x00\nAH 2.500ft MSL\n" + aCircle: `{"kind":"restricted","name":"Dam",` + circleTerms + "}\n" +
		`zone 1 (Dam): its upper limit was not read, and was left open: upper: "2,500FT MSL" is not a distance, such as 120.5`,
	"AC CTR\n" + aCircle:                       "zone 1.kind: the file does not say",
	"AC R\nAN Dam\nDP 47:75:00 N 008:15:00 E":  `zone 1 (Dam).line 3: "47:75:00 N 008:15:00 E" is not a position`,
	"\n\nAC R\nDC 1":                           "zone 1.line 4: a circle or an arc needs its centre",
	"AC R\nV X=47:30:00 N 008:15:00 E\nDC 1,5": `zone 1.line 3: "1,5" is not a radius`,
	"AC R\nAN Z\xfcrich\n" + aCircle:           "zone 1 (Z?rich).line 2: the text is not UTF-8",
	"AC R\nAN A\n" + aCircle + "AN B\n":        "zone 1 (B).line 5: the airspace has a second name",
	"AC R\n47:30:00 N 008:15:00 E\n" + aCircle: `zone 1.line 2: "47:30:00" is not a record`,

	geofence(`"polygons":[{"inclusion":true,"polygon":[[47,8],[47,8.1],[47.1,8]]}],"circles":[{"inclusion":false,"circle":{"center":[47.5,8.25],"radius":926}}]`): `{"kind":"keep_in","name":"Inclusion 1","geometry":{` + triangle + "}}\n" +
		`{"kind":"no_fly","name":"Exclusion 2",` + circleTerms + "}",
	geofence(`"polygon":[[47,8],[47,8.1],[47.1,8]]`):                      `{"kind":"keep_in","name":"Inclusion 1","geometry":{` + triangle + "}}",
	geofence(`"polygons":[{"polygon":[[47,8],[47,8.1],[47.1,8]]}]`):       "each shape of the geofence must say whether it is an inclusion",
	geofence(`"circles":[{"inclusion":true,"circle":{"center":[47,8]}}]`): "zone 1: a circle needs a radius",
	geofence(""): "the file holds no zones; it is a mission without a geofence",
	missionStart + "1 0 0 5002 3 0 0 0 47 8 0 1\n2 0 0 5002 3 0 0 0 47 8.1 0 1\n3 0 0 5002 3 0 0 0 47.1 8 0 1\n4 0 0 5003 926 0 0 0 47.5 8.25 0 1": `{"kind":"no_fly","name":"Exclusion 1","geometry":{` + triangle + "}}\n" +
		`{"kind":"keep_in","name":"Inclusion 2",` + circleTerms + "}",
	missionStart + "1 0 0 5001 3 0 0 0 47 8 0 1\n2 0 0 5001 3 0 0 0 47 8.1 0 1": "line 3: its polygon should have 3 vertices",
	"\x00\x00\x27\x0a" + strings.Repeat("\x00", 96):                             "the file is a Shapefile",
}

func TestOpenAirAndGeofences(t *testing.T) {
	for file, want := range outlines {
		got, err := fencefile.Read([]byte(file), fencefile.Options{DeviceID: "quad"})
		var lines []string
		for _, fence := range got.Fences {
			fence.DeviceIDs = nil
			terms, err := json.Marshal(fence.FenceTerms)
			testkit.Must(t, err)
			lines = append(lines, string(terms))
		}
		if text := strings.Join(append(lines, got.Warnings...), "\n"); err == nil && text != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q:\n got %s, %v\nwant %s", file, text, err, want)
		}
	}
}

func TestAnInclusionBindsOnlyTheDeviceThatIsNamed(t *testing.T) {
	file := []byte(geofence(`"polygon":[[47,8],[47,8.1],[47.1,8]]`))
	_, err := fencefile.Read(file, fencefile.Options{})
	testkit.Equal(t, "with none", fmt.Sprint(err), "deviceId: an inclusion fence would confine every device; name the one that flies this mission")
	got, err := fencefile.Read(file, fencefile.Options{DeviceID: "quad"})
	testkit.Must(t, err)
	testkit.Equal(t, "devices and warnings", fmt.Sprint(got.Fences[0].DeviceIDs, got.Warnings), "[quad] []")
}

// Each arc has a radius of 6 NM, and is closed through its centre.
func TestArcsGoTheStatedWayRound(t *testing.T) {
	const north, east = "00:06.0296N 010:00E", "00:00N 010:05.9892E"
	for arc, quadrants := range map[string]string{
		"DA 6,0,90": "NE", "V D=-\nDA 6,0,90": "NW SW SE", "DA 6,270,90": "NW NE", "V D=-\nDA 6,270,90": "SW SE", "DA 6,180,270": "SW",
		"DA 6,0,359.9":              "NE SE SW NW",
		"DB " + north + ", " + east: "NE", "DB " + east + "," + north: "SE SW NW", "V D=-\nDB " + east + " " + north: "NE",
	} {
		fence := read(t, "AC R\nV X=00:00:00N 010:00:00E\nDP 00:00:00N 010:00:00E\n"+arc, "").Fences[0]
		var rings [][][2]float64
		testkit.Must(t, json.Unmarshal(fence.Geometry.Coordinates, &rings))
		var passed []string
		for i, ring := 2, rings[0]; i < len(ring)-1; i++ {
			lng, lat := (ring[i-1][0]+ring[i][0])/2, (ring[i-1][1]+ring[i][1])/2
			if radiusM := geo.DistanceM(geo.At(10, 0), geo.At(lng, lat)); math.Abs(radiusM-6*1852) > 1.5 {
				t.Fatalf("%q passes %v m from its centre", arc, radiusM)
			}
			passed = append(passed, map[bool]string{true: "N", false: "S"}[lat > 0]+map[bool]string{true: "E", false: "W"}[lng > 10])
		}
		testkit.Equal(t, arc, strings.Join(slices.Compact(passed), " "), quadrants)
	}
}
