package foreign_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/formats/foreign"
	"github.com/skyledger/skyledger/internal/testkit"
)

func zipOf(t *testing.T, names ...string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range names {
		_, err := archive.Create(name)
		testkit.Must(t, err)
	}
	testkit.Must(t, archive.Close())
	return file.String()
}

func TestFormatsAreNamed(t *testing.T) {
	zeros := strings.Repeat("\x00", 100)
	for file, name := range map[string]string{
		"\x00\x00\x27\x0a" + zeros:                  "a Shapefile",
		zipOf(t, "z/Zones.dbf", "z/Zones.SHP"):      "a Shapefile",
		zipOf(t, "z.gdb/a1.gdbtable"):               "an Esri geodatabase",
		"SQLite format 3\x00" + zeros[:52] + "GPKG": "a GeoPackage",
		"\xef\xbb\xbf<?xml version=\"1.0\"?>\n<!-- <b> -->\n<message:AIXMBasicMessage xmlns:message=\"m\">": "AIXM",
		"<AIXM-Snapshot>":         "AIXM",
		"<wfs:FeatureCollection>": "GML",
		"\x10\xe2\x05\x00\x00\x00\x00\x00\xb4\x01\x0e" + zeros: "an encrypted DJI flight record",
		zeros[:16] + "BUILD Jan" + zeros:                       "a DJI aircraft log",
		"ULogEnc\x01":                                          "an encrypted ULog",
		"FMT, 128, 89, FMT, BBnNZ":                             "a DataFlash log as text",
		"H Product:Blackbox flight data recorder":              "a Betaflight",
		"#ROSBAG V2.0\n":                                       "a ROS bag",
		"\x0e\x10\x00\x00\x00\x00\x00\x00.FIT":                 "a Garmin FIT file",
		"<TrainingCenterDatabase>":                             "a Garmin TCX file",
		"AXCT123\r\nHFDTE040124\r\n":                           "an IGC flight log",
		"\x00\x00\x00\x1cftypisom":                             "a video",
		"PAR1\x15":                                             "a Parquet file",
		"Rar!\x1a\x07":                                         "a 7z or RAR archive",
	} {
		if err := foreign.Refusal([]byte(file)); err == nil || !strings.HasPrefix(err.Error(), "the file is "+name) {
			t.Errorf("%.30q: got %v, want %s", file, err, name)
		}
	}
	for _, file := range []string{
		"", "PK", zipOf(t, "zones.shp", "zones.kml"), "<kml><FeatureCollection/></kml>", "<!-- made by us --><kml><description><FeatureCollection/>",
		"<?xml?><kml><?x?><AIXM-Snapshot/>", "ts,lat,lng,note,BUILD\n", "AC R\nAN HFDTE\n",
	} {
		if err := foreign.Refusal([]byte(file)); err != nil {
			t.Errorf("%q: %v", file, err)
		}
	}
}
