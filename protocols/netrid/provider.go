// Package netrid is network Remote ID, by ASTM F3411-22a. It shows a tenant's airborne drones to other providers, and fetches theirs.
package netrid

import (
	"context"
	"crypto/sha256"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/airspace"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/protocols/astm"
	"github.com/skyledger/skyledger/registry"
)

const (
	// Recent is how long a flight is shown after its last report.
	Recent = time.Minute
	// maxDiagonalM is the largest view that may be asked for.
	maxDiagonalM = 7000
	// reachM is how far a drone may have come since it was last in a view.
	reachM = 3000
	// keptIDs is how many flights' ids are remembered, to spare a search of the fleet.
	keptIDs = 10_000
)

// Fleet tells where a tenant's drones are.
type Fleet interface {
	// LiveDrones returns, by id, the latest of each drone that has reported since a time: anywhere, or else within a box.
	LiveDrones(ctx context.Context, tenant string, since time.Time, within *geo.Box) (map[string]point.Point, error)
	// PointsSince returns a device's points, oldest first.
	PointsSince(ctx context.Context, tenant, deviceID string, since time.Time) ([]point.Point, error)
}

// Provider is one tenant's part in network Remote ID.
type Provider struct {
	Client *astm.Client

	tenant   string
	registry *registry.Registry
	fleet    Fleet
	devices  *lru.Cache[string, string] // by flight id
	areas    areas
}

// New returns the provider of a tenant.
func New(client *astm.Client, tenant string, reg *registry.Registry, fleet Fleet) *Provider {
	devices, _ := lru.New[string, string](keptIDs) // the size is valid
	return &Provider{Client: client, tenant: tenant, registry: reg, fleet: fleet, devices: devices}
}

// idFor returns a UUID of version 4, which is all that a DSS takes. It is the same on every node and after a restart.
func (p *Provider) idFor(name string) string {
	sum := sha256.Sum256([]byte(p.Client.URL + "\n" + name))
	sum[6], sum[8] = sum[6]&0x0f|0x40, sum[8]&0x3f|0x80
	return uuid.UUID(sum[:16]).String()
}

// flightID keeps the tenant's own name for a device to the tenant.
func (p *Provider) flightID(device *airspace.DeviceState) string {
	return p.idFor(device.ID + "\n" + strconv.FormatInt(device.CreatedAt.UnixMilli(), 10))
}

// ParseView reads two opposite corners, as LAT,LNG,LAT,LNG.
func ParseView(text string) (geo.Box, error) {
	var n []float64
	for part := range strings.SplitSeq(text, ",") {
		number, err := strconv.ParseFloat(part, 64)
		if err != nil {
			number = math.NaN()
		}
		n = append(n, number)
	}
	if len(n) == 4 {
		west, east := min(n[1], n[3]), max(n[1], n[3])
		if east-west > 180 {
			west, east = east, west
		}
		if view, valid := geo.BoxOfEdges([]float64{west, min(n[0], n[2]), east, max(n[0], n[2])}); valid && DiagonalM(view) > maxDiagonalM {
			return view, domain.Refuse(domain.TooLarge, "view_too_large", "a view's diagonal may be %d km", maxDiagonalM/1000)
		} else if valid {
			return view, nil
		}
	}
	return geo.Box{}, domain.Refuse(domain.Malformed, "invalid_view", "view must be two opposite corners, as LAT,LNG,LAT,LNG")
}

// DiagonalM is the size of a view.
func DiagonalM(view geo.Box) float64 {
	return geo.DistanceM(geo.At(view.West, view.South), geo.At(view.East, view.North))
}

func placeOf(p *point.Point) geo.Box {
	lng, lat := p.Get(point.Lng), p.Get(point.Lat)
	return geo.Box{West: lng, South: lat, East: lng, North: lat}
}

// flying reports whether a point belongs in Remote ID. A drone that states its status asks to be shown, even on the ground.
func flying(p point.Point) bool { return p.Flags&point.OnGround == 0 || has(&p, status) }

// lastMinute returns a drone's fixes of the last minute, or none if it stood on the ground throughout.
func (p *Provider) lastMinute(ctx context.Context, deviceID string) ([]point.Point, error) {
	points, err := p.fleet.PointsSince(ctx, p.tenant, deviceID, time.Now().Add(-Recent))
	points = slices.DeleteFunc(points, func(p point.Point) bool { return !p.Positioned() || p.Flags&point.Imported != 0 })
	if !slices.ContainsFunc(points, flying) {
		return nil, err
	}
	return points, err
}

// Flights returns the drones that have been in a view within the last minute, each with its positions of some time past.
func (p *Provider) Flights(ctx context.Context, view geo.Box, recent time.Duration) ([]astm.Flight, error) {
	now, flights := time.Now(), []astm.Flight{}
	drones, err := p.fleet.LiveDrones(ctx, p.tenant, now.Add(-Recent), new(view.Widen(reachM)))
	if err != nil {
		return nil, err
	}
	a := p.registry.State(p.tenant)
	for id, latest := range drones {
		fixes, err := p.lastMinute(ctx, id)
		if err != nil {
			return nil, err
		} else if !slices.ContainsFunc(fixes, func(fix point.Point) bool { return view.Overlaps(placeOf(&fix)) }) {
			continue
		}
		device := a.DeviceState(id)
		if last := fixes[len(fixes)-1]; !latest.Positioned() || latest.Time != last.Time {
			last.Metrics = latest.Metrics // a drone may send them apart from its fixes
			latest = last
		}
		flight := astm.Flight{ID: p.flightID(device), AircraftType: text(&latest, aircraftType), State: stateOf(&latest, device.Ground)}
		if inEmergency(a, device) {
			flight.State.Status = "Emergency"
		}
		// Of the way outside the view, only the fix just before it and the one just after may be shown.
		fixes = slices.DeleteFunc(fixes, func(fix point.Point) bool { return recent == 0 || fix.Time < now.Add(-recent).UnixMilli() })
		inView := func(i int) bool { return 0 <= i && i < len(fixes) && view.Overlaps(placeOf(&fixes[i])) }
		for i := range fixes {
			if inView(i-1) || inView(i) || inView(i+1) {
				flight.Recent = append(flight.Recent, astm.RecentPosition{Time: astm.TimeOf(events.Instant(fixes[i].Time)), Position: positionOf(&fixes[i], device.Ground)})
			}
		}
		p.devices.Add(flight.ID, id)
		flights = append(flights, flight)
	}
	return flights, nil
}

// StateOf returns a drone's newest fix, or nil if it has not flown within the last minute.
func (p *Provider) StateOf(ctx context.Context, deviceID string) (*astm.AircraftState, error) {
	fixes, err := p.lastMinute(ctx, deviceID)
	if len(fixes) == 0 {
		return nil, err
	}
	return stateOf(&fixes[len(fixes)-1], p.registry.State(p.tenant).DeviceState(deviceID).Ground), err
}

func inEmergency(a *airspace.State, device *airspace.DeviceState) bool {
	return slices.ContainsFunc(device.Held(), func(b *airspace.Reservation) bool { return a.Plans.Get(b.Plan.ID).Emergency != nil })
}

// Details says who flies one of the flights that are being shown.
func (p *Provider) Details(ctx context.Context, flightID string) (none astm.FlightDetails, err error) {
	a := p.registry.State(p.tenant)
	deviceID, known := p.devices.Get(flightID)
	for device := range a.Fleet.Values() {
		if known {
			break
		}
		deviceID, known = device.ID, device.Kind == events.Drone && p.flightID(device) == flightID
	}
	var fixes []point.Point
	if known {
		if fixes, err = p.lastMinute(ctx, deviceID); err != nil {
			return none, err
		}
	}
	if len(fixes) > 0 {
		drones, err := p.fleet.LiveDrones(ctx, p.tenant, time.Now().Add(-Recent), new(placeOf(&fixes[len(fixes)-1]).Widen(reachM)))
		if latest, live := drones[deviceID]; live || err != nil {
			return detailsOf(&latest, flightID, a.DeviceState(deviceID).Identifiers.RemoteID), err
		}
	}
	return none, domain.Missing("flight", flightID)
}
