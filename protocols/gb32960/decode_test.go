package gb32960

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/test/wiretest"
)

// metricOf gives the metric behind each of the samples' names.
var metricOf = map[string]string{
	"state": "vehicleState", "charging": "chargingState", "mode": "driveMode", "voltage_v": "voltageV", "current_a": "currentA", "gear": "gear",
	"insulation_kohm": "insulationKohm", "accelerator": "acceleratorPct", "brake": "brakePct", "motor_rpm": "motor.1.rpm",
	"motor_torque_nm": "motor.1.torqueNm", "motor_temp_c": "motor.1.tempC", "max_cell_v": "maxCellV", "min_cell_v": "minCellV",
	"max_temp_c": "maxTempC", "min_temp_c": "minTempC", "alarm_level": "alarmLevel", "alarm_flags": "alarmBits",
	"cells": "pack.1.cells", "probes": "pack.1.probes",
}

func TestSamples(t *testing.T) {
	for _, s := range wiretest.Samples(t, "gbt32960.tsv") {
		_, frame, _ := Split(s.Frame, false)
		m, err := Parse(frame)
		if err != nil || !m.Encrypted && !bytes.Equal(m.Append(nil), s.Frame) {
			t.Fatalf("%s: got %+v, %v", s.Name, m, err)
		}
		got := wiretest.Values{"cmd": m.Command, "flag": m.Flag, "vin": m.VIN, "length": len(m.Body), "encryption": map[bool]int{false: 1, true: 3}[m.Encrypted]}
		except := []string{"blocks", "last_block_overruns"}
		c := cursorOf(m.Body)
		p := point.Point{Stated: c.time()}
		switch {
		case m.Encrypted:
		case m.Command == Login:
			var l login
			l, err = readLogin(m.Edition, m.Body)
			got["serial"], got["iccid"], got["packs"] = l.serial, l.iccid, l.packs
		case m.Command == Logout:
			got["serial"], err = c.Number(2), checkLogout(m.Body)
		case m.Command == Realtime, m.Command == Reissue:
			if p, err = readReport(m.Edition, m.Body); errors.Is(err, errBlock) {
				got["error"], err = "block", nil
			}
			for name, metric := range metricOf {
				got[name] = wiretest.Metrics(&p)[metric]
			}
			if got["soc"] = p.Get(point.Battery); !p.Positioned() {
				except = append(except, "lon", "lat")
			}
		}
		if err != nil {
			t.Errorf("%s: %v", s.Name, err)
		}
		maps.Copy(got, wiretest.Common(&p))
		s.Check(t, got, except...)
	}
}

const (
	noon     = "1e05010c0000"
	position = "05 00 06cb8080 015752a0"
)

var blocks = map[string]struct{ blocks, want string }{
	"vehicle": {"01 010301 0168 0000000a 0ed8 26ac 50 01 2e 1388 14 00", `"speed":10,"battery":80,"odometerM":1000,"metrics":{"acceleratorPct":20,` +
		`"brakePct":0,"braking":false,"chargingState":3,"currentA":-10,"dcdcState":1,"driveMode":1,"driving":true,"gear":14,"insulationKohm":5000,"vehicleState":1,"voltageV":380}`},
	"invalid and abnormal": {"01 fffeff fffe ffffffff ffff fffe fe ff ff ffff ff 65", `"metrics":{"brakePct":101}`},
	"motors": {"02 01 02 01 46 5208 4e84 50 0ed8 2774", `"metrics":{"motor.2.controllerTempC":30,"motor.2.currentA":10,"motor.2.rpm":1000,` +
		`"motor.2.state":1,"motor.2.tempC":40,"motor.2.torqueNm":10,"motor.2.voltageV":380}`},
	"fuel cell, then engine": {"03 0ed8 0064 0096 0002 46ff 0320 01 0005 02 015e 03 01  04 01 07d0 0226", `"metrics":{"engine.litresPer100km":5.5,` +
		`"engine.rpm":2000,"engine.state":1,"fuelCell.currentA":10,"fuelCell.dcdcState":1,"fuelCell.kgPer100km":1.5,"fuelCell.maxHydrogenPpm":5,` +
		`"fuelCell.maxHydrogenSensor":2,"fuelCell.maxPressureMpa":35,"fuelCell.maxPressureSensor":3,"fuelCell.maxTempC":40,"fuelCell.maxTempProbe":1,` +
		`"fuelCell.tempsC":"30 -","fuelCell.voltageV":380}`},
	"south and west":      {"05 06 06cb8080 015752a0", `"lng":-114,"lat":-22.5`},
	"no fix":              {"05 01 06cb8080 015752a0", ``},
	"no fix, but a speed": {"01 ffffff 0168 ffffffff ffff ffff 50 ff ff ffff ff ff  05 01 00000000 00000000", `"speed":10,"battery":80`},
	"invalid counts":      {"02 ff  03 ffff ffff ffff ffff ffff ff ffff ff ffff ff ff  08 fe  09 ff" + position, `"lng":114,"lat":22.5`},
	"off the Earth":       {"05 00 ffffffff ffffffff", ``},
	"extremes": {"06 01020d05 01030ce4 01044b 010546", `"metrics":{"maxCell":2,"maxCellPack":1,"maxCellV":3.333,"maxTempC":35,"maxTempPack":1,` +
		`"maxTempProbe":4,"minCell":3,"minCellPack":1,"minCellV":3.3,"minTempC":30,"minTempPack":1,"minTempProbe":5}`},
	"alarms": {"07 03 00000012 02 000000a1 000000a2 00 ff 00", `"eventType":"BATTERY_HOT","metrics":{"alarmBits":18,"alarmLevel":3,` +
		`"faults.battery":"000000a1 000000a2","faults.engine":"","faults.motor":"","faults.other":""}`},
	"cells and probes": {"08 01 01 0ed8 2710 00ca 00c9 02 0ce40d05  09 01 01 0002 1e46", `"metrics":{"pack.1.cells":202,` +
		`"pack.1.cellsMvFrom201":"3300 3333","pack.1.currentA":0,"pack.1.probes":2,"pack.1.tempsC":"-10 30","pack.1.voltageV":380}`},
	"vendors' blocks, the last with no length": {"80 0002 0102" + position + "81 0100 02", `"lng":114,"lat":22.5`},
	"an unknown block":                         {position + "0a 0102", `"lng":114,"lat":22.5`},
}

func TestBlocks(t *testing.T) {
	for name, tc := range blocks {
		p, err := readReport(Of2016, wiretest.Hex(t, noon+tc.blocks))
		p.Time = p.Stated
		if got, want := string(p.AppendFields([]byte{'{'})), strings.TrimSuffix(`{"ts":1903838400000,`+tc.want, ","); err != nil || got != want {
			t.Errorf("%s: got %s, %v\nwant %s", name, got, err, want)
		}
	}
	for body, want := range map[string]error{"1e05": gateway.ErrShort, "1e021e0c0000": errTime, noon + "00": errBlock, noon + position + "01 0103": gateway.ErrShort} {
		if _, err := readReport(Of2016, wiretest.Hex(t, body)); !errors.Is(err, want) {
			t.Errorf("%s: got %v; want %v", body, err, want)
		}
	}
}

func TestFraming(t *testing.T) {
	beat := (&Message{Command: Heartbeat, Flag: Request, VIN: "SHORT"}).Append(nil)
	revised := (&Message{Edition: Of2025, Command: Heartbeat, Flag: Request, VIN: "REVISED"}).Append(nil)
	stream := slices.Concat([]byte("noise#"), beat, []byte("%%"), beat[2:], revised, beat[:24], []byte{0}, beat, beat[:22], []byte{0xff, 0xff})
	var got []any
	for {
		size, frame, err := Split(stream, false)
		if stream = stream[size:]; frame == nil {
			got = append(got, err)
			break
		}
		m, err := Parse(frame)
		got = append(got, map[bool]any{true: m.VIN, false: err}[err == nil])
	}
	want := []any{errGarbage, "SHORT", errGarbage, "REVISED", errChecksum, "SHORT", errTooLong}
	if !cmp.Equal(got, want, cmp.Comparer(errors.Is)) {
		t.Errorf("got %v; want %v", got, want)
	}
}

// FuzzDecode takes its input as a stream, and also as a body, which no checksum then shields.
func FuzzDecode(f *testing.F) {
	for _, tc := range blocks {
		f.Add(wiretest.Hex(f, noon+tc.blocks))
	}
	for _, tc := range blocksOf2025 {
		f.Add(wiretest.Hex(f, noon+tc.blocks))
	}
	f.Add((&Message{Command: Realtime, Flag: Request, VIN: "SHORT", Body: wiretest.Hex(f, noon+position)}).Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		bodies := [][]byte{data}
		for size, frame, _ := Split(data, false); frame != nil; size, frame, _ = Split(data, false) {
			data = data[size:]
			if m, err := Parse(frame); err == nil {
				bodies = append(bodies, m.Body)
			}
		}
		for _, body := range bodies {
			_, _, _ = readPlatformLogin(body)
			for _, edition := range []Edition{Of2016, Of2025} {
				_, _ = readLogin(edition, body)
				if p, err := readReport(edition, body); err == nil {
					wiretest.Sound(t, &p)
				}
			}
		}
	})
}
