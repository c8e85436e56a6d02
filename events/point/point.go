// Package point defines a device's report, and its binary and JSON forms.
package point

import (
	"cmp"
	"math"

	"github.com/cespare/xxhash/v2"
)

// The bounds of a point, whatever brings it.
const (
	MinHeightM = -12_000
	MaxHeightM = 100_000
	// EarliestTime is in 1973. Epoch seconds stay below it for millennia.
	EarliestTime = 1e11
)

// Normal is the event type of a point that raises no alarm.
const Normal = "NORMAL"

// Point is one report of one device. Times are epoch milliseconds.
type Point struct {
	Time     int64 // orders the track
	Stated   int64 // as the device gave it; differs from Time under Future and Rollover
	Received int64
	Sender   string // not stored; see Attribute

	Present  Readings
	Flags    Flags
	Alt      Reading // which height is the point's alt, or 0 for none
	Protocol Protocol
	Values   [ReadingCount]int64

	EventID, EventType, Source string
	Metrics                    Metrics

	// Frame is the bytes that the device sent. Only the log keeps it. Of a frame's many points, one holds it.
	Frame string
}

// Attribute sets the point's sender, given the actor of its request. A sender is the authenticated caller or else
// the protocol's link. A point cannot choose its sender, and the log holds all that is needed to work it out.
func (p *Point) Attribute(actor string) {
	switch {
	case p.Protocol == HTTP || p.Protocol == File:
		p.Sender = actor
	case p.Protocol == GB32960 && p.Source != p.Protocol.String():
		p.Sender = linkNames[GB32960] + "/" + p.Source // the server sets it, from the platform's login
	default:
		p.Sender = linkNames[p.Protocol]
	}
}

// linkNames are the protocols as senders. No user's id starts with @.
var linkNames = func() (names [ProtocolCount]string) {
	for protocol := range ProtocolCount {
		names[protocol] = "@" + protocol.String()
	}
	return names
}()

// Has reports whether the point carries a reading.
func (p *Point) Has(r Reading) bool { return p.Present&(1<<r) != 0 }

// Reported is the readings that the device itself has given.
func (p *Point) Reported() Readings {
	if p.Flags&DerivedAGL != 0 {
		return p.Present &^ (Derived | 1<<HeightAGL)
	}
	return p.Present &^ Derived
}

// DropDerived leaves only the readings that the device has given.
func (p *Point) DropDerived() {
	for left := p.Present &^ p.Reported(); left != 0; {
		p.Unset(left.Next())
	}
	p.Flags &^= DerivedAGL
}

// StatesCourse reports whether the point has a speed, and a heading that is more than where the device's nose points.
func (p *Point) StatesCourse() bool {
	const turn = 36000
	return p.Has(Speed) && p.Has(Heading) && (!p.Has(Yaw) || (p.Values[Yaw]+turn)%turn != p.Values[Heading])
}

// Positioned reports whether the point has a place.
func (p *Point) Positioned() bool { return p.Has(Lng) }

// Get returns a reading that the point has, in its unit.
func (p *Point) Get(r Reading) float64 { return float64(p.Values[r]) / readings[r].perUnit }

// Set stores a reading, rounded to its resolution.
func (p *Point) Set(r Reading, value float64) {
	p.SetExact(r, int64(math.Round(value*readings[r].perUnit)))
}

// SetExact stores a reading that is already in steps of its resolution.
func (p *Point) SetExact(r Reading, steps int64) {
	p.Present |= 1 << r
	p.Values[r] = steps
}

// Unset removes a reading.
func (p *Point) Unset(r Reading) {
	p.Present &^= 1 << r
	p.Values[r] = 0
}

// ChooseAlt makes one of a point's heights its alt, unless it has one: the preferred one, or else the first.
func (p *Point) ChooseAlt(preferred Reading) {
	heights := p.Present & Heights
	if p.Alt != 0 || heights == 0 {
		return
	}
	if p.Alt = preferred; p.Alt == 0 || !p.Has(p.Alt) {
		p.Alt = heights.Next()
	}
}

// Identity is equal for two points of a device exactly when one is a copy of the other.
type Identity struct {
	stated          int64
	eventID, source string
	seq             int64
	readings        uint64
}

// Identity is the stated time, plus the event id, else the sequence number in its source, else the readings.
func (p *Point) Identity() Identity {
	switch {
	case p.EventID != "":
		return Identity{stated: p.Stated, eventID: p.EventID}
	case p.Has(Seq):
		return Identity{stated: p.Stated, source: p.Source, seq: p.Values[Seq]}
	}
	bare := Point{Present: p.Reported(), Values: p.Values, EventType: p.EventType, Metrics: p.Metrics}
	var room [128]byte
	codec := Codec{ListsMetrics: true} // the hash orders points of one time, so it stays as it has been
	return Identity{stated: p.Stated, readings: xxhash.Sum64(codec.Append(room[:0], &bare))}
}

// Size is about how many bytes the point takes in an event, at most.
func (p *Point) Size() int {
	const readingsBytes = 64
	return readingsBytes + len(p.EventID) + len(p.EventType) + len(p.Source) + p.Metrics.size() + len(p.Frame)
}

// Compare gives the order of a track: by time, then by identity, then by sender.
func Compare(a, b *Point) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	x, y := a.Identity(), b.Identity()
	return cmp.Or(cmp.Compare(x.stated, y.stated), cmp.Compare(x.eventID, y.eventID),
		cmp.Compare(x.seq, y.seq), cmp.Compare(x.source, y.source), cmp.Compare(x.readings, y.readings), cmp.Compare(a.Sender, b.Sender))
}
