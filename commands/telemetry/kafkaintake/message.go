// Package kafkaintake is telemetry intake across processes. Any node admits a point and answers once
// Kafka has it. The topic is partitioned by device, and each partition's one owner records its points.
package kafkaintake

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/skyledger/skyledger/commands/telemetry/recorder"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/kafkaconn"
	"github.com/skyledger/skyledger/internal/wire"
)

const (
	messageFormat = 1
	messageBytes  = 128 << 10
	groupName     = "intake"
	// lastFormat is the highest that a later release may use. No text starts with so low a byte,
	// so a stray message is not taken for a newer one, which would hold up its partition.
	lastFormat = 8
)

// Until a point is in the log this is its only copy, so the retention is how long an outage may last.
func topicOf(cluster *kafkaconn.Cluster) kafkaconn.Topic {
	return kafkaconn.Topic{Name: "intake", Partitions: cluster.Partitions, Retention: 7 * 24 * time.Hour}
}

// stamp heads every message. One without points is a heartbeat, which tells the partition's owner
// that a sender was listening, and so that a silence is the device's own.
type stamp struct {
	sent     int64
	failedAt int64 // when the sender last failed to reach Kafka
}

// refusedHeader lists devices whose points the sender refused, each as its stream and the time.
// It is a header because a node that does not know it can then still read the message.
const refusedHeader = "refused"

// readRefusals adds those of a message.
func readRefusals(m *sarama.ConsumerMessage, into recorder.Refusals) {
	for _, header := range m.Headers {
		for in := wire.NewReader(header.Value); string(header.Key) == refusedHeader && in.More(); {
			stream := events.Stream(in.Text())
			into[stream] = max(into[stream], int64(in.Uint()))
		}
	}
}

// composer writes one message.
type composer struct {
	buf     []byte
	refused []byte // the value of refusedHeader
	origin  *events.Origin
	trail   point.Codec
}

func (c *composer) begin(s stamp) {
	*c = composer{buf: wire.AppendUint(wire.AppendUint([]byte{messageFormat}, s.sent), s.failedAt)}
}

func (c *composer) addRefusal(stream events.Stream, at int64) {
	c.refused = wire.AppendUint(wire.AppendField(c.refused, stream), at)
}

// add appends a point. An empty stream name introduces the request that the next points came in.
func (c *composer) add(origin *events.Origin, stream events.Stream, p *point.Point) {
	if origin != c.origin {
		c.buf = wire.AppendUint(wire.AppendField(append(c.buf, 0), origin.Actor), p.Received)
		c.buf, c.origin = append(c.buf, origin.Correlation[:]...), origin
	}
	c.buf = c.trail.Append(wire.AppendField(c.buf, stream), p)
}

// request is the points of one request that a message holds.
type request struct {
	origin  *events.Origin
	streams []events.Stream
	points  []point.Point
	bytes   int // its share of the message
}

// tenant is that of all the request's devices.
func (r *request) tenant() string {
	tenant, _ := r.streams[0].Split()
	return tenant
}

// drafts hold a request's points until their number is known.
var drafts = sync.Pool{New: func() any { return new(request) }}

func decode(payload []byte) (s stamp, requests []request, err error) {
	in := wire.NewReader(payload)
	if format := in.Uint(); format == 0 || format > lastFormat {
		return s, nil, fmt.Errorf("unknown format %d", format)
	} else if format > messageFormat {
		return s, nil, fmt.Errorf("format %d: %w", format, wire.ErrNewer)
	}
	s = stamp{int64(in.Uint()), int64(in.Uint())}
	var trail point.Codec
	var received int64
	draft := drafts.Get().(*request)
	defer drafts.Put(draft)
	finish := func() {
		if len(requests) > 0 {
			r := &requests[len(requests)-1]
			r.streams, r.points = slices.Clone(draft.streams), slices.Clone(draft.points)
		}
		clear(draft.points)
		draft.streams, draft.points = draft.streams[:0], draft.points[:0]
	}
	for in.More() {
		stream := events.Stream(in.Text())
		switch {
		case stream == "":
			finish()
			origin := &events.Origin{Actor: in.Text()}
			received = int64(in.Uint())
			in.Fill(origin.Correlation[:])
			requests = append(requests, request{origin: origin})
		case requests == nil:
			in.Fail()
		default:
			draft.streams, draft.points = append(draft.streams, stream), append(draft.points, point.Point{})
			p := &draft.points[len(draft.points)-1]
			trail.Read(&in, p)
			p.Received = received
		}
	}
	finish()
	for i := range requests {
		requests[i].bytes = len(payload) / len(requests)
	}
	return s, slices.DeleteFunc(requests, func(r request) bool { return len(r.points) == 0 }), in.Err()
}
