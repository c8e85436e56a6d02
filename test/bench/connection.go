package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skyledger/skyledger/test/rig"
)

const defaultRetryAfter = 50 * time.Millisecond

// connection posts telemetry over one keep-alive socket. It speaks just enough HTTP/1.1 for that,
// because net/http's client would take as much of the shared cores as the server does.
type connection struct {
	socket  net.Conn
	reader  *bufio.Reader
	head    string // of a request, up to the value of its Content-Length
	request []byte
	answer  answer
}

type answer struct {
	status     int
	retryAfter time.Duration
	body       []byte
}

func newConnection(socket net.Conn, token string) *connection {
	return &connection{
		socket: socket,
		reader: bufio.NewReader(socket),
		head: "POST /api/v1/telemetry HTTP/1.1\r\n" +
			"Host: " + socket.RemoteAddr().String() + "\r\n" +
			"Authorization: Bearer " + token + "\r\n" +
			"Content-Type: application/json\r\n" +
			"Content-Length: ",
	}
}

// post sends body, again if told to slow down, and fails unless all its points are accepted.
func (c *connection) post(ctx context.Context, body []byte, points int) error {
	c.request = strconv.AppendInt(append(c.request[:0], c.head...), int64(len(body)), 10)
	c.request = append(append(c.request, "\r\n\r\n"...), body...)
	for {
		if _, err := c.socket.Write(c.request); err != nil {
			return err
		}
		if err := c.answer.read(c.reader); err != nil {
			return fmt.Errorf("read answer: %w", err)
		}
		if c.answer.status != http.StatusTooManyRequests {
			break
		}
		if err := rig.Sleep(ctx, c.answer.retryAfter); err != nil {
			return err
		}
	}
	_, accepted, _ := bytes.Cut(c.answer.body, []byte(`"accepted":`))
	if c.answer.status != http.StatusAccepted || leadingNumber(accepted) != points {
		return fmt.Errorf("sent %d points, got status %d: %.500s", points, c.answer.status, c.answer.body)
	}
	return nil
}

// read replaces a with the next answer, reusing its buffer.
func (a *answer) read(r *bufio.Reader) error {
	line, err := r.ReadSlice('\n')
	if err != nil {
		return err
	}
	a.status = leadingNumber(bytes.TrimPrefix(line, []byte("HTTP/1.1")))
	a.retryAfter = defaultRetryAfter

	length := -1
	for {
		if line, err = r.ReadSlice('\n'); err != nil {
			return err
		}
		name, value, isHeader := bytes.Cut(line, []byte(":"))
		if !isHeader {
			break
		}
		switch {
		case strings.EqualFold(string(name), "Content-Length"):
			length = leadingNumber(value)
		case strings.EqualFold(string(name), "Retry-After"):
			a.retryAfter = max(time.Duration(leadingNumber(value))*time.Second, defaultRetryAfter)
		}
	}
	if length < 0 {
		// Only a long answer is chunked, and a long answer is a list of refusals: show how it starts.
		start, err := r.Peek(min(r.Buffered(), 500))
		return errors.Join(fmt.Errorf("status %d without a Content-Length: %s", a.status, start), err)
	}
	a.body = slices.Grow(a.body[:0], length)[:length]
	_, err = io.ReadFull(r, a.body)
	return err
}

// leadingNumber reads the digits that follow any spaces. Without digits it returns 0.
func leadingNumber(text []byte) int {
	n := 0
	for _, c := range bytes.TrimSpace(text) {
		if c < '0' || c > '9' {
			break
		}
		n = n*10 + int(c-'0')
	}
	return n
}
