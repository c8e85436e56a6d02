package outbox

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/internal/kafkaconn"
)

const (
	exportRetention = 7 * 24 * time.Hour
	exportBytes     = 4 << 20
	exportLinger    = 50 * time.Millisecond
)

// Export publishes the whole log, from its beginning and at least once, to a JSON topic for other systems.
type Export struct {
	log     store.Store
	name    string
	kinds   events.Kinds
	render  func(r *events.Record, emit func(key string, value []byte)) error
	parking store.Parking
	*kafkaconn.Link[sarama.SyncProducer]
}

// ExportEvents is the topic of business events and retractions, keyed by stream.
func ExportEvents(log store.Store, cluster *kafkaconn.Cluster) (*Export, error) {
	return (&Export{log: log, name: "events", kinds: events.AllKinds, render: renderEvent}).connect(cluster)
}

// ExportPoints is the topic of points, keyed by device.
func ExportPoints(log store.Store, cluster *kafkaconn.Cluster) (*Export, error) {
	return (&Export{log: log, name: "points", kinds: events.KindsOf(events.TelemetryKind), render: renderPoints}).connect(cluster)
}

func (x *Export) connect(cluster *kafkaconn.Cluster) (_ *Export, err error) {
	topic := kafkaconn.Topic{Name: x.name, Partitions: cluster.Partitions, Retention: exportRetention}
	x.Link, err = kafkaconn.NewProducer(cluster, topic, func(config *sarama.Config) { config.Producer.Compression = sarama.CompressionLZ4 })
	return x, err
}

// Run publishes until ctx ends.
func (x *Export) Run(ctx context.Context) {
	x.parking.Reader = x.name + " topic"
	store.Cursor("export/"+x.name).Run(ctx, x.log, &x.parking, store.Follower{
		Name: "publish the topic of " + x.name, Step: x.step, Pause: func(ctx context.Context) { await.Sleep(ctx, exportLinger) },
	})
}

func (x *Export) step(ctx context.Context, after events.Mark) (through events.Mark, backlog bool, err error) {
	var messages []*sarama.ProducerMessage
	size := 0
	emit := func(key string, value []byte) {
		messages = append(messages, &sarama.ProducerMessage{Key: sarama.StringEncoder(key), Value: sarama.ByteEncoder(value)})
		size += len(value)
	}
	through, backlog, err = x.parking.ReadWhile(ctx, x.log, after, x.kinds, func(r *events.Record) (bool, error) {
		err := x.render(r, emit)
		return size < exportBytes, err
	})
	if err == nil && len(messages) > 0 {
		err = x.Use(func(producer sarama.SyncProducer, topic string, _ int32) error {
			for _, m := range messages {
				m.Topic = topic
			}
			return producer.SendMessages(messages)
		})
	}
	return through, backlog, err
}

// renderEvent needs no knowledge of the event's type, so it passes on those of a newer release too.
func renderEvent(r *events.Record, emit func(string, []byte)) error {
	if r.Stream.Kind() == events.TelemetryKind && r.Type != events.PointsRetractedType {
		return nil
	}
	public, err := r.Public()
	if err != nil {
		return err
	}
	value, err := json.Marshal(public)
	if len(value) > kafkaconn.MaxMessageBytes {
		public.Data = nil // the audit API has it
		value, err = json.Marshal(public)
	}
	if err != nil {
		return r.Unreadable(err)
	}
	emit(string(r.Stream), value)
	return nil
}

func renderPoints(r *events.Record, emit func(string, []byte)) error {
	if r.Type == events.IncidentChangedType || r.Stream.IsTraffic() {
		return nil
	}
	decoded, err := events.Decode(r) // a type of a newer release may hold points, so it is not passed over
	e, isPoints := decoded.(*events.PointsRecorded)
	if err != nil || !isPoints {
		return err
	}
	tenant, device := r.Stream.Split()
	for i := range e.Points {
		// Ids need no escaping.
		value := fmt.Appendf(nil, `{"id":"%s/%d","tenantId":"%s","deviceId":"%s","receivedAt":%d,`, r.ID, i, tenant, device, e.Received)
		p := &e.Points[i]
		if full := p.AppendFields(slices.Clip(value)); len(full) < kafkaconn.MaxMessageBytes {
			value = full
		} else {
			p.Metrics = point.Metrics{} // the track has them
			value = p.AppendFields(value)
		}
		emit(tenant+"/"+device, append(value, '}'))
	}
	return nil
}
