package planfile_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/commands/planfile"
	"github.com/skyledger/skyledger/domain/geo"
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
	"structure scan": {plan(`{"complexItemType":"StructureScan","StructureHeight":30,"CameraCalc":{"DistanceToSurface":10},"polygon":[[47,8],[47,8.1],[47.1,8.1],[47.1,8]]}`),
		[]string{"[[8,47],[8.1,47],[8.1,47.1],[8,47.1],[8,47]] 30 m to {40 takeoff}", "[[8,47],[8.1,47],[8.1,47.1],[8,47.1],[8,47]] 45 m to {40 takeoff}"}},
	"DJI returns above its route": {kmz(`<w:finishAction>goHome</w:finishAction><w:globalRTHHeight>100</w:globalRTHHeight><w:takeOffRefPoint>47,8,400</w:takeOffRefPoint>`),
		[]string{"[[8,47],[8.1,47],[8,47]] 30 m to {110 takeoff}"}},
	"heights that cannot be compared": {kmz(`<w:globalRTHHeight>100</w:globalRTHHeight>`),
		[]string{"[8.1,47] 30 m to {460 wgs84}", "[8.1,47] 30 m to {110 takeoff}"}},
}

func TestVolumes(t *testing.T) {
	for name, tc := range missions {
		t.Run(name, func(t *testing.T) {
			airspace, err := planfile.Read([]byte(tc.file), 30)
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

func TestRefusals(t *testing.T) {
	for file, cause := range map[string]string{
		table():                              "no waypoints",
		table("3 16 0 0 0 0 47,5 8 50"):      `line 3: "47,5" in column 9`,
		table("1 16 0 0 0 0 5 5 -5"):         "line 3: frame 1",
		table("3 16 0 0 0 0 147 8 50"):       "not on the Earth",
		table("3 177 9 1 0 0 0 0 0"):         "jumps to 9",
		plan(`{"complexItemType":"survey"}`): "mission.items[0]: the survey lacks",
		`{"fileType":"Plan","version":7}`:    "version 7",
	} {
		if _, err := planfile.Read([]byte(file), 30); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", file, err, cause)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, m := range missions {
		f.Add([]byte(m.file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		airspace, _ := planfile.Read(file, 30)
		for _, v := range airspace.Volumes {
			if err := geo.Check(v.Geometry); err != nil && !strings.Contains(err.Error(), "opposite sides") {
				t.Fatal(err)
			}
		}
	})
}
