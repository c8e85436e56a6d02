package events

func init() { enrol(DeviceSigningKeySet{}, DeviceSigningKeyRemoved{}) }

// DeviceSigningKeySet has a device's MAVLink frames refused unless they are signed with the key in its record's Secret.
type DeviceSigningKeySet struct{}

// DeviceSigningKeyRemoved lets a device's unsigned frames in again.
type DeviceSigningKeyRemoved struct{ Grounds }
