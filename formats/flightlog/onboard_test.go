package flightlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/protocols/mavlink"
	"github.com/skyledger/skyledger/test/logfile"
)

var takeOff = time.UnixMilli(1704406780000).UTC()

// fixAt is some seconds into a flight, and as many thousandths of a degree north.
func fixAt(seconds int) logfile.Fix {
	return logfile.Fix{Start: takeOff, Time: takeOff.Add(time.Duration(seconds) * time.Second), Lat: 38 + float64(seconds)/1000, Lng: -121, AMSL: 100, Speed: 5, Course: 90}
}

// uptimeAt is in microseconds, as a fix has it.
func uptimeAt(seconds int) uint64 { return uint64(60+seconds) * 1e6 }

type logCase struct {
	file    []byte
	options Options
	want    string
}

func checkLogs(t *testing.T, cases map[string]logCase) {
	t.Helper()
	for name, c := range cases {
		if got := strings.ReplaceAll(outcome(string(c.file), c.options), "ts:17044067", "ts:"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

const needsStart = "refused: start: the log does not tell its date; give start, the time of its first position, such as 2024-01-31T13:45:00Z"

func ulogCases() map[string]logCase {
	message, head := logfile.ULogMessage, slices.Clip(logfile.ULogHead())
	topic := func(number uint16, definition string) []byte {
		name, _, _ := strings.Cut(definition, ":")
		return message(message(nil, 'F', definition), 'A', byte(0), number, name)
	}
	estimator := topic(1, "vehicle_global_position:uint64_t timestamp;double lat;double lon;float alt;")
	estimate := func(seconds int) []byte {
		return message(nil, 'D', uint16(1), uptimeAt(seconds), 39.0, -121.0, float32(130))
	}
	gps := func(seconds int) []byte { return fixAt(seconds).ULog(nil) }
	undated := func(seconds int, fixType byte) []byte {
		return message(nil, 'D', uint16(0), uptimeAt(seconds), 38.0, -121.0, 100.0, uint64(0), float32(5), float32(math.Pi/2), fixType)
	}
	const first, rest = "ts:80000,lng:-121,lat:38,", "speed:5,heading:90,alt:100,altRef:amsl,metrics:{gpsFix:3}"
	const second = "\nts:81000,lng:-121,lat:38.001," + rest
	const oneWithoutFix = "1 reports of the receiver have no 3D fix, and were left out"
	appended := slices.Concat(head, gps(0), gps(2)[:20], gps(1))
	copy(appended[ulogHeaderSize+ulogPrefixSize+8:], logfile.Pack(nil, uint64(1), uint64(len(appended)-len(gps(1)))))
	newer := slices.Clone(head)
	newer[ulogHeaderSize+ulogPrefixSize+8] = 2
	return map[string]logCase{
		"other topics ride on a fix": {file: slices.Concat(head, estimator,
			message(nil, 'F', "cell:float volts;uint8_t[4] _padding0;"),
			topic(2, "battery_status:uint64_t timestamp;cell[2] cells;float voltage_v;float remaining;"),
			message(nil, 'A', byte(1), uint16(3), "battery_status"),
			topic(4, "home_position:uint64_t timestamp;float alt;"), topic(5, "vehicle_land_detected:uint64_t timestamp;bool landed;"),
			topic(6, "vehicle_attitude:uint64_t timestamp;float[4] q;"),
			message(nil, 'D', uint16(2), uptimeAt(0), [16]byte{}, float32(15.2), float32(0.5)),
			message(nil, 'D', uint16(3), uptimeAt(0), [16]byte{}, float32(5), float32(0.1)),
			message(nil, 'D', uint16(4), uptimeAt(0), float32(90)), message(nil, 'D', uint16(5), uptimeAt(0), false),
			message(nil, 'D', uint16(6), uptimeAt(0), [4]float32{math.Sqrt2 / 2, 0, 0, -math.Sqrt2 / 2}), estimate(0), gps(0)),
			want: first + "speed:5,heading:270,battery:50,alt:40,altRef:takeoff,heights:{takeoff:40,amsl:100},attitude:{yaw:-90,pitch:0,roll:0},metrics:{gpsFix:3,voltage:15.2}"},
		"the estimate stands in for a lost fix": {file: slices.Concat(head, estimator, gps(0), estimate(1), undated(2, 0), estimate(3)),
			want: first + rest + "\nts:83000,lng:-121,lat:39,alt:130,altRef:amsl\n" + oneWithoutFix},
		"a later fix dates an earlier": {file: slices.Concat(head, undated(0, 3), gps(1)), want: first + rest + second},
		"no date":                      {file: slices.Concat(head, undated(5, 3)), want: needsStart},
		"no date, but a start":         {slices.Concat(head, undated(5, 3)), Options{Start: takeOff}, first + rest},
		"no fix":                       {file: slices.Concat(head, undated(5, 1)), want: "refused: the file, read as ulog, holds no point; " + oneWithoutFix},
		"damage, a dropout and a cut": {file: slices.Concat(head, gps(0), []byte("junk"), gps(1), message(nil, 'O', uint16(30)), gps(2)[:20]),
			want: first + rest + second + "\nthe logger could not keep up, and dropped 30 ms in all\n4 damaged bytes were passed over"},
		"data appended within a message": {file: appended, want: first + rest + second},
		"an unknown feature":             {file: newer, want: "refused: the ULog uses a feature that is newer than this reader; convert it to CSV with pyulog's ulog2csv"},
		"a format within itself":         {file: slices.Concat(head, topic(1, "vehicle_status:vehicle_status again;")), want: "refused: the log's definition of vehicle_status is damaged"},
	}
}

func TestULog(t *testing.T) { checkLogs(t, ulogCases()) }

func dataFlashCases() map[string]logCase {
	message, format, head := logfile.DataFlashMessage, logfile.DataFlashFormat, slices.Clip(logfile.DataFlashHead())
	gps := func(seconds int) []byte { return fixAt(seconds).DataFlash(nil) }
	spare := func(seconds int) []byte {
		m := gps(seconds)
		m[11], m[len(m)-1] = 1, 0
		return m
	}
	const rest = "speed:5,heading:90,alt:100,altRef:amsl,metrics:{gpsFix:3,hdop:0.8,satellites:12}"
	const first, third = "ts:80000,lng:-121,lat:38," + rest, "\nts:82000,lng:-121,lat:38.002," + rest
	return map[string]logCase{
		"other messages ride on a fix": {file: slices.Concat(head,
			format(nil, 2, 14, "BAT", "QBfB", "TimeUS,Inst,Volt,RemPct"), format(nil, 3, 9, "EV", "QB", "TimeUS,Id"),
			format(nil, 4, 24, "POS", "QLLff", "TimeUS,Lat,Lng,Alt,RelHomeAlt"),
			message(nil, 2, uptimeAt(0), byte(0), float32(15.2), byte(50)), message(nil, 2, uptimeAt(0), byte(1), float32(5), byte(10)),
			message(nil, 3, uptimeAt(0), byte(eventDisarmed)), message(nil, 4, uptimeAt(0), int32(39e7), int32(-121e7), float32(101), float32(0.5)), gps(0)),
			want: "ts:80000,lng:-121,lat:38,speed:5,heading:90,battery:50,alt:0.5,altRef:takeoff,heights:{takeoff:0.5,amsl:100}," +
				"metrics:{armed:false,gpsFix:3,hdop:0.8,satellites:12,voltage:15.2}"},
		"a second receiver only stands in": {file: slices.Concat(head, spare(0), gps(0), spare(1), spare(2)), want: first + third},
		"a message cut short by the next":  {file: slices.Concat(head, gps(0), gps(1)[:20], gps(2)), want: first + third + "\n20 damaged bytes were passed over"},
		"unwritten memory at the end":      {file: slices.Concat(head, gps(0), bytes.Repeat([]byte{0xff}, 500)), want: first},
		"a damaged start":                  {file: slices.Concat([]byte("junk"), head, gps(0)), want: first + "\n4 damaged bytes were passed over"},
	}
}

func TestDataFlash(t *testing.T) { checkLogs(t, dataFlashCases()) }

func TestTheAutopilotSaysWhetherItFlies(t *testing.T) {
	for file, want := range map[string]int64{string(ulogCases()["other topics ride on a fix"].file): 1, string(dataFlashCases()["other messages ride on a fix"].file): 0} {
		_, points, err := read([]byte(file), Options{})
		if testkit.Must(t, err); !points[0].Has(point.SaysAirborne) || points[0].Values[point.SaysAirborne] != want {
			t.Errorf("%.4q: got %+v, want airborne to be %d", file, points[0], want)
		}
	}
}

func TestLeapSeconds(t *testing.T) {
	for want, gps := range map[string][2]float64{"2015-11-21T23:44:25.4Z": {1871, 603882400}, "2017-10-29T01:47:10Z": {1973, 6448000}, "2014-01-04T23:59:44Z": {1774, 0}} {
		testkit.Equal(t, "time", events.Instant(int64(epochOfGPS(gps[0], gps[1]))).Format(time.RFC3339Nano), want)
	}
}

func nmeaCases() map[string]logCase {
	lines := func(bodies ...string) (file []byte) {
		for _, body := range bodies {
			file = append(file, logfile.Sentence(body)...)
		}
		return file
	}
	const gga, rmc = "GPGGA,221940,3830.0,S,12115.0,W,1,09,0.9,100.0,M,14.0,M,,", "GPRMC,221941,A,3830.0,N,12115.0,E,10,359.999,040124,,"
	const ofGGA, ofRMC = "lng:-121.25,lat:-38.5,alt:100,altRef:amsl,metrics:{hdop:0.9,satellites:9}", "ts:81000,lng:121.25,lat:38.5,speed:5.14,heading:0"
	return map[string]logCase{
		"one point of two sentences": {file: fixAt(0).NMEA(nil), want: "ts:80000,lng:-121,lat:38,speed:5,heading:90,alt:100,altRef:amsl,metrics:{hdop:0.8,satellites:12}"},
		"a later date":               {file: lines(gga, rmc), want: "ts:80000," + ofGGA + "\n" + ofRMC},
		"no date":                    {file: lines(gga), want: needsStart},
		"a start gives only the day": {lines(gga), Options{Start: takeOff.Add(-3 * time.Hour)}, "ts:80000," + ofGGA},
		"midnight": {file: lines(strings.Replace(rmc, "221941", "235959", 1), strings.Replace(gga, "221940", "000000.5", 1)),
			want: strings.Replace(ofRMC, "81000", "1704412799000", 1) + "\nts:1704412800500," + ofGGA},
		"no fix":                 {file: lines(strings.Replace(rmc, ",A,", ",V,", 1), "GPGGA,,,,,,0,,,,,,,,"), want: "refused: the file, read as nmea, holds no point; the receiver never had a fix"},
		"no checksums":           {file: []byte("$" + rmc + "\r$" + rmc), want: ofRMC},
		"a logger's own columns": {file: []byte("NMEA," + strings.TrimSpace(logfile.Sentence(rmc)) + ",1704406781000\n"), want: ofRMC},
		"damage": {file: slices.Concat(lines(rmc), []byte("$"+gga[:30]+"\n"), bytes.Replace(lines(gga), []byte("38"), []byte("39"), 1), lines(strings.Replace(gga, "3830", "3870", 1))),
			want: ofRMC + "\n0 line 2: the sentence's checksum is wrong or missing\n1 line 3: the sentence's checksum is wrong or missing\n" +
				"3 line 4: the position is not in degrees and minutes, such as 4722.5,N,00832.1,E"},
		"a sheet with sentences in a column": {file: []byte("ts;lat;lng;raw\n1704406780000;1;2;$GPRMC,1*56\n"), want: "ts:80000,lng:2,lat:1,metrics:{raw:$GPRMC,1*56}"},
	}
}

func TestNMEA(t *testing.T) { checkLogs(t, nmeaCases()) }

func srtCases() map[string]logCase {
	cue := func(text string) []byte { return []byte("1\r\n00:00:07,000 --> 00:00:08,000\r\n" + text + "\r\n\r\n") }
	east, place := Options{TimeZone: time.FixedZone("", 3600)}, "ts:80000,lng:8.5,lat:47.25,"
	return map[string]logCase{
		"named values": {fixAt(0).SRT(nil), Options{TimeZone: time.UTC}, "ts:80000,lng:-121,lat:38,alt:10,altRef:takeoff,heights:{takeoff:10,amsl:100}"},
		"no zone":      {file: fixAt(0).SRT(nil), want: "refused: timeZone: the subtitles are in local time, and do not say where; give timeZone, such as Europe/Zurich"},
		"a height of no datum": {cue("2024-01-04 23:19:40,000,123\n[latitude : 47.25] [longtitude : 8.5] [altitude: 420.5]"),
			Options{TimeZone: east.TimeZone, AltRef: events.AMSL}, place + "alt:420.5,altRef:amsl"},
		"longitude first": {cue("HOME(8.4,47.2) 2024.1.4 23:19:40\nGPS(8.5,47.25,16) BAROMETER:1.9"), east, place + "alt:1.9,altRef:takeoff,metrics:{satellites:16}"},
		"latitude first":  {cue("2024.01.04 23:19:40\nGPS(47.25,8.5,0.0M) BAROMETER:1.9M"), east, place + "alt:1.9,altRef:takeoff"},
		"no date":         {file: cue("F/2.8, GPS (8.5, 47.25, 17), D 5m, H 10m"), want: needsStart},
		"feet, from a start": {cue("F/2.8, GPS (8.5, 47.25, 17), D 5.0ft, H 100.0ft, H.S 2.50m/s, V.S n/a"), Options{Start: takeOff},
			place + "speed:2.5,alt:30.48,altRef:takeoff,metrics:{satellites:17}"},
		"a film's subtitles": {file: cue("Good evening."), want: "refused: the file, read as srt, holds no point; 1 subtitles have no position, and were not read"},
	}
}

func TestSRT(t *testing.T) { checkLogs(t, srtCases()) }

// longLogs has the same flight in each format that is read as it arrives.
func longLogs(points int) map[string][]byte {
	files := map[string][]byte{
		"ulog": logfile.ULogHead(), "dataflash": logfile.DataFlashHead(), "csv": []byte("ts;lat;lng;note\r\n"), "airdata": []byte(airdataHeader),
		"gpx": []byte("<gpx><trk><trkseg>"), "kml": []byte("<kml>"),
	}
	for i := range points {
		f := fixAt(i)
		for format, write := range map[string]func([]byte) []byte{"ulog": f.ULog, "dataflash": f.DataFlash, "nmea": f.NMEA, "srt": f.SRT} {
			files[format] = write(files[format])
		}
		when := f.Time.Format(time.RFC3339)
		files["csv"] = fmt.Appendf(files["csv"], "%d;%.4f;8;\"two\nlines, é\"\r\n", f.Time.Unix(), f.Lat)
		files["airdata"] = fmt.Appendf(files["airdata"], "%d,%s,%v,8,1,1,1\n", i*1000, f.Time.Format(time.DateTime), f.Lat)
		files["ndjson"] = fmt.Appendf(files["ndjson"], "{\"ts\":%q,\"lat\":%v,\"lng\":8}\n", when, f.Lat)
		files["gpx"] = fmt.Appendf(files["gpx"], `<trkpt lat="%v" lon="8"><time>%s</time></trkpt>`, f.Lat, when)
		files["kml"] = fmt.Appendf(files["kml"], "<Placemark><when>%s</when><coordinates>8,%v</coordinates></Placemark>\n", when, f.Lat)
		p := point.Point{Stated: f.Time.UnixMilli()}
		p.Set(point.Lat, f.Lat)
		files["tlog"] = (&mavlink.Transmitter{System: 1}).Position(mavlink.AppendStamp(files["tlog"], p.Stated), &p)
	}
	files["gpx"], files["kml"] = append(files["gpx"], "</trkseg></trk></gpx>"...), append(files["kml"], "</kml>"...)
	files["csv in UTF-16"], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(files["csv"])
	return files
}

func TestALogReadsTheSameAsItArrives(t *testing.T) {
	const points = 50
	options := Options{Device: &domain.Device{}, Now: time.Now(), TimeZone: time.UTC}
	cutOff := errors.New("the connection was lost")
	for format, file := range longLogs(points) {
		whole, err := Read(document.File{Head: file}, options)
		if err != nil || whole.Points != points || !strings.HasPrefix(format, whole.Format) {
			t.Fatalf("%s: %+v, %v", format, whole, err)
		}
		for head := 600; head < 700; head++ {
			streamed, err := Read(document.File{Head: file[:head], Rest: bytes.NewReader(file[head:])}, options)
			if err != nil || streamed.Digest() != whole.Digest() || !slices.Equal(streamed.Warnings, whole.Warnings) {
				t.Fatalf("%s with a head of %d bytes: %+v, %v", format, head, streamed, err)
			}
		}
		if _, err := Read(document.File{Head: file[:600], Rest: io.MultiReader(bytes.NewReader(file[600:900]), iotest.ErrReader(cutOff))}, options); !errors.Is(err, cutOff) {
			t.Errorf("%s that stops coming: %v", format, err)
		}
	}
	for _, head := range []string{`[{"ts":1},`, `{"type":"FeatureCollection","features":[`, "PK\x03\x04"} {
		if _, err := Read(document.File{Head: []byte(head), Rest: strings.NewReader(strings.Repeat(" ", 100))}, options); !errors.Is(err, document.ErrTooLarge) {
			t.Errorf("%s: %v", head, err)
		}
	}
	if _, err := Read(document.File{Head: tlogOf(1), Rest: bytes.NewReader(tlogOf(2))}, options); err == nil || !strings.Contains(err.Error(), "systems [1 2]") {
		t.Errorf("a second vehicle late in a .tlog: %v", err)
	}
}

func fuzzCases(f *testing.F, cases map[string]logCase) {
	var seeds []string
	for _, c := range cases {
		seeds = append(seeds, string(c.file))
	}
	fuzzWith(f, Options{TimeZone: time.UTC, Start: takeOff}, seeds)
}

func FuzzULog(f *testing.F)      { fuzzCases(f, ulogCases()) }
func FuzzDataFlash(f *testing.F) { fuzzCases(f, dataFlashCases()) }
func FuzzNMEA(f *testing.F)      { fuzzCases(f, nmeaCases()) }
func FuzzSRT(f *testing.F)       { fuzzCases(f, srtCases()) }
