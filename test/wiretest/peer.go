package wiretest

import (
	"bufio"
	"errors"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/skyledger/skyledger/internal/testkit"
)

const patience = time.Minute

// Peer is a device's end of a TCP connection.
type Peer struct {
	net.Conn
	t       *testing.T
	replies *bufio.Scanner
}

// Dial connects for as long as the test lasts.
func Dial(t *testing.T, address string, split bufio.SplitFunc) *Peer {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	p := &Peer{conn, t, bufio.NewScanner(conn)}
	p.replies.Split(split)
	return p
}

// Send writes frames as one packet.
func (p *Peer) Send(frames ...[]byte) {
	p.t.Helper()
	_, err := p.Write(slices.Concat(frames...))
	testkit.Must(p.t, err)
}

// Trickle writes frames a byte at a time.
func (p *Peer) Trickle(frames ...[]byte) {
	p.t.Helper()
	for _, b := range slices.Concat(frames...) {
		p.Send([]byte{b})
	}
}

// Next waits for a reply.
func (p *Peer) Next() []byte {
	p.t.Helper()
	if !p.scan() {
		p.t.Fatalf("got no reply: %v", p.replies.Err())
	}
	return slices.Clone(p.replies.Bytes())
}

// Ended fails unless the server closes the connection with no further reply.
func (p *Peer) Ended() {
	p.t.Helper()
	if p.scan() || errors.Is(p.replies.Err(), os.ErrDeadlineExceeded) {
		p.t.Fatalf("got %q, %v; want the connection closed", p.replies.Bytes(), p.replies.Err())
	}
}

func (p *Peer) scan() bool {
	p.t.Helper()
	testkit.Must(p.t, p.SetReadDeadline(time.Now().Add(patience)))
	return p.replies.Scan()
}
