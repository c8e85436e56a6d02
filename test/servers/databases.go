package servers

import (
	"context"
	"errors"
	"net/url"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/skyledger/skyledger/internal/mysqldb"
)

const stepTimeout = time.Minute

// MySQL creates a database on server, which is "MYSQL" or "MARIADB", and returns its URL.
// The database is dropped when the test ends.
func MySQL(t T, server string) string {
	t.Helper()
	serverURL, name := URL(t, server), Name()
	// Each statement has its own connection, because the test may restart the server between them.
	execute := func(statement string) {
		must(t, statement, func(ctx context.Context) error {
			db, err := mysqldb.Open(ctx, withDatabase(t, serverURL, "information_schema"))
			if err != nil {
				return err
			}
			_, err = db.ExecContext(ctx, statement)
			return errors.Join(err, db.Close())
		})
	}
	execute("CREATE DATABASE " + name)
	t.Cleanup(func() { execute("DROP DATABASE IF EXISTS " + name) })
	return withDatabase(t, serverURL, name)
}

// Mongo returns the URL of a fresh MongoDB database, which is dropped when the test ends.
func Mongo(t T) string {
	t.Helper()
	serverURL, name := URL(t, "MONGO"), Name()
	t.Cleanup(func() {
		must(t, "drop database "+name, func(ctx context.Context) error {
			client, err := mongo.Connect(options.Client().ApplyURI(serverURL))
			if err != nil {
				return err
			}
			return errors.Join(client.Database(name).Drop(ctx), client.Disconnect(ctx))
		})
	})
	return withDatabase(t, serverURL, name)
}

func withDatabase(t T, serverURL, name string) string {
	t.Helper()
	u, err := url.Parse(serverURL)
	if err != nil {
		t.Fatalf("parse the server's URL: %v", errors.Unwrap(err)) // the wrapper would quote the password
	}
	u.Path = "/" + name
	return u.String()
}

// must does not use the test's context, which has ended by the time cleanups run.
func must(t T, action string, step func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), stepTimeout)
	defer cancel()
	if err := step(ctx); err != nil {
		t.Fatalf("%s: %v", action, err)
	}
}
