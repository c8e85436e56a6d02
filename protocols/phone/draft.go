// Package phone takes the reports of tracking apps: the OsmAnd protocol, in each form that Traccar Client has sent, and OwnTracks.
package phone

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-faster/jx"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/formats/pointjson"
)

// Report is what one message says.
type Report struct {
	// Flaw is why the point lacks a reading that was sent. An app that is refused sends the same report for ever, and none after it.
	Flaw error

	point point.Point
	claim intake.Claim
}

// Point returns the report of a device. Apps do not name their heights' datum, which is never the ground or the take-off point.
func (r *Report) Point(altRef events.Datum) *point.Point {
	if altRef != events.WGS84 {
		altRef = events.AMSL
	}
	if r.claim.HasAlt {
		r.claim.SetAlt(&r.point, altRef)
	}
	return &r.point
}

// draft translates an app's fields into our own JSON. So a point has the same ranges and limits, however it comes.
type draft struct {
	json jx.Writer

	id, topic string
	kind      string // of an OwnTracks message
	time      string
	stale     bool // the fix is older than the time says
	stated    bool // something besides the id

	leaves []leaf
	parsed intake.Batch
}

var drafts = sync.Pool{New: func() any { return new(draft) }}

func newDraft() *draft {
	d := drafts.Get().(*draft)
	d.json.RawStr("{")
	return d
}

func (d *draft) release() {
	clear(d.leaves)
	d.parsed.Reset()
	*d = draft{json: jx.Writer{Buf: d.json.Buf[:0]}, leaves: d.leaves[:0], parsed: d.parsed}
	drafts.Put(d)
}

// field puts one of an app's values, as text, where it belongs.
type field func(d *draft, value string)

func ignored(*draft, string) {}

func setID(d *draft, id string)     { d.id = id }
func setTime(d *draft, when string) { d.time, d.stated = when, true }

// write adds a member whose value is JSON already, or else text.
func (d *draft) write(name, value string, isJSON bool) {
	d.stated = true
	if d.json.FieldStart(name); isJSON {
		d.json.RawStr(value)
	} else {
		d.json.Str(value)
	}
	d.json.Comma()
}

// number is a field in some multiple of our unit. What is no number stays text, to be refused as such.
func number(name string, factor float64) field {
	return func(d *draft, value string) {
		if factor == 1 && isPlainNumber(value) {
			d.write(name, value, true)
			return
		}
		n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if n *= factor; err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			d.write(name, value, false)
			return
		}
		var room [32]byte
		d.write(name, string(strconv.AppendFloat(room[:0], n, 'g', 10, 64)), true)
	}
}

// isPlainNumber is false for the likes of 007 and 1e5, which may well be names.
func isPlainNumber(text string) bool {
	whole, fraction, dotted := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return isDigits(whole) && (whole[0] != '0' || len(whole) == 1) && len(whole) <= 15 && (!dotted || isDigits(fraction))
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
}

func flag(name string) field {
	return func(d *draft, value string) {
		if is, err := strconv.ParseBool(value); err == nil {
			d.write(name, strconv.FormatBool(is), true)
		} else {
			d.write(name, value, false)
		}
	}
}

func text(name string) field { return func(d *draft, value string) { d.write(name, value, false) } }

func setAlarm(d *draft, alarm string) { d.write("eventType", strings.ToUpper(alarm), false) }

// setAccuracy leaves out a zero, which apps send when they have no figure.
func setAccuracy(d *draft, metres string) {
	if strings.Trim(metres, "0.") != "" {
		accuracy(d, metres)
	}
}

var (
	longitude, latitude, altitude = number("lng", 1), number("lat", 1), number("alt", 1)
	heading, battery, accuracy    = number("heading", 1), number("battery", 1), number("accuracy", 1)
)

// addMetric keeps a field that has no meaning here. Inside "metrics", no name can pass for one of a point's own.
func (d *draft) addMetric(name, value string, isJSON bool) {
	d.json.RawStr(`"metrics":{`)
	d.write(name, value, isJSON)
	d.json.Buf[len(d.json.Buf)-1] = '}'
	d.json.Comma()
}

// finish makes the report. Without a time of its own, it gets the time now.
func (d *draft) finish(protocol point.Protocol, frame string, now time.Time) (r Report, err error) {
	stated, err := readTime(d.time, now)
	if err != nil {
		return r, err
	}
	if stated < point.EarliestTime {
		stated, d.stale, r.Flaw = now.UnixMilli(), true, errClock
	}
	if d.stale {
		d.json.RawStr(`"fix":false,`)
	}
	d.json.RawStr(`"ts":`)
	d.json.Int64(stated)
	d.json.RawStr("}")

	dropped, err := pointjson.Read(d.json.Buf, pointjson.Options{Salvage: true}, &d.parsed)
	if err != nil {
		return r, err
	} else if rejected := d.parsed.Rejected(); len(rejected) > 0 {
		return r, rejected[0].Refusal
	} else if dropped != nil {
		r.Flaw = cmp.Or(r.Flaw, fmt.Errorf("kept without a reading: %w", dropped))
	}
	for p, claim := range d.parsed.All() {
		r.point, r.claim = *p, *claim
	}
	r.point.Source, r.point.Frame = protocol.String(), withoutID(frame)
	if protocol == point.OsmAnd {
		r.point.EventType = cmp.Or(r.point.EventType, point.Normal) // or the latest state would show an alarm for ever
	}
	if d.stale {
		r.claim.HasAlt = false
		r.point.Unset(point.Speed)
		r.point.Unset(point.Heading)
	}
	return r, nil
}
