package mqtt

import (
	"errors"
	"testing"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/protocols/gateway"
)

func TestWhoseAnOwnTracksTopicIs(t *testing.T) {
	r := newRig(t)
	for id, topic := range map[string]string{"moved": "owntracks/jane/phone", "thief": "owntracks/north/gone"} {
		profile := events.DeviceProfile{Identifiers: events.Identifiers{OsmAnd: domain.PhoneDigest(topic)}}
		r.given(events.DeviceKind.Stream("south", id), 0, &events.DeviceRegistered{Kind: events.Vehicle, DeviceProfile: profile}, nil)
	}
	signedIn := &domain.Caller{Tenant: "north", DeviceID: "b"}
	for _, tc := range []struct {
		caller      *domain.Caller
		topic, want string
	}{
		{nil, "owntracks/north/a", "a"}, {nil, "owntracks/jane/phone", "moved"}, {nil, "owntracks/north/gone", ""}, {nil, "owntracks/john/phone", ""},
		{signedIn, "owntracks/north/a", "b"}, {signedIn, "owntracks/jane/phone", "b"},
	} {
		device, err := r.newRound(tc.caller).phoneAt(t.Context(), tc.topic)
		if tc.want == "" && !errors.Is(err, gateway.ErrUnknown) || tc.want != "" && (err != nil || device.DeviceID != tc.want) {
			t.Errorf("%s, from %v: got %v, %v; want %q", tc.topic, tc.caller, device, err, tc.want)
		}
	}
}
