package mqttconn

import (
	"bufio"
	"net"
	"sync"
	"time"
)

const (
	closePatience = time.Second
	// gatherFor is the least time between reads that empty the socket. Waking for each packet costs more than handling it.
	gatherFor = 2 * time.Millisecond
)

// buffered spares Paho several system calls for each packet. Paho locks it while it writes one.
type buffered struct {
	net.Conn
	in     *bufio.Reader
	readAt time.Time

	sync.Mutex
	out      *bufio.Writer
	flushing bool
}

func newBuffered(socket net.Conn) *buffered {
	return &buffered{Conn: socket, in: bufio.NewReaderSize(socket, 256<<10), out: bufio.NewWriter(socket)}
}

func (c *buffered) Read(p []byte) (int, error) {
	if c.in.Buffered() > 0 {
		return c.in.Read(p)
	}
	time.Sleep(time.Until(c.readAt.Add(gatherFor)))
	n, err := c.in.Read(p)
	if n+c.in.Buffered() < c.in.Size() {
		c.readAt = time.Now()
	}
	return n, err
}

func (c *buffered) Write(p []byte) (int, error) {
	if !c.flushing {
		c.flushing = true
		go c.flush()
	}
	return c.out.Write(p)
}

func (c *buffered) flush() {
	c.Lock()
	defer c.Unlock()
	c.flushing = false
	_ = c.out.Flush() // the writer keeps the error for the next packet
}

func (c *buffered) Close() error {
	_ = c.SetWriteDeadline(time.Now().Add(closePatience)) // it fails only once closed
	c.flush()
	return c.Conn.Close()
}
