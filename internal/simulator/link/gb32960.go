package link

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/protocols/gb32960"
)

func init() {
	for name, edition := range map[string]gb32960.Edition{"gb32960": gb32960.Of2016, "gb32960-2025": gb32960.Of2025} {
		Protocols[name] = Protocol{
			Vehicles: true, Scheme: "vin", Dial: electricVehicles{edition: edition}.dial,
			Identifier: func(run, device int) string { return fmt.Sprintf("SMLTD0%06d%05d", run, device) },
		}
	}
}

type electricVehicles struct {
	*socket
	edition gb32960.Edition
	devices []Device
}

func (v electricVehicles) dial(ctx context.Context, to Server, devices []Device) (_ Link, err error) {
	if v.socket, err = dial(ctx, to.Address, gb32960.Split); err != nil {
		return nil, err
	}
	v.devices = devices
	afterTime := 24 // serial, ICCID, and the count and size of pack codes
	if v.edition == gb32960.Of2025 {
		afterTime-- // the size is fixed
	}
	for i := range devices {
		if err := v.ask(i, gb32960.Login, append(stamped(time.Now()), make([]byte, afterTime)...)); err != nil {
			return nil, errors.Join(err, v.Close())
		}
	}
	return &v, nil
}

func stamped(t time.Time) []byte {
	stamp := gateway.Stamp(t.In(gateway.Beijing))
	return append(make([]byte, 0, 64), stamp[:]...)
}

func (v *electricVehicles) ask(device int, command byte, body []byte) error {
	request := gb32960.Message{Edition: v.edition, Command: command, Flag: gb32960.Request, VIN: v.devices[device].Identifier, Body: body}
	frame, err := v.exchange(request.Append(v.frame))
	if err != nil {
		return err
	}
	if reply, err := gb32960.Parse(frame); err != nil || reply.Command != command || reply.Flag != gb32960.Success {
		return fmt.Errorf("command %d of vehicle %s got the reply %x", command, request.VIN, frame)
	}
	return nil
}

// Send implements Link, with the blocks of the vehicle and of its position.
func (v *electricVehicles) Send(device int, r Report) error {
	const noOdometer, decivolts, drive, insulationKohm, wgs84 = math.MaxUint32, 3800, 14, 5000, 1
	noCurrent, pedals, datum := uint16(10_000), []byte{0, 0}, []byte{}
	if v.edition == gb32960.Of2025 {
		noCurrent, pedals, datum = 30_000, nil, []byte{wgs84}
	}
	body := append(stamped(r.Time), 0x01, 1, 3, 1) // on, not charging, electric
	body = be.AppendUint32(be.AppendUint16(body, uint16(math.Round(r.Speed*36))), noOdometer)
	body = be.AppendUint16(be.AppendUint16(body, decivolts), noCurrent)
	body = append(be.AppendUint16(append(body, byte(r.Battery), 1, drive), insulationKohm), pedals...)
	body = append(append(body, 0x05, byte(hemispheres(r)<<1)), datum...)
	return v.ask(device, gb32960.Realtime, be.AppendUint32(be.AppendUint32(body, millionths(r.Lng)), millionths(r.Lat)))
}
