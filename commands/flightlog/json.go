package flightlog

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// readJSON reads a point to a line, an array of points, or indented points that follow each other.
func (r *reader) readJSON(text []byte) error {
	r.Format = "ndjson"
	if bytes.IndexByte(text, '\n') < 0 {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	if first, _, _ := bytes.Cut(text, []byte("\n")); text[0] == '[' || string(bytes.TrimSpace(first)) == "{" {
		return r.readValues(text)
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if err := r.takeOrReject(line, "line", number); err != nil {
			return err
		}
	}
	return nil
}

// readValues refuses all for a syntax error, past which there is no telling where the next point starts.
func (r *reader) readValues(text []byte) error {
	r.Format = "json"
	in := json.NewDecoder(bytes.NewReader(text))
	if text[0] == '[' {
		_, _ = in.Token() // that bracket
	}
	var value json.RawMessage
	for number := 1; in.More(); number++ {
		if err := in.Decode(&value); err != nil {
			return fmt.Errorf("point %d is not valid JSON: %w", number, err)
		}
		if err := r.takeOrReject(value, "point", number); err != nil {
			return err
		}
	}
	if rest := bytes.TrimSpace(text[in.InputOffset():]); len(rest) > 0 && string(rest) != "]" {
		return fmt.Errorf("not valid JSON: %.20q follows the points", rest)
	}
	return nil
}

func (r *reader) takeOrReject(point []byte, noun string, number int) error {
	if fault := r.take(point); fault != nil {
		r.reject(placeOf(noun, number, fault.Field), fault)
	}
	return r.checkLimits()
}
