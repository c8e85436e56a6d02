package domain

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"

	"github.com/skyledger/skyledger/events"
)

var phoneDigest = regexp.MustCompile(`^sha256:[0-9a-f]{32}$`)

// PhoneDigest is what a device keeps of the id that a tracking app sends, since that id is the app's password.
func PhoneDigest(id string) string {
	sum := sha256.Sum256([]byte(events.OsmAndID.Identifier(id).Value))
	return "sha256:" + hex.EncodeToString(sum[:16])
}

// StoredPhoneID turns a stated id into its digest. A digest stays, so that a device can be sent back as it was read.
func StoredPhoneID(stated string) string {
	if events.OsmAndID.Identifier(stated).Value == "" {
		return ""
	} else if phoneDigest.MatchString(stated) {
		return stated
	}
	return PhoneDigest(stated)
}
