package gb32960

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/protocols/gateway"
)

// The types of block that are new in 2025, or have a new number.
const (
	alarmsBlockOf2025      = 0x06
	cellsBlockOf2025       = 0x07
	probesBlockOf2025      = 0x08
	stacksBlock            = 0x30
	capacitorBlock         = 0x31
	capacitorExtremesBlock = 0x32
	signatureBlock         = 0xff
)

// The runs of plain fields in those blocks.
var (
	supplyOf2025 = []field{voltage, {"currentA", 2, 30_000, 10}}
	motorOf2025  = []field{count("state", 1), celsius("controllerTempC"), {"rpm", 2, 32_000, 1}, {"torqueNm", 4, 200_000, 10}, celsius("tempC")}

	fuelCellOf2025 = slices.Concat(fuelCellHydrogen[1:], []field{count("hydrogenPct", 1), celsius("dcdcTempC")})
	stack          = []field{voltage, {"currentA", 2, 0, 10}, {"hydrogenKpa", 2, 1000, 10}, {"airKpa", 2, 1000, 10}, celsius("airTempC")}

	capacitorExtremes = []field{
		count("maxCellSystem", 1), count("maxCell", 2), cellVolts("maxCellV"), count("minCellSystem", 1), count("minCell", 2), cellVolts("minCellV"),
		count("maxTempSystem", 1), count("maxTempProbe", 2), celsius("maxTempC"), count("minTempSystem", 1), count("minTempProbe", 2), celsius("minTempC"),
	}

	alarmsOf2025 = slices.Concat(
		[]gateway.Alarm{
			{Bit: 23, Name: "THERMAL_EVENT"}, {Bit: 24, Name: "HYDROGEN_LEAK"}, {Bit: 25, Name: "HYDROGEN_PRESSURE"}, {Bit: 26, Name: "HYDROGEN_TEMPERATURE"},
			{Bit: 27, Name: "STACK_HOT"}, {Bit: 21, Name: "CAPACITOR_HOT"}, {Bit: 22, Name: "CAPACITOR_OVERVOLTAGE"},
		},
		alarms,
		[]gateway.Alarm{{Bit: 20, Name: "MOTOR_OVERCURRENT"}, {Bit: 19, Name: "MOTOR_OVERSPEED"}},
	)

	datums = map[int]geo.CRS{1: geo.WGS84, 2: geo.GCJ02}
)

func (r *report) readBlockOf2025(kind int) (known bool) {
	switch kind {
	case vehicleBlock:
		r.readVehicle(supplyOf2025)
		r.readGear(r.Number(1), 0x80)
		r.read("", count("insulationKohm", 2))
	case motorsBlock:
		r.readEach("motor.", func(prefix string) { r.read(prefix, motorOf2025...) })
	case fuelCellBlock:
		r.Take(2) // the highest temperature, whose scale is not certain
		r.read("fuelCell.", fuelCellOf2025...)
	case engineBlock:
		r.read("engine.", count("rpm", 2))
	case positionBlock:
		r.readPositionOf2025()
	case alarmsBlockOf2025:
		r.readAlarms(alarmsOf2025)
		r.readAlarmLevels()
	case cellsBlockOf2025:
		r.readEach("pack.", r.readCellsOf2025)
	case probesBlockOf2025:
		r.readEach("pack.", r.readProbes)
	case stacksBlock, capacitorBlock, capacitorExtremesBlock:
		r.readUnconfirmedBlock(kind)
	case signatureBlock:
		r.Rest = nil // it ends the report, and stays in the frame
	default:
		return r.skipVendorBlock(kind)
	}
	return true
}

// readPositionOf2025 leaves out a position in a datum that has no name, since it could be far off.
func (r *report) readPositionOf2025() {
	status, datum := r.Number(1), r.Number(1)
	crs, known := datums[datum]
	if !known && status&noFixBit == 0 {
		r.note("unknownDatum", float64(datum))
		status |= noFixBit
	}
	r.readPosition(status, crs)
}

// readAlarmLevels makes one text of pairs such as 23:4, each an alarm's bit and its level.
func (r *report) readAlarmLevels() {
	var pairs []byte
	for n := r.items(1); n > 0 && r.Err == nil; n-- {
		if bit, level := r.Number(1), r.Number(1); len(pairs) <= gateway.MaxValueBytes-len("255:255 ") {
			pairs = fmt.Appendf(pairs, "%d:%d ", bit, level)
		}
	}
	r.note("alarmLevels", string(pairs[:max(0, len(pairs)-1)]))
}

func (r *report) readCellsOf2025(prefix string) {
	r.read(prefix, supplyOf2025...)
	if cells, valid := r.value(count("", 2)); valid {
		r.note(prefix+"cells", cells)
		r.readSeries(prefix, count("cellsMv", 2), int(cells))
	}
}

// readUnconfirmedBlock reads one whose layout no captured frame confirms. If it overruns, the blocks before it still count.
func (r *report) readUnconfirmedBlock(kind int) {
	switch kind {
	case stacksBlock:
		r.readEach("stack.", func(prefix string) {
			r.read(prefix, stack...)
			r.readProbes(prefix)
		})
	case capacitorBlock:
		prefix := "capacitor." + strconv.Itoa(r.Number(1)) + "."
		r.readCellsOf2025(prefix)
		r.readProbes(prefix)
	default:
		r.read("capacitor.", capacitorExtremes...)
	}
	r.Err = nil
}
