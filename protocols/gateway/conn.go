package gateway

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
)

const (
	// A connection's buffer grows from the first size while reads fill it, and shrinks when they do not.
	smallBuffer, largeBuffer = 1 << 10, 64 << 10

	// maxBadRun is how many malformed or denied frames in a row end a connection.
	maxBadRun = 64
	// storePatience is how long points wait for a store that is down or full. Then the sender is hung up on, unanswered.
	storePatience = 15 * time.Second
	retryEvery    = 250 * time.Millisecond
	writePatience = 10 * time.Second
)

var (
	errCutShort = errors.New("the connection ended within a frame")
	errNotTLS   = errors.New("the port speaks TLS, and the sender does not")
)

// Conn is one TCP connection. The frames of one read make one batch, and their replies wait until it is durable.
type Conn struct {
	Batch
	// Split is the service's, unless a session that keeps what it learns in cutting a frame sets its own.
	Split bufio.SplitFunc

	socket  net.Conn
	service *Service

	replies  []byte
	resumeAt time.Time // of reading
	idleAt   time.Time
	badRun   int
	leaving  bool
}

// Reply queues a copy of a frame to send.
func (c *Conn) Reply(frame []byte) { c.replies = append(c.replies, frame...) }

// HangUp ends the connection after the replies so far.
func (c *Conn) HangUp() { c.leaving = true }

// Speak names the protocol from this frame on, at a port that takes more than one.
func (c *Conn) Speak(protocol point.Protocol) { c.protocol = protocol }

// Pace adds a point. Past the device's rate the connection is read more slowly, so nothing is lost.
func (c *Conn) Pace(device *Device, p *point.Point) {
	c.Add(device, p)
	device.Pace(&c.resumeAt)
}

func (c *Conn) serve(ctx context.Context) {
	defer c.Discard()
	defer context.AfterFunc(ctx, func() { _ = c.socket.SetReadDeadline(time.Now()) })()

	c.Split = c.service.Split
	handle := c.service.Open(c)
	buffer, held := make([]byte, smallBuffer), 0
	c.idleAt = time.Now().Add(c.gateway.limits.Idle)
	// The deadline is set before ctx is checked, so that it cannot undo a shutdown's.
	for !c.leaving && c.socket.SetReadDeadline(c.idleAt) == nil && ctx.Err() == nil {
		n, err := c.socket.Read(buffer[held:])
		if err != nil {
			if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
				c.Note(nil, errNotTLS)
			} else if held > 0 && ctx.Err() == nil {
				c.Note(buffer[:held], errCutShort)
			}
			return
		}
		rest, sound := c.handleAll(ctx, handle, buffer[:held+n])
		if !c.answer(ctx) {
			return
		}
		buffer = c.refit(buffer, held+n, rest)
		held = len(rest)

		if pause := time.Until(c.resumeAt); pause > 0 {
			await.Sleep(ctx, pause)
		}
		if sound {
			c.idleAt = time.Now().Add(c.gateway.limits.Idle)
		}
	}
}

// handleAll returns what is not yet a frame, and whether any frame was sound.
func (c *Conn) handleAll(ctx context.Context, handle Handler, data []byte) (rest []byte, sound bool) {
	for len(data) > 0 && !c.leaving {
		size, frame, err := c.Split(data, false)
		if err == nil && (len(frame) > c.service.MaxFrame || size == 0 && len(data) >= c.service.MaxFrame) {
			err = fmt.Errorf("a frame is longer than %d bytes", c.service.MaxFrame)
		}
		if err != nil {
			c.Note(data, err)
			c.HangUp()
		}
		if err != nil || size == 0 {
			break
		}
		if data = data[size:]; frame == nil {
			continue
		}
		switch c.Note(frame, handle(ctx, frame)) {
		case Malformed, Denied:
			if c.badRun++; c.badRun == maxBadRun {
				c.HangUp()
			}
		case Unknown: // a platform may forward many of these, but a stranger cannot hold a connection with them
		default:
			c.badRun, sound = 0, true
		}
	}
	return data, sound
}

// answer makes the batch durable, then sends the replies.
func (c *Conn) answer(ctx context.Context) bool {
	if err := c.Persist(ctx); err != nil {
		slog.Warn("hung up on a device whose points could not be recorded", "protocol", c.protocol.String(), "remote", c.Remote, "error", err)
		return false
	}
	if len(c.replies) == 0 {
		return true
	}
	err := c.socket.SetWriteDeadline(time.Now().Add(writePatience))
	if err == nil {
		_, err = c.socket.Write(c.replies)
	}
	c.replies = c.replies[:0]
	return err == nil
}

// refit returns the buffer for the next read, with the rest of the last one at its start.
func (c *Conn) refit(buffer []byte, used int, rest []byte) []byte {
	switch size := len(buffer); {
	case used == size && (size < largeBuffer || len(rest) == size):
		buffer = make([]byte, 2*size)
	case size > smallBuffer && used <= size/4:
		buffer, c.replies = make([]byte, max(smallBuffer, 2*used)), nil
		c.trim()
	}
	copy(buffer, rest)
	return buffer
}

// Persist is Submit that waits a while for a store that is down or full. Once ctx has ended, it tries once.
func (b *Batch) Persist(ctx context.Context) error {
	for giveUp := time.Now().Add(storePatience); ; {
		if err := b.Submit(context.WithoutCancel(ctx)); err == nil || time.Now().After(giveUp) || !await.Sleep(ctx, retryEvery) {
			return err
		}
	}
}
