package gt06

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
)

const imeiSize = 8 // in bytes of two digits

var (
	errLogin   = errors.New("a login does not start with an IMEI")
	errNoLogin = fmt.Errorf("%w: the box has not logged in", gateway.ErrDenied)
)

// NewService returns the protocol for a gateway to serve.
func NewService() gateway.Service {
	return gateway.Service{
		Protocol: point.GT06, Split: Split, MaxFrame: maxFrame,
		Open: func(c *gateway.Conn) gateway.Handler { return (&session{Conn: c}).handle },
	}
}

// session is one connection. Only the login names the box.
type session struct {
	*gateway.Conn
	imei  string
	clock clock
	reply []byte
}

// handle answers only what it has taken, since the protocol has no way to refuse.
func (s *session) handle(ctx context.Context, frame []byte) error {
	m, err := Parse(frame)
	if err != nil {
		return err
	}
	reply := Message{Type: m.Type, Serial: m.Serial}
	switch {
	case m.Type == Login:
		err = s.logIn(ctx, m.Body)
	case s.imei == "":
		s.HangUp() // so that it starts again
		return errNoLogin
	case m.Type == TimeRequest:
		_, err = s.Identify(ctx, events.IMEI, s.imei)
		now := gateway.Stamp(time.Now().UTC())
		reply.Body = now[:]
	default:
		err = s.record(ctx, m, frame)
	}
	if err == nil && m.Type != Information {
		s.reply = reply.Append(s.reply[:0])
		s.Reply(s.reply)
	}
	return err
}

func (s *session) logIn(ctx context.Context, body []byte) error {
	var about string
	var err error
	if s.imei, about, err = readLogin(body); err == nil {
		s.clock = clockOf(body)
		_, err = s.Greet(ctx, events.IMEI, s.imei, about)
	}
	return err
}

func readLogin(body []byte) (imei, about string, err error) {
	if len(body) < imeiSize {
		return "", "", errLogin
	}
	if imei = hex.EncodeToString(body[:imeiSize]); strings.ContainsAny(imei, "abcdef") {
		return "", "", errLogin
	}
	if model := body[imeiSize:]; len(model) >= 2 {
		about = "model " + hex.EncodeToString(model[:2])
	}
	return imei, about, nil
}

func (s *session) record(ctx context.Context, m Message, frame []byte) error {
	device, err := s.Identify(ctx, events.IMEI, s.imei)
	if err != nil {
		return err
	}
	settings, now := s.Profile(device).GT06, time.Now().UnixMilli()
	p, err := readReport(m, gateway.DialectOf(settings, time.UTC), now)
	if err == nil {
		if settings.UTCOffset == "" {
			p.Stated = s.clock.toUTC(p.Stated, now, isLive(m))
		}
		p.Source, p.Frame = point.GT06.String(), string(frame)
		s.Pace(device, &p)
	}
	return err
}
