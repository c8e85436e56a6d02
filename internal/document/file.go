package document

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is a file that may be too large to hold. Its head is enough to tell its format and its conventions.
type File struct {
	Head []byte
	Rest io.Reader // nil when Head is all of it. It can be read once
}

// Reader reads the file from its start.
func (f File) Reader() io.Reader {
	if f.Rest == nil {
		return bytes.NewReader(f.Head)
	}
	return io.MultiReader(bytes.NewReader(f.Head), f.Rest)
}

// Through returns the file as a transformer rewrites it.
func (f File) Through(t transform.Transformer) (File, error) {
	if f.Rest == nil {
		head, _, err := transform.Bytes(t, f.Head)
		return File{Head: head}, err
	}
	rest, head := transform.NewReader(f.Reader(), t), bytes.NewBuffer(make([]byte, 0, len(f.Head)+bytes.MinRead))
	_, err := io.CopyN(head, rest, int64(len(f.Head)))
	if errors.Is(err, io.EOF) {
		return File{Head: head.Bytes()}, nil
	}
	return File{head.Bytes(), rest}, err
}

// Text returns the file without its byte-order mark, in UTF-8 if the mark says UTF-16, and with only whole lines in its head.
func (f File) Text() (File, error) {
	f, err := f.Through(unicode.BOMOverride(transform.Nop))
	if end := bytes.LastIndexByte(f.Head, '\n') + 1; f.Rest != nil && end > 0 {
		f = File{f.Head[:end], File{f.Head[end:], f.Rest}.Reader()}
	}
	return f, err
}
