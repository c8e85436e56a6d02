package phone

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/gateway"
	"github.com/skyledger/skyledger/registry"
)

var (
	errMethod   = errors.New("a report is sent by GET, POST or PUT")
	errNoID     = errors.New("the report has no id")
	errStranger = fmt.Errorf("%w: no device has this id as its identifier osmand", gateway.ErrUnknown)
	errLogin    = fmt.Errorf("%w: a login's password must be a device's token", gateway.ErrDenied)
	errNoCheck  = fmt.Errorf("%w: the token cannot be checked while the log is down", gateway.ErrDenied)
)

// NewService returns the protocol for a gateway to serve. The registry knows the devices' tokens.
func NewService(reg *registry.Registry) gateway.Service {
	return gateway.Service{
		Protocol: point.OsmAnd, MaxFrame: maxHead + maxBody + 1,
		Open: func(c *gateway.Conn) gateway.Handler {
			s := &session{Conn: c, registry: reg}
			s.proceed = func() { c.Reply([]byte("HTTP/1.1 100 Continue\r\n\r\n")) }
			c.Split = s.split
			c.Secret = func([]byte) bool { return true } // the id is a credential
			return s.handle
		},
	}
}

// session is one connection. Behind a proxy, it carries many phones.
type session struct {
	*gateway.Conn
	requests
	registry *registry.Registry
	answer   []byte
}

func (s *session) handle(ctx context.Context, _ []byte) error {
	defer func() { s.request = nil }()
	if s.fault != nil {
		s.reply(statusOf(s.fault), s.fault.Error()+"\n", true)
		return s.fault
	}
	// HTTP/1.0 keeps a connection only if the answer says so.
	method, last := s.request.Method, s.request.Close || !s.request.ProtoAtLeast(1, 1)
	if method != http.MethodGet && method != http.MethodPost && method != http.MethodPut {
		s.reply(http.StatusMethodNotAllowed, "", true)
		return errMethod
	}
	m, err := readMessage(s.request, s.body.Bytes(), time.Now())
	if s.Speak(m.protocol); err == nil {
		err = s.record(ctx, &m)
	}
	switch status := statusOf(err); {
	case status != http.StatusOK:
		s.reply(status, err.Error()+"\n", last)
	case m.protocol == point.OwnTracks:
		s.reply(status, "[]", last) // no commands for the app
	default:
		s.reply(status, "", last)
	}
	if err == nil {
		return m.Flaw
	}
	return err
}

func (s *session) reply(status int, body string, last bool) {
	s.answer = appendAnswer(s.answer[:0], status, body, last)
	if s.Reply(s.answer); last {
		s.HangUp()
	}
}

// record refuses what is over the rate, where a box's link is slowed down: an app may connect anew for each report.
func (s *session) record(ctx context.Context, m *message) error {
	device, err := s.sender(ctx, m.id)
	if err != nil {
		return err
	} else if !device.Allow(1) {
		return gateway.ErrLimited
	}
	s.Add(device, m.Point(s.Profile(device).AltRef))
	return nil
}

// sender goes by the login, if there is one. To pass over a wrong password would let its owner think that it guards something.
func (s *session) sender(ctx context.Context, id string) (*gateway.Device, error) {
	if _, password, _ := s.request.BasicAuth(); password != "" {
		caller, err := s.registry.Authenticate(ctx, password)
		if refusal, is := errors.AsType[*domain.Refusal](err); err != nil && (!is || refusal.Objection == domain.Unavailable) {
			return nil, errNoCheck
		} else if err != nil || caller.DeviceID == "" {
			return nil, errLogin
		}
		return s.Find(ctx, registry.Sender{Tenant: caller.Tenant, DeviceID: caller.DeviceID})
	} else if id == "" {
		return nil, errNoID
	}
	device, err := s.Identify(ctx, events.OsmAndID, id)
	if errors.Is(err, gateway.ErrUnknown) {
		return nil, errStranger
	}
	return device, err
}

// statusOf is 200 for what is of no use here, since it would hold up the reports behind it in the app's queue.
func statusOf(err error) int {
	switch {
	case err == nil, errors.Is(err, gateway.ErrIgnored), errors.Is(err, errEncrypted):
		return http.StatusOK
	case errors.Is(err, errLogin):
		return http.StatusUnauthorized
	case errors.Is(err, errNoCheck):
		return http.StatusServiceUnavailable
	case errors.Is(err, gateway.ErrDenied):
		return http.StatusForbidden
	case errors.Is(err, gateway.ErrUnknown):
		return http.StatusNotFound
	case errors.Is(err, gateway.ErrLimited):
		return http.StatusTooManyRequests
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusBadRequest
}
