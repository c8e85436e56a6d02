// Package mqtt takes points in our JSON, DJI's and OwnTracks', as a broker or from the user's broker.
package mqtt

import (
	"context"
	"fmt"
	"time"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/seal"
	"github.com/skyledger/skyledger/protocols/dji"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/registry"
)

const (
	maxMessageBytes = 256 << 10
	// A larger packet is not even read, so that memory is bounded.
	maxPacketBytes = 1 << 20
	pointsPerRound = 10_000
)

var (
	errTooLarge   = fmt.Errorf("a message is longer than %d bytes", maxMessageBytes)
	errOtherTopic = fmt.Errorf("%w: the topic is not this device's", gateway.ErrDenied)
)

// Reader holds what it takes to read messages, whichever broker they come through.
type Reader struct {
	Gateway  *gateway.Gateway
	Registry *registry.Registry
	Secrets  *seal.Key
	Prefix   string // starts our topics, and names the shared subscription
}

// round is the messages that share a commit. None is acknowledged or answered before it.
type round struct {
	*Reader
	// caller is the device that has signed in to our broker. It is nil on the user's, whose ACL says who may publish where.
	caller   *domain.Caller
	resumeAt time.Time // when the caller's connection may be read again

	ours, dji *gateway.Batch
	ownTracks *gateway.Batch
	batches   []*gateway.Batch
	parsed    intake.Batch
	replies   []message
}

type message struct {
	topic   string
	payload []byte
}

func (r *Reader) newRound(caller *domain.Caller) *round {
	next := &round{Reader: r, caller: caller}
	next.ours, next.dji, next.ownTracks = next.newBatch(point.MQTT), next.newBatch(point.DJI), next.newBatch(point.OwnTracks)
	next.dji.Secret = func([]byte) bool {
		topic, _ := dji.ParseTopic(next.dji.Remote)
		return topic.HoldsSecret()
	}
	return next
}

func (r *round) newBatch(protocol point.Protocol) *gateway.Batch {
	batch := r.Gateway.NewBatch(protocol)
	batch.Shared, r.batches = r.caller == nil, append(r.batches, batch)
	return batch
}

func (r *round) points() (n int) {
	for _, batch := range r.batches {
		n += batch.Len()
	}
	return n
}

func (r *round) full() bool { return r.points() >= pointsPerRound }

// take reads and counts a message, and returns its fault, if any. A message with a fault may still have given points.
func (r *round) take(ctx context.Context, topic string, payload []byte) error {
	batch, read := r.ours, r.readOther
	if r.isOurs(topic) {
		read = r.readOurs
	} else if _, isDJI := dji.ParseTopic(topic); isDJI {
		batch, read = r.dji, r.readDJI
	} else if isOwnTracks(topic) {
		batch, read = r.ownTracks, r.readOwnTracks
	}
	err := errTooLarge
	if batch.Remote = topic; len(payload) <= maxMessageBytes {
		err = read(ctx, topic, payload)
	}
	batch.Note(payload, err)
	return err
}

func (r *round) readOther(context.Context, string, []byte) error {
	if r.caller == nil {
		return gateway.ErrIgnored
	}
	return fmt.Errorf("%w; publish to %s", errOtherTopic, Topic(r.Prefix, r.caller.Tenant, r.caller.DeviceID))
}

// withinRate drops nothing from a connection that can be slowed down instead.
// On the user's broker it spares late points, since a backlog is handed over far faster than it was sent.
func (r *round) withinRate(device *gateway.Device, p *point.Point) bool {
	if r.caller != nil {
		device.Pace(&r.resumeAt)
		return true
	}
	return alerting.IsLate(p.Stated, time.Now().UnixMilli()) || device.Allow(1)
}

// commit makes the points durable. After an error, commit again or discard.
func (r *round) commit(ctx context.Context, submit func(context.Context, *gateway.Batch) error) error {
	for _, batch := range r.batches {
		if err := submit(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) discard() {
	for _, batch := range r.batches {
		batch.Discard()
	}
	r.replies = nil
}

func (r *round) takeReplies() (replies []message) {
	replies, r.replies = r.replies, nil
	return replies
}
