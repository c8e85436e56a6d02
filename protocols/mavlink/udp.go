package mavlink

import (
	"bytes"
	"context"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"sync"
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
	to   Port
}

// Run takes the sockets' datagrams, and records the readings of any link that no position has carried, until ctx ends.
func (r *Receiver) Run(ctx context.Context, sockets map[*net.UDPConn]Port) {
	waiting := make(chan datagram, maxWaiting)
	var readers sync.WaitGroup
	for socket, port := range sockets {
		readers.Go(func() { read(ctx, socket, port, waiting) })
	}
	go func() {
		readers.Wait()
		close(waiting)
	}()
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()

	batch := r.gateway.NewBatch(point.MAVLink)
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
			r.hearAll(ctx, batch, d.to, d.data, &p)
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

func read(ctx context.Context, socket *net.UDPConn, port Port, into chan<- datagram) {
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	_ = socket.SetReadBuffer(4 << 20) // the kernel's own limit will do
	buffer := make([]byte, maxDatagram)
	await.Forever(ctx, "read a MAVLink datagram", func(context.Context) error {
		size, from, err := socket.ReadFromUDPAddrPort(buffer)
		if err == nil {
			into <- datagram{bytes.Clone(buffer[:size]), from, port}
		}
		return err
	})
}

func (r *Receiver) hearAll(ctx context.Context, batch *gateway.Batch, port Port, data []byte, p *point.Point) {
	for len(data) > 0 {
		size, frame, _ := split(data, true)
		data = data[size:]
		device, err := r.hear(ctx, batch, port, frame, p)
		if device != nil && device.Allow(1) {
			batch.Add(device, p)
		} else if device != nil {
			err = gateway.ErrLimited
		}
		batch.Note(frame, err)
	}
}
