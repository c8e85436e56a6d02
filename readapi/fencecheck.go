package readapi

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
	"github.com/skyledger/skyledger/readapi/audit"
)

const (
	fenceCheckPeriod = 30 * 24 * time.Hour
	// fenceCheckPoints take a few seconds to read. A larger fleet's check looks back less far.
	fenceCheckPoints = 20_000_000
	mostCaught       = 200
)

type fenceCheckQuery struct {
	Fresh
	http huma.Context
}

// Resolve implements huma.Resolver.
func (q *fenceCheckQuery) Resolve(ctx huma.Context) []error {
	q.http = ctx
	return nil
}

type draftFence struct {
	ID string `json:"id,omitempty" doc:"Of the fence that this would change. Plans that have waived that stay."`
	resource.FenceTerms
}

type fenceEffects struct {
	Displaced   []displacedPlan `json:"displaced" nullable:"false" doc:"The plans that would lose their approval or their airspace, earliest first."`
	Caught      []presence      `json:"caught" nullable:"false" doc:"The devices that would have broken it, had it held since from. At most 200."`
	CaughtTotal int             `json:"caughtTotal"`
	From        time.Time       `json:"from" doc:"30 days ago, or later if the fleet has sent over 20 million points since."`
}

type displacedPlan struct {
	ID       string        `json:"id"`
	Status   domain.Status `json:"status" enum:"approved,active"`
	DeviceID string        `json:"deviceId"`
	PilotID  string        `json:"pilotId"`
	Start    time.Time     `json:"start"`
	End      time.Time     `json:"end"`
}

func (r *Reads) routeFenceCheck(api *rest.API) {
	form := rest.FormOf[draftFence](api)
	route := rest.Route{
		ID: "checkFence", Method: http.MethodPost, Path: "/fences/check", Roles: []events.Role{events.Approver}, Body: form.Doc(),
		Summary: "See which plans a fence would displace, and whom it would have caught, without saving it",
	}
	rest.Register(api, route.WholeTenant().Heavy(), func(ctx context.Context, caller *domain.Caller, in *fenceCheckQuery) (*struct{ Body fenceEffects }, error) {
		body, err := api.ReadBody(rest.Request(in.http))
		if err != nil {
			return nil, err
		}
		defer body.Release()
		draft, err := form.Read(body.Bytes())
		if err == nil {
			_, err = r.indexed(ctx, in.Fresh)
		}
		if err != nil {
			return nil, err
		}
		effects, err := r.checkFence(ctx, caller, draft, time.Now())
		return &struct{ Body fenceEffects }{effects}, err
	})
}

func (r *Reads) checkFence(ctx context.Context, caller *domain.Caller, draft draftFence, now time.Time) (effects fenceEffects, err error) {
	a, err := r.Registry.CatchUpTenant(ctx, caller.Tenant)
	if err != nil {
		return effects, err
	}
	terms := draft.Stored()
	if terms.Groups, err = a.FindGroups(caller, terms.Groups); err != nil {
		return effects, err
	}
	layers, err := a.DraftLayers(draft.ID, terms, now)
	if err != nil {
		return effects, err
	}
	effects = fenceEffects{Displaced: []displacedPlan{}, Caught: []presence{}}
	for _, p := range a.DisplacedBy(layers, now) {
		effects.Displaced = append(effects.Displaced, displacedPlan{p.ID, p.Status, p.DeviceID, p.PilotID, p.Start, p.End})
	}
	if effects.From, err = r.affordablePast(ctx, caller, now); err != nil {
		return effects, err
	}
	caught := map[string][]alerting.Visit{}
	if len(layers) > 0 {
		caught, err = r.caughtBy(ctx, caller, layers, timetable.Span{From: effects.From.UnixMilli(), Until: now.UnixMilli() + 1})
	}
	effects.CaughtTotal = len(caught)
	for _, id := range slices.Sorted(maps.Keys(caught))[:min(len(caught), mostCaught)] {
		effects.Caught = append(effects.Caught, presence{id, a.Device(id).Kind, caught[id]})
	}
	return effects, err
}

func (r *Reads) affordablePast(ctx context.Context, caller *domain.Caller, now time.Time) (time.Time, error) {
	for period := fenceCheckPeriod; ; period /= 2 {
		from := events.Instant(now.Add(-period).UnixMilli())
		sweep, err := r.sweep(ctx, caller, from.UnixMilli(), now.UnixMilli(), math.MaxInt64, "")
		if _, tooMany := errors.AsType[*domain.Refusal](err); sweep == nil || err != nil && !tooMany || sweep.Points <= fenceCheckPoints || period < time.Minute {
			return from, err
		}
	}
}

func (r *Reads) caughtBy(ctx context.Context, caller *domain.Caller, layers []*airspace.FenceLayer, span timetable.Span) (map[string][]alerting.Visit, error) {
	a := r.Registry.State(caller.Tenant)
	q := audit.Presence{Device: a.Device, Sweep: func(from, to int64) (*audit.Sweep, error) {
		return r.sweep(ctx, caller, from, to, math.MaxInt64, "")
	}}
	for _, layer := range layers {
		layer.Span, q.Areas = span, append(q.Areas, layer)
	}
	caught, err := q.Visits(ctx)
	for id, visits := range caught {
		device := a.DeviceState(id)
		if caught[id] = slices.DeleteFunc(visits, func(v alerting.Visit) bool {
			return device == nil || !layers[0].Binds(device, v.From.UnixMilli()) || v.To.Sub(v.From) < time.Duration(layers[0].DwellS)*time.Second
		}); len(caught[id]) == 0 {
			delete(caught, id)
		}
	}
	return caught, cmp.Or(err, ctx.Err())
}
