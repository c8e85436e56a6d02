package events

import "strings"

// TrafficID stands where a device's id would, for all the aircraft that a tenant sees and that are not its own.
// They share one telemetry stream, in which a point's event id names its aircraft. No device can have this id.
const TrafficID = "~traffic"

// IsTraffic reports whether a telemetry stream is that of the aircraft that are not its tenant's own.
func (s Stream) IsTraffic() bool { return strings.HasSuffix(string(s), "/"+TrafficID) }

// AircraftKind says what the other aircraft in an encounter is.
type AircraftKind string

// The kinds of aircraft.
const (
	RegisteredDrone   AircraftKind = "drone"
	UnidentifiedDrone AircraftKind = "unidentified"
	NetworkedDrone    AircraftKind = "networked"
	CrewedAircraft    AircraftKind = "crewed"
)

// OtherDevice returns the id under which the other aircraft of an encounter has its telemetry.
func OtherDevice(e *Evidence) string {
	if e.OtherKind == RegisteredDrone {
		return e.OtherID
	}
	return TrafficID
}

// NetworkedPrefix begins the id of a drone that another provider shows by network Remote ID.
const NetworkedPrefix = "net:"
