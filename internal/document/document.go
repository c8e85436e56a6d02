// Package document decodes files that people upload, within bounds on what they may unfold into.
package document

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxElements = 500_000 // JSON objects, or XML tags
	maxValues   = 3_000_000
	maxDepth    = 64 // of XML; encoding/json has a bound of its own
	// maxAttributes is of one tag. It goes by the equals signs up to the next, so it leaves room for those of a text.
	maxAttributes = 100_000
	maxTokenBytes = 32 << 20
)

// ErrTooLarge is wrapped by the error for a file that exceeds a bound.
var ErrTooLarge = errors.New("the file is too large")

// Text returns a file without its byte-order mark and the space around it, and in UTF-8 if the mark says UTF-16.
func Text(file []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	return bytes.TrimSpace(text), err
}

// CheckValues is for a reader that makes so much of each value that it needs a lower bound. It goes by the commas.
func CheckValues(text []byte, holder string, limit int) error {
	if bytes.Count(text, []byte(",")) > limit {
		return fmt.Errorf("%w: %s may hold %d values", ErrTooLarge, holder, limit)
	}
	return nil
}

// JSON decodes what Text returned.
func JSON(text []byte, into any) error {
	switch {
	case bytes.Count(text, []byte("{")) > maxElements || bytes.Count(text, []byte(",")) > maxValues:
		return fmt.Errorf("%w: it may hold %d objects and %d values", ErrTooLarge, maxElements, maxValues)
	case !utf8.Valid(text):
		return errors.New("the file is not Unicode text; save it as UTF-8")
	}
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("JSON syntax error on line %d: %w", 1+bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n")), err)
	}
	return Explain(text, err)
}

// XML decodes what Text returned, in the encoding that it declares.
func XML(text []byte, into any) error {
	if bytes.Count(text, []byte("<")) > maxElements {
		return fmt.Errorf("%w: it may hold %d tags", ErrTooLarge, maxElements)
	}
	err := xml.NewTokenDecoder(XMLTokens(bytes.NewReader(text))).Decode(into)
	if errors.Is(err, io.EOF) {
		return errors.New("the file is XML, but has no elements")
	}
	return Explain(text, err)
}

// XMLTokens is XML for a reader that keeps little, and so needs no bound on the number of tags.
func XMLTokens(text io.Reader) xml.TokenReader {
	source := &tokenMeter{source: text}
	decoder := xml.NewDecoder(source)
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil // Text has decoded it
		}
		return charset.NewReaderLabel(label, input)
	}
	return &shallow{decoder: decoder, source: source}
}

// tokenMeter bounds what the decoder holds of one token.
type tokenMeter struct {
	source       io.Reader
	size, equals int
}

func (m *tokenMeter) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	sinceTag := p[:n]
	if at := bytes.LastIndexByte(sinceTag, '<'); at >= 0 {
		m.equals, sinceTag = 0, sinceTag[at:]
	}
	m.size, m.equals = m.size+n, m.equals+bytes.Count(sinceTag, []byte("="))
	switch {
	case m.equals > maxAttributes:
		return 0, fmt.Errorf("%w: a tag may have %d attributes", ErrTooLarge, maxAttributes)
	case m.size > maxTokenBytes:
		return 0, fmt.Errorf("%w: a tag or a text may hold %d MiB", ErrTooLarge, maxTokenBytes>>20)
	}
	return n, err
}

// shallow passes tokens on until they nest too deeply.
type shallow struct {
	decoder *xml.Decoder
	source  *tokenMeter
	depth   int
}

func (s *shallow) Token() (xml.Token, error) {
	s.source.size = 0
	token, err := s.decoder.Token()
	switch token.(type) {
	case xml.StartElement:
		if s.depth++; s.depth > maxDepth {
			return nil, fmt.Errorf("%w: its elements may nest %d deep", ErrTooLarge, maxDepth)
		}
	case xml.EndElement:
		s.depth--
	}
	return token, err
}
