// Package readapi is the read side: queries over the views, and audit over the log.
package readapi

import (
	"context"
	"net/http"
	"time"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/authority"
	"github.com/skyledger/skyledger/domain/watch"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/projections"
	"github.com/skyledger/skyledger/projections/latest"
	"github.com/skyledger/skyledger/projections/reports"
	"github.com/skyledger/skyledger/projections/tracks"
	"github.com/skyledger/skyledger/registry"
	"github.com/skyledger/skyledger/rest"
)

// longestWait is how long a read waits for its view.
const longestWait = 10 * time.Second

// Views is every projection.
type Views struct {
	Latest  *projections.Projection[latest.Generation]
	Tracks  *projections.Projection[tracks.Generation]
	Devices *projections.Projection[*reports.Devices]
	Fences  *projections.Projection[*reports.Fences]
	Plans   *projections.Projection[*reports.Plans]
	Alerts  *projections.Projection[*reports.Alerts]
}

// All lists the projections, by name.
func (v *Views) All() []projections.Runner {
	return []projections.Runner{v.Alerts, v.Devices, v.Fences, v.Latest, v.Plans, v.Tracks}
}

// Stage is a step on the way from the log to a view.
type Stage interface {
	// Await blocks until the stage has dealt with everything up to a position.
	Await(ctx context.Context, position events.Position) error
}

// Carrier is the process manager that makes alerts of incidents.
type Carrier interface {
	Stage
	Reached() events.Position
}

// Reads answers every query.
type Reads struct {
	Log      events.Log
	Registry *registry.Registry
	Views    Views
	Carrier  Carrier
	Silence  watch.SilenceLimits
	// Floor is the head of the log at the start. No read shows less, even of a view that was deleted.
	Floor events.Position
}

// Route adds every query to the API.
func (r *Reads) Route(api *rest.API) {
	r.routeDirectory(api)
	r.routeResources(api)
	r.routeAlerts(api)
	r.routeLatest(api)
	r.routeTrack(api)
	r.routeAudit(api)
	r.routeProjections(api)
}

// watchers are the roles that see devices, plans and alerts. A pilot sees only their own.
var watchers = append([]events.Role{events.Pilot}, domain.Overseers...)

func get(id, path, summary string, roles ...events.Role) rest.Route {
	return rest.Route{ID: id, Method: http.MethodGet, Path: path, Summary: summary, Roles: roles}
}

// await holds a read back until its view has what the caller has written.
func (r *Reads) await(ctx context.Context, view projections.Runner, after events.Position) error {
	if r.Floor.Before(after) {
		head, err := r.Log.Head(ctx)
		if err != nil {
			return err
		} else if head.Position.Before(after) {
			return domain.InvalidField("after", "%s lies beyond the end of this log", after)
		}
	}
	var stage Stage = view
	if after != (events.Position{}) || r.Carrier.Reached().Before(r.Floor) {
		stage = r.stageOf(view)
	}
	waiting, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	err := stage.Await(waiting, after.Max(r.Floor))
	if waiting.Err() != nil && err != nil {
		return domain.Refuse(domain.Unavailable, "view_behind", "the view has not caught up within %s; GET /projections says why", longestWait)
	}
	return err
}

// query waits for a view, then asks it.
func query[G projections.Generation, T any](ctx context.Context, r *Reads, view *projections.Projection[G], fresh Fresh, ask func(G) (T, error)) (answer T, err error) {
	if err := r.await(ctx, view, fresh.After); err != nil {
		return answer, err
	}
	err = view.Read(func(generation G) (err error) {
		answer, err = ask(generation)
		return err
	})
	return answer, err
}

// device returns a device that the caller may see.
func (r *Reads) device(caller *domain.Caller, id string) (device domain.Device, err error) {
	r.Registry.Read(caller.Tenant, func(a *authority.Authority) { device = a.Device(id) })
	if !caller.SeesDevice(&device) {
		return device, domain.Missing("device", id)
	}
	return device, nil
}

// visibleDevices lists the devices that a pilot may see. It is nil for those who see them all.
func (r *Reads) visibleDevices(caller *domain.Caller) (ids []string) {
	if !caller.Oversees() {
		r.Registry.Read(caller.Tenant, func(a *authority.Authority) { ids = a.FlownBy(caller.UserID) })
	}
	return ids
}

func (r *Reads) seesDevice(caller *domain.Caller, id string) bool {
	_, err := r.device(caller, id)
	return err == nil
}
