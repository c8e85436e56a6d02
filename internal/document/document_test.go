package document_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skyledger/skyledger/internal/document"
)

func TestXMLInAnyEncoding(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("<?xml version=\"1.0\" encoding=\"UTF-16\"?>\r\n<a>Bodø</a>")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{wide, "\ufeff<a>Bodø</a>", "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><a>Bod\xf8</a>"} {
		var got string
		text, err := document.Text([]byte(file))
		if err := errors.Join(err, document.XML(text, &got)); err != nil || got != "Bodø" {
			t.Errorf("%q: got %q, %v; want Bodø", file, got, err)
		}
	}
}

func TestBounds(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	entry, err := archive.Create("doc.kml")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := entry.Write(make([]byte, 33<<20)); errors.Join(err, archive.Close()) != nil {
		t.Fatal("could not zip")
	}
	_, errUnzip := document.Unzip(bomb.Bytes(), ".kml")
	for name, err := range map[string]error{
		"unzipped size": errUnzip,
		"nesting":       document.XML([]byte(strings.Repeat("<a>", 100)), new(struct{})),
		"objects":       document.JSON([]byte("["+strings.Repeat("{},", 600_000)+"{}]"), new(any)),
	} {
		if !errors.Is(err, document.ErrTooLarge) {
			t.Errorf("%s: got %v, want ErrTooLarge", name, err)
		}
	}
}
