package mqtt

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/registry"
)

const (
	signInPatience = 10 * time.Second
	writePatience  = 10 * time.Second
	// After a read that filled its buffer, a commit waits this long for more, up to so many bytes.
	gatherFor, gatherBytes = time.Millisecond, 256 << 10
	// A round that has read more than this is let go, so that an idle connection holds little memory.
	keptRoundBytes = 8 << 10
)

// connection is a device's socket as Mochi sees it. Mochi acknowledges a message as soon as it is read, so what it writes is
// held back until it next asks for bytes. The messages of one read are then made durable together, and their acknowledgements leave.
type connection struct {
	net.Conn
	ctx    context.Context
	cancel context.CancelFunc
	broker *Broker

	// These are set at sign-in.
	client          *mochi.Client
	caller          domain.Caller
	token, clientID string
	patience        time.Duration

	round      *round
	signInBy   time.Time
	roundBytes int
	filled     bool // the last read filled its buffer

	mu      sync.Mutex
	holding bool
	held    []byte
}

func newConnection(ctx context.Context, b *Broker, socket net.Conn) *connection {
	c := &connection{Conn: socket, broker: b, signInBy: time.Now().Add(signInPatience)}
	c.ctx, c.cancel = context.WithCancel(ctx)
	_ = socket.SetWriteDeadline(c.signInBy) // a TLS handshake writes within a read
	context.AfterFunc(c.ctx, func() { _ = socket.SetReadDeadline(time.Now()) })
	return c
}

func (c *connection) sender() registry.Sender {
	return registry.Sender{Tenant: c.caller.Tenant, DeviceID: c.caller.DeviceID}
}

// revoked goes by the last that was known while the log is down.
func (c *connection) revoked() bool {
	_, err := c.broker.Registry.Authenticate(c.ctx, c.token)
	return errors.As(err, new(*domain.Refusal))
}

// end tells the client why, where its version of MQTT can.
func (c *connection) end(why packets.Code) {
	if c.client.Properties.ProtocolVersion >= 5 {
		_ = c.broker.server.DisconnectClient(c.client, why) // it returns the reason
	}
	c.client.Stop(why)
}

// take reads a message. It returns an error only if nothing of the message is kept.
func (c *connection) take(topic string, payload []byte) error {
	c.mu.Lock()
	c.holding = true
	c.mu.Unlock()
	before := c.round.points()
	if err := c.round.take(c.ctx, topic, payload); c.round.points() == before {
		return err
	}
	return nil
}

// Read implements net.Conn.
func (c *connection) Read(p []byte) (int, error) {
	if c.round == nil {
		return c.readBy(p, c.signInBy)
	}
	if c.filled && c.roundBytes < gatherBytes && !c.round.full() {
		if n, err := c.readBy(p, time.Now().Add(gatherFor)); !errors.Is(err, os.ErrDeadlineExceeded) || n > 0 {
			return n, err
		}
	}
	pause := c.round.resumeAt
	if err := c.answer(); err != nil {
		return 0, err
	} else if wait := time.Until(pause); wait > 0 {
		await.Sleep(c.ctx, wait)
	}
	return c.readBy(p, time.Now().Add(c.patience))
}

func (c *connection) readBy(p []byte, deadline time.Time) (int, error) {
	// The deadline is set before ctx is checked, so that it cannot undo a shutdown's.
	if c.SetReadDeadline(deadline) != nil || c.ctx.Err() != nil {
		return 0, net.ErrClosed
	}
	n, err := c.Conn.Read(p)
	c.roundBytes, c.filled = c.roundBytes+n, n == len(p)
	return n, err
}

// answer makes the round durable, then sends what was held back, and the replies.
func (c *connection) answer() error {
	if c.round == nil {
		return nil
	}
	if err := c.round.commit(c.ctx, func(ctx context.Context, b *gateway.Batch) error { return b.Persist(ctx) }); err != nil {
		slog.Warn("hung up on a device whose points could not be recorded", "protocol", point.MQTT.String(), "remote", c.RemoteAddr().String(), "error", err)
		c.round.discard()
		c.round = nil // what is held is never sent
		return err
	}
	replies := c.round.takeReplies()
	if c.roundBytes > keptRoundBytes {
		c.round = c.broker.newRound(&c.caller)
	}
	c.roundBytes = 0

	c.mu.Lock()
	err := c.send(c.held)
	c.holding, c.held = false, nil
	c.mu.Unlock()
	for _, reply := range replies {
		_ = c.broker.server.Publish(reply.topic, reply.payload, false, 0) // a device that misses one asks again
	}
	return err
}

// Write implements net.Conn.
func (c *connection) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holding {
		c.held = append(c.held, p...)
		return len(p), nil
	}
	return len(p), c.send(p)
}

func (c *connection) send(p []byte) error {
	if len(p) == 0 {
		return nil
	}
	err := c.SetWriteDeadline(time.Now().Add(writePatience))
	if err == nil {
		_, err = c.Conn.Write(p)
	}
	if err != nil {
		c.cancel()
	}
	return err
}

// SetDeadline leaves Mochi's aside, since it would count the time that a commit takes against the device.
func (c *connection) SetDeadline(time.Time) error { return nil }

// Close only stops the reading, so that what was read can still be recorded and acknowledged.
func (c *connection) Close() error {
	c.cancel()
	return nil
}

// noteEnd lists a connection that was refused or broke the protocol. Its bytes are not kept, since they may hold a token.
func (c *connection) noteEnd(err error) {
	code, is := errors.AsType[packets.Code](err)
	if is && code.Code >= packets.ErrUnspecifiedError.Code || errors.Is(err, gateway.ErrDenied) {
		batch := c.broker.Gateway.NewBatch(point.MQTT)
		batch.Remote = c.RemoteAddr().String()
		batch.Note(nil, err)
	}
}
