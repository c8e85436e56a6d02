package pointjson

import (
	"bytes"
	"cmp"
	"math"
	"strings"

	"github.com/go-faster/jx"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// reader reads one point after another. Its methods return only syntax errors, which end the body.
// A wrong value is noted as the point's fault, and reading goes on.
type reader struct {
	in      scanner
	batch   *intake.Batch
	metrics *point.MetricsBuilder // of the point being read
	Options
	draft

	dropped *domain.Refusal // the first fault that was salvaged
}

// draft is the point being read, with what cannot be applied until all its fields are in.
type draft struct {
	point *point.Point
	claim *intake.Claim
	fault *domain.Refusal

	placeFault *domain.Refusal // counts only if the point claims a fix
	field      fieldKind       // of the field being read
	faults     int

	deviceID, vehicleID []byte
	standIn             standIn

	crs        geo.CRS
	altRef     events.Datum
	noFix      bool
	noAltitude bool // a phone has marked its altitude as invalid
	timeRank   int
}

// fieldKind decides what a fault in a field costs.
type fieldKind uint8

const (
	essential fieldKind = iota // it says whose point this is, or when
	place
	optional
)

func (r *reader) readFields() error {
	r.draft = draft{}
	r.metrics.Reset()
	r.point, r.claim = r.batch.Add()
	if r.in.next() != jx.Object {
		r.fault = domain.Refuse(domain.Invalid, "invalid_point", "a point must be a JSON object")
		return r.in.skip()
	}
	return r.in.object(r.readField)
}

func (r *reader) readField(name []byte) error {
	if r.in.next() == jx.Null {
		return r.in.skip()
	}
	if r.field = essential; r.Traffic {
		switch string(name) {
		case "aircraftId":
			return r.readID(name, &r.vehicleID)
		case "crewed":
			crewed, _, err := r.flag(name)
			if crewed {
				r.point.Flags |= point.Crewed
			}
			return err
		}
	}
	switch string(name) {
	case "deviceId":
		return r.readID(name, &r.deviceID)
	case "droneId", "vehicleId":
		return r.readID(name, &r.vehicleID)
	case "tenantId":
		return r.readTenant(name)
	case "ts":
		return r.readTime(name, 3)
	case "eventTime":
		return r.readTime(name, 2)
	case "timestamp":
		return r.readTime(name, 1)
	case "lng":
		return r.readCoordinate(name, point.Lng, &longitudes)
	case "lat":
		return r.readCoordinate(name, point.Lat, &latitudes)
	case "loc":
		return r.readLoc(name)
	case "crs":
		return r.readCRS(name)
	case "fix":
		fix, _, err := r.flag(name)
		r.noFix = !fix
		return err
	case "altRef":
		text, err := r.text(name)
		r.altRef = events.Datum(text)
		return err
	case "seq", "sequence":
		return r.readSeq(name)
	case "eventId", "messageId":
		return r.readLabel(name, &r.point.EventID)
	case "eventType":
		return r.readLabel(name, &r.point.EventType)
	case "source":
		return r.readLabel(name, &r.point.Source)
	}
	r.field = optional
	return r.readOptional(name)
}

func (r *reader) readOptional(name []byte) error {
	switch string(name) {
	case "alt":
		var err error
		r.claim.Alt, r.claim.HasAlt, err = r.number(name, &heights)
		return err
	case "heights":
		return r.readGroup(name, point.HeightTakeoff, point.HeightWGS84, &heights)
	case "attitude":
		return r.readGroup(name, point.Yaw, point.Roll, &angles)
	case "speedKph":
		kph, known, err := r.number(name, &speedsKph)
		if known {
			r.point.Set(point.Speed, kph/3.6)
		}
		return err
	case "heading", "direction":
		degrees, known, err := r.number(name, &headings)
		if known {
			r.point.SetExact(point.Heading, int64(math.Round(degrees*100+36000))%36000)
		}
		return err
	case "airborne":
		airborne, known, err := r.flag(name)
		if airborne {
			r.point.SetExact(point.SaysAirborne, 1)
		} else if known {
			r.point.SetExact(point.SaysAirborne, 0)
		}
		return err
	case "metrics":
		return r.readMetrics(name)
	}
	for i := range plainReadings {
		if plain := &plainReadings[i]; string(name) == plain.reading.String() {
			return r.readReading(name, plain.reading, plain.bounds)
		}
	}
	// A position that passed for a metric would be checked against no fence.
	switch strings.ToLower(string(name)) {
	case "lng", "lon", "longitude":
		return r.readCoordinate(name, point.Lng, &longitudes)
	case "lat", "latitude":
		return r.readCoordinate(name, point.Lat, &latitudes)
	}
	return r.readExtra(string(name), 0)
}

// finish applies what had to wait, and rejects the point if anything is wrong with it.
func (r *reader) finish() {
	p := r.point
	r.field = essential
	if !r.noFix {
		r.fault = cmp.Or(r.fault, r.placeFault)
	}
	if p.Stated == 0 {
		r.blame("ts", "is required")
	}
	r.settleStandIn()
	r.settlePosition()
	r.settleAlt()
	r.field = optional
	r.settleDevice()
	if p.EventType != point.Normal && strings.EqualFold(p.EventType, point.Normal) {
		p.EventType = point.Normal
	}
	var disputed string
	if p.Metrics, disputed = r.metrics.Build(); disputed != "" {
		r.blame("metrics."+disputed, "is given twice, with different values")
	}
	if r.fault != nil {
		r.batch.RejectLast(r.fault)
	}
}

// settleDevice gives the point to its vehicle or drone. Another deviceId beside that names the box that reports for it.
func (r *reader) settleDevice() {
	if len(r.vehicleID) == 0 {
		r.claim.DeviceID = r.deviceID
		return
	}
	r.claim.DeviceID = r.vehicleID
	switch box := r.deviceID; {
	case len(box) == 0, bytes.Equal(box, r.vehicleID), string(box) == r.point.Source:
	case r.point.Source == "":
		r.point.Source = string(box)
	default:
		r.addMetric(point.BoxMetric, point.TextValue(string(box)))
	}
}

func (r *reader) settlePosition() {
	switch p := r.point; {
	case r.noFix:
		p.Unset(point.Lng)
		p.Unset(point.Lat)
	case p.Has(point.Lng) && !p.Has(point.Lat):
		r.blame("lat", "is required with lng")
	case p.Has(point.Lat) && !p.Has(point.Lng):
		r.blame("lng", "is required with lat")
	case r.crs != "" && (p.Values[point.Lng] != 0 || p.Values[point.Lat] != 0):
		lng, lat := r.crs.ToWGS84(p.Get(point.Lng), p.Get(point.Lat))
		p.Set(point.Lng, lng)
		p.Set(point.Lat, lat)
	}
}

func (r *reader) settleAlt() {
	// A phone that has no altitude gives 0. Any other value is kept, since some give no accuracy for a good one.
	if r.noAltitude && r.claim.Alt == 0 {
		r.claim.HasAlt = false
	}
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

// blame notes a fault in the field being read. The first of each kind is kept.
func (r *reader) blame(field, format string, args ...any) {
	r.faults++
	first := &r.fault
	if r.field == place {
		first = &r.placeFault
	} else if r.field == optional && r.Salvage {
		first = &r.dropped
	}
	if *first == nil {
		*first = domain.InvalidField(field, format, args...)
	}
}
