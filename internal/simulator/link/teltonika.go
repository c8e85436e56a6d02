package link

import (
	"context"
	"fmt"
	"math"

	"github.com/skyledger/skyledger/protocols/teltonika"
)

func init() {
	Protocols["teltonika"] = Protocol{Vehicles: true, Scheme: "imei", Dial: dialTeltonika, Identifier: madeUpIMEI}
}

// teltonikaBoxes take turns on one connection. Each logs in when it follows another, in the same packet as its report.
type teltonikaBoxes struct {
	*socket
	devices  []Device
	loggedIn int
}

func dialTeltonika(ctx context.Context, to Server, devices []Device) (Link, error) {
	s, err := dial(ctx, to.Address, teltonika.SplitReplies)
	return &teltonikaBoxes{s, devices, -1}, err
}

// Send implements Link, in codec 8E.
func (b *teltonikaBoxes) Send(device int, r Report) error {
	frames, replies := b.frame, 1
	if device != b.loggedIn {
		frames, replies, b.loggedIn = teltonika.AppendLogin(frames, b.devices[device].Identifier), 2, device
	}
	const lowPriority, satellites, ignition, battery = 0, 9, 239, 113
	whole := func(reading float64) int32 { return int32(math.Round(reading)) }
	record := append(be.AppendUint64(make([]byte, 0, 64), uint64(r.Time.UnixMilli())), lowPriority)
	record = be.AppendUint32(be.AppendUint32(record, uint32(whole(r.Lng*1e7))), uint32(whole(r.Lat*1e7)))
	record = be.AppendUint16(be.AppendUint16(record, uint16(whole(r.HeightM))), uint16(whole(r.Heading)))
	record = be.AppendUint16(append(record, satellites), uint16(whole(r.Speed*3.6)))
	// No cause, two elements in all, those two of one byte, and four empty groups.
	record = append(record, 0, 0, 0, 2, 0, 2, 0, ignition, 1, 0, battery, byte(r.Battery), 0, 0, 0, 0, 0, 0, 0, 0)
	reply, err := b.exchangeMany(teltonika.AppendPacket(frames, teltonika.Codec8E, record), replies)
	if err == nil && string(reply) != "\x00\x00\x00\x01" {
		return fmt.Errorf("a record of box %s got the reply %x", b.devices[device].Identifier, reply)
	}
	return err
}
