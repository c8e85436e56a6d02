package trackfile_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/formats/trackfile"
)

const noon = 1_900_000_000_000 // 2030-03-17T17:46:40Z

func fix(second int, lng, lat float64, datum point.Reading, height float64) point.Point {
	p := point.Point{Time: noon + int64(second)*1000, Alt: datum}
	p.Set(point.Lng, lng)
	p.Set(point.Lat, lat)
	p.Set(datum, height)
	return p
}

func write(t *testing.T, format string, track trackfile.Track) string {
	t.Helper()
	var file strings.Builder
	err := trackfile.Formats[format].Write(&file, track)
	if err == nil && format == "geojson" {
		err = json.Unmarshal([]byte(file.String()), new(any))
	} else if err == nil && format != "csv" {
		err = xml.Unmarshal([]byte(file.String()), new(struct{}))
	}
	if err != nil {
		t.Fatalf("%v in %.1000s", err, &file)
	}
	return file.String()
}

func TestFiles(t *testing.T) {
	hop := func(datum point.Reading) trackfile.Points {
		return trackfile.Of([]point.Point{fix(0, 114, 22.5, datum, 10), fix(1, 114.5, 0.0000001, datum, 20.5)})
	}
	dateLine := trackfile.Of([]point.Point{fix(0, 179, 10, point.HeightAMSL, 0), fix(4, -177, 14, point.HeightAMSL, 40), fix(5, 180, 14, point.HeightAMSL, 0)})
	for name, tc := range map[string]struct {
		track trackfile.Track
		holds map[string]string
	}{
		"empty": {trackfile.Track{Points: trackfile.Of(nil)}, map[string]string{"geojson": `"features":[]`, "gpx": "<trkseg>\n</trkseg>", "kml": "</name>\n</Document>"}},
		"one point": {trackfile.Track{Points: trackfile.Of([]point.Point{fix(0, 1, 2, point.HeightAGL, 3)})}, map[string]string{
			"geojson": `{"type":"Point","coordinates":[1,2]}`, "kml": "<Point><altitudeMode>relativeToGround</altitudeMode><coordinates>\n1,2,3\n",
		}},
		"above take-off": {trackfile.Track{Points: hop(point.HeightTakeoff)}, map[string]string{
			"geojson": `"coordinateProperties":{"takeoff":[10,20.5],"times":["2030-03-17T17:46:40.000Z","2030-03-17T17:46:41.000Z"]}`,
			"gpx":     `<trkpt lat="0.0000001" lon="114.5"><time>2030-03-17T17:46:41.000Z</time><extensions><sky:takeoff>20.5</sky:takeoff></extensions></trkpt>`,
			"kml":     "<value>takeoff</value></Data><sky:times>\n2030-03-17T17:46:40.000Z\n2030-03-17T17:46:41.000Z</sky:times></ExtendedData><LineString><altitudeMode>relativeToGround<",
		}},
		"above known ground": {trackfile.Track{Points: hop(point.HeightTakeoff), Ground: &events.Height{M: 100, Ref: events.AMSL}}, map[string]string{
			"geojson": `[[114,22.5],[114.5,1e-7]]`, "gpx": `lon="114"><ele>110</ele>`, "kml": "absolute</altitudeMode><coordinates>\n114,22.5,110\n",
		}},
		"above the ellipsoid": {trackfile.Track{Points: hop(point.HeightWGS84)}, map[string]string{
			"geojson": `[[114,22.5,10],[114.5,1e-7,20.5]]`, "gpx": `lon="114"><ele>13.11</ele>`, "kml": "absolute</altitudeMode><coordinates>\n114,22.5,13.11\n",
		}},
		"shifted": {trackfile.Track{Points: hop(point.HeightAGL), CRS: geo.GCJ02}, map[string]string{
			"geojson": `"coordinateSystem":"gcj02","features":[{"type":"Feature","geometry":{"type":"LineString","coordinates":[[114.00`, "csv": ",gcj02,",
		}},
		"leaving the map": {trackfile.Track{Points: dateLine}, map[string]string{
			"geojson": `[[179,10],[180,11]]`, "gpx": `lat="14" lon="-180"`, "kml": "\n-180,11,10\n-177,14,40\n-180,14,0\n",
		}},
	} {
		for format, want := range tc.holds {
			if got := write(t, format, tc.track); !strings.Contains(got, want) {
				t.Errorf("%s: no %s in\n%s", name, want, got)
			}
		}
	}
}

func TestALongLineIsWrittenInLegsThatJoin(t *testing.T) {
	file := write(t, "kml", trackfile.Track{Points: drawn(50_001, func(i int) (lng, lat, height float64) { return 1, 2, float64(i) })})
	if strings.Count(file, "<LineString>") != 2 || !strings.Contains(file, "<coordinates>\n1,2,49999\n1,2,50000\n</coordinates>") {
		t.Errorf("it ends in %s", file[len(file)-500:])
	}
}

func TestAFailedReadFailsTheFile(t *testing.T) {
	lost := errors.New("the store has gone")
	for name, format := range trackfile.Formats {
		var file strings.Builder
		if err := format.Write(&file, trackfile.Track{Points: func(func(*point.Point) error) error { return lost }}); !errors.Is(err, lost) || file.Len() > 0 {
			t.Errorf("%s: %v after %q", name, err, &file)
		}
	}
}
