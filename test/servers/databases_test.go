package servers_test

import (
	"errors"
	"testing"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/skyledger/skyledger/internal/mysqldb"
	"github.com/skyledger/skyledger/test/servers"
)

func TestMySQLTakesATable(t *testing.T) {
	for _, server := range []string{"MYSQL", "MARIADB"} {
		t.Run(server, func(t *testing.T) {
			db, err := mysqldb.Open(t.Context(), servers.MySQL(t, server))
			if err != nil {
				t.Fatal(err)
			}
			_, err = db.ExecContext(t.Context(), "CREATE TABLE probe (id INT PRIMARY KEY)")
			if err := errors.Join(err, db.Close()); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestMongoAnswers(t *testing.T) {
	client, err := mongo.Connect(options.Client().ApplyURI(servers.Mongo(t)))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(client.Ping(t.Context(), nil), client.Disconnect(t.Context())); err != nil {
		t.Fatal(err)
	}
}
