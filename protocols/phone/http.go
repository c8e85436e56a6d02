package phone

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

const (
	maxHead, maxBody = 8 << 10, 64 << 10
	// maxTries bounds how often a request in chunks is parsed anew, as more of it arrives.
	maxTries = 64
)

var (
	errNotHTTP  = errors.New("not an HTTP request; see whether the app's URL needs http or https")
	errTooLarge = fmt.Errorf("a request may have %d bytes of headers and %d of body", maxHead, maxBody)
)

// requests cuts a connection into HTTP requests. Serving them as frames, and not by an http.Server, gives
// phones the limits, the counters and the order of commit and reply that all device protocols have.
type requests struct {
	// The last request that was cut, unless it has a fault. After one, there is no telling where the next starts.
	request *http.Request
	body    bytes.Buffer
	fault   error

	// proceed is called when a sender waits for leave to send its body.
	proceed func()

	needed, tries int // of the request that is arriving
	data          arrived
	reader        *bufio.Reader
}

// arrived is the bytes so far. It notes whether a parser has asked for more, which tells an unfinished request from a broken one.
type arrived struct {
	rest    []byte
	starved bool
}

func (a *arrived) Read(into []byte) (int, error) {
	if a.starved = len(a.rest) == 0; a.starved {
		return 0, io.EOF
	}
	n := copy(into, a.rest)
	a.rest = a.rest[n:]
	return n, nil
}

// split is a bufio.SplitFunc.
func (r *requests) split(data []byte, _ bool) (advance int, frame []byte, _ error) {
	if len(data) < r.needed {
		return 0, nil, nil
	}
	advance, r.fault = r.parse(data)
	if r.fault != nil {
		advance = min(len(data), maxHead)
	} else if advance == 0 {
		return 0, nil, nil
	}
	r.needed, r.tries = 0, 0
	return advance, data[:advance], nil
}

// parse returns the size of the first request, or 0 if more must come.
func (r *requests) parse(data []byte) (size int, err error) {
	if head := data[:min(len(data), maxHead)]; data[0] < 'A' || data[0] > 'Z' {
		return 0, errNotHTTP
	} else if !bytes.Contains(head, []byte("\n\r\n")) && !bytes.Contains(head, []byte("\n\n")) {
		if len(head) == maxHead {
			return 0, errTooLarge
		}
		return 0, nil
	}
	if r.data = (arrived{rest: data}); r.reader == nil {
		r.reader = bufio.NewReaderSize(nil, 512)
	}
	defer func() { r.data.rest = nil }() // or the connection's buffer could not shrink
	r.reader.Reset(&r.data)
	taken := func() int { return len(data) - len(r.data.rest) - r.reader.Buffered() }
	if r.request, err = http.ReadRequest(r.reader); err != nil {
		return 0, errNotHTTP
	} else if r.request.ContentLength > maxBody {
		return 0, errTooLarge
	}
	head := taken()
	if r.body.Reset(); r.request.Body == http.NoBody {
		return head, nil
	}
	_, err = r.body.ReadFrom(r.request.Body)
	switch r.tries++; {
	case taken()-head > maxBody:
		return 0, errTooLarge
	case err == nil:
		return taken(), nil
	case r.tries == maxTries || !r.data.starved:
		return 0, errNotHTTP
	case r.tries == 1 && r.request.Header.Get("Expect") != "":
		r.proceed()
	}
	r.needed = head + int(r.request.ContentLength)
	return 0, nil
}

// appendAnswer adds an answer whose body is JSON if it succeeds, and else text.
func appendAnswer(buf []byte, status int, body string, last bool) []byte {
	buf = strconv.AppendInt(append(buf, "HTTP/1.1 "...), int64(status), 10)
	buf = append(append(append(buf, ' '), http.StatusText(status)...), "\r\nCache-Control: no-store\r\n"...)
	switch {
	case status != http.StatusOK:
		buf = append(buf, "Content-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n"...)
	case body != "":
		buf = append(buf, "Content-Type: application/json\r\n"...)
	}
	switch status {
	case http.StatusUnauthorized:
		buf = append(buf, "WWW-Authenticate: Basic realm=\"Skyledger\"\r\n"...)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		buf = append(buf, "Retry-After: 1\r\n"...)
	}
	if last {
		buf = append(buf, "Connection: close\r\n"...)
	}
	buf = strconv.AppendInt(append(buf, "Content-Length: "...), int64(len(body)), 10)
	return append(append(buf, "\r\n\r\n"...), body...)
}
