package point

import (
	"encoding/hex"
	"strconv"

	"github.com/go-faster/jx"
)

// MarshalJSON writes the point as auditors see it: with its frame, in hex.
func (p *Point) MarshalJSON() ([]byte, error) {
	return append(appendText(p.AppendFields([]byte{'{'}), "frame", hex.EncodeToString([]byte(p.Frame))), '}'), nil
}

// AppendFields appends the members of the point's JSON object, without its braces.
// Tracks write thousands of points a request, which is too many for reflection.
func (p *Point) AppendFields(buf []byte) []byte {
	buf = strconv.AppendInt(append(buf, `"ts":`...), p.Time, 10)
	buf = p.appendReadings(buf, topLevel)
	if p.Alt != 0 {
		buf = appendDecimal(appendName(buf, "alt"), p.Values[p.Alt], uint64(readings[p.Alt].perUnit))
		buf = appendText(buf, "altRef", p.Alt.String())
	}
	if p.Present&Heights&^(1<<p.Alt) != 0 {
		buf = append(p.appendReadings(append(appendName(buf, "heights"), '{'), Heights), '}')
	}
	if p.Present&attitude != 0 {
		buf = append(p.appendReadings(append(appendName(buf, "attitude"), '{'), attitude), '}')
	}
	if p.Flags&(InAir|OnGround) != 0 {
		buf = strconv.AppendBool(appendName(buf, "airborne"), p.Flags&InAir != 0)
	}
	buf = appendText(buf, "eventId", p.EventID)
	buf = appendText(buf, "eventType", p.EventType)
	buf = appendText(buf, "source", p.Source)
	if p.Protocol != HTTP {
		buf = appendText(buf, "protocol", p.Protocol.String())
	}
	if p.Stated != p.Time {
		buf = strconv.AppendInt(appendName(buf, "statedTs"), p.Stated, 10)
	}
	return p.appendMetricsJSON(p.appendFlags(buf))
}

func (p *Point) appendReadings(buf []byte, wanted Readings) []byte {
	for left := p.Present & wanted; left != 0; {
		r := left.Next()
		buf = appendDecimal(appendName(buf, readings[r].name), p.Values[r], uint64(readings[r].perUnit))
	}
	return buf
}

func (p *Point) appendFlags(buf []byte) []byte {
	if p.Flags&^(InAir|OnGround|DerivedAGL) == 0 {
		return buf
	}
	buf = appendName(buf, "flags")
	separator := byte('[')
	for _, f := range flagNames {
		if p.Flags&f.flag != 0 {
			buf = append(append(append(buf, separator, '"'), f.name...), '"')
			separator = ','
		}
	}
	return append(buf, ']')
}

func (p *Point) appendMetricsJSON(buf []byte) []byte {
	if p.Metrics.Len() == 0 {
		return buf
	}
	out := jx.Writer{Buf: appendName(buf, "metrics")}
	separator := byte('{')
	for name, value := range p.Metrics.All() {
		out.Buf = append(out.Buf, separator)
		separator = ','
		out.FieldStart(name)
		if number, is := value.Number(); is {
			out.Float64(number)
		} else if value.kind == kindText {
			out.Str(value.text)
		} else {
			out.Bool(value.kind == kindTrue)
		}
	}
	return append(out.Buf, '}')
}

func appendName(buf []byte, name string) []byte {
	if buf[len(buf)-1] != '{' {
		buf = append(buf, ',')
	}
	return append(append(append(buf, '"'), name...), '"', ':')
}

func appendText(buf []byte, name, text string) []byte {
	if text == "" {
		return buf
	}
	out := jx.Writer{Buf: appendName(buf, name)}
	out.Str(text)
	return out.Buf
}

// appendDecimal writes steps/perUnit exactly, without trailing zeros.
func appendDecimal(buf []byte, steps int64, perUnit uint64) []byte {
	size := uint64(steps)
	if steps < 0 {
		buf, size = append(buf, '-'), -size
	}
	buf = strconv.AppendUint(buf, size/perUnit, 10)
	fraction := size % perUnit
	if fraction == 0 {
		return buf
	}
	// Adding perUnit keeps the leading zeros; the point then takes the place of its 1.
	point := len(buf)
	buf = strconv.AppendUint(buf, perUnit+fraction, 10)
	buf[point] = '.'
	for buf[len(buf)-1] == '0' {
		buf = buf[:len(buf)-1]
	}
	return buf
}
