package link

import (
	"context"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/protocols/gt06"
)

func init() {
	Protocols["gt06"] = Protocol{Vehicles: true, Scheme: "imei", Dial: dialGT06, Identifier: madeUpIMEI}
}

func madeUpIMEI(run, device int) string { return fmt.Sprintf("9900%06d%05d", run, device) }

// gt06Boxes take turns on one connection. Each logs in when it follows another, in the same packet as its report.
type gt06Boxes struct {
	*socket
	devices  []Device
	loggedIn int
	serial   uint16
}

func dialGT06(ctx context.Context, to Server, devices []Device) (Link, error) {
	s, err := dial(ctx, to.Address, gt06.Split)
	return &gt06Boxes{socket: s, devices: devices, loggedIn: -1}, err
}

// Send implements Link.
func (b *gt06Boxes) Send(device int, r Report) error {
	frames, replies := b.frame, 1
	if device != b.loggedIn {
		imei, err := hex.DecodeString("0" + b.devices[device].Identifier)
		if err != nil {
			return err
		}
		frames, replies, b.loggedIn = gt06.Message{Type: gt06.Login, Body: imei}.Append(frames), 2, device
	}
	const satellites, cellSize = 9, 8
	course := uint16(math.Round(r.Heading)) | gt06.FixBit
	if r.Lat >= 0 {
		course |= gt06.NorthBit
	}
	if r.Lng < 0 {
		course |= gt06.WestBit
	}
	stamp := gateway.Stamp(r.Time.UTC())
	body := append(append(make([]byte, 0, 32), stamp[:]...), satellites)
	for _, degrees := range [...]float64{r.Lat, r.Lng} {
		body = be.AppendUint32(body, uint32(math.Round(math.Abs(degrees)*gt06.StepsPerDegree)))
	}
	body = be.AppendUint16(append(body, byte(min(math.Round(r.Speed*3.6), math.MaxUint8))), course)
	body = append(append(body, make([]byte, cellSize)...), 1, 0, 0) // the ignition is on
	b.serial++
	frame, err := b.exchangeMany(gt06.Message{Type: gt06.IgnitionLocation, Serial: b.serial, Body: body}.Append(frames), replies)
	if err != nil {
		return err
	}
	if reply, err := gt06.Parse(frame); err != nil || reply.Serial != b.serial {
		return fmt.Errorf("a location of box %s got the reply %x", b.devices[device].Identifier, frame)
	}
	return nil
}
