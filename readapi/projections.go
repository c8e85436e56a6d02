package readapi

import (
	"context"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/rest"
)

// graceToCatchUp is how long a view may take to reach the head and still count as caught up.
// Under load, none is ever exactly there.
const graceToCatchUp = 200 * time.Millisecond

type projection struct {
	Name string `json:"name"`
	projections.Status
	CaughtUp   bool    `json:"caughtUp" doc:"It shows everything that was accepted before this request."`
	LagSeconds float64 `json:"lagSeconds" doc:"The age of the oldest event that it does not show."`
}

type projectionAnswer struct{ Body projection }

func (r *Reads) routeProjections(api *rest.API) {
	rest.Register(api, get("listProjections", "/projections", "List the views and their lag", events.Operator),
		func(ctx context.Context, _ *domain.Caller, _ *Fresh) (*listed[projection], error) {
			items, err := r.survey(ctx, r.Views.All()...)
			return listOf(items, len(items), nil), err
		})

	rebuild := get("rebuildProjection", "/projections/{name}/rebuild", "Rebuild a view from zero while the old one serves", events.Operator)
	rebuild.Method, rebuild.Status = http.MethodPost, http.StatusAccepted
	rest.Register(api, rebuild, r.rebuild)
}

func (r *Reads) rebuild(ctx context.Context, _ *domain.Caller, in *struct {
	Name string `path:"name"`
},
) (*projectionAnswer, error) {
	views := r.Views.All()
	at := slices.IndexFunc(views, func(view projections.Runner) bool { return view.Name() == in.Name })
	if at < 0 {
		return nil, domain.Missing("projection", in.Name)
	}
	items, err := r.survey(ctx, views[at])
	if err == nil {
		err = views[at].Rebuild(ctx)
	}
	if err != nil {
		return nil, err
	}
	// A small view may be done before this answer is sent.
	items[0].State = projections.Rebuilding
	return &projectionAnswer{items[0]}, nil
}

// Ready reports whether every view shows what the log held at the start.
func (r *Reads) Ready(ctx context.Context) bool {
	waiting, cancel := context.WithTimeout(ctx, graceToCatchUp)
	defer cancel()
	return !slices.ContainsFunc(r.Views.All(), func(view projections.Runner) bool { return r.stageOf(view).Await(waiting, r.Floor) != nil })
}

func (r *Reads) survey(ctx context.Context, views ...projections.Runner) ([]projection, error) {
	head, err := r.Log.Head(ctx)
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, graceToCatchUp)
	defer cancel()
	items := make([]projection, len(views))
	var group errgroup.Group
	for i, view := range views {
		group.Go(func() (err error) {
			caughtUp := r.stageOf(view).Await(waiting, head.Position) == nil
			item := &items[i]
			if *item = (projection{Name: view.Name(), Status: view.Status(), CaughtUp: caughtUp}); caughtUp {
				return nil
			}
			reached := item.Position
			if carried := r.Carrier.Reached(); view == r.Views.Alerts && carried.Before(reached) {
				reached = carried
			}
			_, err = r.Log.Read(ctx, reached, events.AllKinds, 1, func(oldest *events.Record) error {
				item.LagSeconds = max(0, time.Since(oldest.RecordedAt).Round(time.Millisecond).Seconds())
				return nil
			})
			return err
		})
	}
	return items, group.Wait()
}
