package teltonika

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/test/wiretest"
)

const (
	now = 1_900_000_000_000

	noon       = "000001bb47540200"
	place      = "43f30500 0d693a40 fffc 005a"
	fix        = noon + "00" + place + "09 0024"
	noElements = "0000 00 00 00 00"

	moving = `"ts":1903867200000,"lng":114,"lat":22.5,"speed":10,"heading":90,`
	low    = `"alt":-4,"altRef":"amsl",`
	placed = moving + low
)

var sampleRecords = map[string]struct {
	codec        byte
	record, want string
}{
	"named elements": {Codec8, fix + "0008 04 ef01 f000 1504 7150  03 422ee0 430fa0 b60011  01 10000003e8  00", moving + `"battery":80,"odometerM":1000,` + low +
		`"eventType":"NORMAL","metrics":{"batteryV":4,"hdop":1.7,"ignition":true,"moving":false,"satellites":9,"signalStrength":4,"supplyV":12}`},
	"others, of every size": {Codec8E, fix + "0000 0005  0001 0001 01  0001 2a30 fb5d  0001 00ef ffffffff  0001 000b ffffffffffffffff  0001 0100 0002 4142",
		placed + `"eventType":"NORMAL","metrics":{"io.1":1,"io.10800":64349,"io.11":"ffffffffffffffff","io.239":4294967295,"io.256":"4142","satellites":9}`},
	"no battery fitted": {Codec8, fix + "0002 01 7100 01 430000 00 00", placed + `"eventType":"NORMAL","metrics":{"batteryV":0,"satellites":9}`},
	"no fix":            {Codec8, noon + "00" + place + "00 0024" + noElements, `"ts":1903867200000,"eventType":"NORMAL","metrics":{"satellites":0}`},
	"panic, with no time": {Codec8, "0000000000000000 02" + place + "09 0024" + noElements,
		`"ts":1900000000000,"eventType":"PANIC","metrics":{"satellites":9}`},
	"the graver alarm": {Codec8, fix + "f702 02 fd02 f701 00 00 00", placed + `"eventType":"COLLISION","metrics":{"io.247":1,"io.253":2,"satellites":9}`},
	"harsh braking":    {Codec8, fix + "fd02 02 fd02 ec00 00 00 00", placed + `"eventType":"HARSH_BRAKING","metrics":{"io.236":0,"io.253":2,"satellites":9}`},
}

func TestRecords(t *testing.T) {
	for name, tc := range sampleRecords {
		record := wiretest.Hex(t, tc.record)
		packet := AppendPacket(nil, tc.codec, record, record)
		points, err := readPacket(nil, packet, now)
		if err != nil || len(points) != 2 || points[0].Frame != string(packet) || points[1].Frame != string(record) {
			t.Fatalf("%s: got %+v, %v", name, points, err)
		}
		for _, p := range points {
			p.Time = p.Stated
			if got := string(p.AppendFields([]byte{'{'})); got != "{"+tc.want {
				t.Errorf("%s: got %s\nwant {%s", name, got, tc.want)
			}
		}
	}
}

func TestPacketsThatGiveNoPoints(t *testing.T) {
	record := wiretest.Hex(t, fix+noElements)
	torn := AppendPacket(nil, Codec8, record)
	torn[12]++
	for want, packet := range map[string][]byte{
		errChecksum.Error():        torn,
		errCount.Error():           AppendPacket(nil, Codec8, record, record[:20]),
		gateway.ErrIgnored.Error(): AppendPacket(nil, 0x0c, []byte("text")),
		"codec 16 is not read":     AppendPacket(nil, 0x10, record),
	} {
		if points, err := readPacket(nil, packet, now); points != nil || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, %v; want %s", points, err, want)
		}
	}
}

func TestNamedElementsOutlastAFlood(t *testing.T) {
	var flood strings.Builder
	for id := range 300 {
		fmt.Fprintf(&flood, "%04x01", 1000+id)
	}
	points, err := readPacket(nil, AppendPacket(nil, Codec8E, wiretest.Hex(t, fix+"0000 012d 012d"+flood.String()+"00ef01 0000 0000 0000 0000")), now)
	testkit.Must(t, err)
	wiretest.Sound(t, &points[0])
	testkit.Equal(t, "ignition", wiretest.Metrics(&points[0])["ignition"], true)
}

func TestFraming(t *testing.T) {
	want := [][]byte{AppendLogin(nil, "350000000000022"), {keepAlive}, AppendPacket(nil, Codec8, wiretest.Hex(t, fix+noElements))}
	var got [][]byte
	var held []byte
	for _, b := range slices.Concat(want...) {
		held = append(held, b)
		if size, frame, _ := Split(held, false); frame != nil {
			got, held = append(got, frame), held[size:]
		}
	}
	testkit.Equal(t, "frames", got, want)
	for stream, want := range map[string]error{"GET /": errGarbage, "\x00\x00\x01\x00....": errGarbage, "\x00\x00\x00\x00\xff\xff\xff\xff": errTooLong} {
		if _, _, err := Split([]byte(stream), false); !errors.Is(err, want) {
			t.Errorf("%q: got %v; want %v", stream, err, want)
		}
	}
}

func TestSamples(t *testing.T) {
	for _, s := range wiretest.Samples(t, "teltonika.tsv") {
		_, frame, err := Split(s.Frame, false)
		testkit.Must(t, err)
		if testkit.Equal(t, s.Name, frame, s.Frame); s.Values["kind"] != "data" {
			continue
		}
		points, err := readPacket(nil, frame, now)
		if s.Values["crc_ok"] == false {
			testkit.Equal(t, s.Name, errors.Is(err, errChecksum), true)
			continue
		}
		testkit.Must(t, err)
		var records []wiretest.Values
		for _, p := range points {
			records = append(records, tabulate(&p))
		}
		for _, stated := range s.Values["records"].([]any) {
			record := stated.(map[string]any)
			if record["satellites"] == 0.0 {
				record["lon"], record["lat"] = 0.0, 0.0
			}
		}
		s.Check(t, wiretest.Values{"count": len(points), "records": records}, "kind", "codec", "crc_ok", "priority", "event", "io_count")
	}
}

// tabulate gives a point's values the names and units that the samples have for them.
func tabulate(p *point.Point) wiretest.Values {
	metrics := wiretest.Metrics(p)
	elements := wiretest.Values{"16": p.Get(point.Odometer), "113": p.Get(point.Battery)}
	for name, value := range metrics {
		elements[strings.TrimPrefix(name, "io.")] = value
	}
	for e, metric := range named {
		switch value := metrics[metric.name].(type) {
		case bool:
			elements[strconv.Itoa(e.id)] = map[bool]int{true: 1}[value]
		case float64:
			elements[strconv.Itoa(e.id)] = math.Round(value * metric.perUnit)
		}
	}
	return wiretest.Values{
		"time": time.UnixMilli(p.Stated).UTC().Format("2006-01-02T15:04:05.000Z"), "lon": p.Get(point.Lng), "lat": p.Get(point.Lat),
		"alt_m": p.Get(point.HeightAMSL), "course": p.Get(point.Heading), "speed_kmh": math.Round(p.Get(point.Speed) * 3.6),
		"satellites": metrics["satellites"], "io": elements,
	}
}

// FuzzDecode takes its input as a stream, and also as a record, which no checksum then shields.
func FuzzDecode(f *testing.F) {
	for _, tc := range sampleRecords {
		f.Add(wiretest.Hex(f, tc.record))
		f.Add(AppendPacket(AppendLogin(nil, "1"), tc.codec, wiretest.Hex(f, tc.record)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		packets := [][]byte{AppendPacket(nil, Codec8, data), AppendPacket(nil, Codec8E, data)}
		for size, frame, _ := Split(data, false); frame != nil; size, frame, _ = Split(data, false) {
			if data = data[size:]; frame[0] != keepAlive && !isLogin(frame) {
				packets = append(packets, frame)
			}
		}
		for _, packet := range packets {
			points, _ := readPacket(nil, packet, now)
			for _, p := range points {
				wiretest.Sound(t, &p)
			}
		}
	})
}
