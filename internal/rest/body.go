package rest

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/skyledger/skyledger/domain"
)

const (
	// MaxBodyBytes is the largest request body, after unzipping.
	MaxBodyBytes = 32 << 20
	// bodyBudget bounds the bytes of all the bodies being served, and so the memory that they unfold into.
	bodyBudget = 4 * MaxBodyBytes
	// Two bytes of telemetry can unfold into a metric of seventy, so its values have a limit and a budget of their own.
	maxBodyValues = 4_000_000
	valueBudget   = 6_000_000
	// maxPublicBytes keeps those without a token from using up the budget.
	maxPublicBytes = 4 << 10
)

var (
	errBodyTooLarge = domain.Refuse(domain.TooLarge, "body_too_large", "a body may hold %d MiB, unzipped; split it", MaxBodyBytes>>20)
	errTooBusy      = domain.Refuse(domain.Overloaded, "overloaded", "too many large requests are under way; nothing was taken, so send it again")

	byteOrderMark = []byte("\ufeff")
	bodies        = sync.Pool{New: func() any { return new(Body) }}
	unzippers     = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

type budget struct{ used, values atomic.Int64 }

// Body is a request's bytes. Release it when they are no longer needed.
type Body struct {
	buffer  bytes.Buffer
	source  io.Reader
	budget  *budget
	charged int64
	values  int64
}

// ReadBody reads a whole body, unzipping it when its Content-Encoding says so.
func (api *API) ReadBody(r *http.Request) (*Body, error) {
	if r.ContentLength > MaxBodyBytes {
		return nil, errBodyTooLarge
	}
	body, err := api.openBody(r, MaxBodyBytes)
	if err != nil {
		return nil, err
	}
	if err := body.fill(); err != nil {
		body.Release()
		return nil, err
	}
	return body, nil
}

// openBody reads nothing yet. The limit is of a zipped body's own bytes.
func (api *API) openBody(r *http.Request, limit int64) (*Body, error) {
	var source io.Reader = r.Body
	switch encoding := r.Header.Get("Content-Encoding"); strings.ToLower(encoding) {
	case "", "identity":
	case "gzip", "x-gzip":
		unzipper := unzippers.Get().(*gzip.Reader)
		if err := unzipper.Reset(io.LimitReader(r.Body, limit)); err != nil {
			return nil, unreadable(err)
		}
		source = unzipper
	default:
		return nil, newProblem(http.StatusUnsupportedMediaType, "Content-Encoding: only gzip is supported, not "+encoding)
	}
	body := bodies.Get().(*Body)
	body.source, body.budget = source, &api.bodies
	return body, nil
}

func (b *Body) fill() error {
	_, err := b.buffer.ReadFrom((*meter)(b))
	if err == nil && bytes.HasPrefix(b.Bytes(), []byte{0x1f, 0x8b}) {
		err = errors.New("it is gzipped, but the header Content-Encoding: gzip is missing")
	}
	if err != nil {
		return unreadable(err)
	}
	return nil
}

// keepSmall bounds the body of a route that needs no token.
func keepSmall(r *http.Request) error {
	if r.ContentLength > maxPublicBytes || r.Header.Get("Content-Encoding") != "" {
		return domain.Refuse(domain.TooLarge, errBodyTooLarge.Code, "without a token, a body may hold %d KiB, and not be zipped", maxPublicBytes>>10)
	}
	r.Body = http.MaxBytesReader(nil, r.Body, maxPublicBytes)
	return nil
}

// Bytes returns the body, without the byte-order mark that Windows tools put before UTF-8.
func (b *Body) Bytes() []byte { return bytes.TrimPrefix(b.buffer.Bytes(), byteOrderMark) }

// ChargeValues makes room for all that a body of JSON can unfold into, going by its commas.
func (b *Body) ChargeValues() error {
	values := int64(bytes.Count(b.Bytes(), []byte(",")))
	if values > maxBodyValues {
		return domain.Refuse(domain.TooLarge, "too_many_values", "a request may hold %d JSON values; split it", maxBodyValues)
	}
	if b.values = values; b.budget.values.Add(values) > valueBudget {
		return errTooBusy
	}
	return nil
}

// Release returns the body's memory.
func (b *Body) Release() {
	b.refund()
	if unzipper, zipped := b.source.(*gzip.Reader); zipped {
		unzippers.Put(unzipper)
	}
	b.source = nil
	if b.buffer.Reset(); b.buffer.Cap() <= 1<<20 {
		bodies.Put(b)
	}
}

func (b *Body) refund() {
	b.budget.used.Add(-b.charged)
	b.budget.values.Add(-b.values)
	b.charged, b.values = 0, 0
}

// meter charges for bytes as they arrive, so that a slow or lying sender holds only what it has sent.
type meter Body

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.charged += int64(n)
	switch used := m.budget.used.Add(int64(n)); {
	case m.charged > MaxBodyBytes:
		return n, errBodyTooLarge
	case used > bodyBudget:
		return n, errTooBusy
	}
	return n, err
}

func unreadable(err error) error {
	if _, refused := errors.AsType[*domain.Refusal](err); refused {
		return err
	}
	return domain.Refuse(domain.Malformed, "unreadable_body", "the body cannot be read: %v", err)
}
