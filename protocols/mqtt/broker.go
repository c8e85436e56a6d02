package mqtt

import (
	"context"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/registry"
)

const (
	maxConnectionsPerDevice = 8
	maxWaitingReplies       = 128
	// checkTokensEvery is how long a silent connection outlasts its token. One that publishes is checked each time.
	checkTokensEvery = time.Second
)

// Broker is the server's own broker. It takes what devices publish, and sends them replies. It passes nothing between clients,
// and keeps no session, will or retained message.
type Broker struct {
	*Reader
	idle   time.Duration
	server *mochi.Server
	count  atomic.Int64 // of all connections so far

	mu       sync.Mutex
	signedIn map[registry.Sender][]*connection // oldest first
}

// NewBroker returns a broker that closes a connection with no keep-alive once it has been idle that long.
func NewBroker(reader *Reader, idle time.Duration) *Broker {
	limits := mochi.NewDefaultServerCapabilities()
	limits.MaximumPacketSize, limits.MaximumClientWritesPending = maxPacketBytes, maxWaitingReplies
	limits.MaximumSessionExpiryInterval, limits.MaximumMessageExpiryInterval, limits.TopicAliasMaximum = 0, 0, 0
	limits.Compatibilities.NoInheritedPropertiesOnAck = true

	b := &Broker{Reader: reader, idle: idle, signedIn: map[registry.Sender][]*connection{}}
	// Mochi would log whole packets, passwords included. Its Serve is never called: that only expires what is not kept here.
	b.server = mochi.New(&mochi.Options{Capabilities: limits, InlineClient: true, Logger: slog.New(slog.DiscardHandler)})
	_ = b.server.AddHook(&hooks{broker: b}, nil) // only a hook's Init can fail
	return b
}

// Run serves devices until ctx ends. Then it stops reading, and returns once what was read is acknowledged.
func (b *Broker) Run(ctx context.Context, listeners ...net.Listener) {
	var group sync.WaitGroup
	defer group.Wait()
	for _, listener := range listeners {
		group.Go(func() { b.Gateway.Accept(ctx, listener, point.MQTT, func(socket net.Conn) { b.serve(ctx, socket) }) })
	}
	for await.Sleep(ctx, checkTokensEvery) {
		b.mu.Lock()
		all := slices.Concat(slices.Collect(maps.Values(b.signedIn))...)
		b.mu.Unlock()
		for _, c := range all {
			if c.revoked() {
				go c.end(packets.ErrNotAuthorized)
			}
		}
	}
}

func (b *Broker) serve(ctx context.Context, socket net.Conn) {
	c := newConnection(ctx, b, socket)
	defer b.forget(c)
	c.noteEnd(b.server.EstablishConnection("devices", c))
	// A client may leave in the same packet as its last message.
	_ = c.answer()
}

// admit ends the device's connection that has the same client id, and its oldest if it has too many.
func (b *Broker) admit(c *connection) {
	b.mu.Lock()
	defer b.mu.Unlock()
	others := b.signedIn[c.sender()]
	ousted := slices.IndexFunc(others, func(other *connection) bool { return other.clientID == c.clientID })
	if ousted >= 0 || len(others) == maxConnectionsPerDevice {
		ousted = max(ousted, 0)
		go others[ousted].end(packets.ErrSessionTakenOver)
		others = slices.Delete(others, ousted, ousted+1)
	}
	b.signedIn[c.sender()] = append(others, c)
}

func (b *Broker) forget(c *connection) {
	if _ = c.Close(); c.client == nil {
		return
	}
	// Mochi does this itself only for a connection that ends in its read loop.
	b.server.UnsubscribeClient(c.client)
	b.server.Clients.Delete(c.client.ID)
	b.mu.Lock()
	defer b.mu.Unlock()
	key := c.sender()
	if b.signedIn[key] = slices.DeleteFunc(b.signedIn[key], func(other *connection) bool { return other == c }); len(b.signedIn[key]) == 0 {
		delete(b.signedIn, key)
	}
}
