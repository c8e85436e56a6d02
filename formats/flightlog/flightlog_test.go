package flightlog

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/document"
	"github.com/skyledger/skyledger/protocols/mavlink"
	"github.com/skyledger/skyledger/test/wiretest"
)

func read(file []byte, options Options) (*Log, []point.Point, error) {
	options.Now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	options.Device = cmp.Or(options.Device, &domain.Device{Meta: domain.Meta{ID: "d1"}, DeviceProfile: events.DeviceProfile{AltRef: events.Takeoff}})
	log, err := Read(document.File{Head: file}, options)
	if err != nil {
		return nil, nil, err
	}
	points := make([]point.Point, 0, log.Points)
	for _, chunk := range log.Chunks {
		chunk.Unpack(func() *point.Point {
			points = points[:len(points)+1]
			return &points[len(points)-1]
		})
	}
	return log, points, nil
}

// outcome shows a file's points, rejections and warnings, or why it is refused.
func outcome(file string, options Options) string {
	log, points, err := read([]byte(file), options)
	if err != nil {
		return "refused: " + err.Error()
	}
	var lines []string
	for _, p := range points {
		p.Protocol, p.Flags = point.HTTP, 0
		lines = append(lines, strings.ReplaceAll(string(p.AppendFields([]byte("{")))[1:], `"`, ""))
	}
	for _, r := range log.Rejected {
		lines = append(lines, fmt.Sprint(r.Index, " ", r.Error()))
	}
	return strings.Join(append(lines, log.Warnings...), "\n")
}

const airdataHeader = "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet),height_above_ground_at_drone_location(feet), speed(mph)\n"

var sameFlight = []string{
	"ts,lat,lng,alt,speed\n1704406780000,38.5,-121.25,30.48,10\n",
	"\uFEFFFlight 7\r\n\r\nTime (UTC);LATITUDE;Long;Altitude [ft];Speed_kmh\r\n;;;;\r\n2024-01-04 22:19:40;38,5;-121,25;100;36\r\n",
	"ts (s)\tlat\tlon\taltFt\tspeed m/s\n1704406780\t38.5\t-121.25\t100\t10",
	"ts,lat,lng,alt,speed\n,deg,deg,ft,km/h\n2024-01-05T03:49:40+0530,38.5,-121.25,100,36",
	"deviceId,ts,lng,lat,crs,alt,altRef,speedKph,heights.amsl,metrics.x\nd1,2024-01-04T22:19:40Z,-121.25,38.5,wgs84,30.48,takeoff,36,,",
	`{"ts":1704406780000,"lat":38.5,"lng":-121.25,"alt":30.48,"speed":10}` + "\r\n\r\n",
	`[{"ts":1704406780000,"lat":38.5,"lng":-121.25,"alt":30.48,"speed":10}]`,
	airdataHeader + "0,2024-01-04 22:19:40,38.5,-121.25,100,Subscribe to see this,22.3694",
	`<gpx><trk><trkseg><trkpt lat="38.5" lon="-121.25"><time>2024-01-04T22:19:40</time><fix>3d</fix>` +
		`<extensions><s:takeoff>30.48</s:takeoff><x:e><x:speed> 10 </x:speed></x:e></extensions></trkpt></trkseg></trk></gpx>`,
}

func TestEveryFormGivesTheSamePoint(t *testing.T) {
	for _, file := range sameFlight {
		if got, want := outcome(file, Options{}), "ts:1704406780000,lng:-121.25,lat:38.5,speed:10,alt:30.48,altRef:takeoff"; got != want {
			t.Errorf("%q:\n got %s\nwant %s", file, got, want)
		}
	}
}

func TestWhatIsWrongOrUnclear(t *testing.T) {
	zurich, err := time.LoadLocation("Europe/Zurich")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		file    string
		options Options
		want    string
	}{
		{file: "ts,Lat,lng\n1704406780000,95,1\n1704406780000,n/a,1\n1704406780000,,\nTotal,1,1",
			want: "ts:1704406780000\n0 row 2, column Lat: 95 is not between -90 and 90\n1 row 3, column Lat: \"n/a\" is not a number\n3 row 5, column ts: \"Total\" is not a date"},
		{file: "ts,time,seq,sim,note,ok\n1704406780000,5,1,007,'=x,TRUE", want: "ts:1704406780000,seq:1,metrics:{note:=x,ok:true,sim:007,time:5}"},
		{file: "{\"ts\":1704406780000,\"deviceId\":\"d2\"}\n{", want: "0 line 1, deviceId: is \"d2\", but the import is for \"d1\"\n1 line 2: not valid JSON"},
		{file: "Time;Temperature\n1704406780000;4,5", want: "ts:1704406780000,metrics:{Temperature:4.5}"},
		{file: "Date,4 January\nts,alt\n1704406780000,", want: "ts:1704406780000"},
		{file: "place,temperature\nhere,4", want: "refused: the file is not ULog"},
		{file: "ts;alt\n1704406780000;1,234", want: "refused: row 2, column alt: 1,234 could be"},
		{file: "ts,alt\n1.70441E+12,1", want: "refused: row 2, column ts: a spreadsheet has shortened"},
		{file: "ts,alt\n45295.9303240741,1", want: "refused: row 2, column ts: 45295.9303240741 looks like a spreadsheet's count of days"},
		{file: "ts,alt (yd)\n", want: `refused: row 1, column alt (yd): "yd" is not a unit of alt`},
		{file: "ts,alt\n,yd\n1704406780000,1", want: `refused: row 2, column alt: "yd" is not a unit of alt`},
		{file: "ts,alt（ft）\n1704406780000,100", want: "ts:1704406780000,alt:30.48"},
		{file: "ts,alt,alt_ft\n", want: "refused: row 1, column alt_ft: column 2 gives alt too"},
		{file: "ts,alt\n2024-01-04 23:19:40,", want: "refused: row 2, column ts: 2024-01-04 23:19:40 has no time zone"},
		{"ts,alt\n2024-01-04 23:19:40,", Options{TimeZone: zurich}, "ts:1704406780000"},
		{"ts,alt\n2024-10-27 02:30:00,", Options{TimeZone: zurich}, "refused: row 2, column ts: clocks in Europe/Zurich showed 2024-10-27 02:30:00 2 times"},
		{file: "ts (utc),alt\n1/4/2024 10:19:40 PM,", want: "refused: row 2, column ts (utc): the order of day, month and year"},
		{"ts (utc),alt\n1/4/2024 10:19:40 PM,", Options{DateOrder: "mdy"}, "ts:1704406780000"},
		{file: "ts (utc),alt\n4 Jan 2024 22:19:40,\n\"January 4, 2024 10:19:41 PM\",\n04-JAN-24 23:19:42 GMT+01:00,", want: "ts:1704406780000\nts:1704406781000\nts:1704406782000"},
		{file: "ts (utc),alt\n04.01.24 22:19:40,\n13.01.24 0:00:00,", want: "ts:1704406780000\nts:1705104000000"},
		{file: "ts (utc),alt\n2024-01-04 22:19,\n2024-01-04 22:19,", want: "refused: row 3, column ts (utc): 2024-01-04 22:19 is the time of the row before too"},
		{file: airdataHeader + "0,29-08-17 5:05\n26400,29-08-17 5:06\n26500,29-08-17 5:06", want: "ts:1503983133600\nts:1503983160000\nts:1503983160100"},
		{file: airdataHeader + "0,2024-01-04 22:19:40\n0,2024-01-04 23:19:40", want: "refused: row 3, column datetime(utc): is 1h0m0s from"},
		{file: `<gpx><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>`, want: "0 track point 1, time: is required"},
		{file: `<gpx><trk><trkseg><trkpt lat="1" lon="2">`, want: "refused: XML syntax error"},
		{file: "ULogEnc\x01", want: "refused: the file is an encrypted ULog"},
		{"\xfa\x01\x00", Options{Filename: "DJIFlightRecord_2024-01-04.txt"}, "refused: the file is an encrypted DJI flight record"},
		{file: `<html/>`, want: "refused: the file is XML, but <html>"},
		{file: "ts,lat\n", want: "refused: the file, read as csv, holds no point"},
	} {
		if got := outcome(c.file, c.options); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q:\n got %s\nwant %s", c.file, got, c.want)
		}
	}
}

// tlogOf has one position of each system, at the latitude of its id.
func tlogOf(systems ...byte) (file []byte) {
	for _, system := range systems {
		p := point.Point{Stated: 1704406780000}
		p.Set(point.Lat, float64(system))
		file = (&mavlink.Transmitter{System: system}).Position(mavlink.AppendStamp(file, p.Stated), &p)
	}
	return file
}

func TestTlog(t *testing.T) {
	const point = "ts:1704406780000,lng:0,lat:2,speed:0,heading:0,alt:0,altRef:takeoff,heights:{takeoff:0,amsl:0}"
	for _, c := range []struct {
		file   []byte
		system byte
		want   string
	}{
		{tlogOf(1, 2), 0, "refused: system: the log is of the MAVLink systems [1 2]; say which of them is this device"},
		{tlogOf(1, 2), 2, point},
		{slices.Concat(tlogOf(2), []byte("junk"), tlogOf(2), tlogOf(2)[:20]), 0, point + "\n" + point + "\n4 damaged bytes were passed over"},
	} {
		if got := outcome(string(c.file), Options{System: c.system}); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestSamples(t *testing.T) {
	folder := os.Getenv("SKYLEDGER_TEST_SAMPLES")
	if folder == "" {
		t.Skip("SKYLEDGER_TEST_SAMPLES is not set")
	}
	warned := []string{"px4-sim-2024.ulg", "arducopter-real-3.3.bin", "rov-nofix-v2.tlog", "multi-track-cerknica.gpx", "airliner-gx-track.kml"}
	// The positions, the first and the last of them, and the greatest height above take-off.
	for name, want := range map[string]string{
		"copter-real-v1-head.tlog": "1946 -35.3623302,149.1657510 1.25 2015-07-05T00:27:49.645Z -35.3622383,149.1657180 589.77 2015-07-05T00:39:44.224Z 13.26",
		"copter-real-v1-core.tlog": "2684 -35.3623302,149.1657510 1.25 2015-07-05T00:27:49.645Z -35.3623295,149.1657436 590.35 2015-07-05T00:44:15.147Z 13.26",
		"vtol-sim-v1.tlog":         "807 -35.3629904,149.1649392 587.85 2018-08-08T14:06:01.912Z -35.3609623,149.1650300 586.64 2018-08-08T14:09:29.507Z 63.35",
		"rov-real-v2.tlog":         "792 48.3861421,-124.6305728 0.02 2023-05-04T17:15:41.494Z 48.3861419,-124.6305723 0.23 2023-05-04T17:20:04.352Z 0.32",
		"px4-real-v1.9.ulg":        "179 47.3565765,8.5189121 428.92 2019-05-13T14:09:19.6Z 47.3565767,8.5189094 424.76 2019-05-13T14:09:59Z 0",
		"px4-sim-2024.ulg":         "423 47.3977418,8.5455939 488.01 2024-03-18T14:49:19.526Z 47.3977417,8.5455940 487.99 2024-03-18T14:49:41.47Z 2.12",
		"arducopter-real-3.3.bin":  "1038 -35.3623714,149.1658533 590.08 2015-11-21T23:44:25.4Z -35.3622797,149.1659262 590.14 2015-11-21T23:47:54.4Z 9.6",
		"arduplane-ground-3.8.bin": "5 -35.3626277,149.1653034 588.82 2017-10-29T01:47:10Z -35.3626273,149.1653032 588.81 2017-10-29T01:47:10.8Z 0",
		"dji-mavic-pro.srt":        "468 -20.2533000,149.0251000 0 2017-08-05T14:11:51Z -20.2532000,149.0251000 0 2017-08-05T14:19:39Z 118.7",
		"dji-matrice-300.srt":      "381 36.6146000,-6.1120000 0 2022-06-21T16:06:17Z 36.6146000,-6.1120000 0 2022-06-21T16:12:37Z 87.9",
		"dji-air2s.srt":            "17 41.4247240,2.2341560 0 2022-08-07T13:40:40.774Z 41.4247300,2.2341020 0 2022-08-07T13:40:41.308Z 117.1",
		"aircraft.nmea":            "202 55.0888498,38.9764554 2177 2017-03-31T11:01:24Z 55.0712028,38.8901932 1735 2017-03-31T11:05:56Z 0",
		"rov-nofix-v2.tlog":        "0",
		"airdata-folsom-2024.csv":  "5490 38.7196055,-121.1679008 144.23 2024-01-04T22:19:40.9Z 38.7195744,-121.1679126 144.23 2024-01-04T22:28:49.7Z 110.9",
		"airdata-mavic-2017.csv":   "3000 51.1121705,9.0173672 27.98 2017-08-29T05:05:33.6Z 51.1070788,9.0147772 62.58 2017-08-29T05:11:16.8Z 36.4",
		"airliner-gx-track.kml":    "105 41.9689800,-87.9198800 198 2021-10-17T15:29:21Z 42.2305600,-83.3630400 213 2021-10-17T16:16:05Z 0",
		"car-visnjan.gpx":          "104 45.2735189,13.7142100 211.15 2020-12-18T06:15:50Z 45.2733350,13.7139971 210.67 2020-12-18T06:24:24Z 0",
		"multi-track-cerknica.gpx": "296 45.7721750,14.3576592 542.32 2010-08-05T14:23:59Z 45.7908734,14.3044420 562.51 2010-08-05T16:23:49Z 0",
		"drone-folsom-derived.gpx": "550 38.7196055,-121.1679008 144.23 2024-01-04T22:19:40Z 38.7195745,-121.1679126 144.23 2024-01-04T22:28:49Z 0",
	} {
		file, err := os.ReadFile(filepath.Join(folder, "tracks", name))
		log, points, readErr := read(file, Options{TimeZone: time.UTC})
		if err = cmp.Or(err, readErr); err != nil || log.RejectedInTotal > 0 || (log.Warnings != nil) != slices.Contains(warned, name) {
			t.Errorf("%s: %v, %s", name, err, outcome(string(file[:min(len(file), 2000)]), Options{}))
			continue
		}
		distinct, highest := map[point.Identity]bool{}, 0.0
		points = slices.DeleteFunc(points, func(p point.Point) bool { return !p.Positioned() })
		for _, p := range points {
			distinct[p.Identity()], highest = true, max(highest, p.Get(point.HeightTakeoff))
		}
		got := fmt.Sprint(len(distinct))
		if len(points) > 0 {
			for _, p := range []point.Point{points[0], points[len(points)-1]} {
				got += fmt.Sprintf(" %.7f,%.7f %v %s", p.Get(point.Lat), p.Get(point.Lng), p.Get(point.HeightAMSL), events.Instant(p.Time).Format(time.RFC3339Nano))
			}
			got += fmt.Sprint(" ", highest)
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func fuzz(f *testing.F, filename string, seeds ...string) {
	fuzzWith(f, Options{Filename: filename}, seeds)
}

func fuzzWith(f *testing.F, options Options, seeds []string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		_, points, _ := read(file, options)
		for i := range points {
			wiretest.Sound(t, &points[i])
		}
	})
}

func FuzzCSV(f *testing.F)     { fuzz(f, "", sameFlight[:5]...) }
func FuzzJSON(f *testing.F)    { fuzz(f, "", sameFlight[5:7]...) }
func FuzzAirdata(f *testing.F) { fuzz(f, "", sameFlight[7]) }
func FuzzGPX(f *testing.F)     { fuzz(f, "", sameFlight[8]) }
func FuzzMaps(f *testing.F) {
	fuzz(f, "", `<kml><Placemark><Track><when>2024-01-04T22:19:40Z</when><coord>1 2 3</coord></Track></Placemark></kml>`,
		`{"geometry":{"type":"LineString","coordinates":[[1,2,3]]},"properties":{"times":[1704406780000]}}`, `{"items":[{"ts":1704406780000}]}`)
}
func FuzzTlog(f *testing.F) { fuzz(f, "flight.tlog", string(tlogOf(1, 1))) }
