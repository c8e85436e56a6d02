package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/skyledger/skyledger/internal/simulator"
	"github.com/skyledger/skyledger/internal/simulator/link"
)

// fleetFlags are what simulate and demo share.
type fleetFlags struct {
	Drones   int           `default:"30" help:"How many drones fly, up to 10,000."`
	Interval time.Duration `default:"1s" help:"Time between two reports of a drone, from 10ms to 10s."`
	Duration time.Duration `help:"Land and exit after this long. Without it, fly until interrupted."`
	Seed     uint64        `default:"1" help:"The same seed gives the same routes."`
	Centre   []float64     `default:"113.95,22.5" placeholder:"LNG,LAT" help:"Middle of the city (${default}, Shenzhen Bay)."`
}

// Validate is called by kong.
func (f *fleetFlags) Validate() error {
	switch {
	case len(f.Centre) != len(simulator.LngLat{}):
		return errors.New("--centre must be a longitude and a latitude, such as 113.95,22.5")
	case f.Duration < 0:
		return errors.New("--duration must not be negative")
	}
	return f.fleet().Check()
}

func (f *fleetFlags) fleet() simulator.Fleet {
	return simulator.Fleet{Drones: f.Drones, Interval: f.Interval, Seed: f.Seed, Centre: simulator.LngLat(f.Centre)}
}

func (f *fleetFlags) simulate(ctx context.Context, url, token string, fleet simulator.Fleet) error {
	if f.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.Duration)
		defer cancel()
	}
	return simulator.Run(ctx, url, token, fleet, os.Stdout)
}

type simulateCommand struct {
	URL      string `default:"http://127.0.0.1:8080" help:"The server to drive."`
	Token    string `required:"" placeholder:"TOKEN" help:"An admin's token. Set it by its variable, which other users cannot see."`
	Protocol string `default:"http" help:"Report by http, or by a device protocol under the name of the server's flag for it, such as jt808, gt06 or osmand."`
	Address  string `placeholder:"HOST:PORT" help:"Where the server takes that device protocol."`
	Prefix   string `default:"skyledger" help:"The server's --prefix, which starts its MQTT topics."`
	fleetFlags
}

// Run is called by kong.
func (c *simulateCommand) Run(ctx context.Context) error {
	fleet := c.fleet()
	fleet.Server = link.Server{Address: c.Address, Prefix: c.Prefix}
	if c.Protocol != "http" {
		fleet.Protocol = c.Protocol
	}
	return c.simulate(ctx, c.URL, c.Token, fleet)
}
