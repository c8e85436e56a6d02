package planfile_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/formats/planfile"
)

// table is a waypoint list whose home is 400 m above the sea. A row runs from its frame to its height.
func table(rows ...string) string {
	text := "QGC WPL 110\r\n0 1 0 16 0 0 0 0 47 8 400 1\r\n"
	for i, row := range rows {
		text += fmt.Sprintf("%d 0 %s 1\r\n", i+1, row)
	}
	return text
}

func plan(item string) string {
	return `{"fileType":"Plan","version":1,"mission":{"plannedHomePosition":[47,8,400],"items":[` + item + `]}}`
}

// scan is a structure scan whose layers are 60 m high.
func scan(fields string) string {
	return plan(`{"complexItemType":"StructureScan","EntranceAltitude":20,"ScanBottomAlt":10,` + fields +
		`,"CameraCalc":{"DistanceToSurface":10,"AdjustedFootprintFrontal":60},"polygon":[[47,8],[47,8.1],[47.1,8.1],[47.1,8]]}`)
}

func kmz(config string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	entry, err := archive.Create("wpmz/waylines.wpml")
	if err == nil {
		_, err = fmt.Fprintf(entry, `<kml xmlns:w="w"><Document><w:missionConfig>%s</w:missionConfig><Folder><w:executeHeightMode>WGS84</w:executeHeightMode>
			<Placemark><Point><coordinates>8.1,47</coordinates></Point><w:executeHeight>450</w:executeHeight></Placemark></Folder></Document></kml>`, config)
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		panic(err)
	}
	return file.String()
}

var missions = map[string]struct {
	file    string
	volumes []string
}{
	"take-off, a camera's target and return": {table("3 22 0 0 0 0 0 0 70", "3 16 0 0 0 NaN 47 8.1 50", "3 201 0 0 0 0 1 1 900", "2 20 0 0 0 0 0 0 0"),
		[]string{"[[8,47],[8.1,47],[8,47]] 30 m to {80 takeoff}"}},
	"jump": {table("3 16 0 0 0 0 47 8.1 50", "3 16 0 0 0 0 47 8.2 50", "3 177 1 -1 0 0 0 0 0"),
		[]string{"[[8,47],[8.1,47],[8.2,47],[8.1,47],[8.2,47]] 30 m to {60 takeoff}"}},
	"loiter, above the sea": {table("3 16 0 0 0 0 47 8.1 50", "0 18 1 0 -80 0 47 8.2 490"),
		[]string{"[[8,47],[8.1,47],[8.2,47]] 30 m to {500 amsl}", "[[8.1,47],[8.2,47]] 110 m to {500 amsl}"}},
	"survey": {plan(`{"complexItemType":"survey","TransectStyleComplexItem":{"Items":[{"type":"SimpleItem","command":16,"frame":10,"params":[0,0,0,null,47,8.1,40]}]}}`),
		[]string{"[[8,47],[8.1,47]] 30 m to {50 agl}"}},
	"structure scan": {scan(`"StructureHeight":30,"StartFromTop":true`),
		[]string{"[[8,47],[8.1,47],[8.1,47.1],[8,47.1],[8,47]] 30 m to {40 takeoff}", "[[8,47],[8.1,47],[8.1,47.1],[8,47.1],[8,47]] 45 m to {40 takeoff}"}},
	"DJI returns above its route": {kmz(`<w:finishAction>goHome</w:finishAction><w:globalRTHHeight>100</w:globalRTHHeight><w:takeOffRefPoint>47,8,400</w:takeOffRefPoint>`),
		[]string{"[[8,47],[8.1,47],[8,47]] 30 m to {110 takeoff}"}},
	"a GPX route": {`<gpx><wpt lat="1" lon="1"/><rte><rtept lat="47" lon="8"><ele>450</ele></rtept><rtept lat="47" lon="8.1"><ele> 480 </ele></rtept></rte></gpx>`,
		[]string{"[[8,47],[8.1,47]] 30 m to {490 amsl}"}},
	"a GPX track": {`<gpx><trk><trkseg><trkpt lat="47" lon="8"><ele>450</ele></trkpt></trkseg><trkseg><trkpt lat="47" lon="8.1"><ele>9</ele></trkpt></trkseg></trk></gpx>`,
		[]string{"[[8,47],[8.1,47]] 30 m to {460 amsl}"}},
	"KML lines": {`<kml><Document><Folder><Placemark><Point><coordinates>1,1</coordinates></Point></Placemark><Placemark><MultiGeometry>
		<LineString><altitudeMode>relativeToGround</altitudeMode><coordinates>8,47,0 8.1, 47, 50</coordinates></LineString></MultiGeometry></Placemark></Folder>
		<Placemark><gx:Track><altitudeMode>absolute</altitudeMode><gx:coord>9 47 500</gx:coord><gx:coord>9.1 47 520</gx:coord></gx:Track></Placemark></Document></kml>`,
		[]string{"[[8,47],[8.1,47]] 30 m to {60 agl}", "[[9,47],[9.1,47]] 30 m to {530 amsl}"}},
	"heights that cannot be compared": {kmz(`<w:globalRTHHeight>100</w:globalRTHHeight>`),
		[]string{"[8.1,47] 30 m to {460 wgs84}", "[8.1,47] 30 m to {110 takeoff}"}},
}

func TestVolumes(t *testing.T) {
	for name, tc := range missions {
		t.Run(name, func(t *testing.T) {
			airspace, err := planfile.Read([]byte(tc.file), planfile.Options{RadiusM: 30})
			var got []string
			for _, v := range airspace.Volumes {
				got = append(got, fmt.Sprintf("%s %v m to %v", v.Geometry.Coordinates, v.RadiusM, *v.Ceiling))
			}
			if err != nil || !slices.Equal(got, tc.volumes) {
				t.Fatalf("got %q, %v; want %q", got, err, tc.volumes)
			}
		})
	}
}

func TestTheCeilingClearsAllThatIsFlown(t *testing.T) {
	const leg = "3 16 0 0 0 0 47 8.1 50"
	for name, tc := range map[string]struct{ file, ceilings, warning string }{
		"a scan from the bottom":     {scan(`"StructureHeight":75,"Layers":2,"StartFromTop":false`), "{110 takeoff}", ""},
		"with too few layers":        {scan(`"StructureHeight":75,"Layers":1`), "{110 takeoff}", ""},
		"with more layers":           {scan(`"StructureHeight":75,"Layers":3`), "{170 takeoff}", ""},
		"a scan from the top":        {scan(`"StructureHeight":75,"Layers":2,"StartFromTop":true`), "{85 takeoff}", ""},
		"a climb on the spot":        {table(leg, "2 113 1 0 0 0 0 0 90"), "{100 takeoff}", ""},
		"a change of altitude":       {table(leg, "2 186 520 0 0 0 0 0 0"), "{530 amsl}", ""},
		"an aborted landing":         {table(leg, "3 21 80 0 0 0 47 8.1 0"), "{90 takeoff}", ""},
		"a VTOL approach":            {table(leg, "3 85 0 0 70 0 47 8.1 0"), "{80 takeoff}", ""},
		"following the terrain":      {table(leg, "10 16 0 0 0 0 47 8.2 40"), "{60 takeoff}{50 agl}", ""},
		"down a valley":              {table("3 16 0 0 0 0 47 8.1 -40"), "{10 takeoff}", ""},
		"a take-off with no height":  {table("0 22 0 0 0 0 NaN NaN NaN", leg), "{60 takeoff}", "take-off"},
		"lines that end in CR":       {strings.ReplaceAll(table(leg), "\n", ""), "{60 takeoff}", ""},
		"whole numbers with a point": {plan(`{"type":"SimpleItem","command":16.0,"frame":3.0,"params":[0,0,0,null,47,8.1,50]}`), "{60 takeoff}", ""},
		"a spline":                   {table("3 82 0 0 0 0 47 8.1 50"), "{60 takeoff}", "NAV_SPLINE_WAYPOINT"},
		"an early landing pattern": {plan(`{"complexItemType":"fwLandingPattern","loiterCoordinate":[47,8.1,60],"landCoordinate":[47,8,0],` +
			`"loiterAltitudeRelative":true,"landAltitudeRelative":true}`), "{70 takeoff}", ""},
		"rally points": {`{"rallyPoints":{"points":[[47,9,50]]},` + scan(`"StructureHeight":30,"StartFromTop":true`)[1:], "{40 takeoff}", "rally"},
	} {
		airspace, err := planfile.Read([]byte(tc.file), planfile.Options{RadiusM: 30})
		var ceilings []string
		for _, v := range airspace.Volumes {
			ceilings = append(ceilings, fmt.Sprint(*v.Ceiling))
		}
		got, warnings := strings.Join(slices.Compact(ceilings), ""), strings.Join(airspace.Warnings, "\n")
		if err != nil || got != tc.ceilings || !strings.Contains(warnings, tc.warning) || (warnings == "") != (tc.warning == "") {
			t.Errorf("%s: got %s, %q, %v; want %s, %q", name, got, warnings, err, tc.ceilings, tc.warning)
		}
	}
}

const groundLine = `<kml><Placemark><LineString><coordinates>8,47,400 8.1,47,410</coordinates></LineString></Placemark></kml>`

func TestADrawnRouteIsFlownAtTheGivenHeight(t *testing.T) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	entry, err := archive.Create("doc.kml")
	if err == nil {
		_, err = entry.Write([]byte(groundLine))
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	for file, warning := range map[string]string{
		groundLine: "", zipped.String(): "",
		`<gpx><wpt lat="47" lon="8"><ele>400</ele></wpt><wpt lat="47" lon="8.1"/></gpx>`: "the file has no line, so its points were joined in their order",
	} {
		airspace, err := planfile.Read([]byte(file), planfile.Options{RadiusM: 30, HeightM: 70})
		if err != nil || len(airspace.Volumes) != 1 {
			t.Fatalf("%q: %+v, %v", file, airspace, err)
		}
		v := airspace.Volumes[0]
		if got := fmt.Sprintf("%s %v %s", v.Geometry.Coordinates, *v.Ceiling, airspace.Warnings); got != "[[8,47],[8.1,47]] {80 agl} ["+warning+"]" {
			t.Errorf("%q: got %s", file, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for file, cause := range map[string]string{
		groundLine: "route 1: a position has no height; give heightM",
		`<gpx><rte><rtept lat="47" lon="8"><ele>0</ele></rtept></rte></gpx>`:  "give heightM",
		`<gpx><rte><rtept lat="47,5" lon="8"/></rte></gpx>`:                   `"8,47,5" is not a longitude and a latitude`,
		`<gpx><rte><rtept lat="147" lon="8"><ele>9</ele></rtept></rte></gpx>`: "not on the Earth",
		`<kml xmlns:wpml="http://www.dji.com/wpmz/1.0.6"/>`:                   "send the whole .kmz",
		table("0 5003 50 0 0 0 47 8 0"):                                       "import it as fences",
		"<AIXM-Snapshot/>":                                                    "the file is AIXM",
		table():                                                               "no waypoints",
		table("3 16 0 0 0 0 47,5 8 50"):                                       `line 3: "47,5" in column 9`,
		table("1 16 0 0 0 0 5 5 -5"):                                          "line 3: frame 1",
		table("3 16 0 0 0 0 147 8 50"):                                        "not on the Earth",
		table("3 177 9 1 0 0 0 0 0"):                                          "jumps to 9",
		plan(`{"complexItemType":"survey"}`):                                  "mission.items[0]: the survey lacks",
		`{"fileType":"Plan","version":7}`:                                     "version 7",
		table("3 16 0 0 0 0 NaN 8 50"):                                        "both a latitude and a longitude",
		table("3 16 0 0 0 0 47 8.1 NaN"):                                      "has a height",
		scan(`"StructureHeight":null`):                                        "a StructureHeight",
		plan(`{"type":"SimpleItem","command":16,"frame":null,"params":[0,0,0,0,47,8,50]}`): "a command and a frame",
		plan(`{"type":"SimpleItem","params":[0,"x"]}`):                                     "mission.items[0].params[1]: must be a number",
	} {
		if _, err := planfile.Read([]byte(file), planfile.Options{RadiusM: 30}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", file, err, cause)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, m := range missions {
		f.Add([]byte(m.file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		airspace, _ := planfile.Read(file, planfile.Options{RadiusM: 30})
		for _, v := range airspace.Volumes {
			if err := geo.Check(v.Geometry); err != nil && !strings.Contains(err.Error(), "opposite sides") {
				t.Fatal(err)
			}
		}
	})
}
