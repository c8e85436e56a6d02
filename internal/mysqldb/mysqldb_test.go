package mysqldb_test

import (
	"net"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skyledger/skyledger/internal/mysqldb"
	"github.com/skyledger/skyledger/test/servers"
)

func TestErrorsHideThePassword(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	at := "@" + silent.Addr().String()
	for url, want := range map[string]string{
		"mysql://u:hunter2%zz" + at + "/db":                        "has the form",
		"mysql://u:1/hunter2" + at + "/db":                         "has the form",
		"mysql://u:hunter2" + at:                                   "has the form",
		"postgres://u:hunter2" + at + "/db":                        "has the form",
		"mysql://u:hunter2" + at + "/db?tls=perhaps":               "perhaps",
		"mysql://u:hunter2" + at + "/db?tlsCAFile=mysqldb_test.go": "no PEM certificate",
		"mysql://u:hunter2" + at + "/db?timeout=50ms":              "connect to MySQL database db at 127.0.0.1",
	} {
		if _, err := mysqldb.Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want an error that says %q", url, err, want)
		}
	}
}

func TestMigrations(t *testing.T) {
	migration := func(statement string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("-- +goose Up\n" + statement + ";\n")}
	}
	files := fstest.MapFS{
		"a/1_table.sql": migration("CREATE TABLE a (n INT)"),
		"a/2_index.sql": migration("CREATE INDEX by_n ON a (n)"),
		"b/1_table.sql": migration("CREATE TABLE b (n INT)"),
	}
	for _, server := range []string{"MYSQL", "MARIADB"} {
		t.Run(server, func(t *testing.T) {
			url := servers.MySQL(t, server)
			migrateThen := func(folder, statement string) {
				t.Helper()
				db, err := mysqldb.OpenMigrated(t.Context(), url, files, folder)
				if err != nil {
					t.Fatal(err)
				}
				defer func() { _ = db.Close() }()
				if _, err := db.ExecContext(t.Context(), statement); err != nil {
					t.Fatal(err)
				}
			}
			migrateThen("a", "DELETE FROM a_migrations WHERE version_id = 2") // as if its node had died
			migrateThen("b", "INSERT INTO b VALUES (1)")
			migrateThen("a", "INSERT INTO a_migrations (version_id, is_applied) VALUES (3, TRUE)")
			if _, err := mysqldb.OpenMigrated(t.Context(), url, files, "a"); err == nil || !strings.Contains(err.Error(), "needs a newer release") {
				t.Fatalf("got %v, want a refusal that asks for a newer release", err)
			}
		})
	}
}
