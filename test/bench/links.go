package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skyledger/skyledger/internal/simulator/link"
	"github.com/skyledger/skyledger/test/rig"
)

// linkLoad sends a fleet's points by a device protocol. Link i has the drones i, i+len(links), and so on.
type linkLoad struct {
	fleet *fleet
	links []link.Link
	turns []int         // of each link: which of its drones is next
	pause time.Duration // after each point
}

// withLinks runs use on a new server with the fleet logged in, and then checks that the points are there.
func (b *bench) withLinks(ctx context.Context, name string, f *fleet, connections int, use func(*skyledger, *linkLoad) error) (err error) {
	door, err := b.openDoor(ctx, name)
	if err != nil {
		return err
	}
	defer cleanUp(&err, door.close)
	protocol := link.Protocols[name]
	return b.withSkyledgerIn(ctx, f.area, 0, func(s *skyledger) error {
		shares := make([][]link.Device, connections)
		err := s.createMany(ctx, "/api/v1/devices", len(f.drones), func(i int) object {
			device, identifiers := protocol.Device("bench", droneID(i), 0, i)
			shares[i%connections] = append(shares[i%connections], device)
			return object{"id": device.ID, "kind": cmp.Or(f.kind, "drone"), "identifiers": identifiers}
		})
		if err != nil {
			return err
		}
		connected, hangUp := context.WithCancel(ctx)
		defer hangUp()
		load := &linkLoad{fleet: f, links: make([]link.Link, connections), turns: make([]int, connections)}
		var dials errgroup.Group
		dials.SetLimit(singleTraffic.connections)
		for i, share := range shares {
			dials.Go(func() (err error) {
				if protocol.SignsIn {
					var grant struct{ Token string }
					if err := s.tenant.Post(ctx, "/api/v1/devices/"+share[0].ID+"/tokens", object{}, &grant); err != nil {
						return err
					}
					share[0].Token = grant.Token
				}
				load.links[i], err = protocol.Dial(connected, link.Server{Address: door.address, Prefix: "skyledger"}, share)
				return err
			})
		}
		if err := errors.Join(dials.Wait(), s.caughtUp(ctx)); err != nil {
			return err
		}
		if err := use(s, load); err != nil {
			return err
		}
		return spotCheckBy(ctx, s.tenant, f, samePlaceAndSecond)
	}, door.env...)
}

// samePlaceAndSecond allows for the coarsest of the protocols.
func samePlaceAndSecond(got, sent apiPoint) bool {
	return got.TS/1000 == sent.TS/1000 && math.Abs(got.Lng-sent.Lng) < 1e-6 && math.Abs(got.Lat-sent.Lat) < 1e-6
}

// sendFor sends for the given time, and returns how many points that made.
func (l *linkLoad) sendFor(ctx context.Context, s *skyledger, d time.Duration) (int, error) {
	end := time.Now().Add(d)
	return l.sendWhile(ctx, s, func(sent int) bool { return sent == 0 || time.Now().Before(end) })
}

// sendWhile runs each link for as long as more allows, given the points it has sent.
// Not every protocol acknowledges, so it then waits until the links' last points have arrived.
func (l *linkLoad) sendWhile(ctx context.Context, s *skyledger, more func(sent int) bool) (int, error) {
	last := make([]sentPoint, len(l.links))
	var points atomic.Int64
	var group errgroup.Group
	for i := range l.links {
		group.Go(func() (err error) {
			for sent := 0; ; sent++ {
				if err != nil || !more(sent) {
					points.Add(int64(sent))
					return err
				}
				if last[i], err = l.sendNext(i); err == nil && l.pause > 0 {
					err = rig.Sleep(ctx, l.pause)
				}
			}
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	for _, p := range last[:min(len(last), singleTraffic.connections)] {
		err := rig.Poll(ctx, func() (bool, error) {
			var latest apiPoint
			// It is 404 until the device's first point.
			return s.tenant.Get(ctx, "/api/v1/devices/"+p.deviceID+"/latest", &latest) == nil && latest.TS/1000 == p.ts/1000, nil
		})
		if err != nil {
			return 0, fmt.Errorf("wait for the last point of %s: %w", p.deviceID, err)
		}
	}
	return int(points.Load()), nil
}

func (l *linkLoad) sendNext(i int) (sentPoint, error) {
	if i+l.turns[i]*len(l.links) >= len(l.fleet.drones) {
		l.turns[i] = 0
	}
	turn := l.turns[i]
	l.turns[i]++
	p := l.fleet.drones[i+turn*len(l.links)].report()
	r := p.decoded()
	return p, l.links[i].Send(turn, link.Report{
		Time: time.UnixMilli(r.TS), Lng: r.Lng, Lat: r.Lat, HeightM: r.Alt, Speed: r.Speed, Heading: r.Heading, Battery: r.Battery, Airborne: true,
	})
}
