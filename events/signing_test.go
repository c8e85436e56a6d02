package events

import "testing"

func TestSigningGolden(t *testing.T) {
	holdToGolden(t, "signing", &DeviceSigningKeySet{}, &DeviceSigningKeyRemoved{Grounds{Reason: "sold"}})
}
