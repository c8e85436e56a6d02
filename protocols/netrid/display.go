package netrid

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/skyledger/skyledger/commands/telemetry/intake"
	"github.com/skyledger/skyledger/domain"
	"github.com/skyledger/skyledger/domain/geo"
	"github.com/skyledger/skyledger/events"
	"github.com/skyledger/skyledger/events/point"
	"github.com/skyledger/skyledger/internal/await"
	"github.com/skyledger/skyledger/protocols/astm"
)

const (
	// searchEvery is how often the DSS is asked who else flies in an area.
	searchEvery = 3 * time.Second
	// mostPolls bounds the calls that are under way at once, and keptFlights the flights whose last report is remembered.
	mostPolls, keptFlights = 256, 20_000
	longestID              = 255
)

// Sighted is a flight, and the URL of its provider.
type Sighted struct {
	Provider string
	astm.Flight
}

func sightedOf(provider string, flights []astm.Flight) (sighted []Sighted) {
	for _, f := range flights {
		if s := f.State; f.ID != "" && len(f.ID) <= longestID && s != nil && s.Position != nil && s.Position.Lng != nil && s.Position.Lat != nil {
			sighted = append(sighted, Sighted{provider, f})
		}
	}
	return sighted
}

// Look returns every provider's flights in a view. A provider that does not answer is left out.
func (p *Provider) Look(ctx context.Context, view geo.Box) (all []Sighted, err error) {
	providers, err := p.Client.Providers(ctx, view)
	var (
		calls sync.WaitGroup
		lock  sync.Mutex
	)
	for provider := range providers {
		calls.Go(func() {
			flights, _ := p.Client.Flights(ctx, provider, view, Recent)
			lock.Lock()
			defer lock.Unlock()
			all = append(all, sightedOf(provider, flights)...)
		})
	}
	calls.Wait()
	return all, err
}

// display is the state of Watch.
type display struct {
	*Provider
	in    *intake.Intake
	calls sync.WaitGroup
	taken *expirable.LRU[[2]string, time.Time] // by provider and flight

	lock     sync.Mutex
	busy     map[poll]bool
	searches map[square]search
}

// poll is a call for a square's flights, or to the DSS if it has no provider.
type poll struct {
	square
	provider string
}

type search struct {
	at        time.Time
	providers map[string]bool
}

// Watch fetches each second the flights of others that are near the tenant's airborne drones and its flights under way.
// It hands each new report to intake as traffic, and runs until ctx ends. A slow provider holds up no other.
func (p *Provider) Watch(ctx context.Context, in *intake.Intake) {
	d := &display{Provider: p, in: in, taken: expirable.NewLRU[[2]string, time.Time](keptFlights, nil, 2*Recent), busy: map[poll]bool{}}
	defer d.calls.Wait()
	await.Forever(ctx, "watch others' Remote ID", func(ctx context.Context) error {
		await.Sleep(ctx, lookEvery)
		drones, err := p.airborne(ctx)
		views := squaresAround(drones, viewDeg)
		for b := range p.registry.State(p.tenant).Reservations.Values() {
			if b.UnderWay() { // its drone may have yet to take off
				at := geo.LngLat(b.Volumes[0].Shape.Center())
				addSquares(views, geo.Box{West: at[0], South: at[1], East: at[0], North: at[1]}.Widen(marginM), viewDeg)
			}
		}
		d.pollAll(ctx, views)
		return err
	})
}

func (d *display) pollAll(ctx context.Context, views map[square]bool) {
	d.lock.Lock()
	defer d.lock.Unlock()
	searches := map[square]search{}
	for view := range views {
		area := square{areaDeg, math.Floor((view.column + 0.5) * viewDeg / areaDeg), math.Floor((view.row + 0.5) * viewDeg / areaDeg)}
		if searches[area] = d.searches[area]; time.Since(searches[area].at) > searchEvery {
			d.start(poll{square: area}, func() error { return d.search(ctx, area) })
		}
		for provider := range searches[area].providers {
			d.start(poll{view, provider}, func() error { return d.fetch(ctx, provider, view) })
		}
	}
	d.searches = searches
}

// start needs the lock.
func (d *display) start(call poll, work func() error) {
	if d.busy[call] || len(d.busy) == mostPolls {
		return
	}
	d.busy[call] = true
	d.calls.Go(func() {
		if err := work(); err != nil {
			slog.Debug("could not fetch others' Remote ID", "provider", call.provider, "error", err)
		}
		d.lock.Lock()
		defer d.lock.Unlock()
		delete(d.busy, call)
	})
}

func (d *display) search(ctx context.Context, area square) error {
	providers, err := d.Client.Providers(ctx, area.box())
	if delete(providers, d.Client.URL); err == nil {
		d.lock.Lock()
		defer d.lock.Unlock()
		d.searches[area] = search{time.Now(), providers}
	}
	return err
}

func (d *display) fetch(ctx context.Context, provider string, view square) error {
	flights, err := d.Client.Flights(ctx, provider, view.box(), 0)
	news := slices.DeleteFunc(sightedOf(provider, flights), func(s Sighted) bool {
		key, at := [2]string{provider, s.ID}, s.State.Timestamp.Value
		lng, lat := *s.State.Position.Lng, *s.State.Position.Lat
		near := view.box().Widen(reachM).Overlaps(geo.Box{West: lng, South: lat, East: lng, North: lat})
		if last, _ := d.taken.Get(key); !near || !at.After(last) || time.Since(at).Abs() > Recent {
			return true
		}
		d.taken.Add(key, at)
		return false
	})
	if len(news) == 0 {
		return err
	}
	batch := intake.NewBatch()
	defer batch.Release()
	for _, s := range news {
		p, claim := batch.Add()
		p.Stated, p.Source = s.State.Timestamp.Value.UnixMilli(), "network-remote-id"
		if SetReadings(p, &s.State.Motion); !p.Has(point.SaysAirborne) {
			p.Set(point.SaysAirborne, 1)
		}
		// A provider chooses its flights' ids, so none may pass for another's, or for one of our drones.
		claim.DeviceID = []byte(events.NetworkedPrefix + d.idFor(provider + "\n" + s.ID)[:18])
	}
	_, err = d.in.SubmitTraffic(ctx, &domain.Caller{Tenant: d.tenant}, events.NewOrigin("@network-remote-id", time.Now()), batch)
	return err
}
