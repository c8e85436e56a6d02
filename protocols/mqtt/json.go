package mqtt

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skyledger/skyledger/formats/pointjson"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/registry"
)

const ourSubject = "/telemetry"

var errOtherDevice = errors.New("deviceId is not that of the topic")

// Topic is where a device publishes its points.
func Topic(prefix, tenant, deviceID string) string {
	return prefix + "/" + tenant + "/" + deviceID + ourSubject
}

func (r *Reader) isOurs(topic string) bool {
	rest, ours := strings.CutPrefix(topic, r.Prefix+"/")
	return ours && strings.HasSuffix(rest, ourSubject)
}

// readOurs keeps the sound points of a message, and returns the fault of the first that is not.
func (r *round) readOurs(ctx context.Context, topic string, payload []byte) (fault error) {
	tenant, id, _ := strings.Cut(strings.TrimSuffix(topic[len(r.Prefix)+1:], ourSubject), "/")
	if r.caller != nil && (tenant != r.caller.Tenant || id != r.caller.DeviceID) {
		return errOtherTopic
	}
	device, err := r.ours.Find(ctx, registry.Sender{Tenant: tenant, DeviceID: id})
	if err != nil {
		return err
	}
	r.parsed.Reset()
	dropped, err := pointjson.Read(payload, pointjson.Options{Tenant: tenant, Salvage: true}, &r.parsed)
	if err != nil {
		return err
	}
	if rejected := r.parsed.Rejected(); len(rejected) > 0 {
		fault = rejected[0].Refusal
	}
	// Any point may turn out to be a copy, so each keeps its own part of a sound message. Of another, the first keeps it all.
	var parts [][]byte
	if fault == nil && r.parsed.Len() > 1 {
		parts = pointjson.Texts(payload)
	}
	if fault == nil && dropped != nil {
		fault = fmt.Errorf("kept without a reading: %w", dropped)
	}
	frame := payload
	for point, claim := range r.parsed.All() {
		if len(parts) > 0 {
			frame, parts = parts[0], parts[1:]
		}
		switch {
		case len(claim.DeviceID) > 0 && string(claim.DeviceID) != id:
			fault = errOtherDevice
		case !r.withinRate(device, point):
			fault = gateway.ErrLimited
		default:
			if claim.HasAlt {
				claim.SetAlt(point, r.ours.Profile(device).AltRef)
			}
			point.Frame, frame = string(frame), nil
			r.ours.Add(device, point)
		}
	}
	return fault
}
