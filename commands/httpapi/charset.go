package httpapi

import (
	"bytes"
	"context"
	"regexp"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/formats/flightlog"
	"github.com/skyledger/skyledger/internal/document"
)

// Encoded is the parameter that names a text file's character set.
type Encoded struct {
	Charset string `query:"charset" maxLength:"40" doc:"Of text that is not UTF-8, such as gbk, big5, shift_jis or windows-1252."`
}

var declaresEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding`)

// readText is readFile for a file in a stated character set.
func readText[T any](ctx context.Context, file []byte, charset string, read func([]byte) (T, error)) (T, error) {
	return readFile(ctx, func() (none T, err error) {
		text, err := inUTF8(document.File{Head: file}, charset)
		if err != nil {
			return none, err
		}
		return read(text.Head)
	})
}

// inUTF8 leaves alone a file that is binary, or states its own character set.
func inUTF8(file document.File, charset string) (document.File, error) {
	if charset == "" || document.Zipped(file.Head) || flightlog.IsBinary(file.Head) || declaresEncoding.Match(file.Head) {
		return file, nil
	}
	encoding, err := htmlindex.Get(charset)
	if err != nil {
		return file, domain.InvalidField("charset", "%q is not known; use a name such as gbk, big5, shift_jis or windows-1252", charset)
	}
	return file.Through(&strictDecoder{Transformer: unicode.BOMOverride(encoding.NewDecoder()), charset: charset})
}

// strictDecoder fails at the mark that a decoder puts in place of bytes that mean nothing to it.
type strictDecoder struct {
	transform.Transformer
	charset string
	lines   int
}

func (d *strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	before, _, wrong := bytes.Cut(dst[:nDst], []byte("\uFFFD"))
	if d.lines += bytes.Count(before, []byte("\n")); wrong {
		err = domain.InvalidField("charset", "line %d is not %s text; give the one that the file was saved in", d.lines+1, d.charset)
	}
	return nDst, nSrc, err
}
