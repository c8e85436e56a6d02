package mqtt

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/dji"
	"github.com/skyledger/skyledger/protocols/gateway"
)

const (
	maxSubscriptions = 64
	maxFilterBytes   = 256
	maxReasonBytes   = 200
)

var errNoToken = fmt.Errorf("%w: the password is no device's token", gateway.ErrDenied)

// hooks is how Mochi asks who a client is, what it may do, and what becomes of its messages.
type hooks struct {
	mochi.HookBase
	broker *Broker
}

func connectionOf(client *mochi.Client) *connection { return client.Net.Conn.(*connection) }

// Provides implements mochi.Hook.
func (*hooks) Provides(hook byte) bool {
	return slices.Contains([]byte{
		mochi.OnPublish, mochi.OnACLCheck, mochi.OnConnect, mochi.OnConnectAuthenticate, mochi.OnSessionEstablished, mochi.OnSubscribe,
	}, hook)
}

// OnConnect signs a device in. Unlike OnConnectAuthenticate, it can tell a wrong token from a log that is down.
func (h *hooks) OnConnect(client *mochi.Client, hello packets.Packet) error {
	c, token := connectionOf(client), string(hello.Connect.Password)
	caller, err := h.broker.Registry.Authenticate(c.ctx, token)
	if refusal, is := errors.AsType[*domain.Refusal](err); err != nil && (!is || refusal.Objection == domain.Unavailable) {
		return errors.Join(err, h.broker.server.SendConnack(client, packets.ErrServerUnavailable, false, nil))
	} else if err != nil || caller.DeviceID == "" {
		_ = h.broker.server.SendConnack(client, packets.ErrBadUsernameOrPassword, false, nil) // the connection ends either way
		return errNoToken
	}
	c.client, c.caller, c.token, c.clientID = client, caller, token, client.ID
	c.round, c.patience = h.broker.newRound(&c.caller), h.broker.idle
	if hello.Connect.Keepalive > 0 {
		c.patience = time.Duration(hello.Connect.Keepalive) * time.Second * 3 / 2
	}
	// With an id of our own, no client can take over another device's session. Mochi would publish a will unchecked.
	client.ID, client.Properties.Will = strconv.FormatInt(h.broker.count.Add(1), 10), mochi.Will{}
	return nil
}

// OnConnectAuthenticate implements mochi.Hook.
func (*hooks) OnConnectAuthenticate(client *mochi.Client, _ packets.Packet) bool {
	return connectionOf(client).client != nil
}

// OnSessionEstablished implements mochi.Hook.
func (h *hooks) OnSessionEstablished(client *mochi.Client, _ packets.Packet) {
	h.broker.admit(connectionOf(client))
}

// OnSubscribe blanks the filters that are beyond a connection's limits, so that Mochi refuses them.
func (*hooks) OnSubscribe(client *mochi.Client, request packets.Packet) packets.Packet {
	room := maxSubscriptions - client.State.Subscriptions.Len()
	for i, subscription := range request.Filters {
		if _, held := client.State.Subscriptions.Get(subscription.Filter); held {
			continue
		}
		if room--; room < 0 || len(subscription.Filter) > maxFilterBytes {
			request.Filters[i].Filter = ""
		}
	}
	return request
}

// OnACLCheck is asked about each subscription, and again about each reply before it is sent.
// Publishing is judged as the message is read, so that a refusal is listed with its reason.
func (h *hooks) OnACLCheck(client *mochi.Client, filter string, write bool) bool {
	c := connectionOf(client)
	return write || h.broker.owns(&c.caller, filter) && !c.revoked()
}

// owns reports whether a filter matches only topics of the caller's, and of the aircraft that it relays.
func (r *Reader) owns(caller *domain.Caller, filter string) bool {
	if topic, isDJI := dji.ParseTopic(filter); isDJI && !strings.ContainsAny(topic.Serial, "+#") {
		return r.speaksFor(caller, r.Gateway.NewBatch(point.DJI).Known(events.DJISerial, topic.Serial))
	}
	// OwnTracks asks for its friends' locations, and may not take no for an answer. It is sent none.
	return isOwnTracks(filter) || strings.HasPrefix(filter, r.Prefix+"/"+caller.Tenant+"/"+caller.DeviceID+"/")
}

// OnPublish takes a device's message, and passes it on to nobody.
func (*hooks) OnPublish(client *mochi.Client, m packets.Packet) (packets.Packet, error) {
	if client.Net.Inline {
		return m, nil
	}
	c := connectionOf(client)
	if c.revoked() {
		c.end(packets.ErrNotAuthorized)
		return m, packets.ErrRejectPacket
	}
	err := c.take(m.TopicName, m.Payload)
	denied := errors.Is(err, gateway.ErrDenied)
	switch {
	case err == nil || m.FixedHeader.Qos == 0 || errors.Is(err, gateway.ErrIgnored):
	case client.Properties.ProtocolVersion >= 5:
		_ = client.WritePacket(refusalOf(&m, err, denied)) // a client may have asked for packets too small for it
		return m, packets.ErrRejectPacket
	case denied:
		// MQTT 3 cannot refuse a message. A malformed one would be no better a second time, but this one may be.
		c.end(packets.ErrNotAuthorized)
		return m, packets.ErrRejectPacket
	}
	return m, packets.CodeSuccessIgnore
}

func refusalOf(m *packets.Packet, why error, denied bool) packets.Packet {
	ack := packets.Packet{FixedHeader: packets.FixedHeader{Type: packets.Puback}, PacketID: m.PacketID, ReasonCode: packets.ErrPayloadFormatInvalid.Code}
	if m.FixedHeader.Qos == 2 {
		ack.FixedHeader.Type = packets.Pubrec
	}
	if denied {
		ack.ReasonCode = packets.ErrNotAuthorized.Code
	}
	// The reason may repeat the sender's text, and clients hang up on a control character.
	reason := strconv.QuoteToASCII(why.Error())
	ack.Properties.ReasonString = reason[1:min(len(reason)-1, maxReasonBytes)]
	return ack
}
