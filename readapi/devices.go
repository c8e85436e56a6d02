package readapi

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/internal/rest"
	"github.com/skyledger/skyledger/internal/rest/resource"
	"github.com/skyledger/skyledger/projections/resources"
)

func (r *Reads) routeDevices(api *rest.API) {
	rest.Register(api, get("listDevices", "/devices", "List or search devices", watchers...).Heavy("asOf"), showEach(resource.DeviceOf, r.listDevices))
	rest.Register(api, get("getDevice", "/devices/{id}", "Get a device", watchers...), showOne(resource.DeviceOf,
		orAsOf(r, r.Views.Devices, events.DeviceKind, func(caller *domain.Caller, d *domain.Device) bool {
			// The view may lag behind a change of hands.
			_, err := r.heldSince(caller, d.ID)
			return err == nil && caller.SeesDevice(d)
		})))
	rest.Register(api, get("listAssignments", "/devices/{id}/assignments", "List who has held a device, newest first", watchers...), r.listAssignments)
}

type deviceQuery struct {
	Paged
	Past
	Grouped
	Search  string             `query:"q" maxLength:"200" doc:"Any part of an id, a name or an identifier, such as a plate. Case, spaces and hyphens do not count."`
	Kind    events.DeviceClass `query:"kind" enum:"drone,vehicle,equipment"`
	Status  domain.Status      `query:"status" enum:"pending,active,suspended,retired"`
	OwnerID string             `query:"ownerId"`
}

func (in *deviceQuery) matches(d *domain.Device, sought string) bool {
	if in.Kind != "" && d.Kind != in.Kind || in.Status != "" && d.Status != in.Status || in.OwnerID != "" && d.OwnerID != in.OwnerID {
		return false
	}
	ids, has := &d.Identifiers, func(name string) bool { return strings.Contains(searchForm(name), sought) }
	return sought == "" || slices.ContainsFunc([]string{d.ID, d.Name, ids.Plate, ids.VIN, ids.JT808, ids.RemoteID, ids.DJI, ids.MAVLink, ids.MAVLinkPort, ids.IMEI}, has) ||
		slices.ContainsFunc(ids.Others, func(id events.Identifier) bool { return has(id.Value) })
}

// searchForm leaves out what people write differently from one time to the next.
func searchForm(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || c == '-' || c == '·' {
			return -1
		}
		return unicode.ToLower(c)
	}, text)
}

func (r *Reads) listDevices(ctx context.Context, caller *domain.Caller, in *deviceQuery) (*Listed[domain.Device], error) {
	caller, err := r.within(caller, in.Grouped)
	if err != nil {
		return nil, err
	}
	a, sought := r.Registry.State(caller.Tenant), searchForm(in.Search)
	if in.AsOf.cut == nil && (in.Search != "" || !caller.Oversees()) {
		return devicesInSight(a, caller.Sight(), in, sought)
	}
	filter := resources.DeviceFilter{Kind: in.Kind, Status: in.Status, OwnerID: in.OwnerID}
	var passes func(*domain.Device) (bool, error)
	if in.Search != "" || !caller.Oversees() {
		// Of the devices that are the caller's today, they see only those that were theirs then too.
		passes = surely(func(d *domain.Device) bool { return caller.SeesDevice(d) && in.matches(d, sought) })
	}
	if !caller.Oversees() {
		filter.IDs = a.InSight(caller.Sight())
	}
	return listAsOf(ctx, r, caller, r.Views.Devices, resources.DevicesAsOf, &in.Paged, in.AsOf, func(rows *resources.Devices, page resources.Page) ([]domain.Device, error) {
		return siftByID(page, func(page resources.Page) ([]domain.Device, error) { return rows.List(ctx, page, filter) }, passes)
	})
}

// devicesInSight answers from the registry, since no index of the view finds a part of a name.
func devicesInSight(a *airspace.State, sight domain.Sight, in *deviceQuery, sought string) (*Listed[domain.Device], error) {
	after, err := in.place()
	found := func(yield func(string) bool) {
		for device := range a.EverInSight(sight) {
			if device.ID > after.ID && sight.Sees(&device.Device) && in.matches(&device.Device, sought) && !yield(device.ID) {
				return
			}
		}
	}
	return listOf(resource.Each(idsAfter(found, after.ID, in.Limit+1), a.Device), in.Limit, byID[domain.Device]), err
}

// listAssignments shows a holder only their own.
func (r *Reads) listAssignments(_ context.Context, caller *domain.Caller, in *streamQuery) (*Listed[resource.Assignment], error) {
	after, err := in.place()
	if err == nil {
		_, err = r.periodsOf(caller, in.ID)
	}
	if err != nil {
		return nil, err
	}
	var items []resource.Assignment
	history := r.Registry.State(caller.Tenant).DeviceState(in.ID).Assignments()
	for i := len(history) - 1; i >= 0 && len(items) <= in.Limit; i-- {
		if caller.Sight().Saw(&history[i]) && (after.Rank == 0 || history[i].From < after.Rank) {
			items = append(items, resource.AssignmentOf(history, i))
		}
	}
	return listOf(items, in.Limit, func(a *resource.Assignment) place { return place{Rank: a.From.UnixMilli()} }), nil
}
