package mixes

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skyledger/skyledger/internal/mysqldb"
	"github.com/skyledger/skyledger/test/servers"
)

func TestClusterGivesEvidenceWithNoKeySetUntilItsLogIsEdited(t *testing.T) {
	t.Parallel()
	log, prefix := servers.MySQL(t, "MYSQL"), servers.Name()
	n := serve(t, "--log", log, "--prefix", prefix, "--kafka", servers.Kafka(t, prefix))
	n.post("/devices", object{"id": "d1", "kind": "drone", "model": "the true model"})
	evidence := func(status int) []byte {
		got, err := n.Admin.Do(patiently(t), http.MethodGet, api+"/devices/d1/evidence", nil)
		must(t, err)
		same(t, "status", got.Status, status)
		return got.Body
	}
	var audit struct{ Key string }
	bundle := filepath.Join(t.TempDir(), "d1.zip")
	// The bundle is asked for at once, while the point waits in Kafka.
	n.post("/telemetry", object{"deviceId": "d1", "ts": time.Now().UnixMilli(), "battery": 80})
	must(t, errors.Join(os.WriteFile(bundle, evidence(http.StatusOK), 0o600), n.Admin.Get(patiently(t), api+"/audit/key", &audit)))
	if said, err := run(t, "audit", "verify", bundle, "--key", audit.Key); err != nil || !strings.Contains(said, "All 3 events") {
		t.Fatalf("%v: %s; want the tenant's event, the device's and the point's", err, said)
	}

	db, err := mysqldb.Open(t.Context(), log)
	must(t, err)
	_, err = db.ExecContext(t.Context(), "UPDATE log_commits SET packed = REPLACE(packed, 'true model', 'fake model')")
	must(t, errors.Join(err, db.Close()))
	evidence(http.StatusConflict)
	refused(t, "revision 1 of device-default/d1", "audit", "verify", "--log", log, "--key", audit.Key, "--data", t.TempDir())
}
