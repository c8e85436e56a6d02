package main

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
)

// mongoTracks is the baseline's history: one journalled document a point.
type mongoTracks struct {
	client *mongo.Client
	points *mongo.Collection
}

type pointDocument struct {
	EventID  string   `bson:"eventId"`
	DeviceID string   `bson:"deviceId"`
	TS       int64    `bson:"ts"`
	Location location `bson:"loc"`
	Alt      float64  `bson:"alt"`
	Speed    float64  `bson:"speed"`
	Heading  float64  `bson:"heading"`
	Battery  float64  `bson:"battery"`
	Seq      int64    `bson:"seq"`
}

type location struct {
	Type        string     `bson:"type"`
	Coordinates [2]float64 `bson:"coordinates"`
}

func documentOf(p apiPoint) pointDocument {
	return pointDocument{
		EventID:  fmt.Sprintf("%s:%d:%d", p.DeviceID, p.TS, p.Seq),
		DeviceID: p.DeviceID, TS: p.TS, Seq: p.Seq,
		Location: location{Type: "Point", Coordinates: [2]float64{p.Lng, p.Lat}},
		Alt:      p.Alt, Speed: p.Speed, Heading: p.Heading, Battery: p.Battery,
	}
}

func (d pointDocument) point() apiPoint {
	return apiPoint{
		DeviceID: d.DeviceID, TS: d.TS, Seq: d.Seq,
		Lng: d.Location.Coordinates[0], Lat: d.Location.Coordinates[1],
		Alt: d.Alt, Speed: d.Speed, Heading: d.Heading, Battery: d.Battery,
	}
}

func openMongoTracks(ctx context.Context, addr string) (*mongoTracks, error) {
	client, err := mongo.Connect(options.Client().
		SetHosts([]string{addr}).
		SetDirect(true).
		SetMaxPoolSize(uint64(singleTraffic.connections)).
		SetWriteConcern(writeconcern.Journaled()))
	if err != nil {
		return nil, fmt.Errorf("connect to MongoDB: %w", err)
	}
	m := &mongoTracks{client: client, points: client.Database("baseline").Collection("points")}
	_, err = m.points.Indexes().CreateMany(ctx, []mongo.IndexModel{
		{Keys: bson.D{{Key: "loc", Value: "2dsphere"}}},
		{Keys: bson.D{{Key: "deviceId", Value: 1}, {Key: "ts", Value: 1}}},
		{Keys: bson.D{{Key: "eventId", Value: 1}}, Options: options.Index().SetUnique(true)},
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("create indexes: %w", err), m.close())
	}
	return m, nil
}

func (m *mongoTracks) close() error {
	return m.client.Disconnect(context.Background())
}

// insert takes a resent point for a success.
func (m *mongoTracks) insert(ctx context.Context, p apiPoint) error {
	if _, err := m.points.InsertOne(ctx, documentOf(p)); err != nil && !mongo.IsDuplicateKeyError(err) {
		return fmt.Errorf("insert point: %w", err)
	}
	return nil
}

// backfill stores in bulk the documents that count direct writes would take many minutes to store.
func (m *mongoTracks) backfill(ctx context.Context, next feed, count int) error {
	for count > 0 {
		documents := make([]pointDocument, min(count, 10_000))
		for i := range documents {
			documents[i] = documentOf(next().decoded())
		}
		if _, err := m.points.InsertMany(ctx, documents); err != nil {
			return fmt.Errorf("backfill: %w", err)
		}
		count -= len(documents)
	}
	return nil
}

// track reads by the index on device and time, in one round trip and without the fields it would drop.
func (m *mongoTracks) track(ctx context.Context, deviceID string, limit int32) ([]apiPoint, error) {
	cursor, err := m.points.Find(ctx, bson.M{"deviceId": deviceID}, options.Find().
		SetSort(bson.M{"ts": 1}).
		SetProjection(bson.M{"_id": 0, "eventId": 0}).
		SetLimit(int64(limit)).
		SetBatchSize(limit))
	if err != nil {
		return nil, fmt.Errorf("find track: %w", err)
	}
	documents := make([]pointDocument, 0, cursor.RemainingBatchLength())
	if err := cursor.All(ctx, &documents); err != nil {
		return nil, fmt.Errorf("read track: %w", err)
	}
	points := make([]apiPoint, len(documents))
	for i, d := range documents {
		points[i] = d.point()
	}
	return points, nil
}

// bytesPerPoint counts the collection and its indexes as they lie on disk, but not the journal.
func (m *mongoTracks) bytesPerPoint(ctx context.Context) (float64, error) {
	if err := m.client.Database("admin").RunCommand(ctx, bson.M{"fsync": 1}).Err(); err != nil {
		return 0, fmt.Errorf("fsync: %w", err)
	}
	var stats struct {
		Count          float64 `bson:"count"`
		StorageSize    float64 `bson:"storageSize"`
		TotalIndexSize float64 `bson:"totalIndexSize"`
	}
	if err := m.points.Database().RunCommand(ctx, bson.M{"collStats": m.points.Name()}).Decode(&stats); err != nil {
		return 0, fmt.Errorf("read collection size: %w", err)
	}
	return (stats.StorageSize + stats.TotalIndexSize) / stats.Count, nil
}
