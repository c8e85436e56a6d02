package gt06

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/test/wiretest"
)

const (
	now = 1_900_000_000_000

	noon  = "1e05010c0000"
	place = "c9 0269fb20 0c3b1a80 24"
	fix   = noon + place + "145a"
	cell  = "01cc 00 287d 001f71"

	placed = `"ts":1903867200000,"lng":114,"lat":22.5,"speed":10,"heading":90,`
	parked = `"charging":false,"fuelCut":false,"ignition":false,`
)

var usual = gateway.Dialect{Zone: time.UTC}

var reports = map[string]struct {
	kind       byte
	body, want string
}{
	"location":           {Location, fix + cell, placed + `"metrics":{"satellites":9}`},
	"with an odometer":   {Location, fix + cell + "000003e8", placed + `"odometerM":1000,"metrics":{"satellites":9}`},
	"an imitator's tail": {Location, fix + cell + "0102030405", placed + `"metrics":{"satellites":9}`},
	"stored, with ignition and odometer": {IgnitionLocation, fix + cell + "010001 000003e8",
		placed + `"odometerM":1000,"metrics":{"ignition":true,"satellites":9}`},
	"4G, with a wide operator": {WideCellLocation, fix + "81cc 0100 0000287d 0000000000001f71 010000", placed + `"metrics":{"ignition":true,"satellites":9}`},
	"south and west":           {Location, noon + place + "1968" + cell, `"ts":1903867200000,"lng":-114,"lat":-22.5,"speed":10,"heading":0,"metrics":{"satellites":9}`},
	"no fix":                   {Location, noon + place + "045a" + cell, `"ts":1903867200000,"metrics":{"satellites":9}`},
	"an alarm with no date": {Alarm, "000000000000" + place + "145a 09" + cell + "00 06 04 01 02",
		`"ts":1900000000000,"eventType":"SOS","metrics":{"batteryLevel":6,` + parked + `"satellites":9,"signalStrength":4}`},
	"a model's own alarm": {FenceAlarm, fix + "09" + cell + "00 06 04 2c 02",
		placed + `"eventType":"ALARM_2C","metrics":{"batteryLevel":6,` + parked + `"satellites":9,"signalStrength":4}`},
	"ignition off is no alarm": {FenceAlarm, fix + "09" + cell + "00 06 04 ff 02",
		placed + `"eventType":"NORMAL","metrics":{"batteryLevel":6,` + parked + `"satellites":9,"signalStrength":4}`},
	"heartbeat, with volts for a code": {Heartbeat, "86 05 04 0c 02",
		`"ts":1900000000000,"eventType":"NORMAL","metrics":{"batteryLevel":5,"charging":true,"fuelCut":true,"ignition":true,"signalStrength":4}`},
	"short heartbeat, with an alarm": {Heartbeat, "10 05 04",
		`"ts":1900000000000,"eventType":"POWER_LOST","metrics":{"batteryLevel":5,` + parked + `"signalStrength":4}`},
	"supply": {Information, "00 04d2", `"ts":1900000000000,"metrics":{"supplyV":12.34}`},
}

func TestReports(t *testing.T) {
	for name, tc := range reports {
		p, err := readReport(Message{Type: tc.kind, Body: wiretest.Hex(t, tc.body)}, usual, now)
		p.Time = p.Stated
		if got := string(p.AppendFields([]byte{'{'})); err != nil || got != "{"+tc.want {
			t.Errorf("%s: got %s, %v\nwant {%s", name, got, err, tc.want)
		}
	}
	for body, want := range map[string]error{
		"12" + fix: gateway.ErrShort, "12 1e021e0c0000" + place + "145a" + cell: errTime, "16" + fix + "09" + cell + "00": gateway.ErrShort,
		"94 04 00": gateway.ErrIgnored, "15 00": gateway.ErrIgnored,
	} {
		data := wiretest.Hex(t, body)
		if _, err := readReport(Message{Type: data[0], Body: data[1:]}, usual, now); !errors.Is(err, want) {
			t.Errorf("%s: got %v; want %v", body, err, want)
		}
	}

	chinese := gateway.DialectOf(events.Terminal{UTCOffset: "+08:00", CRS: "gcj02"}, time.UTC)
	p, err := readReport(Message{Type: Location, Body: wiretest.Hex(t, fix+cell)}, chinese, now)
	if err != nil || p.Stated != 1903838400000 || math.Abs(p.Get(point.Lng)-113.995) > 0.001 {
		t.Errorf("noon at 114°, as a box in China means it, became %d at %v, %v", p.Stated, p.Get(point.Lng), err)
	}
}

func TestALoginsZoneCountsOnceAFixBearsItOut(t *testing.T) {
	const east, west, hour = "3200", "1f48", 3600_000 // +08:00 and -05:00
	type report struct {
		stated, want int64 // from now
		live         bool
	}
	for name, tc := range map[string]struct {
		zone    string
		reports []report
	}{
		"UTC under an eastern zone": {east, []report{{0, 0, true}, {-8 * hour, -8 * hour, false}, {60_000, 60_000, true}}},
		"UTC under a western zone":  {west, []report{{-5 * hour, -5 * hour, false}, {0, 0, true}}},
		"east, with a backlog":      {east, []report{{5 * hour, -3 * hour, false}, {8 * hour, 0, true}, {0, 0, false}, {-hour, -9 * hour, false}}},
		"west, with a backlog":      {west, []report{{-5 * hour, 0, true}, {-6 * hour, -hour, false}}},
		"half an hour":              {"2120", []report{{5.5 * hour, 0, false}}},
		"a clock that is wrong":     {east, []report{{30 * hour, 30 * hour, true}}},
		"no zone":                   {"", []report{{8 * hour, 8 * hour, true}}},
	} {
		c := clockOf(wiretest.Hex(t, "0350000000000006 100f"+tc.zone))
		for _, r := range tc.reports {
			testkit.Equal(t, name, c.toUTC(now+r.stated, now, r.live)-now, r.want)
		}
	}
	for body, want := range map[string]bool{fix + cell + "010000": true, fix + cell + "010001": false, fix + cell: false, noon + place + "045a" + cell + "010000": false} {
		testkit.Equal(t, body, isLive(Message{Type: IgnitionLocation, Body: wiretest.Hex(t, body)}), want)
	}
}

func TestFraming(t *testing.T) {
	beat := Message{Type: Heartbeat, Serial: 0x0d0a, Body: []byte("\r\nxx")}.Append(nil)
	torn := slices.Clone(beat)
	torn[4]++
	stream := slices.Concat([]byte("noise"), beat, torn, []byte("xx\x00\r\n"), beat, beat[:5])
	var got []any
	for size, frame, _ := Split(stream, false); frame != nil; size, frame, _ = Split(stream, false) {
		stream = stream[size:]
		if m, err := Parse(frame); err != nil {
			got = append(got, err.Error())
		} else {
			got = append(got, m.Serial)
		}
	}
	testkit.Equal(t, "frames", got, []any{errGarbage.Error(), uint16(0x0d0a), errChecksum.Error(), errGarbage.Error(), uint16(0x0d0a)})
	testkit.Equal(t, "what waits", stream, beat[:5])
}

func TestSamples(t *testing.T) {
	for _, s := range wiretest.Samples(t, "gt06.tsv") {
		_, frame, _ := Split(s.Frame, false)
		m, err := Parse(frame)
		if s.Values["crc_ok"] == false {
			testkit.Equal(t, s.Name, errors.Is(err, errChecksum), true)
			continue
		}
		if reply := (Message{Type: m.Type, Serial: m.Serial}).Append(nil); err != nil || len(s.Reply) > 0 && !bytes.Equal(reply, s.Reply) {
			t.Fatalf("%s: got the reply %x, %v; want %x", s.Name, reply, err, s.Reply)
		}
		got := wiretest.Values{"serial": m.Serial}
		except := []string{"type", "crc_ok", "utc_offset_min", "mcc", "mnc", "lac", "cell", "reason", "stored", "status_alarm", "alarm_code", "lon", "lat"}
		if m.Type == Login {
			imei, about, err := readLogin(m.Body)
			testkit.Must(t, err)
			got["imei"], got["model"] = events.IMEI.Identifier(imei).Value, strings.TrimPrefix(about, "model ")
		} else if m.Type != TimeRequest {
			p, err := readReport(m, usual, now)
			testkit.Must(t, err)
			for name, metric := range map[string]string{
				"satellites": "satellites", "ignition": "ignition", "charging": "charging", "fuel_cut": "fuelCut",
				"battery_level": "batteryLevel", "battery_v": "batteryV", "signal": "signalStrength", "power_v": "supplyV",
			} {
				got[name] = wiretest.Metrics(&p)[metric]
			}
			got["time"], got["valid"], got["course"] = time.UnixMilli(p.Stated).UTC(), p.Positioned(), p.Get(point.Heading)
			got["speed_kmh"], got["alarm"] = math.Round(p.Get(point.Speed)*3.6), strings.Replace(strings.ToLower(p.EventType), "lost", "cut", 1)
			if !p.Positioned() {
				except = append(except, "course", "speed_kmh")
			} else if off := math.Hypot(p.Get(point.Lng)-s.Values["lon"].(float64), p.Get(point.Lat)-s.Values["lat"].(float64)); off > 2e-7 {
				t.Errorf("%s: the position is %v° off", s.Name, off)
			}
		}
		s.Check(t, got, except...)
	}
}

// FuzzDecode takes its input as a stream, and also as a type and a body, which no checksum then shields.
func FuzzDecode(f *testing.F) {
	for _, tc := range reports {
		m := Message{Type: tc.kind, Body: wiretest.Hex(f, tc.body)}
		f.Add(m.Type, m.Body)
		f.Add(m.Type, m.Append(nil))
	}
	f.Fuzz(func(t *testing.T, kind byte, data []byte) {
		messages := []Message{{Type: kind, Body: data}}
		for size, frame, _ := Split(data, false); frame != nil; size, frame, _ = Split(data, false) {
			data = data[size:]
			if m, err := Parse(frame); err == nil {
				messages = append(messages, m)
			}
		}
		for _, m := range messages {
			_, _, _ = readLogin(m.Body)
			if p, err := readReport(m, usual, now); err == nil {
				wiretest.Sound(t, &p)
			}
		}
	})
}
