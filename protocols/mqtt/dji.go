package mqtt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/protocols/dji"
	"github.com/skyledger/skyledger/protocols/gateway"
)

// errOtherSerial reads the same whether or not another tenant has the serial number.
var errOtherSerial = fmt.Errorf("%w: the serial number is neither this device's, nor that of one which has it in gatewayIds", gateway.ErrDenied)

func (r *round) readDJI(ctx context.Context, name string, payload []byte) error {
	topic, _ := dji.ParseTopic(name)
	device, unknown := r.identifyDJI(ctx, topic.Serial)
	if unknown != nil && r.caller != nil {
		return unknown
	}
	m, err := dji.Decode(topic, payload, time.Now())
	if err != nil {
		return err
	}
	// On the user's broker, a controller that nobody registered is answered too, or it would never relay its aircraft.
	if m.Reply != nil {
		r.replies = append(r.replies, message{name + "_reply", m.Reply})
	}
	for _, serial := range m.SubDevices {
		_, _ = r.dji.Greet(ctx, events.DJISerial, serial, "behind "+topic.Serial) // only to list a stranger
	}
	if unknown != nil {
		return unknown
	} else if !r.withinRate(device, &m.Point) {
		return gateway.ErrLimited
	}
	r.dji.Add(device, &m.Point)
	return nil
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
