package gateway

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
)

// Service is a protocol over TCP.
type Service struct {
	Protocol point.Protocol
	// Split cuts the stream into frames, and is never told of its end. Garbage that it returns as a frame is
	// left to the handler to refuse. An error, or a frame beyond MaxFrame bytes, ends the connection.
	Split    bufio.SplitFunc
	MaxFrame int
	// Open starts the session of a new connection.
	Open func(*Conn) Handler
}

// Handler acts on one frame, whose bytes last only for the call. Its error gives the frame's outcome.
type Handler func(ctx context.Context, frame []byte) error

// Serve takes connections until ctx ends. Then it stops reading, and returns once what was read is answered.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener, service Service) {
	g.Accept(ctx, listener, service.Protocol, func(socket net.Conn) {
		c := &Conn{Batch: *g.NewBatch(service.Protocol), socket: socket, service: &service}
		c.Remote = socket.RemoteAddr().String()
		c.serve(ctx)
	})
}

// Accept counts and limits connections until ctx ends, and closes each once serve has returned. It waits for them all.
func (g *Gateway) Accept(ctx context.Context, listener net.Listener, protocol point.Protocol, serve func(net.Conn)) {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var group sync.WaitGroup
	defer group.Wait()
	var open atomic.Int64
	tally := g.Tally(protocol)

	// Accept fails for a while when the process is out of file descriptors.
	await.Forever(ctx, "accept a "+protocol.String()+" connection", func(context.Context) error {
		socket, err := listener.Accept()
		if err != nil {
			return err
		}
		if open.Load() >= int64(g.limits.Connections) {
			tally.TurnedAway.Add(1)
			return socket.Close()
		}
		open.Add(1)
		tally.Connections.Add(1)
		group.Go(func() {
			defer socket.Close() //nolint:errcheck // nothing is left to do about it
			defer tally.Connections.Add(-1)
			defer open.Add(-1)
			defer func() {
				if cause := recover(); cause != nil {
					slog.Error("dropped a connection", "protocol", protocol.String(), "remote", socket.RemoteAddr().String(), "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
				}
			}()
			serve(socket)
		})
		return nil
	})
}
