package mavlink

import (
	"bytes"
	"context"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"time"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/protocols/gateway"
)

const (
	// maxWaiting bounds the datagrams that wait while a batch is made durable. Past it, the kernel drops them.
	maxWaiting  = 8192
	maxDatagram = 8 << 10
	maxBatch    = 4096
	flushEvery  = 250 * time.Millisecond
)

type datagram struct {
	data []byte
	from netip.AddrPort
}

// Run takes a socket's datagrams, and records the readings of any link that no position has carried, until ctx ends.
func (r *Receiver) Run(ctx context.Context, socket *net.UDPConn) {
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	waiting := make(chan datagram, maxWaiting)
	go read(ctx, socket, waiting)
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()

	batch := r.Gateway.NewBatch(point.MAVLink)
	batch.BeforeSubmit, batch.Shared = r.saveStamps, true
	var p point.Point
	var from netip.AddrPort
	for open := true; open; {
		var d datagram
		select {
		case now := <-ticker.C:
			r.flush(batch, now.UnixMilli())
		case d, open = <-waiting:
			if !open {
				r.flush(batch, math.MaxInt64)
			} else if d.from != from {
				from, batch.Remote = d.from, d.from.String()
			}
			r.hearAll(ctx, batch, d.data, &p)
		}
		if len(waiting) > 0 && batch.Len() < maxBatch {
			continue
		}
		if err := batch.Persist(ctx); err != nil {
			slog.Warn("lost MAVLink points that could not be recorded", "points", batch.Len(), "error", err)
			batch.Discard()
		}
	}
}

func read(ctx context.Context, socket *net.UDPConn, into chan<- datagram) {
	defer close(into)
	_ = socket.SetReadBuffer(4 << 20) // the kernel's own limit will do
	buffer := make([]byte, maxDatagram)
	await.Forever(ctx, "read a MAVLink datagram", func(context.Context) error {
		size, from, err := socket.ReadFromUDPAddrPort(buffer)
		if err == nil {
			into <- datagram{bytes.Clone(buffer[:size]), from}
		}
		return err
	})
}

func (r *Receiver) hearAll(ctx context.Context, batch *gateway.Batch, data []byte, p *point.Point) {
	for len(data) > 0 {
		size, frame, _ := split(data, true)
		data = data[size:]
		device, err := r.hear(ctx, batch, frame, p)
		if device != nil && device.Allow(1) {
			batch.Add(device, p)
		} else if device != nil {
			err = gateway.ErrLimited
		}
		batch.Note(frame, err)
	}
}
