package gb32960

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
)

// The types of block in 2016. Up to the position, 2025 has the same.
const (
	vehicleBlock = iota + 1
	motorsBlock
	fuelCellBlock
	engineBlock
	positionBlock
	extremesBlock
	alarmsBlock
	cellsBlock
	probesBlock

	firstVendorBlock, lastVendorBlock = 0x80, 0xfe
)

const noFixBit, southBit, westBit = 1, 2, 4

var errBlock = errors.New("a report's first block is of no known type")

// report reads the blocks of a realtime or reissued report into a point.
type report struct {
	cursor
	point.Point
	metrics *point.MetricsBuilder
}

func readReport(edition Edition, body []byte) (point.Point, error) {
	r := report{cursor: cursorOf(body), metrics: point.NewMetricsBuilder()}
	defer r.metrics.Release()
	readBlock := (*report).readBlock
	if edition == Of2025 {
		readBlock = (*report).readBlockOf2025
	}
	r.Stated = r.time()
	for first := true; len(r.Rest) > 0 && r.Err == nil; first = false {
		// Standard blocks have no length, so there is no way past an unknown one.
		if !readBlock(&r, r.Number(1)) {
			if first {
				r.Err = errBlock
			}
			break
		}
	}
	r.Metrics, _ = r.metrics.Build()
	return r.Point, r.Err
}

func (r *report) readBlock(kind int) (known bool) {
	switch kind {
	case vehicleBlock:
		r.readVehicle(vehicleSupply)
		r.readGear(r.Number(1), 0xfe)
		r.read("", vehicleDrive...)
	case motorsBlock:
		r.readEach("motor.", func(prefix string) { r.read(prefix, motor...) })
	case fuelCellBlock:
		r.read("fuelCell.", fuelCellSupply...)
		r.readSeries("fuelCell.", celsius("tempsC"), r.items(2))
		r.read("fuelCell.", fuelCellHydrogen...)
	case engineBlock:
		r.read("engine.", engine...)
	case positionBlock:
		r.readPosition(r.Number(1), geo.WGS84)
	case extremesBlock:
		r.read("", extremes...)
	case alarmsBlock:
		r.readAlarms(alarms)
	case cellsBlock:
		r.readEach("pack.", r.readCells)
	case probesBlock:
		r.readEach("pack.", r.readProbes)
	default:
		return r.skipVendorBlock(kind)
	}
	return true
}

func (r *report) skipVendorBlock(kind int) (known bool) {
	if kind < firstVendorBlock || kind > lastVendorBlock {
		return false
	}
	// Some vendors leave out the length. What then overruns is theirs, and no fault of the blocks before.
	r.Take(r.Number(2))
	r.Err = nil
	return true
}

// value reads a field. All ones means that it is invalid, and one less that it is abnormal.
func (r *report) value(f field) (value float64, valid bool) {
	raw := r.Number(f.size)
	return (float64(raw) - f.zero) / f.perUnit, r.Err == nil && raw < 1<<(8*f.size)-2
}

// items reads how many items follow. None follow a count that is invalid or abnormal.
func (r *report) items(size int) int {
	if n, valid := r.value(count("", size)); valid {
		return int(n)
	}
	return 0
}

func (r *report) note(name string, value any) {
	if r.metrics.Len() < gateway.MaxMetrics {
		r.metrics.Add(name, point.ValueOf(value))
	}
}

func (r *report) read(prefix string, fields ...field) {
	for _, f := range fields {
		if value, valid := r.value(f); valid {
			r.note(prefix+f.name, value)
		}
	}
}

// readEach reads a count, and then as many items, each of which begins with its own number.
func (r *report) readEach(noun string, read func(prefix string)) {
	for n := r.items(1); n > 0 && r.Err == nil; n-- {
		read(noun + strconv.Itoa(r.Number(1)) + ".")
	}
}

// readSeries makes one text of many values, with a dash for each that is not valid.
func (r *report) readSeries(prefix string, f field, n int) {
	var series []byte
	for ; n > 0 && r.Err == nil; n-- {
		value, valid := r.value(f)
		switch {
		case len(series) > gateway.MaxValueBytes-len("65535 "):
		case valid:
			series = append(strconv.AppendInt(series, int64(value), 10), ' ')
		default:
			series = append(series, "- "...)
		}
	}
	if len(series) > 0 {
		r.note(prefix+f.name, string(series[:len(series)-1]))
	}
}

// readVehicle reads what comes before the gear.
func (r *report) readVehicle(supply []field) {
	r.read("", vehicleModes...)
	if speed, valid := r.value(field{size: 2, perUnit: 36}); valid {
		r.Set(point.Speed, speed)
	}
	if hectometres, valid := r.value(count("", 4)); valid {
		r.Set(point.Odometer, 100*hectometres)
	}
	r.read("", supply...)
	if charge := r.Number(1); charge <= 100 {
		r.Set(point.Battery, float64(charge))
	}
	r.read("", count("dcdcState", 1))
}

func (r *report) readGear(gear, firstInvalid int) {
	if gear < firstInvalid {
		r.note("gear", float64(gear&0x0f))
		r.note("braking", gear&0x10 != 0)
		r.note("driving", gear&0x20 != 0)
	}
}

func (r *report) readPosition(status int, crs geo.CRS) {
	lng, lat := float64(r.Number(4))/1e6, float64(r.Number(4))/1e6
	if status&westBit != 0 {
		lng = -lng
	}
	if status&southBit != 0 {
		lat = -lat
	}
	// Without a fix, a vehicle repeats its last good position.
	if status&noFixBit == 0 {
		gateway.Dialect{CRS: crs}.Place(&r.Point, lng, lat)
	}
}

func (r *report) readAlarms(names []gateway.Alarm) {
	r.EventType = point.Normal
	if level, valid := r.value(count("", 1)); valid {
		if r.note("alarmLevel", level); level > 0 {
			r.EventType = "FAULT"
		}
	}
	if bits, valid := r.value(count("", 4)); valid {
		r.note("alarmBits", bits)
		if name := gateway.EventType(names, uint32(bits)); name != point.Normal {
			r.EventType = name
		}
	}
	// An empty list is noted too, or the latest state would show a fault for ever.
	for _, name := range faultLists {
		var codes []byte
		for n := r.items(1); n > 0 && r.Err == nil; n-- {
			if code := r.Take(4); len(codes) <= gateway.MaxValueBytes-len("ffffffff ") {
				codes = fmt.Appendf(codes, "%x ", code)
			}
		}
		r.note(name, string(codes[:max(0, len(codes)-1)]))
	}
}

// readCells names a pack's later frames apart, since a frame holds 200 cells at most.
func (r *report) readCells(prefix string) {
	r.read(prefix, packSupply...)
	cells := count("cellsMv", 2)
	if first := r.items(2); first > 1 {
		cells.name += "From" + strconv.Itoa(first)
	}
	r.readSeries(prefix, cells, r.items(1))
}

func (r *report) readProbes(prefix string) {
	if probes, valid := r.value(count("", 2)); valid {
		r.note(prefix+"probes", probes)
		r.readSeries(prefix, celsius("tempsC"), int(probes))
	}
}
