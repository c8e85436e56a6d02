package signedzip

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/rand"
	"io"
	"slices"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/skyledger/skyledger/internal/testkit"
)

type entry struct{ name, content string }

var must = testkit.Must

func keyPair(t *testing.T) (note.Signer, note.Verifier) {
	private, public, err := note.GenerateKey(rand.Reader, "test")
	signer, signerErr := note.NewSigner(private)
	verifier, verifierErr := note.NewVerifier(public)
	must(t, cmp.Or(err, signerErr, verifierErr))
	return signer, verifier
}

func open(t *testing.T, zipped *bytes.Buffer) (*Reader, error) {
	archive, err := zip.NewReader(bytes.NewReader(zipped.Bytes()), int64(zipped.Len()))
	must(t, err)
	return NewReader(archive)
}

// check zips the entries anew, and reads them as a user of the package would.
func check(t *testing.T, entries []entry, key note.Verifier, title string) error {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, e := range entries {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: e.name})
		must(t, err)
		_, err = io.WriteString(file, e.content)
		must(t, err)
	}
	must(t, archive.Close())
	r, err := open(t, &zipped)
	if err != nil {
		return err
	}
	names, _, err := r.Trust(key, title)
	for _, name := range names {
		err = cmp.Or(err, r.Copy(name, io.Discard))
	}
	return err
}

func TestOnlyZippingMayChange(t *testing.T) {
	signer, key := keyPair(t)
	var zipped bytes.Buffer
	w := NewWriter(&zipped, "title", zip.Deflate)
	w.Add("a.txt", []byte("first"))
	w.Add("log/b", nil)
	must(t, w.Close(signer))
	r, err := open(t, &zipped)
	must(t, err)
	manifest, err := r.Peek(Manifest)
	must(t, err)

	intact := []entry{{Manifest, string(manifest)}, {"log/b", ""}, {"a.txt", "first"}}
	must(t, check(t, intact, key, "title"))
	for _, folder := range []string{"./", "saved/copy/"} {
		moved := []entry{{folder, ""}}
		for _, e := range intact {
			moved = append(moved, entry{folder + e.name, e.content})
		}
		must(t, check(t, moved, key, "title"))
		if check(t, append(moved, intact[2]), key, "title") == nil {
			t.Errorf("a file beside %s has passed", folder)
		}
	}

	otherSigner, otherKey := keyPair(t)
	opened, err := note.Open(manifest, note.VerifierList(key))
	must(t, err)
	cosigned, err := note.Sign(opened, otherSigner)
	must(t, err)
	forgeries := [][]entry{append(slices.Clone(intact), entry{"more", ""}), append(slices.Clone(intact[1:]), entry{Manifest, string(cosigned)})}
	for i, e := range intact {
		others := slices.Clip(slices.Delete(slices.Clone(intact), i, i+1))
		forgeries = append(forgeries, others, append(slices.Clone(intact), e), append(others, entry{e.name, e.content + "\n"}), append(others, entry{e.name + "2", e.content}))
		for at := range len(e.content) {
			changed := []byte(e.content)
			changed[at]++
			forgeries = append(forgeries, append(others, entry{e.name, string(changed)}))
		}
	}
	for _, forged := range forgeries {
		if check(t, forged, key, "title") == nil {
			t.Errorf("this has passed: %q", forged)
		}
	}
	if check(t, intact, otherKey, "title") == nil || check(t, intact, key, "another title") == nil {
		t.Error("another key or title has passed")
	}
}
