// Package proximity finds the aircraft that come too near each other, and the drones that nobody has registered. Times are epoch milliseconds.
package proximity

import (
	"math"
	"strings"

	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
)

// Fix is as much of a point as the sky needs.
type Fix struct {
	// ID is the device's, or else the aircraft's own.
	ID             string
	Time, Received int64
	Lng, Lat       float64
	// These are NaN where the point does not tell. Sea is its height above sea level, and Low above the ground.
	Sea, Low, Speed, Heading float32
	Flags                    point.Flags
	// Foreign means that the aircraft is not the tenant's, and Nose that Heading is where it points rather than where it goes.
	Foreign, Nose bool
}

var unknown = float32(math.NaN())

func known(value float32) bool { return !math.IsNaN(float64(value)) }

// FixOf reports false for a point that does not say where an aircraft is, and whether it flies.
func FixOf(deviceID string, p *point.Point) (Fix, bool) {
	if p.Flags&(point.InAir|point.OnGround) == 0 || !p.Positioned() {
		return Fix{}, false
	}
	f := Fix{
		ID: deviceID, Time: p.Time, Received: p.Received, Lng: p.Get(point.Lng), Lat: p.Get(point.Lat),
		Sea: unknown, Low: unknown, Speed: unknown, Heading: unknown, Flags: p.Flags, Foreign: deviceID == events.TrafficID, Nose: !p.StatesCourse(),
	}
	if f.Foreign {
		f.ID = p.EventID
	}
	if metres, known := geo.HeightOf(p, events.AMSL, nil); known {
		f.Sea = float32(metres)
	}
	if metres, known := geo.HeightOf(p, events.AGL, nil); known {
		f.Low = float32(metres)
	}
	if p.Has(point.Speed) && p.Has(point.Heading) {
		f.Speed, f.Heading = float32(p.Get(point.Speed)), float32(p.Get(point.Heading))
	}
	return f, true
}

// Airborne reports whether the aircraft flies.
func (f *Fix) Airborne() bool { return f.Flags&point.InAir != 0 }

// ahead reports whether the fix claims a time well after its own receipt, as by a clock that keeps GPS time.
func (f *Fix) ahead() bool { return f.Time > f.Received+shortestHold }

// Kind says what the aircraft is.
func (f *Fix) Kind() events.AircraftKind {
	switch {
	case !f.Foreign:
		return events.RegisteredDrone
	case f.Flags&point.Crewed != 0:
		return events.CrewedAircraft
	case strings.HasPrefix(f.ID, events.NetworkedPrefix):
		return events.NetworkedDrone
	}
	return events.UnidentifiedDrone
}

// DeviceID names the telemetry stream that has the fix.
func (f *Fix) DeviceID() string {
	if f.Foreign {
		return events.TrafficID
	}
	return f.ID
}

// Sighting is where an aircraft that is not the tenant's was last seen.
type Sighting struct {
	AircraftID string              `json:"aircraftId,omitempty" doc:"Only for those who see the whole tenant."`
	Kind       events.AircraftKind `json:"kind" enum:"unidentified,networked,crewed"`
	Time       int64               `json:"ts"`
	Lng        float64             `json:"lng"`
	Lat        float64             `json:"lat"`
	AMSL       *float64            `json:"amsl,omitempty"`
	AGL        *float64            `json:"agl,omitempty"`
	Speed      float64             `json:"speed"`
	Heading    float64             `json:"heading"`
	Airborne   bool                `json:"airborne"`
}

// SightingLasts is how long after its last fix an aircraft is still shown, and counts towards the limits.
const SightingLasts = 60_000

// SightingsKey names a tenant's list of sightings, in the store beside the log.
func SightingsKey(tenant string) string { return "sky/" + tenant + "/sightings" }
