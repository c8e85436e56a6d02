package traccar

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	metresPerSecondInKnot = 1852.0 / 3600
	// What a point may hold.
	maxMetrics, maxNameBytes, maxTextBytes = 256, 128, 1024
)

// point is a position in the form of POST /telemetry.
type point struct {
	TS        int64              `json:"ts"`
	Seq       int64              `json:"seq"` // with the source, it keeps apart the positions that repeat a fix
	Source    string             `json:"source"`
	Lat       *float64           `json:"lat,omitempty"`
	Lng       *float64           `json:"lng,omitempty"`
	Heights   map[string]float64 `json:"heights,omitempty"`
	Speed     *float64           `json:"speed,omitempty"`
	Heading   *float64           `json:"heading,omitempty"`
	Battery   *float64           `json:"battery,omitempty"`
	OdometerM *float64           `json:"odometerM,omitempty"`
	EventType string             `json:"eventType,omitempty"`
	Metrics   map[string]any     `json:"metrics,omitempty"`
}

var (
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
	// ourNames are those of the attributes and alarms that our own listeners name otherwise.
	ourNames = map[string]string{"sat": "satellites", "POWER_CUT": "POWER_LOST", "GEOFENCE_ENTER": "AREA_ENTERED", "GEOFENCE_EXIT": "AREA_LEFT"}
)

// isFix is false at 0,0, which Traccar stores until a device has had a position.
func (p *position) isFix() bool {
	return p.Valid && (math.Round(p.Latitude*1e7) != 0 || math.Round(p.Longitude*1e7) != 0)
}

func (p *position) point(source string) point {
	out := point{TS: p.FixTime.UnixMilli(), Seq: p.ID, Source: source, Metrics: map[string]any{}}
	if p.isFix() {
		out.Lat, out.Lng, out.Speed, out.Heading = &p.Latitude, &p.Longitude, new(p.Speed*metresPerSecondInKnot), new(math.Mod(p.Course, 360))
		if p.Altitude != 0 { // which is how Traccar stores none
			out.Heights = map[string]float64{"amsl": p.Altitude}
		}
	}
	if p.Accuracy > 0 {
		out.Metrics["accuracy"] = p.Accuracy
	}
	if p.Address != "" {
		out.Metrics["address"] = cutBytes(p.Address, maxTextBytes)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Attributes)) {
		out.addAttribute(name, p.Attributes[name])
	}
	return out
}

func (out *point) addAttribute(name string, value any) {
	switch v := value.(type) {
	case nil:
		return
	case bool:
	case json.Number:
		switch n, err := v.Float64(); {
		case err != nil || math.Abs(n) > 1<<53: // such as a driver's key, whose last digits a number would lose
			value = cutBytes(v.String(), maxTextBytes)
		case name == "batteryLevel" && n >= 0 && n <= 100:
			out.Battery = &n
			return
		case name == "odometer" && n >= 0 && n < 1e12:
			out.OdometerM = &n
			return
		}
	case string:
		if value = cutBytes(v, maxTextBytes); name == "alarm" {
			first, _, _ := strings.Cut(v, ",")
			out.EventType = ourName(cutBytes(strings.ToUpper(wordStart.ReplaceAllString(first, "${1}_$2")), maxNameBytes))
		}
	default:
		text, _ := json.Marshal(v) // it came from JSON
		value = cutBytes(string(text), maxTextBytes)
	}
	if name != "" && len(out.Metrics) < maxMetrics {
		out.Metrics[ourName(cutBytes(name, maxNameBytes))] = value
	}
}

func ourName(name string) string { return cmp.Or(ourNames[name], name) }

func cutBytes(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}
