package point

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/internal/wire"
)

// The numbers in this file are in users' logs, snapshots, views and topics. Add to them, and never change one.

func TestReadingsKeepTheirNumbers(t *testing.T) {
	type stored struct {
		Number, Bit int
		PerUnit     float64
	}
	want := map[string]stored{
		"lng": {0, 0, 1e7}, "lat": {1, 1, 1e7}, "takeoff": {2, 2, 100}, "agl": {3, 3, 100}, "amsl": {4, 4, 100}, "wgs84": {5, 5, 100},
		"speed": {6, 6, 100}, "heading": {7, 7, 100}, "battery": {8, 8, 100}, "yaw": {9, 9, 100}, "pitch": {10, 10, 100}, "roll": {11, 11, 100},
		"odometerM": {12, 12, 100}, "seq": {13, 13, 1}, "airborne": {14, 14, 1},
		"groundM": {15, 34, 100}, "terrainVersion": {16, 35, 1}, "takeoffM": {17, 36, 100},
	}
	for r := range ReadingCount {
		var p Point
		p.Set(r, 1)
		if w := want[r.String()]; int(r) != w.Number || headerOf(&p) != 1<<w.Bit || float64(p.Values[r]) != w.PerUnit {
			t.Errorf("%s is number %d, with header %b and %d steps; want %+v", r, r, headerOf(&p), p.Values[r], w)
		}
	}
	if len(want) != int(ReadingCount) {
		t.Errorf("there are %d readings, want %d", ReadingCount, len(want))
	}
}

func TestProtocolsKeepTheirNumbers(t *testing.T) {
	if diff := cmp.Diff([]string{"http", "file", "mqtt", "dji", "mavlink", "jt808", "gb32960", "osmand", "owntracks", "gt06", "teltonika", "basestation"}, protocolNames[:]); diff != "" {
		t.Error(diff)
	}
}

func TestTheHeaderKeepsItsBits(t *testing.T) {
	var pinned Flags
	for bit, p := range map[int]Point{
		15: {Flags: Late}, 16: {Flags: InAir}, 17: {Flags: OnGround}, 18: {Flags: Jump},
		19: {Flags: Future}, 20: {Flags: Rollover}, 21: {Flags: Imported}, 22: {Flags: Copied},
		24: {Alt: HeightTakeoff}, 25: {Alt: HeightAMSL},
		26: {EventType: Normal}, 27: {EventType: "SOS"}, 28: {EventID: "e"}, 29: {Source: "s"}, 30: {Stated: 1},
		32: {Protocol: MQTT}, 33: {Frame: "f"}, 58: {Metrics: MetricsOf(Metric{"m", true})},
		// The first and the last of the readings and flags that there is room for.
		34: {Present: 1 << 15}, 49: {Present: 1 << 30}, 50: {Flags: DerivedAGL}, 51: {Flags: Crewed}, 57: {Flags: 1 << 15},
	} {
		header := headerOf(&p)
		if pinned |= p.Flags; header != 1<<bit || readingsIn(header) != p.Present || FlagsIn(header) != p.Flags {
			t.Errorf("%+v has header %b, want bit %d", p, header, bit)
		}
	}
	if left := knownFlags &^ pinned; left != 0 {
		t.Errorf("flags %b are not pinned here", left)
	}
}

func TestAPointOfANewerReleaseIsToldFromDamage(t *testing.T) {
	for name, c := range map[string]struct {
		header uint64
		rest   []byte
		want   error
	}{
		"a reading":        {1 << 49, []byte{0, 2}, wire.ErrNewer},
		"a flag":           {1 << 57, []byte{0}, wire.ErrNewer},
		"a field":          {1 << 63, []byte{0, 0}, wire.ErrNewer},
		"a protocol":       {hasProtocol, []byte{0, 100}, wire.ErrNewer},
		"a type of metric": {hasListed, []byte{0, 1, 1, 'm', 100}, wire.ErrNewer},
		"too few values":   {hasMetrics, []byte{0, 3, 0, 1, 'm', 0}, wire.ErrMalformed},
		"too many values":  {hasMetrics, []byte{0, 3, 0, 1, 'm', 2, 0, 0}, wire.ErrMalformed},
		"no names":         {hasMetrics, []byte{0, 0, 1, 0}, wire.ErrMalformed},
		"a name twice":     {hasMetrics, []byte{0, 5, 0, 1, 'm', 1, 0, 2, 0, 0}, wire.ErrMalformed},
		"a short point":    {1 << Speed, []byte{0}, wire.ErrMalformed},
	} {
		in := wire.NewReader(append(wire.AppendUint(nil, c.header), c.rest...))
		if new(Codec).Read(&in, new(Point)); !errors.Is(in.Err(), c.want) {
			t.Errorf("%s: got %v, want %v", name, in.Err(), c.want)
		}
	}
}
