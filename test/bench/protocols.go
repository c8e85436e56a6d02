package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/skyledger/skyledger/internal/simulator/link"
	"github.com/skyledger/skyledger/test/rig"
)

// door is how one protocol's devices reach a server.
type door struct {
	env     []string // for the server
	address string   // for the devices
	close   func() error
}

// doors has the protocols that need more than a free port, such as a broker. Each adds itself, from its own file.
var doors = map[string]func(*bench, context.Context) (door, error){}

// sharedPorts has the protocols that come in by another's flag.
var sharedPorts = map[string]string{"gb32960-2025": "gb32960", "owntracks": "osmand", "owntracks-mqtt": "mqtt-listen"}

func (b *bench) openDoor(ctx context.Context, protocol string) (door, error) {
	if open := doors[protocol]; open != nil {
		return open(b, ctx)
	}
	address, err := rig.FreeAddr()
	flag := cmp.Or(sharedPorts[protocol], protocol)
	return door{[]string{"SKYLEDGER_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_")) + "=" + address}, address, func() error { return nil }}, err
}

// protocols sends the single workload by each device protocol, and then holds many connections.
func (b *bench) protocols(ctx context.Context) error {
	single, err := b.measureSingle(ctx)
	if err != nil {
		return err
	}
	for _, name := range b.Protocols {
		size := min(b.Drones, cmp.Or(link.Protocols[name].MaxDevices, b.Drones))
		if link.Protocols[name].SignsIn {
			size = singleTraffic.connections
		}
		// A smaller fleet reports more often, or its clocks would run into the future.
		f := newFleet(b.Seed, size, time.Now().Add(-headStart), time.Second*time.Duration(size)/fleetSize)
		err := b.withLinks(ctx, name, f, singleTraffic.connections, func(s *skyledger, load *linkLoad) error {
			if _, err := load.sendFor(ctx, s, warmUp); err != nil {
				return err
			}
			run, err := b.sustain(ctx, s, name, func() (int, error) { return load.sendFor(ctx, s, b.shortened(sustained)) })
			if err == nil {
				b.reportRate(run, single.rate(), "HTTP single", atLeast(1))
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// terminals has each of many JT/T 808 terminals report once a second on a connection of its own.
func (b *bench) terminals(ctx context.Context) error {
	return b.withLinks(ctx, "jt808", standardFleet(b.Seed, b.Terminals), b.Terminals, func(s *skyledger, load *linkLoad) error {
		load.pause = time.Second
		run, err := b.sustain(ctx, s, "terminals", func() (int, error) { return load.sendFor(ctx, s, b.shortened(sustained)) })
		if err != nil {
			return err
		}
		var gateways struct {
			Items []struct{ Connections float64 }
		}
		if err := s.Admin.Get(ctx, "/api/v1/gateways", &gateways); err != nil {
			return err
		}
		var held float64
		for _, gateway := range gateways.Items {
			held += gateway.Connections
		}
		peak, err := s.PeakRSS()
		b.report.add(figure{name: "JT/T 808, held at once", value: held, unit: "connections", baseline: float64(b.Terminals), against: "opened", target: atLeast(1)})
		b.report.add(figure{name: "JT/T 808, meanwhile", value: run.rate(), unit: "points/s"})
		b.report.add(figure{name: "JT/T 808, peak RSS", value: float64(peak >> 20), unit: "MiB"})
		return err
	})
}
