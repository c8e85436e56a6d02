package main

import (
	"context"
	"fmt"
	"time"

	"github.com/skyledger/skyledger/commands/mavlink"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/simulator/link"
)

// importSizes are the points in a small log and a large one, which stays within a request's 32 MiB.
var importSizes = []int{10_000, 100_000}

// logFormats writes a drone's points as each kind of flight log.
var logFormats = []struct {
	name, head, tail string
	record           func(file []byte, p apiPoint, start int64) []byte
}{
	{name: "tlog", record: func(file []byte, p apiPoint, start int64) []byte {
		point := link.Report{Time: time.UnixMilli(p.TS), Lng: p.Lng, Lat: p.Lat, HeightM: p.Alt, Speed: p.Speed, Heading: p.Heading, Battery: p.Battery}.Point()
		sender := mavlink.Transmitter{System: 1, BootedAt: start}
		for _, message := range []func([]byte, *events.Point) []byte{sender.Battery, sender.Attitude, sender.Position} {
			file = message(mavlink.AppendStamp(file, p.TS), &point)
		}
		return file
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
	{name: "csv", head: "ts,lat,lng,alt,speed,heading,battery\n", record: func(file []byte, p apiPoint, _ int64) []byte {
		return fmt.Appendf(file, "%d,%v,%v,%v,%v,%v,%v\n", p.TS, p.Lat, p.Lng, p.Alt, p.Speed, p.Heading, p.Battery)
	}},
	{name: "ndjson", record: func(file []byte, p apiPoint, _ int64) []byte {
		return fmt.Appendf(file, `{"ts":%d,"lat":%v,"lng":%v,"alt":%v,"speed":%v,"heading":%v,"battery":%v}`+"\n", p.TS, p.Lat, p.Lng, p.Alt, p.Speed, p.Heading, p.Battery)
	}},
}

// imports has each run import the log of a drone of its own, and stops the clock when every view has caught up.
func (b *bench) imports(ctx context.Context) error {
	single, err := b.measureSingle(ctx)
	if err != nil {
		return err
	}
	f := newFleet(b.Seed, len(logFormats)*len(importSizes)*b.Runs, time.Now().AddDate(-1, 0, 0).Truncate(time.Second), time.Second)
	return b.withSkyledger(ctx, len(f.drones), func(s *skyledger) error {
		next := 0
		for _, format := range logFormats {
			for _, size := range importSizes {
				name := fmt.Sprintf("Import, %s of %d points", format.name, size)
				rate, err := b.median(name+", points/s", func(int) (float64, error) {
					file, drone := []byte(format.head), &f.drones[next]
					start := drone.last.ts
					for range size {
						report := drone.report()
						file = format.record(file, report.decoded(), start)
					}
					next++
					return s.importRate(ctx, drone.last, append(file, format.tail...), size)
				})
				if err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				b.report.add(figure{name: name, value: rate, unit: "points/s", baseline: single, against: "HTTP single", target: atLeast(1)})
			}
		}
		return nil
	})
}

func (s *skyledger) importRate(ctx context.Context, last point, file []byte, points int) (float64, error) {
	began, device := time.Now(), "/api/v1/devices/"+last.deviceID
	var receipt struct{ Accepted int }
	if err := s.tenant.Post(ctx, device+"/import", file, &receipt); err != nil {
		return 0, err
	}
	if err := s.caughtUp(ctx); err != nil {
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
