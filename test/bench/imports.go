package main

import (
	"context"
	"fmt"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/simulator/link"
	"github.com/skyledger/skyledger/protocols/mavlink"
	"github.com/skyledger/skyledger/test/logfile"
)

// The points in a small log and a large one.
const smallLog, largeLog = 10_000, 100_000

// logFormat writes a drone's points as one kind of flight log.
type logFormat struct {
	name, head, tail string
	record           func(file []byte, p apiPoint, start int64) []byte
}

var csvLog = logFormat{name: "csv", head: "ts,lat,lng,alt,speed,heading,battery\n", record: func(file []byte, p apiPoint, _ int64) []byte {
	return fmt.Appendf(file, "%d,%v,%v,%v,%v,%v,%v\n", p.TS, p.Lat, p.Lng, p.Alt, p.Speed, p.Heading, p.Battery)
}}

var logFormats = []logFormat{
	{name: "tlog", record: func(file []byte, p apiPoint, start int64) []byte {
		pt := link.Report{Time: time.UnixMilli(p.TS), Lng: p.Lng, Lat: p.Lat, HeightM: p.Alt, Speed: p.Speed, Heading: p.Heading, Battery: p.Battery}.Point()
		sender := mavlink.Transmitter{System: 1, BootedAt: start}
		for _, message := range []func([]byte, *point.Point) []byte{sender.Battery, sender.Attitude, sender.Position} {
			file = message(mavlink.AppendStamp(file, p.TS), &pt)
		}
		return file
	}},
	{name: "ulog", head: string(logfile.ULogHead()), record: recordBy(logfile.Fix.ULog)},
	{name: "dataflash", head: string(logfile.DataFlashHead()), record: recordBy(logfile.Fix.DataFlash)},
	{name: "srt", record: recordBy(logfile.Fix.SRT)},
	{name: "nmea", record: recordBy(logfile.Fix.NMEA)},
	{name: "kml", head: "<kml>\n", tail: "</kml>\n", record: func(file []byte, p apiPoint, _ int64) []byte {
		return fmt.Appendf(file, "<Placemark><TimeStamp><when>%s</when></TimeStamp><Point><coordinates>%v,%v</coordinates></Point></Placemark>\n",
			events.Instant(p.TS).Format(time.RFC3339Nano), p.Lng, p.Lat)
	}},
	{name: "geojson", head: `{"features":[`, tail: `{}]}`, record: func(file []byte, p apiPoint, _ int64) []byte {
		return fmt.Appendf(file, `{"geometry":{"type":"Point","coordinates":[%v,%v]},"properties":{"time":%d,"alt":%v}},`, p.Lng, p.Lat, p.TS, p.Alt)
	}},
	{name: "gpx", head: "<gpx><trk><trkseg>\n", tail: "</trkseg></trk></gpx>\n", record: func(file []byte, p apiPoint, _ int64) []byte {
		return fmt.Appendf(file, "<trkpt lat=\"%.7f\" lon=\"%.7f\"><ele>%v</ele><time>%s</time></trkpt>\n", p.Lat, p.Lng, p.Alt, events.Instant(p.TS).Format(time.RFC3339Nano))
	}},
	{
		name: "airdata", head: "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet),speed(mph),compass_heading(degrees),battery_percent\n",
		record: func(file []byte, p apiPoint, start int64) []byte {
			return fmt.Appendf(file, "%d,%s,%v,%v,%.6f,%.6f,%v,%v\n",
				p.TS-start, events.Instant(p.TS).Format(time.DateTime), p.Lat, p.Lng, p.Alt/0.3048, p.Speed/0.44704, p.Heading, p.Battery)
		},
	},
	csvLog,
	{name: "ndjson", record: func(file []byte, p apiPoint, _ int64) []byte {
		return fmt.Appendf(file, `{"ts":%d,"lat":%v,"lng":%v,"alt":%v,"speed":%v,"heading":%v,"battery":%v}`+"\n", p.TS, p.Lat, p.Lng, p.Alt, p.Speed, p.Heading, p.Battery)
	}},
}

func recordBy(write func(logfile.Fix, []byte) []byte) func([]byte, apiPoint, int64) []byte {
	return func(file []byte, p apiPoint, start int64) []byte {
		return write(logfile.Fix{Time: time.UnixMilli(p.TS), Start: time.UnixMilli(start), Lat: p.Lat, Lng: p.Lng, AMSL: p.Alt, Speed: p.Speed, Course: p.Heading}, file)
	}
}

func (f logFormat) write(d *drone, points int) []byte {
	file, start := []byte(f.head), d.last.ts
	for range points {
		report := d.report()
		file = f.record(file, report.decoded(), start)
	}
	return append(file, f.tail...)
}

// pastFleet flew a year ago.
func (b *bench) pastFleet(size int) []drone {
	return newFleet(b.Seed, size, time.Now().AddDate(-1, 0, 0).Truncate(time.Second), time.Second).drones
}

func (b *bench) imports(ctx context.Context) error {
	single, err := b.measureSingle(ctx)
	if err != nil {
		return err
	}
	sizes := []int{smallLog, largeLog}
	drones := b.pastFleet(len(logFormats) * len(sizes) * b.Runs)
	return b.withSkyledger(ctx, len(drones), func(s *skyledger) error {
		for _, format := range logFormats {
			for _, size := range sizes {
				if err := b.importRuns(ctx, s, "Import", format, size, drones, single.rate()); err != nil {
					return err
				}
				drones = drones[b.Runs:]
			}
		}
		return nil
	})
}

// importRuns has each run import the log of a drone of its own, and stops the clock as for any rate.
func (b *bench) importRuns(ctx context.Context, s *skyledger, name string, format logFormat, size int, drones []drone, single float64) error {
	name = fmt.Sprintf("%s, %s of %d points", name, format.name, size)
	rate, err := b.median(name+", points/s", func(run int) (float64, error) {
		file := format.write(&drones[run-1], size)
		return s.importRate(ctx, drones[run-1].last, file, size)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	b.report.add(figure{name: name, value: rate, unit: "points/s", baseline: single, against: "HTTP single", target: atLeast(1)})
	return nil
}

func (s *skyledger) importRate(ctx context.Context, last sentPoint, file []byte, points int) (float64, error) {
	began, device := time.Now(), "/api/v1/devices/"+last.deviceID
	var receipt struct{ Accepted int }
	if err := s.tenant.Post(ctx, device+"/import?timeZone=UTC", file, &receipt); err != nil {
		return 0, err
	}
	if err := s.settled(ctx); err != nil {
		return 0, err
	}
	rate := perSecondSince(began, points)
	var latest apiPoint
	err := s.tenant.Get(ctx, device+"/latest", &latest)
	// Airdata's dates are only to the second.
	sent := last.decoded()
	if err == nil && (receipt.Accepted != points || !samePlaceAndSecond(latest, sent)) {
		err = fmt.Errorf("%d of %d points were accepted, and the last is %+v in place of %+v", receipt.Accepted, points, latest, sent)
	}
	return rate, err
}
