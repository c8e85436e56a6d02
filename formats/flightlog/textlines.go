package flightlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/skyledger/skyledger/internal/document"
)

const maxLineBytes = 32 << 20

// eachLine gives read the lines that are not blank, trimmed of space and numbered from 1. A line may end in CR, LF or both.
func eachLine(file io.Reader, read func(number int, line []byte) error) error {
	in := bufio.NewScanner(file)
	in.Buffer(make([]byte, 64<<10), maxLineBytes)
	in.Split(splitLines)
	for number := 1; in.Scan(); number++ {
		if line := bytes.TrimSpace(in.Bytes()); len(line) > 0 {
			if err := read(number, line); err != nil {
				return err
			}
		}
	}
	if errors.Is(in.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%w: a line may hold %d MiB", document.ErrTooLarge, maxLineBytes>>20)
	}
	return in.Err()
}

func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	switch end := bytes.IndexAny(data, "\r\n"); {
	case end >= 0 && bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	case end >= 0 && (end+1 < len(data) || data[end] == '\n'):
		return end + 1, data[:end], nil
	case atEOF && len(data) > 0:
		return len(data), data, nil
	}
	return 0, nil, nil
}
