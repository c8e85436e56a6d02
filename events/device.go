package events

import "time"

func init() {
	register(DeviceRegistered{}, DeviceChanged{}, DeviceApproved{}, DeviceSuspended{})
	register(DeviceRetired{}, DeviceBlocked{}, DeviceUnblocked{})
	register(DeviceSigningKeySet{}, DeviceSigningKeyRemoved{})
}

// DeviceClass is what sort of thing a device is; the API calls it its kind.
type DeviceClass string

// The classes of device.
const (
	Drone     DeviceClass = "drone"
	Vehicle   DeviceClass = "vehicle"
	Equipment DeviceClass = "equipment"
)

// DeviceProfile is what may change about a device.
type DeviceProfile struct {
	Name        string      `json:"name,omitempty"`
	Model       string      `json:"model,omitempty"`
	WeightKg    float64     `json:"weightKg,omitempty"`
	Class       string      `json:"class,omitempty"`
	Group       Group       `json:"group,omitempty"`
	OwnerID     string      `json:"ownerId,omitempty"`
	PilotIDs    []string    `json:"pilotIds,omitempty"`
	Identifiers Identifiers `json:"identifiers,omitzero"`
	AltRef      Datum       `json:"altRef,omitempty"`
	Ground      *Height     `json:"ground,omitempty"`
	JT808       Terminal    `json:"jt808,omitzero"`
	GT06        Terminal    `json:"gt06,omitzero"`
	// GatewayIDs are the docks and controllers whose tokens may report for it.
	GatewayIDs []string `json:"gatewayIds,omitempty"`
}

// Terminal says how to read a JT/T 808 or GT06 box, whose frames name neither a time zone nor a datum.
type Terminal struct {
	UTCOffset string `json:"utcOffset,omitempty"`
	CRS       string `json:"crs,omitempty"`
}

// DeviceRegistered adds a device, approved from the start when an admin does it.
type DeviceRegistered struct {
	Kind DeviceClass `json:"kind"`
	DeviceProfile
	Approved bool `json:"approved,omitempty"`
}

// DeviceChanged replaces a device's profile.
type DeviceChanged struct {
	DeviceProfile
	// Backdated names the dated fields whose values have held since From. Any other change holds from now.
	Backdated []string  `json:"backdated,omitempty"`
	From      time.Time `json:"from,omitzero"`
	// RevokedTokens were in the hands of those who have just lost the device.
	RevokedTokens []string `json:"revokedTokens,omitempty"`
}

// DeviceApproved lets a pending or suspended device operate.
type DeviceApproved struct{ Grounds }

// DeviceSuspended grounds a device. Its telemetry is still recorded.
type DeviceSuspended struct {
	Grounds
	// Authority is the group of whoever did it. Nobody beneath that group can undo it.
	Authority Group `json:"authority,omitempty"`
}

// DeviceRetired takes a device out of service for good. It frees its identifiers, and ends its tokens.
type DeviceRetired struct{ Grounds }

// DeviceBlocked has a device's points refused, or only those of one source.
type DeviceBlocked struct {
	Grounds
	Source *string `json:"source,omitempty"`
}

// DeviceUnblocked lets them in again.
type DeviceUnblocked struct {
	Grounds
	Source *string `json:"source,omitempty"`
}

// DeviceSigningKeySet has a device's MAVLink frames refused unless they are signed with the key in its record's Secret.
type DeviceSigningKeySet struct{}

// DeviceSigningKeyRemoved lets a device's unsigned frames in again.
type DeviceSigningKeyRemoved struct{ Grounds }
