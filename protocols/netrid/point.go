package netrid

import (
	"math"
	"slices"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/astm"
)

// What Remote ID asks for and a point has no reading for, a drone sends as these metrics.
const (
	timestampAccuracy = "rid.timestampAccuracy"
	verticalSpeed     = "rid.verticalSpeed"
	status            = "rid.status"
	speedAccuracy     = "rid.speedAccuracy"
	accuracyH         = "rid.accuracyH"
	accuracyV         = "rid.accuracyV"
	aircraftType      = "rid.aircraftType"
	registration      = "rid.registration"
	utmID             = "rid.utmId"
	session           = "rid.session"
	description       = "rid.description"
	euCategory        = "rid.euCategory"
	euClass           = "rid.euClass"
	operatorID        = "rid.operatorId"
	operatorLng       = "rid.operatorLng"
	operatorLat       = "rid.operatorLat"
	operatorAlt       = "rid.operatorAlt"
	operatorAltType   = "rid.operatorAltType"
)

// choices has the values that the standard allows. The first stands for any other.
var choices = map[string][]string{
	status:        {"Undeclared", "Ground", "Airborne", "Emergency", "RemoteIDSystemFailure"},
	speedAccuracy: {"SAUnknown", "SA10mpsPlus", "SA10mps", "SA3mps", "SA1mps", "SA03mps"},
	accuracyH:     {"HAUnknown", "HA10NMPlus", "HA10NM", "HA4NM", "HA2NM", "HA1NM", "HA05NM", "HA03NM", "HA01NM", "HA005NM", "HA30m", "HA10m", "HA3m", "HA1m"},
	accuracyV:     {"VAUnknown", "VA150mPlus", "VA150m", "VA45m", "VA25m", "VA10m", "VA3m", "VA1m"},
	aircraftType: {"NotDeclared", "Aeroplane", "Helicopter", "Gyroplane", "HybridLift", "Ornithopter", "Glider", "Kite", "FreeBalloon", "CaptiveBalloon",
		"Airship", "FreeFallOrParachute", "Rocket", "TetheredPoweredAircraft", "GroundObstacle", "Other"},
	euCategory:      {"EUCategoryUndefined", "Open", "Specific", "Certified"},
	euClass:         {"EUClassUndefined", "Class0", "Class1", "Class2", "Class3", "Class4", "Class5", "Class6"},
	operatorAltType: {"", "Takeoff", "Dynamic", "Fixed"},
}

// The references of a height, and the fastest speeds that the standard can state.
const (
	aboveGround, aboveTakeoff = "GroundLevel", "TakeoffLocation"
	topSpeed, topClimb        = 254.25, 62
)

func metric[T any](p *point.Point, name string) (value T, found bool) {
	if stored, has := p.Metrics.Get(name); has {
		value, found = stored.Any().(T)
	}
	return value, found
}

func text(p *point.Point, name string) string {
	value, _ := metric[string](p, name)
	if allowed := choices[name]; allowed != nil && !slices.Contains(allowed, value) {
		return allowed[0]
	}
	return value
}

func has(p *point.Point, name string) bool {
	_, found := p.Metrics.Get(name)
	return found
}

// altitudeOf returns a fix's height above the ellipsoid. Takeoff is its device's ground, or nil.
func altitudeOf(p *point.Point, takeoff *events.Height) (metres float64, known bool) {
	if !p.Positioned() {
		return 0, false
	}
	return geo.HeightOf(p, events.WGS84, takeoff)
}

func positionOf(p *point.Point, takeoff *events.Height) *astm.Position {
	at := &astm.Position{Lng: new(p.Get(point.Lng)), Lat: new(p.Get(point.Lat)), Alt: new(float64(astm.UnknownAltitude)), AccuracyH: text(p, accuracyH), AccuracyV: text(p, accuracyV)}
	if metres, known := altitudeOf(p, takeoff); known {
		at.Alt = &metres
	}
	if p.Has(point.HeightTakeoff) {
		at.Height = &astm.Height{Distance: p.Get(point.HeightTakeoff), Reference: aboveTakeoff}
	} else if p.Has(point.HeightAGL) {
		at.Height = &astm.Height{Distance: p.Get(point.HeightAGL), Reference: aboveGround}
	}
	return at
}

// stateOf shows a fix, with the standard's value for each thing that it lacks.
func stateOf(p *point.Point, takeoff *events.Height) *astm.AircraftState {
	accuracy, _ := metric[float64](p, timestampAccuracy)
	m := astm.Motion{
		TimestampAccuracy: new(max(0, accuracy)), Status: text(p, status), Position: positionOf(p, takeoff), SpeedAccuracy: text(p, speedAccuracy),
		Track: new(float64(astm.UnknownTrack)), Speed: new(float64(astm.UnknownSpeed)), VerticalSpeed: new(float64(astm.UnknownVerticalSpeed)),
	}
	if p.Has(point.Heading) {
		*m.Track = min(p.Get(point.Heading), 359.99)
	}
	if p.Has(point.Speed) {
		*m.Speed = min(p.Get(point.Speed), topSpeed)
	}
	if climb, found := metric[float64](p, verticalSpeed); found && climb != astm.UnknownVerticalSpeed {
		*m.VerticalSpeed = max(-topClimb, min(topClimb, climb))
	}
	if !has(p, status) && p.Flags&point.InAir != 0 {
		m.Status = "Airborne"
	} else if !has(p, status) && p.Flags&point.OnGround != 0 {
		m.Status = "Ground"
	}
	return &astm.AircraftState{Timestamp: astm.TimeOf(events.Instant(p.Time)), Motion: m}
}

func detailsOf(p *point.Point, id, serial string) astm.FlightDetails {
	d := astm.FlightDetails{
		ID: id, OperatorID: text(p, operatorID), Description: text(p, description),
		UAS: astm.UASID{Serial: serial, Registration: text(p, registration), UTM: text(p, utmID), Session: text(p, session)},
	}
	if d.UAS == (astm.UASID{}) {
		d.UAS.UTM = id
	}
	if has(p, euCategory) || has(p, euClass) {
		d.EU = &astm.EUClassification{Category: text(p, euCategory), Class: text(p, euClass)}
	}
	lng, hasLng := metric[float64](p, operatorLng)
	if lat, hasLat := metric[float64](p, operatorLat); hasLng && hasLat && math.Abs(lng) <= 180 && math.Abs(lat) <= 90 {
		d.Operator = &astm.OperatorLocation{Position: astm.LatLng{Lat: lat, Lng: lng}, AltitudeType: text(p, operatorAltType)}
		if metres, found := metric[float64](p, operatorAlt); found {
			d.Operator.Altitude = astm.AltitudeOf(metres)
		}
	}
	return d
}

// missingIn names what the standard requires and a drone has not sent, as a point would name it.
func missingIn(p *point.Point, takeoff *events.Height) (missing []string) {
	_, hasAltitude := altitudeOf(p, takeoff)
	for name, present := range map[string]bool{
		"position": p.Positioned(), "heights.wgs84": hasAltitude, "speed": p.Has(point.Speed), "heading": p.Has(point.Heading),
		timestampAccuracy: has(p, timestampAccuracy), speedAccuracy: has(p, speedAccuracy), verticalSpeed: has(p, verticalSpeed),
	} {
		if !present {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return missing
}

// SetReadings gives a point what a report says of place and motion. It leaves out whatever is unknown or out of range.
func SetReadings(p *point.Point, m *astm.Motion) {
	set := func(r point.Reading, value *float64, least, most float64) {
		if value != nil && least <= *value && *value <= most {
			p.Set(r, *value)
		}
	}
	set(point.Speed, m.Speed, 0, topSpeed)
	set(point.Heading, m.Track, 0, 360)
	switch m.Status {
	case "Ground":
		p.Set(point.SaysAirborne, 0)
	case "Airborne", "Emergency":
		p.Set(point.SaysAirborne, 1)
	}
	at := m.Position
	if at == nil || at.Lng == nil || at.Lat == nil || math.Abs(*at.Lng) > 180 || math.Abs(*at.Lat) > 90 {
		return
	}
	p.Set(point.Lng, *at.Lng)
	p.Set(point.Lat, *at.Lat)
	set(point.HeightWGS84, at.Alt, astm.UnknownAltitude+1, point.MaxHeightM)
	if h := at.Height; h != nil && h.Reference == aboveGround {
		set(point.HeightAGL, &h.Distance, astm.UnknownAltitude+1, point.MaxHeightM)
	} else if h != nil {
		set(point.HeightTakeoff, &h.Distance, astm.UnknownAltitude+1, point.MaxHeightM)
	}
	p.ChooseAlt(point.HeightWGS84)
}

// MetricsOf returns the rest of a report, as one of our own drones would send it.
func MetricsOf(m *astm.Motion, kind string, d astm.FlightDetails) point.Metrics {
	texts := map[string]string{
		status: m.Status, speedAccuracy: m.SpeedAccuracy, aircraftType: kind, operatorID: d.OperatorID, description: d.Description,
		registration: d.UAS.Registration, utmID: d.UAS.UTM, session: d.UAS.Session,
	}
	numbers := map[string]*float64{timestampAccuracy: m.TimestampAccuracy, verticalSpeed: m.VerticalSpeed}
	if m.Position != nil {
		texts[accuracyH], texts[accuracyV] = m.Position.AccuracyH, m.Position.AccuracyV
	}
	if d.EU != nil {
		texts[euCategory], texts[euClass] = d.EU.Category, d.EU.Class
	}
	if o := d.Operator; o != nil {
		if numbers[operatorLng], numbers[operatorLat], texts[operatorAltType] = &o.Position.Lng, &o.Position.Lat, o.AltitudeType; o.Altitude != nil {
			numbers[operatorAlt] = &o.Altitude.Value
		}
	}
	var list []point.Metric
	for name, value := range texts {
		if value != "" {
			list = append(list, point.Metric{Name: name, Value: value})
		}
	}
	for name, value := range numbers {
		if value != nil {
			list = append(list, point.Metric{Name: name, Value: *value})
		}
	}
	return point.MetricsOf(list...)
}
