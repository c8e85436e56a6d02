// Package pointjson reads points from JSON: one object, an array of them, or one to a line.
package pointjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events/point"
)

// MaxPoints is the most points that one body may hold.
const MaxPoints = 50_000

var (
	errEmpty   = domain.Refuse(domain.Malformed, "no_points", "the body holds no point")
	errTooMany = domain.Refuse(domain.TooLarge, "too_many_points", "a request may hold %d points; split it", MaxPoints)
)

// Options is what a body's way in knows of it.
type Options struct {
	// Tenant is the sender's. A point that names another is rejected.
	Tenant string
	// Salvage keeps a point without those of its optional readings that are at fault.
	// It is for senders who cannot be told of a rejection, and so would never send the fix again.
	Salvage bool
	// Traffic reads the points of aircraft that others have seen, which have aircraftId in place of deviceId, and crewed.
	Traffic bool
}

// Read adds the points in body to an empty batch, which shares body's bytes.
// A bad point becomes a rejection; an error means that the whole body is unusable. Dropped is the first fault that was salvaged.
func Read(body []byte, options Options, batch *intake.Batch) (dropped *domain.Refusal, err error) {
	r := reader{batch: batch, metrics: point.NewMetricsBuilder(), Options: options}
	defer r.metrics.Release()

	body = bytes.TrimSpace(body)
	if bytes.HasPrefix(body, []byte("[")) {
		err = r.readArray(body)
	} else {
		err = r.readSequence(body)
	}
	if err == nil && batch.Len() == 0 {
		return nil, errEmpty
	}
	return r.dropped, err
}

// Texts cuts a body into the JSON of each of its points. It is nil for one that is not all valid JSON.
func Texts(body []byte) (texts [][]byte) {
	in := jx.DecodeBytes(body)
	take := func(*jx.Decoder) error {
		text, err := in.Raw()
		texts = append(texts, bytes.TrimSpace(text))
		return err
	}
	var err error
	if in.Next() == jx.Array {
		err = in.Arr(take)
	}
	for err == nil && in.Next() != jx.Invalid {
		err = take(in)
	}
	if err != nil {
		return nil
	}
	return texts
}

func (r *reader) readArray(body []byte) error {
	r.in.reset(body)
	err := r.in.array(func() error {
		if r.batch.Len() == MaxPoints {
			return errTooMany
		}
		return r.readPoint()
	})
	if errors.Is(err, errTooMany) {
		return errTooMany
	}
	if err = cmp.Or(err, r.checkEnd()); err != nil {
		// Past a syntax error there is no telling where the next point starts.
		return malformed(body, err)
	}
	return nil
}

// readSequence reads points that simply follow each other, on one line each or on many.
// Past a syntax error, only lines can tell where the next point starts.
func (r *reader) readSequence(body []byte) error {
	r.in.reset(body)
	var err error
	for err == nil && r.in.next() == jx.Object {
		if r.batch.Len() == MaxPoints {
			return errTooMany
		}
		err = r.readPoint()
	}
	if err = cmp.Or(err, r.checkEnd()); err == nil {
		return nil
	}
	r.batch.Reset()
	if first, _, _ := bytes.Cut(body, []byte("\n")); string(bytes.TrimSpace(first)) == "{" {
		return malformed(body, err) // it is indented, so its lines are not points
	}
	return r.readLines(body)
}

func (r *reader) readLines(body []byte) error {
	for line := range bytes.Lines(body) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if r.batch.Len() == MaxPoints {
			return errTooMany
		}
		if err := r.readWhole(line); err != nil {
			r.batch.RejectLast(malformed(line, err))
		}
	}
	return nil
}

// readWhole reads text that should be exactly one point. After an error the point is still in the batch.
func (r *reader) readWhole(text []byte) error {
	r.in.reset(text)
	if err := cmp.Or(r.readFields(), r.checkEnd()); err != nil {
		return err
	}
	r.finish()
	return nil
}

func (r *reader) readPoint() error {
	if err := r.readFields(); err != nil {
		return err
	}
	r.finish()
	return nil
}

var errTrailing = errors.New("more follows the JSON value")

func (r *reader) checkEnd() error {
	if !r.in.ended() {
		return errTrailing
	}
	return nil
}

// malformed words a syntax error as encoding/json does, which is clearer, when that finds it too.
func malformed(text []byte, err error) *domain.Refusal {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		err = fmt.Errorf("%w at byte %d", syntax, syntax.Offset)
	}
	return domain.Refuse(domain.Malformed, "malformed_json", "not valid JSON: %v", err)
}
