package seal

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOpensOnlyWithItsKeyAndForItsOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "secret.key")
	sealed, err := InFile(path).Seal([]byte("hush"), "airman")
	if err != nil {
		t.Fatal(err)
	}
	if file, err := os.Stat(path); err != nil || file.Mode() != 0o600 {
		t.Fatalf("got %v, %v; want a file of mode 0600", file, err)
	}

	for name, tc := range map[string]struct {
		key           *Key
		owner, secret string
		err           error
	}{
		"the same file": {InFile(path), "airman", "hush", nil},
		"another owner": {InFile(path), "backup", "", ErrWrongKey},
		"another key":   {FromText("another"), "airman", "", ErrWrongKey},
		"a lost file":   {InFile(path + ".lost"), "airman", "", ErrNoKey},
		"no key":        {FromText(""), "airman", "", ErrNoKey},
	} {
		if got, err := tc.key.Open(sealed, tc.owner); string(got) != tc.secret || !errors.Is(err, tc.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", name, got, err, tc.secret, tc.err)
		}
	}
}
