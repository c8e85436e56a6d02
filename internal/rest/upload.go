package rest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/internal/document"
)

const (
	// MaxUploadBytes is the largest body that is read as it arrives, after unzipping.
	MaxUploadBytes int64 = 4 << 30
	// Such a body must bring a stride of bytes within the patience, or a stalled sender would keep its turn.
	uploadStride   = 4 << 20
	uploadPatience = 2 * time.Minute
	// answerPatience leaves time to record all that the body held.
	answerPatience = 15 * time.Minute
)

var (
	errUploadTooLarge = domain.Refuse(domain.TooLarge, errBodyTooLarge.Code, "a log may hold %d GiB, unzipped; split it", MaxUploadBytes>>30)
	largeUploads      = quota{user: 1, tenant: 2, node: 4,
		refusal: domain.Refuse(domain.Overloaded, "overloaded", "too many large files are under way; nothing was taken, so send it again")}
)

// Upload gives use a body of any size. One that ReadBody would refuse takes its turn, and is read as it arrives.
func (api *API) Upload(w http.ResponseWriter, r *http.Request, caller *domain.Caller, use func(document.File) error) error {
	if r.ContentLength > MaxUploadBytes {
		return errUploadTooLarge
	}
	body, err := api.openBody(r, MaxUploadBytes)
	if err != nil {
		return err
	}
	defer body.Release()
	if r.ContentLength <= MaxBodyBytes {
		if err := body.fill(); err == nil {
			return use(document.File{Head: body.Bytes()})
		} else if !errors.Is(err, errBodyTooLarge) {
			return err
		}
	}
	noTurn := api.uploads.take(r.Context(), largeUploads, caller, func() {
		body.refund() // the turns bound its memory from here on
		rest := &arrival{source: body.source, control: http.NewResponseController(w), read: int64(body.buffer.Len())}
		missing := max(0, MaxBodyBytes-body.buffer.Len())
		body.buffer.Grow(missing + bytes.MinRead)
		if _, err = io.CopyN(&body.buffer, rest, int64(missing)); err == nil || errors.Is(err, io.EOF) {
			err = use(document.File{Head: body.Bytes(), Rest: rest})
		}
		_, _ = io.Copy(io.Discard, rest) // a browser shows no refusal until it has sent all
	})
	return cmp.Or(noTurn, err)
}

// arrival reads a large body, and moves the connection's deadlines on while it keeps coming.
type arrival struct {
	source     io.Reader
	control    *http.ResponseController
	read, next int64
	err        error
}

func (a *arrival) Read(p []byte) (n int, err error) {
	if a.err != nil {
		return 0, a.err
	}
	if a.read >= a.next {
		// Where these fail, the server's own limits stand.
		_ = a.control.SetReadDeadline(time.Now().Add(uploadPatience))
		_ = a.control.SetWriteDeadline(time.Now().Add(answerPatience))
		a.next = a.read + uploadStride
	}
	n, a.err = a.source.Read(p)
	if a.read += int64(n); a.read > MaxUploadBytes {
		a.err = errUploadTooLarge
	} else if a.err != nil && !errors.Is(a.err, io.EOF) {
		a.err = unreadable(a.err)
	}
	return n, a.err
}
