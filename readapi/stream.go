package readapi

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/outbox/notify"
)

const (
	keepAliveAfter = 15 * time.Second
	// readmitEvery is how long an idle stream may outlast its token. Nothing is sent without a check.
	readmitEvery = time.Second
)

var errBadLastEventID = domain.Refuse(domain.Malformed, "unknown_last_event_id",
	"the last event id is not a position in this log; leave it out to start from now")

type liveQuery struct {
	LastEventID string   `header:"Last-Event-ID" doc:"Resume after the event with this id. Without it, the stream starts now."`
	Resume      string   `query:"lastEventId" doc:"The same, for a client that cannot set the header. The header wins."`
	Types       []string `query:"types" doc:"Only these event types, such as AlertRaised,PlanDisplaced. Those of visits come only when named."`
	Once        bool     `query:"once" doc:"End after the events that there are, with the id to resume from. For a client that cannot hold a connection."`
}

// streams serves notifications as server-sent events.
type streams struct {
	*Reads
	api     *rest.API
	route   rest.Route
	feed    *notify.Feed
	seats   *seats
	serving context.Context
}

// RouteStream adds the live stream, for up to limit readers at once. Every stream ends when serving does.
func (r *Reads) RouteStream(serving context.Context, api *rest.API, feed *notify.Feed, limit int) {
	route := get("streamNotifications", "/stream", "Follow the events of plans and alerts, as text/event-stream", watchers...).Sending("text/event-stream")
	s := &streams{r, api, route, feed, newSeats(limit), serving}
	rest.Register(api, route, s.open)
	s.routeTraffic()
}

func (s *streams) open(ctx context.Context, caller *domain.Caller, in *liveQuery) (*huma.StreamResponse, error) {
	types := domain.EventTypes(in.Types)
	if err := types.Check(); err != nil {
		return nil, err
	}
	after, err := s.start(ctx, cmp.Or(in.LastEventID, in.Resume))
	if err != nil {
		return nil, err
	}
	wanted := notify.Selection{Tenant: caller.Tenant, Types: types}
	return s.seat(caller, func(ctx context.Context, w http.ResponseWriter, request *http.Request) error {
		if in.Once {
			return s.serveOnce(ctx, w, request, after, wanted)
		}
		return s.serve(ctx, w, request, after, wanted)
	}), nil
}

// seat answers with a stream, if there is room for one. Serve returns why it ended.
func (s *streams) seat(caller *domain.Caller, serve func(context.Context, http.ResponseWriter, *http.Request) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(call huma.Context) {
		w := rest.Writer(call)
		leave, err := s.seats.take(caller)
		if err != nil {
			rest.WriteError(w, err)
			return
		}
		defer leave()
		ctx, cancel := context.WithCancel(call.Context())
		defer cancel()
		defer context.AfterFunc(s.serving, cancel)()
		err = serve(ctx, w, rest.Request(call))
		slog.Debug("a stream ended", "tenant", caller.Tenant, "user", caller.UserID, "cause", err)
	}}
}

// start returns the position that a stream begins after.
func (s *streams) start(ctx context.Context, lastEventID string) (after events.Position, err error) {
	head, err := s.Log.Head(ctx)
	if err != nil || lastEventID == "" {
		return head.Position, err
	}
	if after.UnmarshalText([]byte(lastEventID)) != nil || head.Position.Before(after) {
		return after, errBadLastEventID
	}
	held, err := s.Log.Holds(ctx, events.Mark{Position: after})
	if err == nil && !held {
		err = errBadLastEventID
	}
	return after, err
}

func (s *streams) serve(ctx context.Context, w http.ResponseWriter, request *http.Request, after events.Position, wanted notify.Selection) error {
	out, err := rest.OpenEventStream(w, after.String())
	for err == nil {
		var page notify.Page
		if page, err = s.next(ctx, wanted, after); err == nil {
			after, err = page.Through, s.send(ctx, out, request, wanted.Types, page.Notifications)
		}
	}
	// A last write renews the deadline, which a clean end of the answer needs.
	return errors.Join(err, out.Comment("end"))
}

// serveOnce sends what the feed has, and ends. Only an answer that was cut short ends with a comment.
func (s *streams) serveOnce(ctx context.Context, w http.ResponseWriter, request *http.Request, after events.Position, wanted notify.Selection) error {
	out, err := rest.OpenEventStream(w, after.String())
	for err == nil {
		var page notify.Page
		if page, err = s.feed.Next(ctx, wanted, after); err == nil && page.Through == after {
			return out.Mark(after.String())
		} else if err == nil {
			after, err = page.Through, s.send(ctx, out, request, wanted.Types, page.Notifications)
		}
	}
	return errors.Join(err, out.Comment("end"))
}

// next returns a page of notifications, which is empty when none came for a while.
func (s *streams) next(ctx context.Context, wanted notify.Selection, after events.Position) (notify.Page, error) {
	idle, cancel := context.WithTimeout(ctx, readmitEvery)
	defer cancel()
	if err := s.feed.Await(idle, after); err != nil || ctx.Err() != nil {
		return notify.Page{Through: after}, ctx.Err()
	}
	return s.feed.Next(ctx, wanted, after)
}

// send writes those of a page that the request's token may see by now.
func (s *streams) send(ctx context.Context, out *rest.EventStream, request *http.Request, types domain.EventTypes, page []*notify.Notification) error {
	caller, err := s.api.Readmit(request, &s.route)
	if err != nil {
		return err
	}
	for _, n := range page {
		if n.Unreadable != nil || n.TenantID != caller.Tenant || !types.Has(n.Type) || !n.InSight(s.Registry.State(caller.Tenant), caller.Sight()) {
			continue
		}
		if !caller.Oversees() {
			if n, err = n.Without(s.Registry.Hidden(&caller)); err != nil {
				return err
			}
		}
		if err := cmp.Or(out.Add(n.Position.String(), n.Type, n.JSON), ctx.Err()); err != nil {
			return err
		}
	}
	return out.Flush(keepAliveAfter)
}
