package mavlink

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/test/wiretest"
)

// What pymavlink writes for system 7. The heartbeat is MAVLink 1, and the position has lost its trailing zeros.
const (
	armedBeat   = "fe09000701000000000002038004035024"
	timeOfDay   = "fd0a000000070102000000401e18240a060088133a17"
	tilted      = "fd1000000007011e0000ec130000cdcccc3dcdcc4cbe0000c03f28ba"
	gpsFix      = "fd1e00000007011800000000000000000000fa22ecea26e3e8580e02090064006400f4012823030bd60f"
	status      = "fd1f000000070101000000000000000000000000000000003831ffff00000000000000000000000051b25f"
	cells       = "fd240000000701930000ffffffffffffffff0000041004106810ffffffffffffffffffffffffffffffff00000050b442"
	unread      = "fd1300000007014a00000000803f0000803f0000803f0000803f0100014538"
	position    = "fd18000000070121000082140000fa22ecea26e3e8580e020900cc3300002c0170fec1bc"
	summary     = "fd270000000701eb000082140000fa22ecea26e3e85803004e025802050004008100010c870a326e64650f140c14fb0340865d"
	lostSummary = "fd270000000701eb0000821400000000000000000000030000005802050004000000010c870a326e64650f140c14fb03ff3812"
	// By the key 00 01 ... 1f, on link 2, at noon.
	signedPosition = "fd18010000070121000082140000fa22ecea26e3e8580e020900cc3300002c0170fea2fc0200e06f9e7519dbbef38b6ad4"

	noon = 1_700_000_000_000
)

// hear returns the JSON of each point that a vehicle makes of a stream.
func hear(t *testing.T, v *Vehicle, stream []byte, now int64) (points []string) {
	t.Helper()
	for len(stream) > 0 {
		size, frame, _ := split(stream, true)
		var p point.Point
		if f, err := Parse(frame); err == nil && f.Known() && v.Hear(&f, now, &p) {
			points = append(points, shown(t, &p))
		}
		stream = stream[size:]
	}
	return points
}

func shown(t *testing.T, p *point.Point) string {
	t.Helper()
	if p.Stated != 0 {
		wiretest.Sound(t, p)
	}
	p.Time, p.Protocol, p.Source = p.Stated, point.HTTP, ""
	return string(p.AppendFields([]byte("{")))[1:]
}

func TestMessagesBecomePoints(t *testing.T) {
	const place = `"lng":149.165751,"lat":-35.3623302,"speed":5,`
	for name, c := range map[string]struct{ frames, want string }{
		"all of them": {armedBeat + timeOfDay + tilted + gpsFix + status + unread + position,
			`"ts":1700000000250,` + place + `"heading":0,"battery":81,"seq":5250,"heights":{"takeoff":13.26,"amsl":590.35},` +
				`"attitude":{"yaw":85.94,"pitch":-11.46,"roll":5.73},"metrics":{"armed":true,"gpsFix":3,"satellites":11,"voltage":12.6}`},
		"no clock, by two links": {cells + position + position,
			`"ts":1700000009000,` + place + `"heading":0,"battery":80,"heights":{"takeoff":13.26,"amsl":590.35},"metrics":{"voltage":12.4}`},
		"by satellite, twice": {summary + summary, `"ts":1700000009000,"lng":149.165751,"lat":-35.3623302,"speed":20.2,"heading":270,"battery":64,` +
			`"heights":{"amsl":590},"metrics":{"airspeed":22,"failureFlags":129,"windSpeed":3}`},
		"by satellite, lost":             {lostSummary, `"ts":1700000009000,"speed":20.2,"heading":270,"metrics":{"airspeed":22,"failureFlags":0,"windSpeed":3}`},
		"by satellite and a faster link": {position + summary, `"ts":1700000009000,` + place + `"heading":0,"heights":{"takeoff":13.26,"amsl":590.35}`},
		"no position":                    {status, `"ts":1700000009000,"battery":81,"metrics":{"voltage":12.6}`},
		"only a raw fix":                 {gpsFix, `"ts":1700000009000,` + place + `"heading":90,"heights":{"amsl":590.35},"metrics":{"gpsFix":3,"satellites":11}`},
	} {
		var v Vehicle
		var p point.Point
		got := hear(t, &v, wiretest.Hex(t, c.frames), noon+9000)
		if !v.Flush(noon+9000+patience-1, &p) && v.Flush(noon+9000+patience, &p) {
			got = append(got, shown(t, &p))
		}
		if !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestARebootLosesTheDate(t *testing.T) {
	for name, c := range map[string]struct{ uptime, silence, want int64 }{
		"going on":             {61_000, 1000, noon + 61_000},
		"a late frame":         {30_000, 1000, noon + 30_000},
		"a long silence":       {160_000, 100_000, noon + 160_000},
		"rebooted":             {9000, 10_000, 10_000},
		"rebooted and ran far": {90_000, 100_000, 100_000},
	} {
		clock := clock{bootedAt: noon, uptime: 60_000}
		if clock.advance(c.uptime, c.silence); clock.at(c.silence) != c.want {
			t.Errorf("%s: got %d, want %d", name, clock.at(c.silence), c.want)
		}
	}
}

func TestFramesAreFoundAmidGarbage(t *testing.T) {
	good, bad := wiretest.Hex(t, position), wiretest.Hex(t, position)
	bad[12]++
	stream := slices.Concat([]byte("junk\xfe\xff\x00\x01\x01\x63"), good, bad, good, good[:20], good, wiretest.Hex(t, unread), []byte{magicV2, 9, 2}, good)
	for _, in := range []*bufio.Scanner{bufio.NewScanner(bytes.NewReader(stream)), bufio.NewScanner(iotest.OneByteReader(bytes.NewReader(stream)))} {
		in.Split(func(data []byte, _ bool) (int, []byte, error) { return split(data, false) })
		found := 0
		for in.Scan() {
			if bytes.Equal(in.Bytes(), good) {
				found++
			}
		}
		if found != 4 {
			t.Errorf("found %d of 4 frames", found)
		}
	}
	if _, err := Parse(bad); !errors.Is(err, errChecksum) {
		t.Errorf("got %v, want %v", err, errChecksum)
	}
}

func TestSigning(t *testing.T) {
	var key Key
	for i := range key {
		key[i] = byte(i)
	}
	signed, _ := Parse(wiretest.Hex(t, signedPosition))
	unsigned, _ := Parse(wiretest.Hex(t, position))
	var kept, crowded stamps
	for stream := range uint32(maxStreams + 1) {
		crowded.raise(stream, stampAt(noon)+int64(stream))
	}
	for name, c := range map[string][2]error{
		"its key":            {key.verify(&signed), nil},
		"another key":        {new(Key).verify(&signed), errSignature},
		"unsigned":           {key.verify(&unsigned), errUnsigned},
		"too far behind":     {kept.admit(&signed, noon+60_001), errStale},
		"a minute behind":    {kept.admit(&signed, noon+60_000), nil},
		"again":              {kept.admit(&signed, noon), errReplayed},
		"a forgotten stream": {crowded.admit(&signed, noon), errReplayed},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(wiretest.Hex(f, armedBeat+timeOfDay+tilted+gpsFix+status+cells+unread+summary+position+signedPosition))
	f.Fuzz(func(t *testing.T, stream []byte) {
		if size, frame, _ := split(stream, false); size > MaxFrame || len(frame) != size || size == 0 && len(stream) >= MaxFrame {
			t.Fatalf("cut %d of %d bytes", size, len(stream))
		}
		hear(t, new(Vehicle), stream, noon)

		// Few mutations pass a checksum, so the bytes also serve as each message's fields.
		var m fields
		copy(m[:], stream)
		var sender Transmitter
		var framed []byte
		for _, message := range append(carried[:], highLatency2, globalPositionInt) {
			framed = sender.frame(framed, byte(message), &m, noon)
		}
		hear(t, new(Vehicle), framed, noon)
	})
}
