package domain

import "github.com/skyledger/skyledger/events"

// Signing is whether a device must sign its MAVLink frames, and with what.
type Signing struct {
	SealedKey string `json:"-"`
	Signs     bool   `json:"mavlinkSigning,omitempty"`
	// KeyEnded is set while it must sign and has no key, so that none of its frames is taken.
	KeyEnded bool `json:"mavlinkKeyEnded,omitempty"`
}

// signingKeyID stands for the signing key among the tokens that a change of owner revokes.
const signingKeyID = "signing-key"

// SetSigningKey gives the device a key, in place of any other.
func (d *Device) SetSigningKey(by *Caller) (events.Event, error) {
	return unless(&events.DeviceSigningKeySet{}, d.CheckManagedBy(by))
}

// RemoveSigningKey lets anyone speak for the device again.
func (d *Device) RemoveSigningKey(by *Caller, grounds events.Grounds) (events.Event, error) {
	var keyless error
	if !d.Signs {
		keyless = Refuse(Conflict, "no_signing_key", "device %q has no signing key", d.ID)
	}
	return unless(&events.DeviceSigningKeyRemoved{Grounds: grounds}, d.CheckManagedBy(by), keyless)
}
