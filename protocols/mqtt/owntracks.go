package mqtt

import (
	"context"
	"strings"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/protocols/phone"
	"github.com/skyledger/skyledger/registry"
)

var ownTracksFilter = phone.Topic("+", "+")

func isOwnTracks(topic string) bool { return strings.HasPrefix(topic, phone.TopicRoot) }

func (r *round) readOwnTracks(ctx context.Context, topic string, payload []byte) error {
	report, err := phone.ReadOwnTracks(payload, time.Now())
	if err != nil {
		return err
	}
	device, err := r.phoneAt(ctx, topic)
	if err != nil {
		return err
	}
	p := report.Point(r.ownTracks.Profile(device).AltRef)
	if !r.withinRate(device, p) {
		return gateway.ErrLimited
	}
	r.ownTracks.Add(device, p)
	return report.Flaw
}

// phoneAt is the device that has signed in, whatever the app calls it. On the user's broker, a topic names a tenant's device.
// Any other topic is an identifier, as it is in Traccar. So no tenant can claim another's topics.
func (r *round) phoneAt(ctx context.Context, topic string) (*gateway.Device, error) {
	if r.caller != nil {
		return r.ownTracks.Find(ctx, registry.Sender{Tenant: r.caller.Tenant, DeviceID: r.caller.DeviceID})
	}
	r.Registry.Freshen(ctx)
	if user, id, _ := strings.Cut(topic[len(phone.TopicRoot):], "/"); r.Registry.State(user).Tenant.Version > 0 {
		return r.ownTracks.Find(ctx, registry.Sender{Tenant: user, DeviceID: id})
	}
	return r.ownTracks.Identify(ctx, events.OsmAndID, topic)
}
