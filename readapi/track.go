package readapi

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections/tracks"
	"github.com/skyledger/skyledger/rest"
)

func (r *Reads) routeTrack(api *rest.API) {
	route := get("getTrack", "/devices/{id}/track", "List a device's positions, oldest first", watchers...)
	route.Answer = rest.SchemaOf[rest.List[TrackPoint]](api)
	rest.Register(api, route, r.getTrack)
}

type trackQuery struct {
	ID string `path:"id"`
	Paged
	Period
	Mapped
	Metric string `query:"metric" pattern:"^[^:]+:" patternDescription:"NAME:VALUE" doc:"NAME:VALUE keeps the points that have this metric."`
}

func (r *Reads) getTrack(ctx context.Context, caller *domain.Caller, in *trackQuery) (*written, error) {
	_, err := r.device(caller, in.ID)
	after, cursorErr := in.place()
	if err = cmp.Or(err, cursorErr, in.check()); err != nil {
		return nil, err
	}
	from, to := max(in.From.at.UnixMilli(), after.Rank), int64(math.MaxInt64)
	if !in.To.at.IsZero() {
		to = in.To.at.UnixMilli()
	}

	// Points may share a time, so a place is a time and how many of its points have been shown.
	items, count, next := openList(), 0, ""
	var at place
	visit := func(p *events.Point) bool {
		if !p.Positioned() || in.Metric != "" && !hasMetric(p, in.Metric) {
			return true
		}
		if count == in.Limit {
			next = at.cursor()
			return false
		}
		if p.Time != at.Rank {
			at = place{Rank: p.Time}
		}
		if at.Skip++; at.Rank != after.Rank || at.Skip > after.Skip {
			items = append(in.appendPoint(items, in.ID, p), '}', ',')
			count++
		}
		return true
	}
	stream := events.TelemetryKind.Stream(caller.Tenant, in.ID)
	return query(ctx, r, r.Views.Tracks.For(stream), in.Fresh, func(view tracks.Generation) (*written, error) {
		err := view.Store.Read(ctx, stream, from, to, visit)
		return closeList(items, next), err
	})
}

func hasMetric(p *events.Point, filter string) bool {
	name, wanted, _ := strings.Cut(filter, ":")
	return slices.ContainsFunc(p.Metrics, func(m events.Metric) bool {
		if m.Name != name {
			return false
		}
		switch value := m.Value.(type) {
		case float64:
			number, err := strconv.ParseFloat(wanted, 64)
			return err == nil && number == value
		case bool:
			return strconv.FormatBool(value) == wanted
		default:
			return value == wanted
		}
	})
}
