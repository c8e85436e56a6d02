package tracks

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// Ping reports whether the primary answers, and lets this user into the database. Its own ping would let anyone.
func (m *Mongo) Ping(ctx context.Context) error {
	_, err := m.db.ListCollectionNames(ctx, bson.D{})
	return err
}
