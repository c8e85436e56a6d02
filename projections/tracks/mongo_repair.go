package tracks

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections"
)

// Streams steps from one device to the next along _id, and so reads one document of each.
func (s *mongoStore) Streams(ctx context.Context) (streams []events.Stream, err error) {
	first := options.FindOne().SetSort(bson.M{"_id": 1}).SetProjection(bson.M{"_id": 1})
	for after := headID; ; {
		document, err := s.points.FindOne(ctx, bson.M{"_id": bson.M{"$gt": after}}, first).Raw()
		if errors.Is(err, mongo.ErrNoDocuments) {
			return streams, nil
		} else if err != nil {
			return nil, failedTo("list devices", err)
		}
		after = document.Lookup("_id").StringValue()
		if parts := strings.Split(after, "/"); len(parts) > 2 {
			streams = append(streams, events.TelemetryKind.Stream(parts[0], parts[1]))
			after = max(after, parts[0]+"/"+parts[1]+"/~")
		}
	}
}

// Replace deletes only the documents that are wrong, so that a reader never misses one that was right.
func (s *mongoStore) Replace(ctx context.Context, scope projections.Scope, reports []projections.Report, from, to projections.Checkpoint) error {
	right := make(map[string]bson.RawValue, len(reports))
	for _, document := range documentsOf(reports) {
		right[document.(bson.Raw).Lookup("_id").StringValue()] = document.(bson.Raw).Lookup(packedField)
	}
	return s.write(ctx, reports, from, to, func() error {
		cursor, err := s.points.Find(ctx, between(scope.Stream, scope.From, scope.To), options.Find().SetProjection(bson.M{packedField: 1}))
		if err != nil {
			return err
		}
		var wrong []string
		for cursor.Next(ctx) {
			id := cursor.Current.Lookup("_id").StringValue()
			if packed, known := right[id]; !known || !packed.Equal(cursor.Current.Lookup(packedField)) {
				wrong = append(wrong, id)
			}
		}
		err = errors.Join(cursor.Err(), release(cursor.Close))
		for some := range slices.Chunk(wrong, pointsPerInsert) {
			if err == nil {
				_, err = s.points.DeleteMany(ctx, bson.M{"_id": bson.M{"$in": some}})
			}
		}
		return err
	})
}

// Trim does not wait for the journal: a deletion that is lost is made again the next time.
func (s *mongoStore) Trim(ctx context.Context, stream events.Stream, before int64) error {
	_, err := s.head.DeleteMany(ctx, between(stream, math.MinInt64, before-1))
	return failedTo("delete old points", err)
}
