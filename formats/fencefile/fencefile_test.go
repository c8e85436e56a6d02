package fencefile_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/formats/fencefile"
)

const (
	triangle = `"type":"Polygon","coordinates":[[[8,47],[8.1,47],[8,47.1],[8,47]]]`
	circle   = `"horizontalProjection":{"type":"Circle","center":[8,47],"radius":50}`
	outline  = `<Polygon><outerBoundaryIs><LinearRing><coordinates>8,47,0 8.1, 47 8,47.1</coordinates></LinearRing></outerBoundaryIs></Polygon>`
)

func ed269(volume, more string) string {
	return `{"features":[{"identifier":"A1","country":"CHE","restriction":"PROHIBITED","geometry":[{` + volume + circle + `}]` + more + `}]}`
}

func feature(geometry, properties string) string {
	return `{"type":"Feature","geometry":{` + geometry + `},"properties":{` + properties + `}}`
}

func readTerms(object []byte) (terms events.FenceTerms, err error) {
	err = json.Unmarshal(object, &terms)
	return terms, err
}

func read(t *testing.T, file, filename string) fencefile.File {
	t.Helper()
	got, err := fencefile.Read([]byte(file), fencefile.Options{Filename: filename, Kind: events.Advisory, ReadTerms: readTerms})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// lessons give the terms of a file's only fence, less its first shape.
var lessons = map[string]struct {
	file, terms string
	warnings    int
}{
	"feet, and a number as text": {ed269(`"uomDimensions":"FT","upperLimit":"400","upperVerticalReference":"AMSL",`, ""),
		`{"kind":"no_fly","name":"A1","ceiling":{"m":121.92,"ref":"amsl"}}`, 1},
	"99999 is no ceiling": {ed269(`"upperLimit":99999,"upperVerticalReference":"AGL",`, ""), `{"kind":"no_fly","name":"A1"}`, 0},
	"nor is 0":            {ed269(`"upperLimit":0,"upperVerticalReference":"AGL",`, ""), `{"kind":"no_fly","name":"A1"}`, 1},
	"no datum":            {ed269(`"lowerLimit":30,`, ""), `{"kind":"no_fly","name":"A1"}`, 1},
	"dates without a zone": {ed269("", `,"applicability":[{"startDateTime":"2030-05-01T14:00:00","endDateTime":"2030-05-02"}]`),
		`{"kind":"no_fly","name":"A1","start":"2030-05-01T00:00:00Z","end":"2030-05-03T12:00:00Z"}`, 1},
	"daily hours": {ed269("", `,"applicability":[{"schedule":[{"day":["SUN"],"startTime":"10:00+02:00","endTime":"12:00:00Z"}]}]`),
		`{"kind":"no_fly","name":"A1","schedule":[{"timeZone":"+02:00","days":["sun"],"from":"10:00:00","to":"14:00:00"}]}`, 0},
	"sunrise": {ed269("", `,"applicability":[{"schedule":[{"day":"ANY","startEvent":"SR","endEvent":"SS"}]}]`), `{"kind":"no_fly","name":"A1"}`, 1},
	"layers and translations": {feature(`"type":"GeometryCollection","geometries":[{`+triangle+`},{"type":"Point","coordinates":[8,47],"extent":{"radius":9}}]`,
		`"identifier":"B","country":"CHE","type":"CONDITIONAL","name":[{"text":"Wald","lang":"de"},{"text":"Wood","lang":"en-GB"}]`),
		`{"kind":"restricted","name":"Wood","layers":[{"geometry":{"type":"Point","coordinates":[8,47]},"radiusM":9}]}`, 0},
	"Spain's dialect": {feature(triangle, `"UASZone":{"identifier":" 7","country":"ESP","type":"PROHIBITED"},"verticalLayer":{"upper":60,"upperReference":"AGL","UOM":""}`),
		`{"kind":"no_fly","name":"7","ceiling":{"m":60,"ref":"agl"}}`, 1},
	"seasons": {feature(triangle, `"type":"park","windows":[{"from":"04-15","to":"07-31"}]`),
		`{"kind":"advisory","schedule":[{"firstDay":"04-15","lastDay":"07-31"}]}`, 1},
	"unclear seasons": {feature(triangle, `"windows":[{"from":"15.4","to":"31.7"}]`), `{"kind":"advisory"}`, 1},
	"bare geometry":   {"{" + triangle + "}", `{"kind":"advisory"}`, 0},
	"KML folder, with a label": {`<kml><Folder><name>Prohibited zones</name><Placemark/><Placemark><name>Dam</name>` + outline + `</Placemark></Folder></kml>`,
		`{"kind":"no_fly","name":"Dam"}`, 1},
}

func TestTerms(t *testing.T) {
	for name, tc := range lessons {
		t.Run(name, func(t *testing.T) {
			file := read(t, tc.file, "")
			file.Fences[0].Footprint = events.Footprint{}
			got, err := json.Marshal(file.Fences[0].FenceTerms)
			if err != nil || string(got) != tc.terms || len(file.Fences) != 1 || len(file.Warnings) != tc.warnings {
				t.Fatalf("got %s, %q, %v; want %s and %d warnings", got, file.Warnings, err, tc.terms, tc.warnings)
			}
		})
	}
}

func TestMendingCoversEveryReading(t *testing.T) {
	const bowTie, hole, stray = `[[0,0],[2,2],[2,0],[0,2],[0,0]]`, `[[0.1,0.9],[0.3,1],[0.1,1.1],[0.1,0.9]]`, `[[5,5],[6,5],[5,6],[5,5]]`
	file := read(t, `{"type":"Polygon","coordinates":[`+bowTie+","+hole+","+stray+`]}`, "")
	shape, err := geo.ShapeOf(file.Fences[0].Footprint, 0)
	if err != nil || len(file.Warnings) != 1 {
		t.Fatalf("got %q, %v; want one warning", file.Warnings, err)
	}
	for at, want := range map[[2]float64]bool{{0.6, 1}: true, {1.5, 1}: true, {5.2, 5.2}: true, {0.15, 1}: false, {1, 0.2}: false} {
		if got := shape.Contains(geo.At(at[0], at[1])); got != want {
			t.Errorf("contains %v: got %t", at, got)
		}
	}
}

func TestIDs(t *testing.T) {
	dam := feature(triangle, `"name":"Dam","id":1`)
	var ids []string
	for _, filename := range []string{"north.json", "south.json", ""} {
		for _, fence := range read(t, "["+dam+","+dam+",{\"geometry\":{"+triangle+"}}]", filename).Fences {
			if slices.Contains(ids, fence.ID) || domain.CheckID("id", fence.ID) != nil {
				t.Errorf("id %q is taken or not valid", fence.ID)
			}
			ids = append(ids, fence.ID)
		}
	}
	if moved := read(t, strings.ReplaceAll(dam, "47", "48"), `C:\maps\north.geojson`).Fences[0].ID; moved != ids[0] {
		t.Errorf("a zone that moved got id %q, want %q", moved, ids[0])
	}
}

func TestAccentsMakeOneIDHoweverEncoded(t *testing.T) {
	idOf := func(name string) string { return read(t, feature(triangle, `"name":"`+name+`"`), "").Fences[0].ID }
	if composed, decomposed := idOf(`\u00c5s`), idOf(`A\u030as`); composed != decomposed {
		t.Errorf("got %q and %q", composed, decomposed)
	}
}

func TestRefusals(t *testing.T) {
	for file, cause := range map[string]string{
		"":                               "not a GeoJSON",
		`{"features":[]}`:                "no zones",
		feature(triangle, `"name":"X"`):  "zone 1 (X).kind: the file does not say",
		ed269(`"upperLimit":"1,5",`, ""): `zone 1 (CHE:A1).geometry.upperLimit: "1,5"`,
		strings.Replace(ed269("", ""), "PROHIBITED", "MAYBE", 1): `"MAYBE" is not PROHIBITED`,
		strings.Replace(ed269("", ""), "[8,47]", "[47,108]", 1):  "out of range",
		`{"metadata":{"validFrom":{}},"features":[]}`:            "metadata.validFrom",
		`{"features":[` + strings.Repeat("{},", 10_000) + `{}]}`: "10000 zones",
	} {
		if _, err := fencefile.Read([]byte(file), fencefile.Options{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80s: got %v, want %q", file, err, cause)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, lesson := range lessons {
		f.Add([]byte(lesson.file))
	}
	for file := range outlines {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		got, _ := fencefile.Read(file, fencefile.Options{Kind: events.NoFly, CRS: geo.GCJ02, ReadTerms: readTerms})
		for _, fence := range got.Fences {
			if err := domain.CheckID("id", fence.ID); err != nil {
				t.Fatal(fence.ID, err)
			}
		}
	})
}
