package readapi

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/domain/timetable"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest/resource"
	"github.com/skyledger/skyledger/projections/history"
)

// mostShared bounds each list of GET /exchange.
const mostShared = 1000

type exchangeState struct {
	BaseURL   string         `json:"baseUrl,omitempty" doc:"Where other providers reach the tenant. Absent if it takes no part."`
	Intents   []ownIntent    `json:"intents" nullable:"false" doc:"Your plans that the DSS holds, by plan."`
	Others    []peerAirspace `json:"others" nullable:"false" doc:"What other providers have near the flights that you have checked or approved, earliest first."`
	Truncated bool           `json:"truncated,omitempty" doc:"A list had more than 1,000 items."`
}

type ownIntent struct {
	PlanID  string             `json:"planId"`
	ID      string             `json:"id"`
	Version int64              `json:"version"`
	State   events.IntentState `json:"state" enum:"Accepted,Activated,Nonconforming,Contingent"`
	Current bool               `json:"current" doc:"The DSS has the plan as it is now."`
	Untold  []string           `json:"untold,omitempty" doc:"The URLs of the providers that have yet to be told of this version."`
}

type peerAirspace struct {
	ID       string             `json:"id"`
	Kind     string             `json:"kind" enum:"intent,constraint"`
	Provider string             `json:"provider"`
	Version  int64              `json:"version"`
	State    events.IntentState `json:"state,omitempty" enum:"Accepted,Activated,Nonconforming,Contingent"`
	Type     string             `json:"type,omitempty" doc:"Of a constraint, in its provider's words."`
	Priority int                `json:"priority"`
	Start    time.Time          `json:"start"`
	End      time.Time          `json:"end"`
	Volumes  []resource.Volume  `json:"volumes" nullable:"false"`
}

type exchangeQuery struct {
	Boxed
	PlanID string `query:"planId" maxLength:"64" doc:"Only this plan's intent."`
	After  string `query:"after" hidden:"true"` // accepted as on any read, though this one is always current
}

func (r *Reads) getExchange(ctx context.Context, caller *domain.Caller, in *exchangeQuery) (*struct{ Body exchangeState }, error) {
	box, err := in.box()
	if err != nil {
		return nil, err
	}
	r.Registry.Refresh(ctx, caller.Tenant)
	a, now := r.Registry.State(caller.Tenant), time.Now()
	shown := exchangeState{BaseURL: r.ExchangeURLs[caller.Tenant], Intents: []ownIntent{}, Others: []peerAirspace{}}
	for _, planID := range slices.Sorted(a.Intents.Keys()) {
		if intent := a.IntentOf(planID); intent.OVN() != "" && planID == cmp.Or(in.PlanID, planID) {
			untold := resource.Each(intent.Untold, func(s events.Subscriber) string { return s.URL })
			shown.Intents = append(shown.Intents, ownIntent{planID, intent.IntentID, intent.Reference.Version, intent.Reference.State, a.InDSS(planID, false, now), untold})
		}
	}
	peers := a.PeersIn(*cmp.Or(box, &geo.Box{West: -180, South: -90, East: 180, North: 90}), timetable.Span{From: now.UnixMilli(), Until: math.MaxInt64})
	sorted := slices.SortedFunc(maps.Values(peers), func(a, b *airspace.Peer) int {
		return cmp.Or(a.Reference.Start.Compare(b.Reference.Start), cmp.Compare(a.Reference.ID, b.Reference.ID))
	})
	shown.Truncated, shown.Intents = max(len(sorted), len(shown.Intents)) > mostShared, shown.Intents[:min(len(shown.Intents), mostShared)]
	for _, p := range sorted[:min(len(sorted), mostShared)] {
		kind, volumes := airspace.WithIntent, resource.Each(slices.Concat(p.Volumes, p.OffNominal), resource.VolumeOf)
		if p.Constraint {
			kind = airspace.WithConstraint
		}
		shown.Others = append(shown.Others, peerAirspace{p.Reference.ID, kind, p.Reference.Manager, p.Reference.Version, p.State, p.Type, p.Priority, p.Reference.Start, p.End, volumes})
	}
	return &struct{ Body exchangeState }{shown}, nil
}

// exchangesOf returns the events of a tenant's exchange that concern some plans, or some intents and constraints of others.
func (r *Reads) exchangesOf(ctx context.Context, tenant string, ids []string) ([]events.Record, error) {
	if _, err := r.indexed(ctx, Fresh{}); err != nil {
		return nil, err
	}
	streams, err := query(ctx, r, r.Views.History, Fresh{}, func(index *history.Index) (map[string][]events.Record, error) {
		return index.Streams(ctx, tenant, events.AirspaceKind, ids)
	})
	return streams[events.AirspaceID], err
}
