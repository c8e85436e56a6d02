package readme_test

import (
	"bytes"
	"debug/buildinfo"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/skyledger/skyledger/test/rig"
)

// TestRelease looks at an unpacked archive, which make test-dist provides.
func TestRelease(t *testing.T) {
	release := os.Getenv("SKYLEDGER_TEST_RELEASE")
	if release == "" {
		t.Skip("run make test-dist")
	}
	for _, name := range []string{"README.md", "CHANGELOG.md", "LICENSE", "THIRD-PARTY.txt", "docs/api.md", "deploy/skyledger.service"} {
		if content, err := os.ReadFile(filepath.Join(release, name)); len(content) == 0 {
			t.Errorf("%s is missing or empty: %v", name, err)
		}
	}
	binary := filepath.Join(release, "skyledger")
	if built, err := buildinfo.ReadFile(binary); err != nil || !slices.Contains(built.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"}) {
		t.Errorf("the binary is not static: %v", err)
	}

	t.Chdir(release)
	server, err := rig.Start(t.Context(), rig.Config{Binary: binary, DataDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	page, err := server.Admin.Do(t.Context(), http.MethodGet, "/", nil)
	if err != nil || !bytes.Contains(page.Body, []byte(`<div id="app"`)) {
		t.Errorf("/ is not the console: %v\n%s", err, page.Body)
	}
	if err := server.Stop(); err != nil {
		t.Error(err)
	}
}
