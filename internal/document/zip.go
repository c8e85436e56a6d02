package document

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

const (
	maxUnzippedBytes = 32 << 20
	maxEntries       = 10_000
)

// Zipped reports whether a file is a zip archive, as a KMZ is.
func Zipped(file []byte) bool { return bytes.HasPrefix(file, []byte("PK")) }

// Unzip returns the Text of each entry whose name has an ending, given in lower case.
func Unzip(file []byte, ending string) (texts [][]byte, err error) {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	if len(archive.File) > maxEntries {
		return nil, fmt.Errorf("%w: it may hold %d entries", ErrTooLarge, maxEntries)
	}
	room := uint64(maxUnzippedBytes)
	for _, entry := range archive.File {
		// macOS adds a hidden twin of each file that it zips.
		if name := strings.ToLower(path.Base(entry.Name)); !strings.HasSuffix(name, ending) || strings.HasPrefix(name, "._") {
			continue
		}
		if entry.UncompressedSize64 > room { // archive/zip holds an entry to its stated size
			return nil, fmt.Errorf("%w: it may unzip to %d MiB", ErrTooLarge, maxUnzippedBytes>>20)
		}
		room -= entry.UncompressedSize64
		text, err := textOf(entry)
		if err != nil {
			return nil, fmt.Errorf("unzip %.100q: %w", entry.Name, err)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func textOf(entry *zip.File) ([]byte, error) {
	reader, err := entry.Open()
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(reader)
	if err := errors.Join(err, reader.Close()); err != nil {
		return nil, err
	}
	return Text(content)
}
