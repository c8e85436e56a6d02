package gb32960

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/testkit"
	"github.com/skyledger/skyledger/test/wiretest"
)

const positionOf2025 = "05 00 01 06cb8080 015752a0"

var blocksOf2025 = map[string]struct{ blocks, want string }{
	"vehicle": {"01 010301 0168 0000000a 0ed8 74cc 50 01 2e 1388", `"speed":10,"battery":80,"odometerM":1000,"metrics":{"braking":false,` +
		`"chargingState":3,"currentA":-10,"dcdcState":1,"driveMode":1,"driving":true,"gear":14,"insulationKohm":5000,"vehicleState":1,"voltageV":380}`},
	"an invalid gear": {"01 ffffff ffff ffffffff ffff ffff ff ff 8e ffff", ``},
	"motors, then engine": {"02 01 02 01 46 80e8 00030da4 50  04 07d0", `"metrics":{"engine.rpm":2000,"motor.2.controllerTempC":30,"motor.2.rpm":1000,` +
		`"motor.2.state":1,"motor.2.tempC":40,"motor.2.torqueNm":10}`},
	"fuel cell, then position": {"03 0320 01 0005 02 015e 03 01 4b 50" + positionOf2025, `"lng":114,"lat":22.5,"metrics":{"fuelCell.dcdcState":1,` +
		`"fuelCell.dcdcTempC":40,"fuelCell.hydrogenPct":75,"fuelCell.maxHydrogenPpm":5,"fuelCell.maxHydrogenSensor":2,"fuelCell.maxPressureMpa":35,` +
		`"fuelCell.maxPressureSensor":3,"fuelCell.maxTempProbe":1}`},
	"a datum with no name": {"05 00 03 06cb8080 015752a0", `"metrics":{"unknownDatum":3}`},
	"alarms": {"06 04 00800002 00 00 00 00 02 0102 1704", `"eventType":"THERMAL_EVENT","metrics":{"alarmBits":8388610,"alarmLevel":4,` +
		`"alarmLevels":"1:2 23:4","faults.battery":"","faults.engine":"","faults.motor":"","faults.other":""}`},
	"cells and probes": {"07 01 01 0ed8 7530 0002 0ce40d05  08 01 01 0002 1e46", `"metrics":{"pack.1.cells":2,"pack.1.cellsMv":"3300 3333",` +
		`"pack.1.currentA":0,"pack.1.probes":2,"pack.1.tempsC":"-10 30","pack.1.voltageV":380}`},
	"a stack": {"30 01 01 0ed8 0064 07d0 03e8 46 0001 64", `"metrics":{"stack.1.airKpa":0,"stack.1.airTempC":30,"stack.1.currentA":10,` +
		`"stack.1.hydrogenKpa":100,"stack.1.probes":1,"stack.1.tempsC":"60","stack.1.voltageV":380}`},
	"a capacitor": {"31 01 0ed8 7594 0001 0a8c 0001 46  32 01 0002 0a8c ff ffff ffff ff ffff ff 01 0003 1e", `"metrics":{"capacitor.1.cells":1,` +
		`"capacitor.1.cellsMv":"2700","capacitor.1.currentA":10,"capacitor.1.probes":1,"capacitor.1.tempsC":"30","capacitor.1.voltageV":380,` +
		`"capacitor.maxCell":2,"capacitor.maxCellSystem":1,"capacitor.maxCellV":2.7,"capacitor.minTempC":-10,"capacitor.minTempProbe":3,"capacitor.minTempSystem":1}`},
	"a stack that overruns":             {positionOf2025 + "30 01 01 0e", `"lng":114,"lat":22.5`},
	"a vendor's block, and a signature": {"80 0001 ff" + positionOf2025 + "ff 01 0001 04 0001 07", `"lng":114,"lat":22.5`},
}

func TestBlocksOf2025(t *testing.T) {
	for name, tc := range blocksOf2025 {
		p, err := readReport(Of2025, wiretest.Hex(t, noon+tc.blocks))
		p.Time = p.Stated
		if got, want := string(p.AppendFields([]byte{'{'})), strings.TrimSuffix(`{"ts":1903838400000,`+tc.want, ","); err != nil || got != want {
			t.Errorf("%s: got %s, %v\nwant %s", name, got, err, want)
		}
	}
	p, err := readReport(Of2025, wiretest.Hex(t, noon+"05 00 02 06cb8080 015752a0"))
	if lng := p.Get(point.Lng); err != nil || math.Abs(lng-113.995) > 0.001 {
		t.Errorf("114° in GCJ-02 became %v, %v", lng, err)
	}
}

func TestSamplesOf2025(t *testing.T) {
	for _, s := range wiretest.Samples(t, "gbt32960-2025.tsv") {
		_, frame, _ := Split(s.Frame, false)
		m, err := Parse(frame)
		if err != nil || m.Edition != Of2025 || !bytes.Equal(m.Append(nil), s.Frame) {
			t.Fatalf("%s: got %+v, %v", s.Name, m, err)
		}
		c := cursorOf(m.Body)
		got := wiretest.Common(&point.Point{Stated: c.time()})
		got["cmd"], got["flag"], got["vin"], got["length"] = m.Command, m.Flag, m.VIN, len(m.Body)
		switch m.Command {
		case Login:
			l, err := readLogin(m.Edition, m.Body)
			testkit.Must(t, err)
			// The table has the packs of each management system apart.
			var packs []any
			for _, ofSystem := range s.Values["packs"].([]any) {
				packs = slices.Concat(packs, ofSystem.([]any))
			}
			s.Values["packs"], got["packs"], got["serial"], got["iccid"] = packs, l.packs, l.serial, l.iccid
		case Logout:
			got["serial"] = c.Number(2)
		default:
			p, err := readReport(m.Edition, m.Body)
			testkit.Must(t, err)
			tabulate(&p, got)
			if place, _ := s.Values["position"].(map[string]any); place["valid"] != true || place["system"] != 1.0 {
				delete(place, "lon") // there is none, or it has been converted
				delete(place, "lat")
			}
		}
		s.Check(t, got, "encryption", "blocks", "signature", "system", "levels", "min_v", "max_v", "min_c", "max_c", "battery", "motor", "engine")
	}
}

// tabulate gives a report's values the names that the samples have for them.
func tabulate(p *point.Point, got wiretest.Values) {
	metrics := wiretest.Metrics(p)
	pick := func(prefix string, names ...string) wiretest.Values {
		values := wiretest.Values{}
		for pair := range slices.Chunk(names, 2) {
			values[pair[0]] = metrics[prefix+pair[1]]
		}
		return values
	}
	numbered := func(noun string, names ...string) (items []wiretest.Values) {
		for n := 1; metrics[noun+string(rune('0'+n))+"."+names[1]] != nil; n++ {
			items = append(items, pick(noun+string(rune('0'+n))+".", names...))
			items[n-1]["number"] = n
		}
		return items
	}
	vehicle := pick("", "state", "vehicleState", "charging", "chargingState", "mode", "driveMode", "voltage_v", "voltageV", "current_a", "currentA",
		"dcdc", "dcdcState", "gear", "gear", "insulation_kohm", "insulationKohm", "speed_kmh", "", "odometer_km", "", "soc", "")
	if p.Has(point.Speed) || p.Has(point.Odometer) || p.Has(point.Battery) {
		vehicle["speed_kmh"], vehicle["odometer_km"], vehicle["soc"] = p.Get(point.Speed)*3.6, p.Get(point.Odometer)/1000, p.Get(point.Battery)
	}
	alarms := pick("", "level", "alarmLevel", "flags", "alarmBits")
	others, _ := metrics["faults.other"].(string)
	got["vehicle"], got["alarms"], alarms["other"] = vehicle, alarms, strings.Fields(others)
	got["position"] = wiretest.Values{"valid": p.Positioned(), "lon": p.Get(point.Lng), "lat": p.Get(point.Lat)}
	got["motors"] = numbered("motor.", "state", "state", "controller_c", "controllerTempC", "rpm", "rpm", "torque_nm", "torqueNm", "motor_c", "tempC")
	got["packs"] = numbered("pack.", "voltage_v", "voltageV", "current_a", "currentA", "cells", "cells")
	got["probes"] = numbered("pack.", "count", "probes")
}
