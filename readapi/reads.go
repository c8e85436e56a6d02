// Package readapi is the read side: queries over the views, and audit over the log. It writes nothing.
package readapi

import (
	"net/http"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/alerting"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/store"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/fleet"
	"github.com/skyledger/skyledger/projections/history"
	"github.com/skyledger/skyledger/projections/latest"
	"github.com/skyledger/skyledger/projections/resources"
	"github.com/skyledger/skyledger/projections/tracks"
	"github.com/skyledger/skyledger/registry"
)

// Views is every projection.
type Views struct {
	Latest  *projections.Sliced[latest.Generation]
	Tracks  *projections.Sliced[tracks.Generation]
	Devices projections.Source[*resources.Devices]
	Fences  projections.Source[*resources.Fences]
	Fleet   projections.Source[*fleet.Days]
	Plans   projections.Source[*resources.Plans]
	Alerts  projections.Source[*resources.Alerts]
	History projections.Source[*history.Index]
	Visits  projections.Source[*resources.Visits]
}

// All lists the projections, by name.
func (v *Views) All() []projections.Handle {
	return []projections.Handle{v.Alerts, v.Devices, v.Fences, v.Fleet, v.History, v.Latest, v.Plans, v.Tracks, v.Visits}
}

// Reads answers every query.
type Reads struct {
	Log          store.Store
	Registry     *registry.Registry
	Views        Views
	AlertProcess AlertProcess
	Backlog      Backlog // nil when intake writes straight to the log
	Silence      alerting.SilenceLimits
	// ExchangeURLs says where other providers reach each tenant that shares its sky with them.
	ExchangeURLs map[string]string
	// Floor is the head of the log at the start. No read shows less, even of a view that was deleted.
	Floor events.Position
}

// Route adds every query to the API.
func (r *Reads) Route(api *rest.API) {
	r.routeDirectory(api)
	r.routeSignIn(api)
	r.routeGroups(api)
	r.routeDevices(api)
	r.routeResources(api)
	r.routeFenceExport(api)
	r.routeRules(api)
	r.routeAlerts(api)
	r.routeReports(api)
	r.routeLatest(api)
	r.routeTrack(api)
	r.routeImports(api)
	r.routeAudit(api)
	r.routeSearch(api)
	r.routeAirspace(api)
	r.routeTimelines(api)
	r.routeTerrain(api)
	r.routeFenceCheck(api)
}

// watchers are the roles that see devices, plans and alerts. A pilot sees only their own, and a member of a group only its branch.
var watchers = append([]events.Role{events.Pilot}, domain.Overseers...)

func get(id, path, summary string, roles ...events.Role) rest.Route {
	return rest.Route{ID: id, Method: http.MethodGet, Path: path, Summary: summary, Roles: roles}
}
