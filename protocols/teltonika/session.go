package teltonika

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
)

var (
	errLogin   = errors.New("a login is not an IMEI")
	errNoLogin = fmt.Errorf("%w: the box has not logged in", gateway.ErrDenied)

	source = point.Teltonika.String()
)

// NewService returns the protocol for a gateway to serve.
func NewService() gateway.Service {
	return gateway.Service{
		Protocol: point.Teltonika, Split: Split, MaxFrame: maxFrame,
		Open: func(c *gateway.Conn) gateway.Handler { return (&session{Conn: c}).handle },
	}
}

// session is one connection. Only the login names the box.
type session struct {
	*gateway.Conn
	imei string
}

func (s *session) handle(ctx context.Context, frame []byte) error {
	if frame[0] != keepAlive && isLogin(frame) {
		return s.logIn(ctx, string(frame[2:]))
	} else if s.imei == "" {
		s.HangUp()
		return errNoLogin
	}
	device, err := s.Identify(ctx, events.IMEI, s.imei)
	switch {
	case err != nil:
		s.HangUp() // it keeps its records, and is refused when it logs in again
		return err
	case frame[0] == keepAlive:
		s.Heartbeat(device, source, frame)
		return nil
	}
	return s.record(device, frame)
}

func (s *session) logIn(ctx context.Context, imei string) error {
	err := errLogin
	if strings.Trim(imei, "0123456789") == "" {
		_, err = s.Greet(ctx, events.IMEI, imei, "")
	}
	if err != nil {
		s.Reply([]byte{refused})
		s.HangUp()
		return err
	}
	s.imei = imei
	s.Reply([]byte{accepted})
	return nil
}

// record answers with the number of records, upon which the box forgets them.
func (s *session) record(device *gateway.Device, packet []byte) error {
	var room [1]point.Point
	points, err := readPacket(room[:0], packet, time.Now().UnixMilli())
	if err != nil {
		return err
	}
	for i := range points {
		points[i].Source = source
		s.Pace(device, &points[i])
	}
	s.Reply([]byte{0, 0, 0, byte(len(points))})
	return nil
}
