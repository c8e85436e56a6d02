package pointjson

import (
	"math"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/skyledger/skyledger/commands/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
)

const maxSpeed = 10_000

// reader reads one point after another. Its methods return only syntax errors, which end the body.
// A wrong value is noted as the point's fault, and reading goes on.
type reader struct {
	in    *jx.Decoder
	batch *intake.Batch
	draft
}

// draft is the point being read, with what cannot be applied until all its fields are in.
type draft struct {
	point *events.Point
	claim *intake.Claim
	fault *domain.Refusal

	crs      geo.CRS
	altRef   events.Datum
	noFix    bool
	timeRank int
}

func (r *reader) readFields() error {
	r.draft = draft{}
	r.point, r.claim = r.batch.Add()
	if r.in.Next() != jx.Object {
		r.fault = domain.Refuse(domain.Invalid, "invalid_point", "a point must be a JSON object")
		return r.in.Skip()
	}
	return r.in.ObjBytes(r.readField)
}

func (r *reader) readField(_ *jx.Decoder, name []byte) error {
	if r.in.Next() == jx.Null {
		return r.in.Null()
	}
	switch string(name) {
	case "deviceId", "droneId", "vehicleId":
		return r.readDeviceID(name)
	case "ts":
		return r.readTime(name, 3)
	case "eventTime":
		return r.readTime(name, 2)
	case "timestamp":
		return r.readTime(name, 1)
	case "lng":
		return r.readReading(name, events.Lng, -180, 180)
	case "lat":
		return r.readReading(name, events.Lat, -90, 90)
	case "loc":
		return r.readLoc(name)
	case "crs":
		return r.readCRS(name)
	case "fix":
		fix, err := r.flag(name)
		r.noFix = !fix
		return err
	case "alt":
		alt, err := r.number(name, events.MinHeightM, events.MaxHeightM)
		r.claim.Alt, r.claim.HasAlt = alt, true
		return err
	case "altRef":
		text, err := r.text(name)
		r.altRef = events.Datum(text)
		return err
	case "heights":
		return r.readGroup(name, events.HeightTakeoff, events.HeightWGS84, events.MinHeightM, events.MaxHeightM)
	case "attitude":
		return r.readGroup(name, events.Yaw, events.Roll, -360, 360)
	case "speed":
		return r.readReading(name, events.Speed, 0, maxSpeed)
	case "speedKph":
		kph, err := r.number(name, 0, maxSpeed*3.6)
		r.point.Set(events.Speed, kph/3.6)
		return err
	case "heading", "direction":
		degrees, err := r.number(name, -360, 360)
		r.point.SetExact(events.Heading, int64(math.Round(degrees*100+36000))%36000)
		return err
	case "battery":
		return r.readReading(name, events.Battery, 0, 100)
	case "odometerM":
		return r.readReading(name, events.Odometer, 0, 1e12)
	case "seq", "sequence":
		return r.readSeq(name)
	case "airborne":
		airborne, err := r.flag(name)
		if r.point.SetExact(events.SaysAirborne, 0); airborne {
			r.point.SetExact(events.SaysAirborne, 1)
		}
		return err
	case "eventId", "messageId":
		return r.readLabel(name, &r.point.EventID)
	case "eventType":
		return r.readLabel(name, &r.point.EventType)
	case "source":
		return r.readLabel(name, &r.point.Source)
	case "metrics":
		return r.readMetrics(name)
	}
	// A position that passed for a metric would be checked against no fence.
	switch strings.ToLower(string(name)) {
	case "lng", "lon", "longitude":
		return r.readReading(name, events.Lng, -180, 180)
	case "lat", "latitude":
		return r.readReading(name, events.Lat, -90, 90)
	}
	return r.readExtra(string(name), 0)
}

// finish applies what had to wait, and rejects the point if anything is wrong with it.
func (r *reader) finish() {
	p := r.point
	switch {
	case p.Stated == 0:
		r.blame("ts", "is required")
	case p.Has(events.Lng) && !p.Has(events.Lat):
		r.blame("lat", "is required with lng")
	case p.Has(events.Lat) && !p.Has(events.Lng):
		r.blame("lng", "is required with lat")
	}
	r.settlePosition()
	r.settleAlt()
	if p.EventType != events.Normal && strings.EqualFold(p.EventType, events.Normal) {
		p.EventType = events.Normal
	}
	if len(p.Metrics) > 1 {
		slices.SortStableFunc(p.Metrics, func(a, b events.Metric) int { return strings.Compare(a.Name, b.Name) })
		p.Metrics = slices.CompactFunc(p.Metrics, func(a, b events.Metric) bool {
			if a.Name == b.Name && a.Value != b.Value {
				r.blame("metrics."+a.Name, "is given twice, with different values")
			}
			return a.Name == b.Name
		})
	}
	if r.fault != nil {
		r.batch.RejectLast(r.fault)
	}
}

func (r *reader) settlePosition() {
	switch p := r.point; {
	case r.noFix:
		p.Unset(events.Lng)
		p.Unset(events.Lat)
	case r.crs != "" && (p.Values[events.Lng] != 0 || p.Values[events.Lat] != 0):
		lng, lat := r.crs.ToWGS84(p.Get(events.Lng), p.Get(events.Lat))
		p.Set(events.Lng, lng)
		p.Set(events.Lat, lat)
	}
}

func (r *reader) settleAlt() {
	if r.altRef == "" {
		return
	}
	reading, known := r.altRef.Reading()
	if !known {
		r.blame("altRef", "must be agl, amsl, wgs84 or takeoff")
	} else if r.claim.HasAlt {
		r.point.Alt, r.claim.HasAlt = reading, false
		r.point.Set(reading, r.claim.Alt)
	}
}

// blame keeps the point's first fault.
func (r *reader) blame(field, format string, args ...any) {
	if r.fault == nil {
		r.fault = domain.InvalidField(field, format, args...)
	}
}
