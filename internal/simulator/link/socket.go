package link

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"time"
)

const replyPatience = time.Minute

// socket is a TCP connection on which each frame gets one in reply.
type socket struct {
	net.Conn
	replies *bufio.Scanner
	unwatch func() bool
	frame   []byte // room for the next to send
}

func dial(ctx context.Context, address string, split bufio.SplitFunc) (*socket, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return newSocket(ctx, conn, split), nil
}

func newSocket(ctx context.Context, conn net.Conn, split bufio.SplitFunc) *socket {
	s := &socket{Conn: conn, replies: bufio.NewScanner(conn), unwatch: context.AfterFunc(ctx, func() { _ = conn.Close() })}
	s.replies.Buffer(make([]byte, 128), bufio.MaxScanTokenSize)
	s.replies.Split(split)
	return s
}

// exchange sends a frame, and returns the reply, which lasts until the next call.
func (s *socket) exchange(frame []byte) ([]byte, error) { return s.exchangeMany(frame, 1) }

// exchangeMany sends some frames at once, and returns the reply to the last.
func (s *socket) exchangeMany(frames []byte, count int) ([]byte, error) {
	s.frame = frames[:0]
	if err := s.SetDeadline(time.Now().Add(replyPatience)); err != nil {
		return nil, err
	}
	if _, err := s.Write(frames); err != nil {
		return nil, err
	}
	for range count {
		if !s.replies.Scan() {
			return nil, cmp.Or(s.replies.Err(), io.ErrUnexpectedEOF)
		}
	}
	return s.replies.Bytes(), nil
}

// Close implements Link.
func (s *socket) Close() error {
	s.unwatch()
	if err := s.Conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}
