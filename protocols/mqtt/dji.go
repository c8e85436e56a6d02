package mqtt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/dji"
	"github.com/skyledger/skyledger/protocols/gateway"
)

// errOtherSerial reads the same whether or not another tenant has the serial number.
var errOtherSerial = fmt.Errorf("%w: the serial number is neither this device's, nor that of one which has it in gatewayIds", gateway.ErrDenied)

var errNoGateway = fmt.Errorf("%w: only a dock or a controller makes requests, and it must be registered as equipment", gateway.ErrDenied)

func (r *round) readDJI(ctx context.Context, name string, payload []byte) error {
	topic, _ := dji.ParseTopic(name)
	device, unknown := r.identifyDJI(ctx, topic.Serial)
	switch {
	case unknown != nil && (r.caller != nil || topic.Subject == dji.Requests):
		return unknown
	case topic.Subject == dji.Requests:
		return r.answerDJI(ctx, device, name, payload)
	case !slices.Contains([]string{dji.OSD, dji.State, dji.Status, dji.Events}, topic.Subject):
		return gateway.ErrIgnored
	}
	m, err := dji.Decode(topic, payload, time.Now())
	if err != nil {
		return err
	}
	for _, serial := range m.SubDevices {
		_, _ = r.dji.Greet(ctx, events.DJISerial, serial, "behind "+topic.Serial) // only to list a stranger
	}
	if unknown == nil && !r.withinRate(device, &m.Point) {
		return gateway.ErrLimited
	}
	// On the user's broker, a controller that nobody registered is answered too, or it would never relay its aircraft.
	if m.Reply != nil && (topic.Subject != dji.Events || r.serves(device)) {
		r.replies = append(r.replies, message{name + "_reply", m.Reply})
	}
	if unknown != nil {
		return unknown
	}
	r.dji.Add(device, &m.Point)
	for i := range m.More {
		r.dji.Add(device, &m.More[i])
	}
	return nil
}

// serves reports whether a gateway's events and requests are ours to answer.
// On the user's broker another service may do that, unless the tenant has given us its app.
func (r *round) serves(device *gateway.Device) bool {
	return r.caller != nil || device != nil && r.Registry.State(device.Tenant).Tenant.HasDJIApp()
}

func (r *round) answerDJI(ctx context.Context, dock *gateway.Device, topic string, payload []byte) error {
	a := r.Registry.State(dock.Tenant)
	switch {
	case !r.serves(dock):
		return gateway.ErrIgnored
	case a.DeviceState(dock.DeviceID).Kind != events.Equipment:
		return errNoGateway
	case !r.withinRate(dock, &point.Point{Stated: time.Now().UnixMilli()}):
		return gateway.ErrLimited
	}
	app, err := dji.AppOf(&a.Tenant, r.Secrets)
	if err != nil {
		return fmt.Errorf("%w: %w", gateway.ErrDenied, err)
	}
	organization := dji.Organization{ID: dock.Tenant, App: app, Callsign: func(serial string) (string, bool) {
		device, err := r.dji.Greet(ctx, events.DJISerial, serial, "behind "+dock.DeviceID)
		if err != nil || device.Tenant != dock.Tenant || r.caller != nil && !r.speaksFor(r.caller, device) {
			return "", false
		}
		return cmp.Or(r.dji.Profile(device).Name, device.DeviceID), true
	}}
	reply, err := organization.Answer(payload, time.Now())
	if errors.Is(err, dji.ErrOtherRequest) {
		if err = gateway.ErrIgnored; r.caller == nil {
			return err // a service for missions or media may share the user's broker
		}
	}
	if reply != nil {
		r.replies = append(r.replies, message{topic + "_reply", reply})
	}
	return err
}

// identifyDJI finds the device of a serial number, if the sender may speak for it.
func (r *round) identifyDJI(ctx context.Context, serial string) (*gateway.Device, error) {
	device, err := r.dji.Identify(ctx, events.DJISerial, serial)
	if r.caller != nil && (errors.Is(err, gateway.ErrUnknown) || !r.speaksFor(r.caller, r.dji.Known(events.DJISerial, serial))) {
		return nil, errOtherSerial
	}
	return device, err
}

// speaksFor reports whether a device is the caller, or an aircraft that it relays.
func (r *Reader) speaksFor(caller *domain.Caller, device *gateway.Device) bool {
	if device == nil || device.Tenant != caller.Tenant {
		return false
	}
	a := r.Registry.State(caller.Tenant)
	relay := a.DeviceState(caller.DeviceID)
	return device.DeviceID == caller.DeviceID || !relay.Shut() && a.DeviceState(device.DeviceID).RelayedBy(&relay.Device)
}
