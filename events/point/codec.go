package point

import "github.com/skyledger/skyledger/internal/wire"

// The bits of a point's header. They are stored, and never move. Later readings and flags lie
// above all the rest, so that they cost nothing in a point that has none of them.
const (
	firstReadings = 15 // bits 0 to 14 are readings 0 to 14
	flagsShift    = 15 // bits 15 to 22 are flags 0 to 7
	firstFlags    = 8
	altShift      = 23 // bits 23 to 25 are the number of the height that is the point's alt
	altBits       = 3

	hasNormal    = 1 << 26
	hasEventType = 1 << 27
	hasEventID   = 1 << 28
	hasSource    = 1 << 29
	hasStated    = 1 << 30
	hasListed    = 1 << 31 // metrics, in the form of release 0.1.0
	hasProtocol  = 1 << 32
	hasFrame     = 1 << 33

	laterReadingsShift = 34 // bits 34 to 49 are readings 15 to 30
	laterReadings      = 16
	laterFlagsShift    = 50 // bits 50 to 57 are flags 8 to 15

	hasMetrics = 1 << 58 // the bits above are free

	// knownBits are those that this release can read.
	knownBits = 1<<laterReadingsShift - 1 | hasMetrics |
		(1<<ReadingCount-1)>>firstReadings<<laterReadingsShift | uint64(knownFlags)>>firstFlags<<laterFlagsShift
)

// Codec encodes or decodes a run of one device's points, each as its difference from the last.
// Receipt times are left to the caller.
type Codec struct {
	Time       int64 // set it before the first point, to a time that both sides know
	DropFrames bool
	// ListsMetrics has metrics written as release 0.1.0 did. Reading that form sets it, so that the same bytes can be written again.
	ListsMetrics bool

	header uint64
	names  *nameList // of the last point that had metrics
	values [ReadingCount]int64
}

// Append adds p to the run in buf.
func (c *Codec) Append(buf []byte, p *Point) []byte {
	header := headerOf(p)
	if c.ListsMetrics && header&hasMetrics != 0 {
		header ^= hasMetrics | hasListed
	}
	buf = wire.AppendInt(wire.AppendUint(buf, header^c.header), p.Time-c.Time)
	c.header, c.Time = header, p.Time
	for left := p.Present; left != 0; {
		r := left.Next()
		buf = wire.AppendInt(buf, p.Values[r]-c.values[r])
		c.values[r] = p.Values[r]
	}
	if header < hasEventType {
		return buf
	}
	if header&hasEventType != 0 {
		buf = wire.AppendField(buf, p.EventType)
	}
	if header&hasEventID != 0 {
		buf = wire.AppendField(buf, p.EventID)
	}
	if header&hasSource != 0 {
		buf = wire.AppendField(buf, p.Source)
	}
	if header&hasStated != 0 {
		buf = wire.AppendInt(buf, p.Stated-p.Time)
	}
	if header&hasMetrics != 0 {
		buf = c.AppendMetrics(buf, p.Metrics)
	} else if header&hasListed != 0 {
		buf = appendListed(buf, p.Metrics)
	}
	if header&hasProtocol != 0 {
		buf = append(buf, byte(p.Protocol))
	}
	if header&hasFrame != 0 {
		buf = wire.AppendField(buf, p.Frame)
	}
	return buf
}

// Read overwrites p with the next point of the run.
func (c *Codec) Read(in *wire.Reader, p *Point) {
	c.header ^= in.Uint()
	c.Time += in.Int()
	if c.header&^knownBits != 0 {
		in.FailWith(wire.ErrNewer)
		c.header = 0
	}
	header, source, metrics := c.header, p.Source, p.Metrics
	*p = Point{
		Time:    c.Time,
		Stated:  c.Time,
		Present: readingsIn(header),
		Flags:   FlagsIn(header),
		Alt:     Reading(header >> altShift & (1<<altBits - 1)),
	}
	if p.Alt == Lat || p.Alt > HeightWGS84 {
		in.Fail()
	}
	for left := p.Present; left != 0; {
		r := left.Next()
		c.values[r] += in.Int()
		p.Values[r] = c.values[r]
	}
	if header&hasNormal != 0 {
		p.EventType = Normal
	}
	if header&hasEventType != 0 {
		p.EventType = in.Text()
	}
	if header&hasEventID != 0 {
		p.EventID = in.Text()
	}
	if header&hasSource != 0 {
		p.Source = in.TextLike(source)
	}
	if header&hasStated != 0 {
		p.Stated += in.Int()
	}
	if header&hasMetrics != 0 {
		p.Metrics = c.ReadMetrics(in, metrics)
	} else if header&hasListed != 0 {
		p.Metrics, c.ListsMetrics = readListed(in), true
	}
	if header&hasProtocol != 0 {
		if protocol := in.Uint(); protocol < uint64(ProtocolCount) {
			p.Protocol = Protocol(protocol)
		} else {
			in.FailWith(wire.ErrNewer)
		}
	}
	if header&hasFrame != 0 {
		if frame := in.Field(); !c.DropFrames {
			p.Frame = string(frame)
		}
	}
}

// Original reports whether release 0.1.0 knows the point's readings, flags and protocol.
func (p *Point) Original() bool {
	return p.Present>>firstReadings == 0 && p.Flags&knownFlags>>firstFlags == 0 && p.Protocol <= GB32960
}

func readingsIn(header uint64) Readings {
	return Readings(header&(1<<firstReadings-1) | header>>laterReadingsShift&(1<<laterReadings-1)<<firstReadings)
}

// FlagsIn returns those of a header, which is the first number of a run.
func FlagsIn(header uint64) Flags {
	return Flags(header>>flagsShift&(1<<firstFlags-1) | header>>laterFlagsShift<<firstFlags)
}

func headerOf(p *Point) uint64 {
	present, flags := uint64(p.Present), uint64(p.Flags)
	header := present&(1<<firstReadings-1) | flags&(1<<firstFlags-1)<<flagsShift | uint64(p.Alt)<<altShift |
		present>>firstReadings<<laterReadingsShift | flags>>firstFlags<<laterFlagsShift
	if p.EventType == Normal {
		header |= hasNormal
	} else if p.EventType != "" {
		header |= hasEventType
	}
	if p.EventID != "" {
		header |= hasEventID
	}
	if p.Source != "" {
		header |= hasSource
	}
	if p.Stated != p.Time {
		header |= hasStated
	}
	if p.Metrics.Len() > 0 {
		header |= hasMetrics
	}
	if p.Protocol != HTTP {
		header |= hasProtocol
	}
	if p.Frame != "" {
		header |= hasFrame
	}
	return header
}
