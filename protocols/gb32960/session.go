package gb32960

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
)

var (
	errEncrypted     = errors.New("the body is encrypted")
	errWrongPassword = fmt.Errorf("%w: a wrong platform user or password", gateway.ErrDenied)
	errNoPlatform    = fmt.Errorf("%w: no platform has logged in", gateway.ErrDenied)
)

// direct is the source of what no platform forwards. A vehicle's address will not do: it changes whenever the mobile
// link does, and mileage is measured by source.
var direct = point.GB32960.String()

// Platforms is the password of each platform that forwards vehicles. When there are any, no one else may send.
// Without them a VIN is all that a sender needs, so a platform's login has nothing to guard and always succeeds.
type Platforms map[string]string

// Check says what does not fit a platform's login.
func (p Platforms) Check() error {
	for user, password := range p {
		if user == "" || len(user) > 12 || password == "" || len(password) > 20 {
			return errors.New("a platform needs a user of 1 to 12 bytes and a password of 1 to 20")
		}
	}
	return nil
}

// NewService returns the protocol for a gateway to serve.
func NewService(platforms Platforms) gateway.Service {
	return gateway.Service{
		Protocol: point.GB32960, Split: Split, MaxFrame: maxFrame,
		Open: func(c *gateway.Conn) gateway.Handler {
			c.Secret = func(frame []byte) bool {
				return len(frame) > 2 && (frame[2] == PlatformLogin || frame[2] == keyExchange)
			}
			return (&session{Conn: c, platforms: platforms, source: direct}).handle
		},
	}
}

// session is one connection, of a vehicle or of a platform.
type session struct {
	*gateway.Conn
	platforms  Platforms
	forwarding bool // a platform has logged in
	source     string
}

func (s *session) handle(ctx context.Context, frame []byte) error {
	m, err := Parse(frame)
	if err != nil {
		return err
	}
	// A reply echoes the request's time, or gives ours when asked for it.
	reply := Message{Edition: m.Edition, Command: m.Command, Flag: Success, VIN: m.VIN}
	if m.Command == TimeSync {
		now := gateway.Stamp(time.Now().In(gateway.Beijing))
		reply.Body = now[:]
	} else if len(m.Body) >= timeSize && !m.Encrypted {
		reply.Body = m.Body[:timeSize]
	}
	// A platform's heartbeat bears its own id, so a stranger's is answered too.
	if err = s.take(ctx, &m, frame); err != nil && (m.Command != Heartbeat || !errors.Is(err, gateway.ErrUnknown) && !errors.Is(err, gateway.ErrNoIdentifier)) {
		reply.Flag = Failure
	}
	if m.Flag == Request {
		var room [headerSize + timeSize + 1]byte
		s.Reply(reply.Append(room[:0]))
	}
	return err
}

func (s *session) take(ctx context.Context, m *Message, frame []byte) error {
	switch {
	case m.Encrypted && len(m.Body) > 0:
		return errEncrypted
	case m.Command == PlatformLogin:
		return s.admitPlatform(m.Body)
	case len(s.platforms) > 0 && !s.forwarding:
		return errNoPlatform
	}
	switch m.Command {
	case Login:
		about, err := readLogin(m.Edition, m.Body)
		if err == nil {
			_, err = s.Greet(ctx, events.VIN, m.VIN, about.String())
		}
		return err
	case Realtime, Reissue:
		return s.record(ctx, m, frame)
	case Logout:
		_, err := s.Identify(ctx, events.VIN, m.VIN)
		return cmp.Or(checkLogout(m.Body), err)
	case PlatformLogout:
		s.forwarding, s.source = false, direct
		return checkLogout(m.Body)
	case Heartbeat:
		return s.beat(ctx, m, frame)
	case TimeSync:
		return nil
	}
	return gateway.ErrIgnored
}

func (s *session) admitPlatform(body []byte) error {
	user, password, err := readPlatformLogin(body)
	if err != nil {
		return err
	}
	if len(s.platforms) > 0 {
		wanted, known := s.platforms[user]
		if !known || subtle.ConstantTimeCompare([]byte(password), []byte(wanted)) != 1 {
			s.HangUp()
			return errWrongPassword
		}
	}
	s.forwarding, s.source = true, cmp.Or(strings.ToValidUTF8(user, ""), direct)
	return nil
}

func (s *session) beat(ctx context.Context, m *Message, frame []byte) error {
	if s.forwarding {
		return nil
	}
	device, err := s.Identify(ctx, events.VIN, m.VIN)
	if err == nil {
		s.Heartbeat(device, s.source, frame)
	}
	return err
}

// record asks for no login first. One carries no secret, and a platform that reconnects does not repeat its vehicles'.
func (s *session) record(ctx context.Context, m *Message, frame []byte) error {
	p, err := readReport(m.Edition, m.Body)
	if err != nil {
		return err
	}
	device, err := s.Identify(ctx, events.VIN, m.VIN)
	if err != nil {
		return err
	}
	p.Source, p.Frame = s.source, string(frame)
	switch {
	case !s.forwarding:
		s.Pace(device, &p)
	case device.Allow(1): // to slow a platform down would delay all its other vehicles
		s.Add(device, &p)
	default:
		return gateway.ErrLimited
	}
	return nil
}
