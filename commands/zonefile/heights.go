package zonefile

import (
	"cmp"
	"math"
	"strconv"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// unlimited is what publishers write for no ceiling.
const unlimited = 99999

var (
	metresPer = map[string]float64{"M": 1, "FT": 0.3048}
	datums    = map[string]events.Datum{"AGL": events.AGL, "AMSL": events.AMSL, "WGS84": events.WGS84}
)

// limits are the heights of a volume, as ED-318 names them.
type limits struct{ Lower, Upper, LowerReference, UpperReference, UOM text }

func (z *zone) bandOf(l *limits) (band events.Band, err error) {
	if l == nil {
		return band, nil
	}
	if band.Floor, err = z.heightOf("lower limit", l.Lower, l.LowerReference, l.UOM); err != nil {
		return band, err
	}
	if band.Ceiling, err = z.heightOf("upper limit", l.Upper, l.UpperReference, l.UOM); err != nil {
		return band, err
	}
	if band.Ceiling != nil && band.Ceiling.M == 0 {
		z.warn("its upper limit is 0, which was read as no ceiling")
		band.Ceiling = nil
	}
	return band, nil
}

// heightOf returns nil for a limit that is open.
func (z *zone) heightOf(field string, value, reference, unit text) (*events.Height, error) {
	switch value.word() {
	case "", "GND", "SFC", "UNL":
		return nil, nil
	}
	amount, err := value.number(field)
	// Spain leaves the unit empty, and means metres.
	scale, datum := metresPer[cmp.Or(unit.word(), "M")], datums[reference.word()]
	switch {
	case err != nil || amount >= unlimited:
		return nil, err
	case scale == 0:
		return nil, domain.InvalidField(field, "its unit, %.40q, is neither m nor ft", unit)
	case datum == "":
		z.warn("its %s is not above AGL, AMSL or WGS84, and was left open", field)
		return nil, nil
	case unit == "" && amount != 0:
		z.warn("its %s has no unit, and was read as %v metres", field, amount)
	}
	return &events.Height{M: math.Round(amount*scale*1e4) / 1e4, Ref: datum}, nil
}

func (t text) number(field string) (float64, error) {
	n, err := strconv.ParseFloat(string(t), 64)
	if err != nil || math.IsNaN(n) || math.Abs(n) > math.MaxInt32 {
		return 0, domain.InvalidField(field, "%.40q is not a distance, such as 120.5", t)
	}
	return n, nil
}
