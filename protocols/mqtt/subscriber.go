package mqtt

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/internal/mqttconn"
	"github.com/skyledger/skyledger/protocols/dji"
	"github.com/skyledger/skyledger/protocols/gateway"
)

const (
	// window is how many messages the broker may have sent unacknowledged, and so the most that share a commit.
	window = 1024
	// sessionLife is how long the broker keeps messages for a subscriber that is away.
	sessionLife = 7 * 24 * time.Hour
	// Paho sends its acknowledgements on a beat.
	ackEvery        = 3 * time.Millisecond
	connectPatience = 10 * time.Second
)

// Subscriber is one persistent session. Those of one prefix share the messages between them.
type Subscriber struct {
	*Reader
	Broker *mqttconn.Broker
	Name   string
}

// Run takes messages until ctx ends, connecting again whenever it must.
func (s *Subscriber) Run(ctx context.Context) {
	await.Forever(ctx, "take messages from the MQTT broker", s.session)
}

func (s *Subscriber) session(ctx context.Context) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	inbox := make(chan *paho.Publish, window)
	client, err := s.connect(ctx, inbox, end)
	if err != nil {
		return err
	}
	defer func() {
		end(nil)
		time.Sleep(2 * ackEvery)                  // so that the last batch need not come again
		_ = client.Disconnect(&paho.Disconnect{}) // it fails when the connection is what ended the session
	}()

	// What waited for this session comes before the answer to the subscription, so both go on at once.
	go func() {
		if err := s.subscribe(ctx, client); err != nil {
			end(err)
			return
		}
		slog.Info("subscribed to the MQTT broker", "client", client.ClientID())
		connections := &s.Gateway.Tally(point.MQTT).Connections
		connections.Add(1)
		context.AfterFunc(ctx, func() { connections.Add(-1) })
	}()

	r := s.newRound(nil)
	var messages []*paho.Publish
	take := func(m *paho.Publish) {
		messages = append(messages, m)
		_ = r.take(ctx, m.Topic, m.Payload) // one that is of no use is acknowledged too, since it would be no better a second time
	}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case message := <-inbox:
			take(message)
			for range len(inbox) {
				if !r.full() {
					take(<-inbox)
				}
			}
			finish(ctx, r, client, messages)
			clear(messages)
			messages = messages[:0]
		}
	}
}

// finish makes a round's points durable, however long that takes. Should ctx end first, the broker sends them again.
func finish(ctx context.Context, r *round, client *paho.Client, messages []*paho.Publish) {
	submit := func(ctx context.Context, b *gateway.Batch) error { return b.Submit(context.WithoutCancel(ctx)) }
	if !await.Success(ctx, "record points from MQTT", func(ctx context.Context) error { return r.commit(ctx, submit) }) {
		r.discard()
		return
	}
	// These fail only with the connection, whose end the session hears of.
	for _, reply := range r.takeReplies() {
		_, _ = client.Publish(ctx, &paho.Publish{Topic: reply.topic, Payload: reply.payload})
	}
	for _, m := range messages {
		_ = client.Ack(m)
	}
}

func (s *Subscriber) connect(ctx context.Context, inbox chan<- *paho.Publish, end context.CancelCauseFunc) (*paho.Client, error) {
	connecting, cancel := context.WithTimeout(ctx, connectPatience)
	defer cancel()
	return s.Broker.Connect(connecting, paho.ClientConfig{
		EnableManualAcknowledgment: true,
		SendAcksInterval:           ackEvery,
		OnPublishReceived: []func(paho.PublishReceived) (bool, error){func(received paho.PublishReceived) (bool, error) {
			select {
			case inbox <- received.Packet:
			case <-ctx.Done():
			}
			return true, nil
		}},
		OnClientError: func(err error) { end(err) },
		OnServerDisconnect: func(d *paho.Disconnect) {
			end(fmt.Errorf("the broker hung up: %s", d.Packet().Reason()))
		},
	}, paho.Connect{
		ClientID: s.Prefix + "-" + s.Name,
		Properties: &paho.ConnectProperties{
			SessionExpiryInterval: new(uint32(sessionLife.Seconds())),
			ReceiveMaximum:        new(uint16(window)),
			MaximumPacketSize:     new(uint32(maxPacketBytes)),
			RequestProblemInfo:    true,
		},
	})
}

func (s *Subscriber) subscribe(ctx context.Context, client *paho.Client) error {
	var request paho.Subscribe
	for _, filter := range append([]string{Topic(s.Prefix, "+", "+"), ownTracksFilter}, dji.Filters...) {
		request.Subscriptions = append(request.Subscriptions, paho.SubscribeOptions{Topic: "$share/" + s.Prefix + "/" + filter, QoS: 1})
	}
	answer, err := client.Subscribe(ctx, &request)
	if answer == nil {
		return err
	}
	// A broker's rules may allow only some of them.
	granted := false
	for i, reason := range answer.Reasons[:min(len(answer.Reasons), len(request.Subscriptions))] {
		if granted = granted || reason <= 1; reason != 1 {
			slog.Warn("the MQTT broker did not grant a subscription at QoS 1", "filter", request.Subscriptions[i].Topic, "reason", reason)
		}
	}
	if !granted {
		return errors.New("the broker refused every subscription; check its ACL")
	}
	return nil
}
