package resource

import (
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
)

// Device is a drone, a vehicle or a piece of equipment.
type Device struct {
	Meta
	Kind   events.DeviceClass `json:"kind" enum:"drone,vehicle,equipment"`
	Status domain.Status      `json:"status" enum:"pending,active,suspended,retired"`
	DeviceProfile
	Decision       *Decision `json:"decision,omitempty" doc:"The last approval or suspension, or its retirement."`
	Block          *Decision `json:"block,omitempty" doc:"Its points are refused."`
	BlockedSources []string  `json:"blockedSources,omitempty" doc:"Those of these sources are."`
	Tokens         []Token   `json:"tokens,omitempty"`
	Signs          bool      `json:"mavlinkSigning,omitempty" doc:"It has a signing key, so its unsigned MAVLink frames are refused."`
	KeyEnded       bool      `json:"mavlinkKeyEnded,omitempty" doc:"That key ended with a change of owner, so all its frames are refused until a key is set or removed."`
}

// DeviceOf shows a device.
func DeviceOf(d domain.Device) Device {
	profile := DeviceProfile{
		d.Name, d.Model, d.WeightKg, d.Class, d.Group.ID(), d.OwnerID, d.PilotIDs, identifiersOf(d.Identifiers), d.AltRef, (*Height)(d.Ground), Terminal(d.JT808),
		Terminal(d.GT06), d.GatewayIDs,
	}
	return Device{
		Meta(d.Meta), d.Kind, d.Status, profile, (*Decision)(d.Decision), (*Decision)(d.Block), d.BlockedSources, Each(d.Tokens, tokenOf), d.Signs, d.KeyEnded,
	}
}

// DeviceProfile is what may change about a device.
type DeviceProfile struct {
	Name        string       `json:"name,omitempty" maxLength:"200"`
	Model       string       `json:"model,omitempty" maxLength:"200"`
	WeightKg    float64      `json:"weightKg,omitempty" minimum:"0" maximum:"1000000" doc:"A drone's greatest take-off mass."`
	Class       string       `json:"class,omitempty" maxLength:"32" doc:"As its regulations have it, such as C1 or light."`
	GroupID     string       `json:"groupId,omitempty" maxLength:"64" doc:"Its owner's group, by default."`
	OwnerID     string       `json:"ownerId,omitempty" maxLength:"64" doc:"The user who registers it, by default."`
	PilotIDs    []string     `json:"pilotIds,omitempty" maxItems:"1000" uniqueItems:"true" doc:"Users who may fly it besides its owner."`
	Identifiers Identifiers  `json:"identifiers,omitzero"`
	AltRef      events.Datum `json:"altRef,omitempty" enum:"agl,amsl,wgs84,takeoff" doc:"Datum of a point's alt. By default takeoff for a drone, else amsl."`
	Ground      *Height      `json:"ground,omitempty" doc:"Height of the ground where it operates, amsl or wgs84. Lets those heights be compared with limits above ground."`
	JT808       Terminal     `json:"jt808,omitzero" doc:"Where its JT/T 808 terminal departs from the usual."`
	GT06        Terminal     `json:"gt06,omitzero" doc:"Where its GT06 box does."`
	GatewayIDs  []string     `json:"gatewayIds,omitempty" maxItems:"100" uniqueItems:"true" doc:"The DJI docks and controllers whose tokens may report for it."`
}

// Stored returns the stored form.
func (p DeviceProfile) Stored() events.DeviceProfile {
	return events.DeviceProfile{
		Name: p.Name, Model: p.Model, WeightKg: p.WeightKg, Class: p.Class, Group: events.Group(p.GroupID),
		OwnerID: p.OwnerID, PilotIDs: p.PilotIDs, Identifiers: p.Identifiers.Stored(),
		AltRef: p.AltRef, Ground: (*events.Height)(p.Ground), JT808: events.Terminal(p.JT808), GT06: events.Terminal(p.GT06), GatewayIDs: p.GatewayIDs,
	}
}

// Assignment says who held a device for a while.
type Assignment struct {
	From        time.Time   `json:"from,omitzero" doc:"Absent for the first, which covers all earlier points."`
	Until       time.Time   `json:"until,omitzero" doc:"Not included. Absent for the present one."`
	GroupID     string      `json:"groupId,omitempty"`
	OwnerID     string      `json:"ownerId,omitempty"`
	PilotIDs    []string    `json:"pilotIds,omitempty"`
	Identifiers Identifiers `json:"identifiers,omitzero"`
}

// AssignmentOf shows one of a device's assignments.
func AssignmentOf(all domain.Assignments, i int) Assignment {
	a := all[i]
	shown := Assignment{GroupID: a.Group.ID(), OwnerID: a.OwnerID, PilotIDs: a.PilotIDs, Identifiers: identifiersOf(a.Identifiers)}
	if i > 0 {
		shown.From = events.Instant(a.From)
	}
	if i+1 < len(all) {
		shown.Until = events.Instant(all[i+1].From)
	}
	return shown
}

// Identifiers are the names by which other systems know a device.
type Identifiers struct {
	JT808       string            `json:"jt808,omitempty" pattern:"^[0-9a-fA-F]{0,20}$" patternDescription:"up to 20 digits, or hexadecimal digits" doc:"JT/T 808 terminal number, in hexadecimal if it is binary. Leading zeros do not count."`
	VIN         string            `json:"vin,omitempty" maxLength:"17"`
	Plate       string            `json:"plate,omitempty" maxLength:"32"`
	MAVLink     string            `json:"mavlink,omitempty" pattern:"^(0*([1-9][0-9]?|1[0-9]{2}|2[0-4][0-9]|25[0-5]))?$" patternDescription:"a number from 1 to 255" maxLength:"3" doc:"MAVLink system id. Leave it out where vehicles share one, and use mavlinkPort or a signing key."`
	MAVLinkPort string            `json:"mavlinkPort,omitempty" pattern:"^([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])?$" patternDescription:"a number from 1 to 65535" maxLength:"5" doc:"One of the server's --mavlink-ports, to which only this device sends."`
	RemoteID    string            `json:"remoteId,omitempty" maxLength:"64" doc:"Remote ID serial number."`
	DJI         string            `json:"dji,omitempty" maxLength:"64" doc:"Serial number in DJI's Cloud API."`
	IMEI        string            `json:"imei,omitempty" pattern:"^[0-9]{0,20}$" patternDescription:"up to 20 digits" doc:"Of a tracker's modem."`
	OsmAnd      string            `json:"osmand,omitempty" maxLength:"64" doc:"The id that a tracking app sends. Whoever knows it can report as the device, so make it long and random. Only its digest is kept and shown, and stating that leaves the id as it is."`
	Others      []OtherIdentifier `json:"others,omitempty" maxItems:"16" uniqueItems:"true" doc:"Further boxes, and the ids under which platforms report the device."`
}

// OtherIdentifier is a name whose points get the source SCHEME:VALUE, unless they state one.
type OtherIdentifier struct {
	Scheme events.Scheme `json:"scheme" enum:"jt808,imei,platformId"`
	Value  string        `json:"value" minLength:"1" maxLength:"64"`
}

func identifiersOf(ids events.Identifiers) Identifiers {
	others := Each(ids.Others, func(id events.Identifier) OtherIdentifier { return OtherIdentifier(id) })
	return Identifiers{ids.JT808, ids.VIN, ids.Plate, ids.MAVLink, ids.MAVLinkPort, ids.RemoteID, ids.DJI, ids.IMEI, ids.OsmAnd, others}
}

// Stored returns the stored form.
func (ids Identifiers) Stored() events.Identifiers {
	stored := events.Identifiers{
		JT808: ids.JT808, VIN: ids.VIN, Plate: ids.Plate, MAVLink: ids.MAVLink, RemoteID: ids.RemoteID, DJI: ids.DJI, IMEI: ids.IMEI,
		OsmAnd: domain.StoredPhoneID(ids.OsmAnd), MAVLinkPort: ids.MAVLinkPort,
	}
	for _, id := range ids.Others {
		stored.Others = append(stored.Others, events.Identifier(id))
	}
	return stored
}

// Terminal says how to read a JT/T 808 or GT06 box, whose frames name neither a time zone nor a datum.
type Terminal struct {
	UTCOffset string `json:"utcOffset,omitempty" pattern:"^[+-](0[0-9]|1[0-4]):[0-5][0-9]$" patternDescription:"an offset such as +08:00" doc:"Of its clock. By default +08:00 for JT/T 808, and +00:00 for GT06."`
	CRS       string `json:"crs,omitempty" enum:"wgs84,gcj02,bd09" doc:"Of its positions. wgs84 by default."`
}
