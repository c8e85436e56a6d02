package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

// No retry brings a key, so this is no 503.
func TestAProofWithoutASecretKeyIsRefused(t *testing.T) {
	t.Parallel()
	d := deploy(t, settings{embedded: true})
	must(t, d.stop())
	must(t, os.Mkdir(filepath.Join(d.dataDir(), "secret.key"), 0o700)) // where no key can be kept
	d.start(t, "--secret-key=")
	d.host(t).do(http.MethodGet, "/audit/checkpoint", nil).refused(http.StatusConflict, "secret_key_required")
}
