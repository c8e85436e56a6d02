// Package foreign knows the formats that people bring and that no reader takes, and says how to convert each.
package foreign

import (
	"archive/zip"
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skyledger/skyledger/internal/document"
)

// sniffBytes is how far into a file its mark may lie.
const sniffBytes = 4096

type format struct {
	name, advice string
	// mark matches the file's start, with each byte as one character.
	mark *regexp.Regexp
	// entry ends the name of a file that gives it away within a zip.
	entry string
}

const (
	byGDAL     = "convert it with ogr2ogr -t_srs EPSG:4326 zones.geojson FILE, or export it from QGIS as GeoJSON in EPSG:4326"
	byGPSBabel = "convert it to GPX with GPSBabel"
	// xmlStart is all that may come before a root element's name.
	xmlStart = `^(?:\xEF\xBB\xBF)?(?:\s|<\?[^>]*>|<!--(?:[^-]|-[^-])*-->|<!DOCTYPE[^>]*>)*<(?:\w+:)?`
)

func mark(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?s)` + pattern) }

// djiRecord starts with where its summary lies, the summary's length, and a version.
var djiRecord = format{"an encrypted DJI flight record (.txt)", "convert it to CSV with Airdata, Flight Reader or dji-log-parser",
	mark(`^.{4}\x00{4}[\x90\xB4]\x01[\x01-\x1F]`), ""}

var djiRecordName = regexp.MustCompile(`(?i)FlightRecord.*\.txt$`)

var formats = []format{
	{"a Shapefile", byGDAL, mark(`^\x00\x00\x27\x0A`), ".shp"},
	{"a GeoPackage", byGDAL, mark(`^SQLite format 3\x00.{52}GP`), ".gpkg"},
	{"an Esri geodatabase", byGDAL, nil, ".gdbtable"},
	{"AIXM", "ask its publisher for ED-269, ED-318 or OpenAir, or open it in QGIS and export the airspaces as GeoJSON in EPSG:4326",
		mark(xmlStart + `(?:AIXMBasicMessage|AIXM-Snapshot|AIXM-Update|OFMX-Snapshot)\b`), ""},
	{"GML", byGDAL, mark(xmlStart + `FeatureCollection\b`), ""},

	djiRecord,
	{"a DJI aircraft log (.DAT)", "convert it to CSV with DatCon", mark(`^(?:.{16}BUILD.{0,240}\x00|LOGH.{0,12}\x00)`), ""},
	{"an encrypted ULog", "decrypt it with PX4's decrypt_ulog.py and the vehicle's private key", mark(`^ULogEnc`), ""},
	{"a DataFlash log as text (.log)", "import the .bin that it was made from", mark(`^FMT, ?128, ?89, ?FMT`), ""},
	{"a Betaflight or INAV blackbox log", "convert it to CSV with blackbox_decode --merge-gps", mark(`^H Product:Blackbox`), ""},
	{"a ROS bag", "export the topic of its positions as CSV", mark(`^(?:#ROSBAG V|\x89MCAP0)`), ""},
	{"a Garmin FIT file", byGPSBabel, mark(`^[\x0C\x0E].{7}\.FIT`), ""},
	{"a Garmin TCX file", byGPSBabel, mark(xmlStart + `TrainingCenterDatabase\b`), ""},
	{"an IGC flight log", byGPSBabel, mark(`^A[A-Z0-9]{3}[^\n]*\n(?:H[^\n]*\n)*HFDTE`), ""},
	{"a video", "import the .SRT beside it, or take that out with ffmpeg -i FILE -map 0:s:0 flight.srt", mark(`^\x00\x00\x00.ftyp`), ""},
	{"a Parquet file", "save it as CSV, for example with DuckDB", mark(`^PAR1\x15`), ""},
	{"a 7z or RAR archive", "unpack it, and import the files", mark(`^(?:7z\xBC\xAF|Rar!\x1A\x07)`), ""},
}

// Refusal names a file's format if it is one of these, and is nil otherwise. The start of a file will do, but not of a zip.
func Refusal(file []byte) error {
	start, entries := make([]rune, min(len(file), sniffBytes)), entriesOf(file)
	for i := range start {
		start[i] = rune(file[i])
	}
	text := string(start)
	for _, f := range formats {
		if f.mark != nil && f.mark.MatchString(text) || f.entry != "" && slices.Contains(entries, f.entry) && !slices.Contains(entries, ".kml") {
			return f.refusal()
		}
	}
	return nil
}

// RefusalByName is for a file that could not be read. DJI publishes no layout of its records, so their mark may change.
func RefusalByName(filename string) error {
	if djiRecordName.MatchString(filename) {
		return djiRecord.refusal()
	}
	return nil
}

func (f format) refusal() error {
	return fmt.Errorf("the file is %s, and that is not read; %s", f.name, f.advice)
}

// entriesOf lists the endings of the names in a zip.
func entriesOf(file []byte) (endings []string) {
	if !document.Zipped(file) {
		return nil
	}
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil // its reader will say so
	}
	for _, entry := range archive.File {
		endings = append(endings, strings.ToLower(path.Ext(entry.Name)))
	}
	return endings
}
